// SPDX-License-Identifier: Apache-2.0
// Stands in for HIP's compiler, and makes one byte of any source.
#include <cstddef>

extern "C" {
int hiprtcCreateProgram() { return 0; }
int hiprtcCompileProgram() { return 0; }
int hiprtcGetCodeSize(void* /*program*/, std::size_t* bytes) { return *bytes = 1, 0; }
int hiprtcGetCode() { return 0; }
int hiprtcDestroyProgram() { return 0; }
}

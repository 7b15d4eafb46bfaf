// SPDX-License-Identifier: Apache-2.0
// Stands in for AMD's ROCTx library, and prints what it is told.
#include <cstdio>

extern "C" int roctxRangePushA(const char* label) { return std::printf("push %s\n", label); }
extern "C" int roctxRangePop() { return std::puts("pop"); }
extern "C" void roctxMarkA(const char* label) { std::printf("mark %s\n", label); }

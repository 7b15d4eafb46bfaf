// SPDX-License-Identifier: Apache-2.0
// An ELF file, as the recorder and the doctor read one.
#include "interop/executable.hpp"

#include "target.hpp"

void quern::fuzzing::fuzz_executable(std::string_view input) {
  const model::Extent file = model::File{write_file("program", input)}.open();
  interop::has_unoptimised_kernels(file.descriptor());
}

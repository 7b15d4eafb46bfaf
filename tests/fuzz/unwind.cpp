// SPDX-License-Identifier: Apache-2.0
// An .eh_frame_hdr and the .eh_frame after it, as the sampler's signal handler reads them.
#include "recorder/sampler/unwind.hpp"

#include "target.hpp"

void quern::fuzzing::fuzz_unwind(std::string_view input) {
  using recorder::sampler::Unwinder;
  constexpr std::uint64_t tables_address = 0x1000;
  const recorder::sampler::UnwindTables tables{reinterpret_cast<const std::uint8_t*>(input.data()),
                                               input.size(), tables_address, tables_address};
  ucontext_t context{};
  getcontext(&context);
  // Each frame is taken to be in the code that lies just before the tables, as a linker puts it.
  for (std::uint64_t before = 1; before < 512; before += 37) {
    Unwinder unwinder(context);
    for (int depth = 0; depth < 3; ++depth) {
      if (unwinder.step(tables, unwinder.address() - (tables_address - before)) !=
          Unwinder::Step::moved)
        break;
    }
  }
}

// SPDX-License-Identifier: Apache-2.0
// Another client of rocprofiler-sdk, which only says in what turn it was asked.
#include <cstdint>
#include <cstdio>

extern "C" void* rocprofiler_configure(std::uint32_t /*version*/, const char* /*its_text*/,
                                       std::uint32_t turn, void* /*id*/) {
  std::printf("another tool, in turn %u\n", turn);
  return nullptr;
}

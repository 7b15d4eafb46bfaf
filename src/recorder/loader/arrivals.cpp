// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/arrivals.hpp"

#include <algorithm>
#include <atomic>

#include "recorder/export.hpp"

namespace quern::recorder::loader {
namespace {

std::atomic<std::uint64_t> loads_seen{0};

}  // namespace

void Arrivals::for_each(void (*visit)(const Object&)) const {
  for_each_loaded([&, index = std::uint64_t{0}](const dl_phdr_info& info) mutable {
    if (index >= first && index < end && !holds(info, address_of(&loads_seen))) visit(Object(info));
    ++index;
  });
}

// New objects stand last in the loader's list. Unless `starting` is in one of them, they are
// another thread's, which may not have bound them yet.
std::optional<Arrivals> take_arrivals(Address starting) {
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = info->dlpi_adds;
        return 1;
      },
      &loads);
  // A failed dlopen counts too, so an object may be shown twice.
  const std::uint64_t new_count = loads - loads_seen;
  if (new_count == 0) return std::nullopt;

  std::uint64_t count = 0;
  std::uint64_t starting_index = 0;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (holds(info, starting)) starting_index = count;
    ++count;
  });
  if (count - starting_index > new_count) return std::nullopt;
  return Arrivals{count - std::min(count, new_count), count, loads_seen.exchange(loads) == 0};
}

// AddressSanitizer refuses to start behind a preloaded library. The launcher tells it otherwise in
// ASAN_OPTIONS, but a job script may overwrite that.
QUERN_EXPORT QUERN_RUNS_EARLY const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

}  // namespace quern::recorder::loader

// SPDX-License-Identifier: Apache-2.0
// Times each kernel between fences, in place of any Kokkos tool, for as long as it lives.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace quern::detail {

class KernelClock {
 public:
  /// `seconds` gains each label's time.
  explicit KernelClock(std::map<std::string, double>& seconds) {
    namespace tools = Kokkos::Tools::Experimental;
    totals = &seconds;
    tools::EventSet events{};
    events.begin_parallel_for = events.begin_parallel_reduce = events.begin_parallel_scan = begin;
    events.end_parallel_for = events.end_parallel_reduce = events.end_parallel_scan = end;
    tools::set_callbacks(events);
  }
  ~KernelClock() { Kokkos::Tools::Experimental::set_callbacks(displaced_); }
  KernelClock(const KernelClock&) = delete;
  KernelClock& operator=(const KernelClock&) = delete;

 private:
  /// A kernel within another counts as part of it.
  struct Open {
    int depth = 0;
    std::string label;
    Kokkos::Timer timer;
  };

  static Open& open() {
    static thread_local Open outermost;
    return outermost;
  }

  static void begin(const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
    if (open().depth++ > 0) return;
    open().label = label;
    Kokkos::fence();
    open().timer.reset();
  }

  static void end(std::uint64_t /*id*/) {
    if (--open().depth > 0) return;
    Kokkos::fence();
    const double seconds = open().timer.seconds();
    const std::lock_guard lock(mutex);
    (*totals)[open().label] += seconds;
  }

  static inline std::mutex mutex;
  static inline std::map<std::string, double>* totals = nullptr;
  Kokkos::Tools::Experimental::EventSet displaced_ = Kokkos::Tools::Experimental::get_callbacks();
};

}  // namespace quern::detail

// SPDX-License-Identifier: Apache-2.0
// Times single calls between fences, and knows when they are warm.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace quern::detail {

/// Kokkos' default label would cost an allocation each time.
inline void fence_all() {
#if KOKKOS_VERSION >= 30500
  static const std::string label = "quern";
  Kokkos::fence(label);
#else
  Kokkos::fence();
#endif
}

/// Nothing may be under way when it is called.
template <typename Body>
double seconds_of(Body& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  fence_all();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct WarmUp {
  double first_s = 0;
  std::int64_t calls = 0;
};

/// Calls in batches, until one is no faster than the one before. `call` returns its seconds.
template <typename Call>
WarmUp warm_up(Call call, double most_seconds) {
  constexpr std::int64_t batch = 8;
  constexpr double least_seconds = 0.01;
  constexpr double real_gain = 0.95;
  const Kokkos::Timer timer;
  WarmUp done{call(), 1};
  double best = done.first_s;
  double best_before = std::numeric_limits<double>::max();
  while (timer.seconds() < most_seconds) {
    best = std::min(best, call());
    if (++done.calls % batch != 0) continue;
    if (best > real_gain * best_before && timer.seconds() > least_seconds) break;
    best_before = best;
  }
  return done;
}

/// The times of any number of calls, in bounded memory.
class CallTimes {
 public:
  CallTimes() { kept_.reserve(most_kept); }

  void add(double seconds) {
    total_ += seconds;
    min_ = calls_ == 0 ? seconds : std::min(min_, seconds);
    if (calls_++ % stride_ != 0) return;
    kept_.push_back(seconds);
    if (kept_.size() < most_kept) return;
    for (std::size_t index = 0; index < most_kept / 2; ++index) kept_[index] = kept_[2 * index];
    kept_.resize(most_kept / 2);
    stride_ *= 2;
  }

  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] double total() const { return total_; }

  /// These need a call.
  [[nodiscard]] double min() const { return min_; }
  [[nodiscard]] double mean() const { return total_ / static_cast<double>(calls_); }
  [[nodiscard]] double median() const {
    std::vector<double> sorted = kept_;
    std::sort(sorted.begin(), sorted.end());
    return sorted[sorted.size() / 2];
  }

 private:
  static constexpr std::size_t most_kept = 512;

  std::int64_t calls_ = 0;
  std::int64_t stride_ = 1;
  double total_ = 0;
  double min_ = 0;
  std::vector<double> kept_;
};

}  // namespace quern::detail

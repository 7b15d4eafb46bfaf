// SPDX-License-Identifier: Apache-2.0
// Moves one device's times onto the host's clock, as far as its launches show them to be off.
//
// A tracer's conversion may drift by 30 µs a second until it calibrates again, some seconds in.
// That is enough to put kernels before their launches, and to blame idle time on the wrong call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "format/profile.hpp"

namespace quern::recorder::device {

class Skew {
 public:
  using Ticks = format::Ticks;

  explicit Skew(std::uint64_t ticks_per_second)
      : ticks_per_us_(static_cast<std::int64_t>(ticks_per_second / 1'000'000)) {}

  /// Takes work in the order of its starts. It keeps its length, and never runs into earlier work.
  void correct(Ticks& start, Ticks& end, std::optional<Ticks> launched_at) {
    const auto idle = static_cast<std::int64_t>(start - busy_until_);
    busy_until_ = std::max(busy_until_, end);
    if (launched_at) observe(static_cast<std::int64_t>(start - *launched_at), idle);
    start += static_cast<Ticks>(shift_);
    end += static_cast<Ticks>(shift_);
  }

 private:
  // From its launch, work that finds a device idle starts within the first two.
  static constexpr std::int64_t least_latency_us = 2;
  static constexpr std::int64_t usual_latency_us = 10;
  static constexpr std::int64_t gap_in_a_queue_us = 5;
  static constexpr std::int64_t greatest_skew_us = 250;  ///< anything more has another cause

  // Early work proves the clock wrong at once. Late work may have waited for something, so only a
  // whole series of it counts.
  void observe(std::int64_t latency, std::int64_t idle) {
    if (std::max(latency, -latency) > greatest_skew_us * ticks_per_us_) return;
    if (idle > gap_in_a_queue_us * ticks_per_us_) {
      recent_[count_++ % recent_.size()] = latency;
      if (count_ >= recent_.size()) {
        const std::int64_t least = *std::min_element(recent_.begin(), recent_.end());
        const std::int64_t likely =
            std::clamp(least, least_latency_us * ticks_per_us_, usual_latency_us * ticks_per_us_);
        shift_ = std::max(likely - least, shift_ - idle);
      }
    }
    shift_ = std::max(shift_, least_latency_us * ticks_per_us_ - latency);
  }

  std::int64_t ticks_per_us_;
  std::int64_t shift_ = 0;
  Ticks busy_until_ = 0;
  std::array<std::int64_t, 16> recent_{};
  std::size_t count_ = 0;
};

}  // namespace quern::recorder::device

// SPDX-License-Identifier: Apache-2.0
// Simulated time, and the length of each step.
#pragma once

#include <algorithm>

namespace sedov {

constexpr double end_time = 0.01;

class Schedule {
 public:
  explicit Schedule(double first_step) : step_(first_step) {}

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] bool has_ended() const { return time_ >= end_time; }

  /// Takes a step, and returns its length. The last two share what is left, if the last would
  /// otherwise be a sliver.
  double advance() {
    const double left = end_time - time_;
    step_ = left > step_ && left < 4 * step_ / 3 ? 2 * step_ / 3 : std::min(step_, left);
    time_ += step_;
    ++steps_;
    return step_;
  }

  /// Steps shrink at once, but grow only by 10 to 20 per cent at a time.
  void adapt_to(double stable_step) {
    if (stable_step < step_ || stable_step >= 1.1 * step_)
      step_ = std::min(stable_step, 1.2 * step_);
  }

 private:
  int steps_ = 0;
  double time_ = 0;
  double step_;
};

}  // namespace sedov

// SPDX-License-Identifier: Apache-2.0
// How much time the target's speed-up has saved since the experiment began. Virtual time is real
// time less this.
//
// It grows at the rate of the speed-up for as long as any thread is in the target. One word holds
// all that changes, so signal handlers can use it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "recorder/clock.hpp"

namespace quern::recorder::causal {

using Nanoseconds = std::int64_t;

inline Nanoseconds real_time() { return read_nanoseconds(CLOCK_MONOTONIC); }

class Savings {
 public:
  /// Tells an experiment from those just before it.
  using Epoch = std::uint8_t;

  struct Reading {
    Epoch epoch;
    Nanoseconds at;
    Nanoseconds saved;
  };

  /// Only one thread at a time may call this. With `is_endless` they grow whatever the threads do.
  void restart(Epoch epoch, std::uint32_t percent, bool is_endless) {
    terms_[epoch].began_at = real_time();
    terms_[epoch].percent = percent;
    terms_[epoch].is_endless = is_endless;
    word_ = pack({epoch, is_endless ? 1U : 0U, 0});
  }

  [[nodiscard]] Reading read() const {
    const State state = unpack(word_);
    return reading_of(state, real_time());
  }

  [[nodiscard]] Nanoseconds part_of(Epoch epoch, Nanoseconds time) const {
    return time * terms_[epoch].percent / 100;
  }

  /// These three do nothing once the epoch is over.
  void enter(Epoch epoch) { change(epoch, 1, 0); }
  void leave(Epoch epoch) { change(epoch, most_inside, 0); }
  void raise_to(Epoch epoch, Nanoseconds saved) {
    // Endless savings must stay the same in all ranks.
    if (!terms_[epoch].is_endless) change(epoch, 0, saved);
  }

 private:
  static constexpr std::uint32_t most_inside = (1U << 10U) - 1;

  struct State {
    Epoch epoch;
    std::uint32_t inside;  ///< threads in the target
    Nanoseconds base;  ///< with any, the savings less the speed-up's part of the whole experiment
  };

  struct Terms {
    std::atomic<Nanoseconds> began_at{0};
    std::atomic<std::uint32_t> percent{0};
    std::atomic<bool> is_endless{false};
  };

  static std::uint64_t pack(State state) {
    return static_cast<std::uint64_t>(state.base) << 18U | state.inside << 8U | state.epoch;
  }
  static State unpack(std::uint64_t word) {
    return {static_cast<Epoch>(word), static_cast<std::uint32_t>(word >> 8U) & most_inside,
            static_cast<Nanoseconds>(word) >> 18U};
  }

  [[nodiscard]] Nanoseconds growth(const State& state, Nanoseconds now) const {
    return state.inside > 0 ? part_of(state.epoch, now - terms_[state.epoch].began_at) : 0;
  }
  [[nodiscard]] Reading reading_of(const State& state, Nanoseconds now) const {
    return {state.epoch, now, state.base + growth(state, now)};
  }

  // `inside` wraps, so `most_inside` threads entering is one leaving.
  void change(Epoch epoch, std::uint32_t entering, Nanoseconds at_least) {
    for (std::uint64_t word = word_; unpack(word).epoch == epoch;) {
      State state = unpack(word);
      const Reading now = reading_of(state, real_time());
      state.inside = (state.inside + entering) & most_inside;
      state.base = std::max(now.saved, at_least) - growth(state, now.at);
      if (word_.compare_exchange_weak(word, pack(state))) return;
    }
  }

  std::atomic<std::uint64_t> word_{0};
  std::array<Terms, 256> terms_;
};

}  // namespace quern::recorder::causal

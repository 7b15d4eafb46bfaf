// SPDX-License-Identifier: Apache-2.0
// When one device was busy, from work that arrives in batches and may overlap. Each busy moment is
// divided evenly among the work that shared it, so the parts never add up to more than wall time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "format/profile.hpp"

namespace quern::recorder::device {

/// `Owner` says whose a span is. Its `revise(lost, overlapped)` is called if later work turns out
/// to have run beside it.
template <typename Owner>
class Occupancy {
 public:
  using Ticks = format::Ticks;

  struct Span {
    Ticks start;
    Ticks end;
    Owner owner{};
    Ticks charged = 0;
    Ticks overlapped = 0;
  };

  explicit Occupancy(Ticks since) : until_(since) {}

  [[nodiscard]] Ticks until() const { return until_; }
  [[nodiscard]] Ticks busy() const { return busy_; }
  [[nodiscard]] Ticks overlapped() const { return std::min(overlapped_, busy_); }

  /// Takes spans in the order of their starts, and sets their shares. For each new gap before a
  /// span it calls `on_idle(from, to, index of the span)`.
  template <typename OnIdle>
  void add(std::vector<Span>& spans, OnIdle on_idle) {
    std::vector<Span*> running;
    Ticks now = 0;
    for (std::size_t next = 0; next < spans.size() || !running.empty();) {
      if (running.empty()) {
        now = spans[next].start;
        if (now > until_) on_idle(until_, now, next);
        idle_until(now);
      }
      for (; next < spans.size() && spans[next].start == now; ++next)
        running.push_back(&spans[next]);
      Ticks change = next < spans.size() ? spans[next].start : ~Ticks{0};
      for (const Span* span : running) change = std::min(change, span->end);
      share(now, change, running);
      now = change;
      running.erase(std::remove_if(running.begin(), running.end(),
                                   [now](const Span* span) { return span->end == now; }),
                    running.end());
    }
  }

  void idle_until(Ticks now) {
    if (now <= until_) return;
    gaps_.push_back({until_, now, now - until_});
    until_ = now;
    if (gaps_.size() > most_gaps) merge_older_gaps();
  }

 private:
  /// A stretch of the past that holds `idle` ticks which late work may yet fill.
  struct Gap {
    Ticks from;
    Ticks to;
    Ticks idle;
  };
  static constexpr std::size_t most_gaps = 8192;

  /// A stretch that one span has had to itself, so far.
  struct Solo {
    Ticks from;
    Ticks to;
    Owner owner;
  };
  static constexpr std::size_t most_solos = 65536;

  void share(Ticks from, Ticks to, const std::vector<Span*>& running) {
    const Ticks yielded = from < until_ ? join_solos(from, to, running.size()) : 0;
    if (running.size() == 1 && to > until_) {
      solos_.push_back({std::max(from, until_), to, running.front()->owner});
      if (solos_.size() > most_solos) solos_.pop_front();
    }
    const Ticks newly_busy = fill(from, to);
    const Ticks overlapped = running.size() > 1 ? to - from : to - from - newly_busy;
    busy_ += newly_busy;
    overlapped_ += overlapped;
    for (Span* span : running) {
      span->charged += (newly_busy + yielded) / running.size();
      span->overlapped += overlapped;
    }
  }

  // Returns the time that earlier spans give up to these late ones. What is too old to be
  // remembered, or was already shared, stays with those that came first.
  Ticks join_solos(Ticks from, Ticks to, std::size_t late_spans) {
    Ticks yielded = 0;
    auto solo = std::partition_point(solos_.begin(), solos_.end(),
                                     [from](const Solo& each) { return each.to <= from; });
    for (; solo != solos_.end() && solo->from < to; ++solo) {
      const Ticks shared = std::min(to, solo->to) - std::max(from, solo->from);
      const Ticks lost = shared - shared / (late_spans + 1);
      solo->owner.revise(lost, shared);
      yielded += lost;
      if (to < solo->to) {
        solo->from = to;
      } else {
        solo->to -= shared;
      }
    }
    return yielded;
  }

  // Returns how much of the stretch no earlier batch had covered.
  Ticks fill(Ticks from, Ticks to) {
    Ticks filled = to - std::clamp(until_, from, to);
    if (from < until_) {
      auto gap = std::partition_point(gaps_.begin(), gaps_.end(),
                                      [from](const Gap& each) { return each.to <= from; });
      if (gap != gaps_.end() && gap->from < from && to < gap->to &&
          gap->idle == gap->to - gap->from) {
        const Gap before{gap->from, from, from - gap->from};
        *gap = {from, gap->to, gap->to - from};
        gap = gaps_.insert(gap, before) + 1;
      }
      for (; gap != gaps_.end() && gap->from < to; ++gap) filled += fill(*gap, from, to);
      if (gaps_.size() > most_gaps) merge_older_gaps();
    }
    until_ = std::max(until_, to);
    return filled;
  }

  // Exact for a gap that is all idle. In one that was merged, its idle time is taken to be spread
  // evenly.
  static Ticks fill(Gap& gap, Ticks from, Ticks to) {
    if (gap.idle == 0) return 0;
    const Ticks covered = std::min(to, gap.to) - std::max(from, gap.from);
    const auto filled =
        static_cast<Ticks>(static_cast<__uint128_t>(gap.idle) * covered / (gap.to - gap.from));
    gap.idle -= filled;
    if (from <= gap.from) {
      gap.from += covered;
    } else if (to >= gap.to) {
      gap.to -= covered;
    }
    return filled;
  }

  void merge_older_gaps() {
    constexpr std::size_t pairs = most_gaps / 4;
    for (std::size_t pair = pairs; pair-- > 0;) {
      const Gap first = gaps_[2 * pair];
      const Gap second = gaps_[2 * pair + 1];
      gaps_[pairs + pair] = {first.from, second.to, first.idle + second.idle};
    }
    gaps_.erase(gaps_.begin(), gaps_.begin() + pairs);
  }

  Ticks until_;  ///< the latest moment that is accounted for
  Ticks busy_ = 0;
  Ticks overlapped_ = 0;
  std::deque<Gap> gaps_;
  std::deque<Solo> solos_;
};

}  // namespace quern::recorder::device

// SPDX-License-Identifier: Apache-2.0
// Plays a run's dependencies again, with some of its time cut short.
//
// A strand is a thread or a GPU's stream. All that ties strands together, be it a message, a
// collective, a launch or a lock, is an object that some release and others acquire. An acquire
// ends as long after it could first have ended as it did in the run.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/waits/sync_events.hpp"

namespace quern::analysis::waits {

class Replay {
 public:
  using Strand = std::uint32_t;
  using Object = std::uint32_t;

  Strand add_strand();
  Object add_object();

  /// That part of a stretch of the strand's time is saved. A strand's stretches come in order.
  void shorten(Strand strand, Time from, Time until, double part);

  /// It takes effect `delay` later. `slack` lets acquires that ended so much earlier depend on it,
  /// where two clocks agree only so well.
  void release(Strand strand, Time at, Object object, Time delay = 0, Time slack = 0);

  /// It depends on the releases before its end. One call may acquire several objects.
  void acquire(Strand strand, Time begin, Time end, Object object);

  /// As an acquire, by a strand that owes nothing to its own past.
  void start(Strand strand, Time at, Object object);

  /// Returns the number of the answer.
  std::size_t ask(Strand strand, Time at);

  /// When each moment that was asked about would have come.
  std::vector<Time> play();

 private:
  struct Event {
    enum Kind : std::uint8_t { start, acquire, release, question };

    Time order;
    Kind kind;
    Strand strand;
    std::uint32_t subject;  ///< an object or an answer
    Time at;                ///< of an acquire, its beginning
    Time delay;
  };

  struct Stretch {
    Time from;
    Time until;
    double part;
    double saved_before;
  };

  struct Moment {
    Time was = INT64_MIN;
    Time would_be = INT64_MIN;
  };

  struct StrandState {
    std::vector<Stretch> stretches;
    Moment latest{0, 0};  ///< the end of its last acquire

    [[nodiscard]] Time saved_by(Time moment) const;
    [[nodiscard]] Time translate(Time moment) const;
  };

  std::vector<StrandState> strands_;
  std::vector<Moment> objects_;  ///< the latest release of each
  std::vector<Event> events_;
  std::size_t questions_ = 0;
};

}  // namespace quern::analysis::waits

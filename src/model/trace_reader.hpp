// SPDX-License-Identifier: Apache-2.0
// Streams the events of one process's trace, a thread at a time and each thread in order. It holds
// one chunk in memory, and trusts no byte. Moments are counted from the process's start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "model/process.hpp"

namespace quern::model {

/// Over two years. Damage can give any moment, and a sum of many must still fit in 64 bits.
inline constexpr Nanoseconds longest_trace{std::int64_t{1} << 56U};

/// Why a call's end in the trace is not its own.
enum class Cut : std::uint8_t {
  none,
  process_ended,
  trace_stopped,
  trace_damaged,
  outer_call_ended,  ///< calls in a trace always nest
};

struct Call {
  NodeIndex node{};
  Nanoseconds begin{};
  Nanoseconds end{};
  std::uint64_t value = 0;  ///< the bytes of a copy, or the correlation of a launch
  bool began_earlier = false;
  Cut cut = Cut::none;
};

struct Work {
  NodeIndex node;
  std::uint32_t device;
  std::uint32_t stream;
  Nanoseconds begin;
  Nanoseconds end;
  std::uint64_t bytes;
  std::uint64_t correlation;
};

struct MemoryChange {
  const Space& space;
  const View& view;
  bool is_free;
  Nanoseconds at;
  std::uint64_t bytes;
};

/// See format::Record for what each kind has.
struct MpiEvent {
  format::Record kind{};
  std::uint64_t communicator = 0;
  std::int32_t peer = -1;  ///< or a collective's root
  std::int32_t tag = 0;
  std::uint64_t bytes = 0;
  std::uint64_t number = 0;
  std::uint64_t request = 0;
  format::Collective collective{};
};

class TraceVisitor {
 public:
  virtual ~TraceVisitor() = default;

  /// The events that follow are this thread's.
  virtual void thread(NodeIndex root) = 0;

  /// Every call that begins also ends. Only then does it have its `end` and `cut`.
  virtual void begin(const Call& call) = 0;
  virtual void end(const Call& call) = 0;

  /// The thread's earlier events have been overwritten or lost.
  virtual void pick_up(Nanoseconds /*at*/) {}

  /// The thread's events break off, inside a call or before they were meant to. The ends of its
  /// open calls follow.
  virtual void break_off(Cut /*cut*/, Nanoseconds /*at*/) {}

  virtual void instant(NodeIndex /*node*/, Nanoseconds /*at*/) {}
  virtual void counter(const UserCounter& /*counter*/, Nanoseconds /*at*/, double /*value*/) {}
  virtual void memory(const MemoryChange& /*change*/) {}
  virtual void level(const Space& /*space*/, Nanoseconds /*at*/, std::uint64_t /*live_bytes*/) {}

  /// Of the innermost call, which is an MPI call.
  virtual void mpi(const MpiEvent& /*event*/, Nanoseconds /*at*/) {}

  /// The recorder held the thread up, to write the trace.
  virtual void pause(Nanoseconds /*begin*/, Nanoseconds /*end*/) {}

  /// These two are beside the thread, and come in no order.
  virtual void section(std::string_view /*label*/, const Call& /*call*/) {}
  virtual void work(const Work& /*work*/) {}

  /// So are these, which are of other threads. A thread's id is the system's.
  virtual void sample(FrameIndex /*frame*/, std::uint64_t /*thread_id*/, Nanoseconds /*at*/) {}

  /// See format::Record for a release, an acquire and a start. Only an acquire takes time.
  virtual void tie(format::Record /*kind*/, std::uint64_t /*object*/, Nanoseconds /*begin*/,
                   Nanoseconds /*end*/) {}

  virtual void progress(double /*fraction*/) {}
};

/// The process must have a trace. Returns what was wrong with it, if part of it is lost.
std::optional<std::string> read_trace(const Process& process, TraceVisitor& visitor);

}  // namespace quern::model

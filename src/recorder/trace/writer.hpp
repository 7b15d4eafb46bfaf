// SPDX-License-Identifier: Apache-2.0
// One thread's part of the trace. It hears of each event just after the call tree has.
//
// As in the tree, the `try_` functions are the hot path, and the general ones do what they leave.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "format/samples.hpp"
#include "format/trace.hpp"
#include "recorder/call_tree.hpp"
#include "recorder/device/module.hpp"
#include "recorder/memory_tracker.hpp"
#include "recorder/trace/filter.hpp"
#include "recorder/trace/trace.hpp"

namespace quern::recorder::trace {

class Writer {
 public:
  /// `tree` is at its root.
  Writer(Trace& trace, Profile& profile, MemoryTracker& memory, const CallTree& tree);

  /// Whether this thread's calls no longer matter to the trace.
  [[nodiscard]] bool is_over() const { return state_ == State::over; }

  [[gnu::always_inline]] bool try_begin(NodeRef node, Ticks now) {
    return try_put(node, now, begin_limit_, [&](Ticks ticks) {
      return (ticks << width_ | format::block_number(node.offset)) << 1U | 1U;
    });
  }
  [[gnu::always_inline]] bool try_end(NodeRef node, Ticks now) {
    return try_put(node, now, end_limit_, [](Ticks ticks) { return ticks << 1U; });
  }

  void begin(NodeRef node, Ticks now, std::uint64_t value);

  /// `innermost` is the call that the thread was in until now, which is `node` if all is well.
  void end(NodeRef node, Ticks now, NodeRef innermost);

  void instant(NodeRef node, Ticks now);
  void section(NodeRef node, Ticks started_at, Ticks now);
  void counter(const format::UserCounter& counter);

  /// Says more of the innermost call.
  void detail(format::Record kind, std::initializer_list<std::uint64_t> numbers);

  /// Filters do not apply, because every change counts towards the level.
  void memory(format::Record kind, const MemoryTracker::Change& change);

  /// Work is in the window if its launch was. A thread that reports work reports nothing else.
  void work(NodeRef node, const device::Activity& work, std::uint32_t stream, Ticks launched_at);

  /// A thread that reports samples reports nothing else either. Filters do not apply to them.
  void sample(format::Ref<format::Frame> frame, Ticks at, pid_t thread);

  /// A release, an acquire or a start.
  void tie(format::Record kind, Ticks now, std::uint64_t object, Ticks waited) {
    write(kind, now, {object, waited});
  }

 private:
  enum class State : std::uint8_t { waiting, writing, over };

  template <typename Head>
  [[gnu::always_inline]] bool try_put(NodeRef node, Ticks now, std::uint32_t limit, Head head) {
    const Filter::Verdict verdict = filter_.known_verdict(node);
    if (QUERN_UNLIKELY(verdict != Filter::Verdict::included))
      return verdict != Filter::Verdict::unknown;
    if (QUERN_UNLIKELY(used_bytes_ >= limit))
      return state_ == State::over || (state_ == State::waiting && now < load(window_.from));
    const Ticks ticks = now - latest_;
    if (QUERN_UNLIKELY(ticks >= format::head_tick_limit) ||
        QUERN_UNLIKELY(now > load(window_.until)))
      return false;
    latest_ = now;
    put_number(head(ticks));
    publish();
    return true;
  }

  // A snapshot may copy these bytes meanwhile, but nobody reads beyond what has been published.
  __attribute__((no_sanitize("thread"))) void put_number(std::uint64_t number) {
    using Unaligned [[gnu::aligned(1)]] = std::uint64_t;
    const format::CodedNumber coded = format::encode_number(number);
    *reinterpret_cast<Unaligned*>(records() + used_bytes_) = coded.bits;
    used_bytes_ += coded.bytes;
  }
  [[nodiscard]] char* records() const { return reinterpret_cast<char*>(chunk_ + 1); }
  void publish() { store(chunk_->used_bytes, used_bytes_); }

  bool prepare(Ticks now, NodeRef innermost);
  void start(Ticks at, NodeRef innermost);
  void stop();
  void begin_chunk(Ticks at, NodeRef innermost);
  void restate_levels(Ticks now);
  bool includes(NodeRef node);
  void widen();
  Ticks advance_to(Ticks now);
  void put(format::Record kind, Ticks ticks, std::initializer_list<std::uint64_t> numbers);
  void write(format::Record kind, Ticks now, std::initializer_list<std::uint64_t> numbers);
  void keep_room(std::uint32_t limit);
  bool prepare_aside(Ticks at);
  void keep_room_aside(Ticks at);

  format::Chunk* chunk_ = nullptr;
  std::uint32_t used_bytes_ = 0;
  std::uint32_t width_ = 0;
  // Below either limit there is room for any record. Ends meet theirs first, so that a chunk is
  // seldom saved while a kernel's clock runs. Both are zero unless the thread is writing.
  std::uint32_t begin_limit_ = 0;
  std::uint32_t end_limit_ = 0;
  Ticks latest_ = 0;
  const format::Trace& window_;
  Filter filter_;
  State state_ = State::waiting;

  Trace& trace_;
  Profile& profile_;
  MemoryTracker& memory_;
  const CallTree& tree_;
  NodeRef root_;
  NodeRef last_instance_{};  ///< of the window's region, while it is open
  Ticks latest_work_ = 0;
};

}  // namespace quern::recorder::trace

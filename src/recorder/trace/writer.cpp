// SPDX-License-Identifier: Apache-2.0
#include "recorder/trace/writer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace quern::recorder::trace {
namespace {

using format::Record;

// Regions that are never popped must not fill each chunk with a list of themselves.
constexpr std::size_t most_resumed = 256;

// More than any one event writes.
constexpr std::uint32_t event_room_bytes = 256;

std::uint64_t number_of(NodeRef node) { return format::block_number(node.offset); }

}  // namespace

Writer::Writer(Trace& trace, Profile& profile, MemoryTracker& memory, const CallTree& tree)
    : window_(trace.block()),
      filter_(trace.settings(), profile),
      trace_(trace),
      profile_(profile),
      memory_(memory),
      tree_(tree),
      root_(tree.current()) {}

void Writer::begin(NodeRef node, Ticks now, std::uint64_t value) {
  if (filter_.is_window_region(node) && trace_.count_instance(now)) last_instance_ = node;
  if (!includes(node) || !prepare(now, profile_.at(node).parent)) return;
  if (value != 0) {
    if (profile_.at(node).kind != format::Kind::copy) value = format::number_of_correlation(value);
    put(Record::begin_with, advance_to(now), {number_of(node), value});
  } else {
    put_number((advance_to(now) << width_ | number_of(node)) << 1U | 1U);
    publish();
  }
  keep_room(begin_limit_);
}

void Writer::end(NodeRef node, Ticks now, NodeRef innermost) {
  // Even a node that is left out takes those inside it off the stack.
  const bool is_in_order = node.offset == innermost.offset;
  if ((!is_in_order || includes(node)) && prepare(now, innermost)) {
    if (is_in_order) {
      put_number(advance_to(now) << 1U);
      publish();
    } else {
      put(Record::end_of, advance_to(now), {number_of(node)});
    }
    keep_room(end_limit_);
  }
  if (node.offset != last_instance_.offset) return;
  trace_.close_window(now);
  stop();  // with a coarse counter, its next events may still be of this moment
}

void Writer::instant(NodeRef node, Ticks now) {
  if (includes(node)) write(Record::instant, now, {number_of(node)});
}

void Writer::section(NodeRef node, Ticks started_at, Ticks now) {
  if (includes(node))
    write(Record::section, now, {number_of(node), now - std::min(started_at, now)});
}

void Writer::counter(const format::UserCounter& counter) {
  if (!filter_.includes(tree_.current(), profile_.text(counter.label))) return;
  trace_.note_match();
  std::uint64_t bits = 0;
  std::memcpy(&bits, &counter.last, sizeof bits);
  write(Record::counter, counter.last_at,
        {format::block_number(profile_.ref_to(counter).offset), bits >> 32U, bits & 0xFFFFFFFFU});
}

void Writer::detail(Record kind, std::initializer_list<std::uint64_t> numbers) {
  if (state_ != State::writing || !includes(tree_.current())) return;
  put(kind, 0, numbers);
  keep_room(begin_limit_);
}

void Writer::memory(Record kind, const MemoryTracker::Change& change) {
  if (change.view)
    write(kind, change.at,
          {format::block_number(change.view.offset), change.bytes, change.live_bytes});
}

void Writer::work(NodeRef node, const device::Activity& work, std::uint32_t stream,
                  Ticks launched_at) {
  if (!includes(node) || !prepare_aside(launched_at)) return;
  put(Record::work, 0,
      {number_of(node), work.device, stream, format::zigzag(latest_work_, work.start),
       work.end - work.start, work.bytes, format::number_of_correlation(work.correlation)});
  keep_room_aside(work.start);
}

void Writer::sample(format::Ref<format::Frame> frame, Ticks at, pid_t thread) {
  if (!prepare_aside(at)) return;
  put(Record::sample, 0,
      {frame.offset, static_cast<std::uint64_t>(thread), format::zigzag(latest_work_, at)});
  keep_room_aside(at);
}

// These two are for a thread that reports what happened elsewhere, in any order.
bool Writer::prepare_aside(Ticks at) {
  if (at < load(window_.from) || at > load(window_.until)) return false;
  if (state_ == State::waiting) start(at, root_);
  return state_ == State::writing;
}

void Writer::keep_room_aside(Ticks at) {
  latest_work_ = at;
  if (used_bytes_ < end_limit_) return;
  if (trace_.save(*chunk_, trace_.clock().now())) return begin_chunk(at, root_);
  stop();
}

// Returns whether an event of this moment is to be written. `innermost` is where it finds the
// thread, and so where the thread was when the window opened, if that was since its last event.
bool Writer::prepare(Ticks now, NodeRef innermost) {
  const Ticks from = load(window_.from);
  const Ticks until = load(window_.until);
  const bool has_missed_it = now > until && innermost.offset == root_.offset;
  if (state_ == State::waiting && now >= from && from <= until && !has_missed_it) {
    start(from, innermost);
    if (from != profile_.header().started_at) restate_levels(std::min(now, until));
  }
  if (now > until) stop();
  if (state_ != State::writing) return false;
  widen();
  return true;
}

void Writer::start(Ticks at, NodeRef innermost) {
  chunk_ = profile_.append_chunk(root_, window_.chunk_bytes);
  if (chunk_ == nullptr) {
    profile_.count(format::Anomaly::thread_not_traced);
    return stop();
  }
  state_ = State::writing;
  begin_limit_ = window_.chunk_bytes - event_room_bytes;
  end_limit_ = window_.chunk_bytes - 2 * event_room_bytes;
  begin_chunk(at, innermost);
}

void Writer::stop() {
  state_ = State::over;
  begin_limit_ = end_limit_ = 0;
}

void Writer::begin_chunk(Ticks at, NodeRef innermost) {
  used_bytes_ = width_ = 0;
  latest_ = latest_work_ = at;
  publish();
  store(chunk_->started_at, at);
  store(chunk_->sequence, chunk_->sequence + 1);
  widen();

  std::array<NodeRef, most_resumed> open{};
  std::size_t count = 0;
  for (NodeRef node = innermost; node.offset != root_.offset && count < open.size();
       node = profile_.at(node).parent) {
    if (includes(node)) open[count++] = node;
  }
  while (count > 0) put(Record::resume, 0, {number_of(open[--count])});
}

// What was allocated before a window, or before the start of a ring, is still there.
void Writer::restate_levels(Ticks now) {
  if (state_ != State::writing || (profile_.at(root_).flags & format::node_flag::main_thread) == 0)
    return;
  memory_.for_each_level([&](format::Ref<format::Space> space, std::uint64_t bytes) {
    if (used_bytes_ < window_.chunk_bytes / 2)
      put(Record::level, advance_to(now), {format::block_number(space.offset), bytes});
  });
}

bool Writer::includes(NodeRef node) {
  const bool is_included = filter_.includes(node);
  if (is_included) trace_.note_match();
  return is_included;
}

// Makes heads wide enough for every node that there is, which is all that the hot path can meet.
void Writer::widen() {
  const std::uint64_t blocks =
      __atomic_load_n(&profile_.header().used_bytes, __ATOMIC_RELAXED) / format::block_alignment;
  const auto width = static_cast<std::uint32_t>(64 - __builtin_clzll(blocks));
  if (width == width_) return;
  put(Record::width, 0, {width});
  width_ = width;
}

// Returns the ticks for the next head. Time never runs backwards, though cores may disagree.
Ticks Writer::advance_to(Ticks now) {
  const Ticks ticks = now - std::min(latest_, now);
  latest_ += ticks;
  if (ticks < format::head_tick_limit) return ticks;
  put(Record::leap, 0, {ticks});
  return 0;
}

__attribute__((no_sanitize("thread"))) void Writer::put(
    Record kind, Ticks ticks, std::initializer_list<std::uint64_t> numbers) {
  put_number(ticks << width_ << 1U | 1U);
  records()[used_bytes_++] = static_cast<char>(static_cast<unsigned>(kind) << 3U | numbers.size());
  for (const std::uint64_t number : numbers) put_number(std::min(number, format::max_number));
  publish();
}

void Writer::write(Record kind, Ticks now, std::initializer_list<std::uint64_t> numbers) {
  if (!prepare(now, tree_.current())) return;
  put(kind, advance_to(now), numbers);
  keep_room(end_limit_);
}

void Writer::keep_room(std::uint32_t limit) {
  if (used_bytes_ < limit) return;
  const Ticks paused_at = std::max(latest_, trace_.clock().now());
  if (!trace_.save(*chunk_, paused_at)) return stop();
  begin_chunk(paused_at, tree_.current());
  if (window_.is_ring != 0) restate_levels(paused_at);
  const Ticks pause = advance_to(trace_.clock().now());
  put(Record::pause, pause, {latest_ - paused_at});
}

}  // namespace quern::recorder::trace

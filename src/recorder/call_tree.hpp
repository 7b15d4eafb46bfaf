// SPDX-License-Identifier: Apache-2.0
// One thread's call tree, kept in the profile. The tree is also the stack: the calls in progress
// are the current node and its ancestors.
//
// The `try_` functions are the hot path. They take no lock, allocate nothing and call nothing
// that could; when they fail, the general function does the job. Only the general functions report
// to a trace.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "format/profile.hpp"
#include "recorder/clock.hpp"
#include "recorder/path_index.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

namespace trace {
class Writer;
}

/// A call that stands for `weight` calls of its node.
struct SampledCall {
  const format::Node* node = nullptr;
  Ticks duration = 0;
  std::uint64_t weight = 0;
};

class CallTree {
 public:
  CallTree(Profile& profile, format::Node& root);

  void report_to(trace::Writer& trace) { trace_ = &trace; }

  /// Whether the hot path may be used, which knows nothing of calls that ended out of order or
  /// found no room.
  [[nodiscard]] bool is_tidy() const {
    return stragglers_.empty() && skipped_regions_ == 0 && skipped_copies_ == 0;
  }

  /// Opens a child of the current node, if it has been called before and its label is short.
  [[gnu::always_inline]] bool try_open_short(Step step, const char* label) {
    LabelChunk chunk;
    if (QUERN_UNLIKELY(!chunk.try_load_string(label))) return false;
    NodeRef ref{};
    if (QUERN_UNLIKELY(!index_.try_find(current_, step, chunk, ref))) return false;
    enter(ref, read_cycle_counter());
    return true;
  }

  /// Opens a child of the current node, if it has been called before.
  [[gnu::always_inline]] bool try_open(Step step, const char* label) {
    return try_enter(index_.find_string(current_, step, label));
  }

  /// The same for a label of several fields.
  template <std::size_t count>
  bool try_open(Step step, const std::array<const char*, count>& fields) {
    return try_enter(index_.find_fields(current_, step, fields));
  }

  [[nodiscard]] NodeRef current() const { return current_; }
  /// For a signal handler or another thread.
  [[nodiscard]] NodeRef current_from_afar() const {
    return {__atomic_load_n(&current_.offset, __ATOMIC_ACQUIRE)};
  }
  [[nodiscard]] Ticks current_opened_at() const { return at(current_).opened_at; }

  /// Closes the current node, if `id` is its offset and this is an ordinary call.
  [[gnu::always_inline]] bool try_close(std::uint64_t id, Ticks now) {
    if (QUERN_UNLIKELY(id != current_.offset)) return false;
    format::Node& node = at(current_);
    const Ticks duration = now - node.opened_at;
    if (QUERN_UNLIKELY(static_cast<std::uint32_t>(node.calls) == node.hot_until) ||
        QUERN_UNLIKELY(duration < node.min) || QUERN_UNLIKELY(duration > node.max))
      return false;
    move_to(node.parent);
    count_previous_in_sketch(node);
    store(node.latest_bucket, static_cast<std::uint8_t>(format::bucket_of_ordinary(duration) + 1));
    count_call(node, duration, now);
    store(node.opened_at, 0);
    return true;
  }

  /// The same for a call that is to be sampled or sets a record, if its node has a sketch.
  bool try_close_notable(std::uint64_t id, Ticks now);

  [[gnu::always_inline]] bool try_close_region(Ticks now) {
    if (at(current_).kind != format::Kind::region) return false;
    last_region_ = at(current_).label;
    return try_close(current_.offset, now);
  }

  /// Closes the current node, if it is a copy that the host's clock times as it is.
  [[gnu::always_inline]] bool try_close_copy(Ticks now) {
    return at(current_).kind == format::Kind::copy && at(current_).flags == 0 &&
           try_close(current_.offset, now);
  }

  /// Finds or makes a child of the current node. Returns nothing if there is no room; for a region
  /// or a copy, `close_innermost` then skips the matching end.
  NodeRef child(Step step, std::string_view label);

  /// `value` is for the trace: the bytes of a copy, or the correlation of a launch.
  void open(NodeRef ref, Ticks now, std::uint64_t value = 0);

  /// Ends the kernel or fence at offset `id`, which need not be innermost, or open, or a node.
  void close(std::uint64_t id, Ticks now);

  /// Ends the innermost region or copy.
  void close_innermost(format::Kind kind, Ticks now);

  /// Counts an event that takes no time, under the current node.
  void count_instant(Step step, std::string_view label, Ticks now, std::uint64_t bytes = 0);

  /// The same, if that label has been counted here before. No trace hears of it.
  bool try_count_allocation(const char* space, const char* label, Ticks now, std::uint64_t bytes) {
    const NodeRef ref =
        index_.find_fields(current_, {format::Kind::allocation}, std::array{space, label});
    if (!ref) return false;
    add_bytes(ref, bytes);
    count_call(at(ref), 0, now);
    return true;
  }

  void count_section(std::string_view label, Ticks started_at, Ticks now);

  /// Finds or makes a node for what a device did beside `parent`, which may be of another thread's
  /// tree. Without a parent it goes under this tree's root.
  format::Node* device_node(NodeRef parent, format::Kind kind, std::string_view label) {
    const NodeRef ref = child_of(parent ? parent : root_, {kind}, label);
    return ref ? &at(ref) : nullptr;
  }

  /// Takes the recorder's own wait out of the open calls, and counts it as a device call of the
  /// root.
  NodeRef set_aside(std::string_view label, Ticks since, Ticks now);

  void count_any_call(format::Node& node, Ticks started_at, Ticks now);

  /// The latest call that the hot path did not close, if it was a first call or was sampled.
  /// Whoever uses it clears it. A copy would stall until the call's stores had reached the cache.
  SampledCall& sampled_call() { return sampled_call_; }

  void add_bytes(NodeRef ref, std::uint64_t bytes) { store(at(ref).bytes, at(ref).bytes + bytes); }

  /// The innermost open ancestor, or the current node itself, that satisfies `wanted`.
  template <typename Predicate>
  [[nodiscard]] const format::Node* innermost(Predicate wanted) const {
    for (NodeRef ref = current_; ref.offset != root_.offset; ref = at(ref).parent) {
      if (wanted(at(ref))) return &at(ref);
    }
    return nullptr;
  }

  /// A tree outlives its thread and serves a later one, so that short-lived threads cost no memory.
  void adopt(Ticks now);

  /// Returns whether the tree is fit to serve another thread.
  bool release(Ticks now);

 private:
  template <typename Block>
  [[nodiscard]] Block& at(format::Ref<Block> ref) const {
    return *reinterpret_cast<Block*>(index_.profile() + ref.offset);
  }

  void move_to(NodeRef ref) { store(current_.offset, ref.offset); }

  void enter(NodeRef ref, Ticks now) {
    store(at(ref).opened_at, now);
    move_to(ref);
  }

  [[gnu::always_inline]] bool try_enter(NodeRef ref) {
    if (QUERN_UNLIKELY(!ref)) return false;
    enter(ref, read_cycle_counter());
    return true;
  }

  // The sketch lags by one call. A store whose address came from the clock could hold up every
  // later load, the program's too, until the clock had been read. That was a fifth of a kernel's
  // cost.
  void count_previous_in_sketch(const format::Node& node) const {
    std::uint32_t& count = at(node.sketch).buckets[std::size_t{node.latest_bucket} - 1];
    store(count, count + 1);
  }

  static void count_call(format::Node& node, Ticks duration, Ticks now) {
    const std::uint64_t calls = node.calls;
    store(node.total, node.total + duration);
    store(node.closed_at, now);
    store(node.calls, calls + 1);
  }

  NodeRef child_of(NodeRef parent, Step step, std::string_view label);
  NodeRef add_node(NodeRef parent, Step step, std::string_view label, Priority priority);
  [[nodiscard]] bool began_after(NodeRef straggler, const format::Node& open) const;
  template <typename Predicate>
  bool close_latest(Predicate wanted, Ticks now);
  std::uint64_t* skipped_count(format::Kind kind);

  NodeRef current_;
  PathIndex index_;
  NodeRef root_;
  Profile& profile_;
  trace::Writer* trace_ = nullptr;
  format::Ref<format::Text> last_region_{};  ///< the latest to end, for blaming an extra pop
  std::vector<NodeRef> stragglers_;  ///< still open though an ancestor has ended; oldest first
  std::uint64_t skipped_regions_ = 0;
  std::uint64_t skipped_copies_ = 0;
  SampledCall sampled_call_;
};

}  // namespace quern::recorder

// SPDX-License-Identifier: Apache-2.0
#include "recorder/call_tree.hpp"

#include <algorithm>

#include "recorder/sketching.hpp"
#include "recorder/trace/writer.hpp"

namespace quern::recorder {

using format::Anomaly;
using format::Kind;
using format::Node;

namespace {

// Calls that never end must not make later ones slower and slower.
constexpr std::size_t most_stragglers = 64;

}  // namespace

CallTree::CallTree(Profile& profile, Node& root)
    : current_(profile.ref_to(root)),
      index_(profile.mapping().data()),
      root_(current_),
      profile_(profile) {}

std::uint64_t* CallTree::skipped_count(Kind kind) {
  if (kind == Kind::region) return &skipped_regions_;
  return kind == Kind::copy ? &skipped_copies_ : nullptr;
}

NodeRef CallTree::child(Step step, std::string_view label) {
  // These ends carry no id, so whatever opens inside a skipped call is skipped too.
  std::uint64_t* skipped = skipped_count(step.kind);
  const bool inside_skipped = skipped != nullptr && *skipped > 0;
  const NodeRef ref = inside_skipped ? NodeRef{} : child_of(current_, step, label);
  if (inside_skipped) profile_.count(Anomaly::event_dropped);
  if (!ref && skipped != nullptr) ++*skipped;
  return ref;
}

NodeRef CallTree::child_of(NodeRef parent, Step step, std::string_view label) {
  if (label.size() > format::max_label_bytes) {
    label = label.substr(0, format::max_label_bytes);
    profile_.count(Anomaly::label_cut);
  }
  if (const NodeRef known = index_.find(parent, step, label)) return known;
  // Regions can nest without end, so they never get the room that is kept for totals.
  const bool is_region = step.kind == Kind::region;
  if (const NodeRef added =
          add_node(parent, step, label, is_region ? Priority::region : Priority::leaf)) {
    return added;
  }

  step.flags |= format::node_flag::folded;
  NodeRef folded = index_.find(parent, step, "");
  if (!folded)
    folded = add_node(parent, step, "", is_region ? Priority::region : Priority::essential);
  profile_.count(folded ? Anomaly::label_folded : Anomaly::event_dropped);
  return folded;
}

NodeRef CallTree::add_node(NodeRef parent, Step step, std::string_view label, Priority priority) {
  Node blank{};
  blank.parent = parent;
  blank.kind = step.kind;
  blank.flags = step.flags;
  blank.detail = step.detail;
  label.copy(blank.label_head.data(), blank.label_head.size());
  blank.label = profile_.intern(label, label.empty() ? Priority::essential : Priority::new_label);
  const Node* node = blank.label ? profile_.append(blank, priority) : nullptr;
  if (node == nullptr) return {};
  const NodeRef ref = profile_.ref_to(*node);
  index_.insert(ref);
  return ref;
}

void CallTree::open(NodeRef ref, Ticks now, std::uint64_t value) {
  enter(ref, now);
  if (trace_ != nullptr) trace_->begin(ref, now, value);
}

void CallTree::count_any_call(Node& node, Ticks started_at, Ticks now) {
  const Ticks duration = now - std::min(started_at, now);  // cores may disagree by a few cycles
  sampled_call_ = node.calls == 0 ? SampledCall{&node, duration, 1} : SampledCall{};
  if (node.calls == 0) store(node.first, duration);
  if (node.calls == 0 || duration < node.min) store(node.min, duration);
  if (duration > node.max) store(node.max, duration);

  // Many paths are called only once, and those need no sketch.
  if (node.calls == 1) {
    format::Sketch blank{};
    blank.node = profile_.ref_to(node);
    blank.first_ended_at = node.closed_at;
    blank.second_ended_at = now;
    if (const format::Sketch* sketch = profile_.append(blank, Priority::sketch)) {
      store(node.sketch.offset, profile_.ref_to(*sketch).offset);
    }
  }
  // Up to two calls, the first and the mean say it all. Regions have no percentiles in any report.
  if (node.calls == 2 && !node.sketch && node.kind != Kind::region)
    profile_.count(Anomaly::sketch_missing, node.label);
  if (node.sketch) {
    format::Sketch& sketch = at(node.sketch);
    if (node.latest_bucket != 0) count_previous_in_sketch(node);
    store(node.latest_bucket, static_cast<std::uint8_t>(format::bucket_of(duration) + 1));
    if (node.calls > next_sampled_call(sketch)) {
      sampled_call_ = {&node, duration, std::uint64_t{1} << sketch.stride_log2};
      add_sample(sketch, duration);
    }
  }
  const bool may_be_hot = node.sketch && format::is_ordinary(node.max);
  store(node.hot_until, static_cast<std::uint32_t>(
                            1 + (may_be_hot ? next_sampled_call(at(node.sketch)) : node.calls)));
  count_call(node, duration, now);
}

NodeRef CallTree::set_aside(std::string_view label, Ticks since, Ticks now) {
  const NodeRef aside = child_of(root_, {Kind::device_call}, label);
  if (!aside || now < since) return {};
  for (NodeRef ref = current_; ref.offset != root_.offset; ref = at(ref).parent)
    store(at(ref).opened_at, at(ref).opened_at + (now - since));
  count_any_call(at(aside), since, now);
  return aside;
}

bool CallTree::try_close_notable(std::uint64_t id, Ticks now) {
  Node& node = at(current_);
  if (id != current_.offset || !node.sketch) return false;
  move_to(node.parent);
  count_any_call(node, node.opened_at, now);
  store(node.opened_at, 0);
  return true;
}

// With a coarse counter both may have begun in one tick. The inner one is then the later.
bool CallTree::began_after(NodeRef straggler, const Node& open) const {
  if (at(straggler).opened_at != open.opened_at) return at(straggler).opened_at > open.opened_at;
  for (NodeRef above = at(straggler).parent; above; above = at(above).parent) {
    if (&at(above) == &open) return true;
  }
  return false;
}

// Calls that are open inside the one that ends become stragglers: they leave the stack, so that
// one missing end cannot put the rest of the run beneath it, but their own ends still count.
template <typename Predicate>
bool CallTree::close_latest(Predicate wanted, Ticks now) {
  const auto ended = [this](NodeRef ref) { return at(ref).opened_at == 0; };
  stragglers_.erase(std::remove_if(stragglers_.begin(), stragglers_.end(), ended),
                    stragglers_.end());

  const NodeRef before = current_;
  const Node* latest = innermost(wanted);
  const auto straggler = std::find_if(stragglers_.rbegin(), stragglers_.rend(),
                                      [&](NodeRef ref) { return wanted(at(ref)); });
  NodeRef ref{};
  if (straggler != stragglers_.rend() && (latest == nullptr || began_after(*straggler, *latest))) {
    ref = *straggler;
    stragglers_.erase(std::next(straggler).base());
  } else if (latest != nullptr) {
    ref = profile_.ref_to(*latest);
    if (ref.offset != current_.offset)
      profile_.count(Anomaly::out_of_order_end, at(current_).label);
    const auto older = static_cast<std::ptrdiff_t>(stragglers_.size());
    for (; current_.offset != ref.offset; move_to(at(current_).parent))
      stragglers_.push_back(current_);
    std::reverse(stragglers_.begin() + older, stragglers_.end());
    if (stragglers_.size() > most_stragglers) {
      stragglers_.erase(stragglers_.begin(), stragglers_.end() - most_stragglers);
    }
    move_to(latest->parent);
  } else {
    return false;
  }
  Node& node = at(ref);
  count_any_call(node, node.opened_at, now);
  store(node.opened_at, 0);
  if (node.kind == Kind::region) last_region_ = node.label;
  if (trace_ != nullptr) trace_->end(ref, now, before);
  return true;
}

void CallTree::close(std::uint64_t id, Ticks now) {
  const auto has_id = [&](const Node& node) { return profile_.ref_to(node).offset == id; };
  if (!close_latest(has_id, now)) profile_.count(Anomaly::unmatched_end);
}

void CallTree::close_innermost(Kind kind, Ticks now) {
  if (std::uint64_t* skipped = skipped_count(kind); *skipped > 0) {
    --*skipped;
  } else if (close_latest([kind](const Node& node) { return node.kind == kind; }, now)) {
    return;
  } else if (kind == Kind::region) {
    profile_.count(Anomaly::unbalanced_pop, last_region_);
  } else {
    profile_.count(Anomaly::unmatched_end);
  }
}

void CallTree::count_instant(Step step, std::string_view label, Ticks now, std::uint64_t bytes) {
  if (const NodeRef ref = child_of(current_, step, label)) {
    add_bytes(ref, bytes);
    count_call(at(ref), 0, now);
    // The trace hears of an allocation from the memory's tracker.
    if (trace_ != nullptr && step.kind != Kind::allocation) trace_->instant(ref, now);
  }
}

void CallTree::count_section(std::string_view label, Ticks started_at, Ticks now) {
  if (const NodeRef ref = child_of(root_, {Kind::section}, label)) {
    count_any_call(at(ref), started_at, now);
    if (trace_ != nullptr) trace_->section(ref, started_at, now);
  }
}

void CallTree::adopt(Ticks now) { store(at(root_).opened_at, now); }

bool CallTree::release(Ticks now) {
  Node& root = at(root_);
  count_call(root, now - std::min(root.opened_at, now), now);
  store(root.opened_at, 0);
  // The next thread would hide calls that this one left open, and must not pass for the main one.
  return current_.offset == root_.offset && is_tidy() && root.flags == 0;
}

}  // namespace quern::recorder

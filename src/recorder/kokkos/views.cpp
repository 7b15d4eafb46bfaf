// SPDX-License-Identifier: Apache-2.0
// Kokkos' callbacks for Views: allocations, deep copies and DualView traffic.
#include <initializer_list>

#include "recorder/entry.hpp"
#include "recorder/kokkos/callbacks.hpp"
#include "recorder/kokkos/device_timing.hpp"
#include "recorder/kokkos/interface.hpp"
#include "recorder/sampler/sampler.hpp"

namespace quern::recorder::kokkos {
namespace {

using format::Kind;

std::string_view join_fields(ThreadState& thread, std::initializer_list<std::string_view> fields) {
  thread.scratch.clear();
  for (const std::string_view field : fields) thread.scratch.append(field).push_back('\0');
  thread.scratch.pop_back();
  return thread.scratch;
}

alignas(64) constexpr char host_space_text[64] = "Host";
constexpr const char* host_space = host_space_text;

bool is_host(const SpaceHandle& space) {
  return std::memcmp(space.name.data(), host_space, sizeof "Host") == 0;
}

void tell_sampler(Recording& recording, const MemoryTracker::Change& change, const void* address,
                  bool is_freed) {
  sampler::Sampler* sampler = recording.sampler();
  if (sampler != nullptr && sampler->observations() != nullptr)
    sampler->observations()->note_allocation(change, address, is_freed);
}

void count_dual_view(Kind kind, const char* label, bool device_side) {
  record([&](Recording& recording, ThreadState& thread) {
    thread.tree.count_instant({kind, static_cast<std::uint16_t>(device_side)}, text_of(label),
                              recording.now());
  });
}

}  // namespace

QUERN_EXPORT void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* address,
                                        std::uint64_t bytes) {
  record([&](Recording& recording, ThreadState& thread) {
    const MemoryTracker::Event event{name_of(space), text_of(label), address, bytes};
    const MemoryTracker::Change change = recording.memory().allocate(event);
    const bool are_strings = label != nullptr && space.name[event.space.size()] == '\0';
    if (!are_strings ||
        !thread.tree.try_count_allocation(space.name.data(), label, change.at, bytes))
      thread.tree.count_instant({Kind::allocation}, join_fields(thread, {event.space, event.label}),
                                change.at, bytes);
    if (thread.trace) thread.trace->memory(format::Record::allocate, change);
    tell_sampler(recording, change, address, false);
  });
}

QUERN_EXPORT void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* address,
                                          std::uint64_t bytes) {
  record([&](Recording& recording, ThreadState& thread) {
    const MemoryTracker::Change change =
        recording.memory().deallocate({name_of(space), text_of(label), address, bytes});
    if (thread.trace) thread.trace->memory(format::Record::free, change);
    tell_sampler(recording, change, address, true);
  });
}

QUERN_EXPORT void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to,
                                          const void* to_address, SpaceHandle from_space,
                                          const char* from, const void* from_address,
                                          std::uint64_t bytes) {
  if (CallTree* tree = direct_tree(); tree != nullptr && to != nullptr && from != nullptr &&
                                      is_host(to_space) && is_host(from_space)) {
    const Step step{Kind::copy, static_cast<std::uint16_t>(to_address != nullptr &&
                                                           to_address == from_address)};
    if (tree->try_open(step, std::array{host_space, from, host_space, to}))
      return tree->add_bytes(tree->current(), bytes);
  }
  record([&](Recording& recording, ThreadState& thread) {
    const std::uint8_t flags =
        timing_of_copy(name_of(from_space), name_of(to_space), recording, thread);
    // On the host, a View is its own mirror.
    const bool to_itself = to_address != nullptr && to_address == from_address &&
                           name_of(to_space) == name_of(from_space);
    const Step step{Kind::copy, static_cast<std::uint16_t>(to_itself), flags};
    const std::string_view label =
        join_fields(thread, {name_of(from_space), text_of(from), name_of(to_space), text_of(to)});
    if (const NodeRef node = thread.tree.child(step, label)) {
      thread.tree.add_bytes(node, bytes);
      if (flags == format::node_flag::fenced) fence_devices(recording);
      thread.tree.open(node, recording.now(), bytes);
    }
  });
}

QUERN_EXPORT void kokkosp_end_deep_copy() {
  CallTree* tree = direct_tree();
  const Ticks now = tree != nullptr ? read_cycle_counter() : 0;
  if (tree != nullptr && tree->try_close_copy(now)) return;
  record([now](Recording& recording, ThreadState& thread) {
    const format::Node* copy =
        thread.tree.innermost([](const format::Node& node) { return node.kind == Kind::copy; });
    const bool fenced = copy != nullptr && (copy->flags & format::node_flag::fenced) != 0;
    thread.tree.close_innermost(Kind::copy, fenced     ? fence_devices(recording)
                                            : now != 0 ? now
                                                       : recording.now());
  });
}

QUERN_EXPORT void kokkosp_dual_view_sync(const char* label, const void* /*address*/,
                                         bool to_device) {
  count_dual_view(Kind::dual_view_sync, label, to_device);
}

QUERN_EXPORT void kokkosp_dual_view_modify(const char* label, const void* /*address*/,
                                           bool on_device) {
  count_dual_view(Kind::dual_view_modify, label, on_device);
}

}  // namespace quern::recorder::kokkos

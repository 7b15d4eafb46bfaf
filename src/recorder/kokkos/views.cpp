// SPDX-License-Identifier: Apache-2.0
// Kokkos' callbacks for Views: allocations, deep copies and DualView traffic.
#include <initializer_list>

#include "recorder/entry.hpp"
#include "recorder/kokkos/callbacks.hpp"
#include "recorder/kokkos/device_timing.hpp"
#include "recorder/kokkos/interface.hpp"

namespace quern::recorder::kokkos {
namespace {

using format::Kind;

std::string_view join_fields(Lane& lane, std::initializer_list<std::string_view> fields) {
  lane.scratch.clear();
  for (const std::string_view field : fields) lane.scratch.append(field).push_back('\0');
  lane.scratch.pop_back();
  return lane.scratch;
}

void count_dual_view(Kind kind, const char* label, bool device_side) {
  record([&](Recording& recording, Lane& lane) {
    lane.tree.count_instant({kind, static_cast<std::uint16_t>(device_side)}, text_of(label),
                            recording.now());
  });
}

}  // namespace

QUERN_EXPORT void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* address,
                                        std::uint64_t bytes) {
  record([&](Recording& recording, Lane& lane) {
    const MemoryLedger::Event event{name_of(space), text_of(label), address, bytes};
    const MemoryLedger::Change change = recording.memory().allocate(event);
    lane.tree.count_instant({Kind::allocation}, join_fields(lane, {event.space, event.label}),
                            change.at, bytes);
    if (lane.trace) lane.trace->memory(format::Record::allocate, change);
  });
}

QUERN_EXPORT void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* address,
                                          std::uint64_t bytes) {
  record([&](Recording& recording, Lane& lane) {
    const MemoryLedger::Change change =
        recording.memory().deallocate({name_of(space), text_of(label), address, bytes});
    if (lane.trace) lane.trace->memory(format::Record::free, change);
  });
}

QUERN_EXPORT void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to,
                                          const void* to_address, SpaceHandle from_space,
                                          const char* from, const void* from_address,
                                          std::uint64_t bytes) {
  record([&](Recording& recording, Lane& lane) {
    const std::uint8_t flags =
        timing_of_copy(name_of(from_space), name_of(to_space), recording, lane);
    // On the host, a View is its own mirror.
    const bool to_itself = to_address != nullptr && to_address == from_address &&
                           name_of(to_space) == name_of(from_space);
    const Step step{Kind::copy, static_cast<std::uint16_t>(to_itself), flags};
    const std::string_view label =
        join_fields(lane, {name_of(from_space), text_of(from), name_of(to_space), text_of(to)});
    if (const NodeRef node = lane.tree.child(step, label)) {
      lane.tree.add_bytes(node, bytes);
      if (flags == format::node_flag::fenced) fence_devices(recording);
      lane.tree.open(node, recording.now(), bytes);
    }
  });
}

QUERN_EXPORT void kokkosp_end_deep_copy() {
  record([](Recording& recording, Lane& lane) {
    const format::Node* copy =
        lane.tree.innermost([](const format::Node& node) { return node.kind == Kind::copy; });
    const bool fenced = copy != nullptr && (copy->flags & format::node_flag::fenced) != 0;
    lane.tree.close_innermost(Kind::copy, fenced ? fence_devices(recording) : recording.now());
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

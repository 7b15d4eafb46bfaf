// SPDX-License-Identifier: Apache-2.0
// Kokkos' callbacks for kernels and fences: the hot path. The id that a begin hands to Kokkos is
// the offset of the node.
#include "format/device.hpp"
#include "recorder/device/tracing.hpp"
#include "recorder/entry.hpp"
#include "recorder/kokkos/callbacks.hpp"
#include "recorder/kokkos/device_timing.hpp"

namespace quern::recorder::kokkos {
namespace {

using format::Kind;

// Offsets are multiples of 128, which leaves the low bits of an id free.
constexpr std::uint64_t fenced_bit = 1;
constexpr std::uint64_t unrecorded_id = 2;

// The key of a call's node, unless the call is to be fenced. Such a key finds no node.
Step watched_step(Kind kind, std::uint16_t detail) {
  const bool is_traced = kind != Kind::fence && device::is_being_traced(format::backend_of(detail));
  return {kind, detail, is_traced ? format::node_flag::traced : std::uint8_t{0}};
}

[[gnu::noinline]] void begin_generally(const char* label, std::uint16_t detail, std::uint64_t* id,
                                       Kind kind) noexcept {
  *id = try_open_watched(watched_step(kind, detail), label).offset;
  if (*id != 0) return;
  *id = unrecorded_id;
  record([&](Recording& recording, ThreadState& thread) {
    const Step step{
        kind, detail,
        kind != Kind::fence ? timing_of_kernel(detail, recording, thread) : std::uint8_t{0}};
    const bool fenced = step.flags == format::node_flag::fenced;
    if (const NodeRef node = thread.tree.child(step, text_of(label))) {
      if (fenced) fence_devices(recording);  // earlier work is not this kernel's
      *id = node.offset | (fenced ? fenced_bit : 0);
      if (thread.meter && kind != Kind::fence && step.flags == 0)
        thread.meter->begin(node, format::backend_of(detail) != format::Backend::serial);
      thread.tree.open(node, recording.now());
    }
  });
}

// `now` is zero if the hot path has not read the clock.
void close_generally(std::uint64_t id, Ticks now) noexcept {
  if (CallTree* tree = direct_tree(); tree != nullptr && tree->try_close_notable(id, now)) return;
  if (try_close_watched(id, now)) return;
  record([=](Recording& recording, ThreadState& thread) {
    const Ticks end = (id & fenced_bit) != 0 ? fence_devices(recording)
                      : now != 0             ? now
                                             : recording.now();
    thread.tree.close(id & ~fenced_bit, end);
    if (thread.meter) thread.meter->end();
  });
}

[[gnu::noinline]] void end_generally(std::uint64_t id, Ticks now) noexcept {
  if (id == unrecorded_id) return;
  close_generally(id, now);
  ThreadState* own = own_thread_state();
  if (own == nullptr || is_inside_recorder()) return;
  // At the end, and so not in the kernel's time.
  SampledCall& call = own->tree.sampled_call();
  if (own->launch_sites.choose(call))
    record([=](Recording& /*recording*/, ThreadState& thread) { thread.launch_sites.count(call); });
  call = {};
}

[[gnu::noinline]] void begin_watched(const char* label, std::uint16_t detail, std::uint64_t* id,
                                     Kind kind) noexcept {
  ThreadState* thread = watched_state();
  if (QUERN_UNLIKELY(thread == nullptr || label == nullptr ||
                     !thread->tree.try_open_short(watched_step(kind, detail), label))) {
    return begin_generally(label, detail, id, kind);
  }
  *id = thread->tree.current().offset;
  tell_of_begin(*thread);
}

[[gnu::noinline]] void end_watched(std::uint64_t id) noexcept {
  ThreadState* thread = watched_state();
  if (QUERN_UNLIKELY(thread == nullptr)) return end_generally(id, 0);
  const Ticks now = read_cycle_counter();
  if (QUERN_UNLIKELY(!thread->tree.try_close(id, now))) return end_generally(id, now);
  tell_of_end(*thread, {static_cast<std::uint32_t>(id)}, now);
}

[[gnu::noinline]] void begin_long(const char* label, std::uint16_t detail, std::uint64_t* id,
                                  Kind kind, CallTree& tree) noexcept {
  if (QUERN_UNLIKELY(!tree.try_open({kind, detail}, label)))
    return begin_generally(label, detail, id, kind);
  *id = tree.current().offset;
}

// A fenced or traced kernel's node has another key, so it is never found here.
[[gnu::always_inline]] inline void begin(Kind kind, std::uint16_t detail, const char* label,
                                         std::uint64_t* id) {
  CallTree* tree = direct_tree();
  if (QUERN_UNLIKELY(tree == nullptr)) return begin_watched(label, detail, id, kind);
  if (QUERN_UNLIKELY(label == nullptr)) return begin_generally(label, detail, id, kind);
  if (QUERN_UNLIKELY(!tree->try_open_short({kind, detail}, label)))
    return begin_long(label, detail, id, kind, *tree);
  *id = tree->current().offset;
}

[[gnu::always_inline]] inline void end(std::uint64_t id) {
  CallTree* tree = direct_tree();
  if (QUERN_UNLIKELY(tree == nullptr)) return end_watched(id);
  const Ticks now = read_cycle_counter();
  if (QUERN_UNLIKELY(!tree->try_close(id, now))) end_generally(id, now);
}

}  // namespace

void end_innermost(Kind kind) {
  const ThreadState* thread = own_thread_state();
  const format::Node* call =
      thread != nullptr && !is_inside_recorder()
          ? thread->tree.innermost([kind](const format::Node& node) { return node.kind == kind; })
          : nullptr;
  if (call == nullptr) return;
  const bool fenced = (call->flags & format::node_flag::fenced) != 0;
  end(Entry::recording().profile().ref_to(*call).offset | (fenced ? fenced_bit : 0));
}

QUERN_EXPORT void kokkosp_begin_parallel_for(const char* label, std::uint32_t device,
                                             std::uint64_t* id) {
  begin(Kind::parallel_for, format::detail_of(device), label, id);
}
QUERN_EXPORT void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device,
                                                std::uint64_t* id) {
  begin(Kind::parallel_reduce, format::detail_of(device), label, id);
}
QUERN_EXPORT void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device,
                                              std::uint64_t* id) {
  begin(Kind::parallel_scan, format::detail_of(device), label, id);
}
QUERN_EXPORT void kokkosp_begin_fence(const char* label, std::uint32_t device, std::uint64_t* id) {
  begin(Kind::fence, format::fence_detail_of(device), label, id);
}

QUERN_EXPORT void kokkosp_end_parallel_for(std::uint64_t id) { end(id); }
QUERN_EXPORT void kokkosp_end_parallel_reduce(std::uint64_t id) { end(id); }
QUERN_EXPORT void kokkosp_end_parallel_scan(std::uint64_t id) { end(id); }
QUERN_EXPORT void kokkosp_end_fence(std::uint64_t id) { end(id); }

}  // namespace quern::recorder::kokkos

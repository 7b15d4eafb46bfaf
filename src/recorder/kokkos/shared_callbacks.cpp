// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/shared_callbacks.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "recorder/entry.hpp"
#include "recorder/kokkos/callbacks.hpp"
#include "recorder/loader/object.hpp"

namespace quern::recorder::kokkos {
namespace {

using format::Kind;

// The program may keep a shared callback and call it from its next one. So each stands for one of
// the program's functions for good, and a slot has this many of them.
constexpr std::size_t most_shares = 8;

// The program's function runs outside the call that the recorder times.
enum class Order : std::uint8_t { theirs_first, ours_first };

// The program's function may pass its event on to an earlier shared callback of the same slot.
[[gnu::tls_model("initial-exec")]] thread_local std::uint32_t slots_in_use = 0;

class SlotInUse {
 public:
  explicit SlotInUse(std::uint32_t bit)
      : before_(std::exchange(slots_in_use, slots_in_use | bit)) {}
  ~SlotInUse() { slots_in_use = before_; }
  SlotInUse(const SlotInUse&) = delete;
  SlotInUse& operator=(const SlotInUse&) = delete;

 private:
  std::uint32_t before_;
};

template <std::size_t slot, Order order, auto ours>
struct Sharing;

template <std::size_t slot, Order order, typename... Arguments, void (*ours)(Arguments...)>
struct Sharing<slot, order, ours> {
  static inline std::array<std::atomic<void*>, most_shares> theirs{};
  static inline std::size_t used = 0;

  [[gnu::noinline]] static void call_both(void* function, Arguments... arguments) {
    constexpr std::uint32_t bit = 1U << slot;
    const NewEvent event;
    const bool is_passed_on = (slots_in_use & bit) != 0;
    if (order == Order::ours_first && !is_passed_on) ours(arguments...);
    if (function != nullptr) {
      const SharedCallback callback;
      const SlotInUse in_use(bit);
      reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
    }
    if (order == Order::theirs_first && !is_passed_on) ours(arguments...);
  }

  template <std::size_t index>
  static void shared(Arguments... arguments) {
    call_both(theirs[index], arguments...);
  }

  template <std::size_t... Index>
  static std::array<void*, most_shares> list(std::index_sequence<Index...> /*indices*/) {
    return {loader::code_of(&shared<Index>)...};
  }

  static void* share_with(void* function) {
    std::size_t index = 0;
    while (index < used && theirs[index] != function) ++index;
    if (index == most_shares) return nullptr;
    if (index == used) theirs[used++] = function;
    return list(std::make_index_sequence<most_shares>())[index];
  }

  static bool is_shared(void* callback) {
    const auto all = list(std::make_index_sequence<most_shares>());
    return std::find(all.begin(), all.end(), callback) != all.end();
  }
};

// Kokkos keeps one id for a call, and that is the program's.
template <auto begin>
void begin_without_id(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
  std::uint64_t unused = 0;
  begin(label, device, &unused);
}

template <Kind kind>
void end_without_id(std::uint64_t /*id*/) {
  end_innermost(kind);
}

template <std::size_t slot, Order order, auto own, auto ours = own>
Callback shareable(std::string_view events) {
  using Shares = Sharing<slot, order, ours>;
  return {slot, events, loader::code_of(own), Shares::share_with, Shares::is_shared};
}

template <std::size_t slot, auto own>
Callback begin_at(std::string_view events) {
  return shareable<slot, Order::theirs_first, own, begin_without_id<own>>(events);
}

template <std::size_t slot, auto own, Kind kind>
Callback end_at(std::string_view events) {
  return shareable<slot, Order::ours_first, own, end_without_id<kind>>(events);
}

// A section's id outlives any call, so there is no room for a second.
Callback section_at(std::size_t slot, void* own) {
  return {slot, "sections", own, [](void*) -> void* { return nullptr; },
          [](void*) { return false; }};
}

}  // namespace

// The slots are those of Kokkos_Profiling_EventSet.
const std::array<Callback, callback_count>& own_callbacks() {
  static const std::array<Callback, callback_count> callbacks{
      shareable<1, Order::theirs_first, kokkosp_finalize_library>("Kokkos::finalize"),
      begin_at<4, kokkosp_begin_parallel_for>("kernels"),
      end_at<5, kokkosp_end_parallel_for, Kind::parallel_for>("kernels"),
      begin_at<6, kokkosp_begin_parallel_reduce>("kernels"),
      end_at<7, kokkosp_end_parallel_reduce, Kind::parallel_reduce>("kernels"),
      begin_at<8, kokkosp_begin_parallel_scan>("kernels"),
      end_at<9, kokkosp_end_parallel_scan, Kind::parallel_scan>("kernels"),
      shareable<10, Order::theirs_first, kokkosp_push_profile_region>("regions"),
      shareable<11, Order::ours_first, kokkosp_pop_profile_region>("regions"),
      shareable<12, Order::ours_first, kokkosp_allocate_data>("allocations"),
      shareable<13, Order::ours_first, kokkosp_deallocate_data>("allocations"),
      section_at(14, loader::code_of(kokkosp_create_profile_section)),
      section_at(15, loader::code_of(kokkosp_start_profile_section)),
      section_at(16, loader::code_of(kokkosp_stop_profile_section)),
      section_at(17, loader::code_of(kokkosp_destroy_profile_section)),
      shareable<18, Order::ours_first, kokkosp_profile_event>("marks"),
      shareable<19, Order::theirs_first, kokkosp_begin_deep_copy>("copies"),
      shareable<20, Order::ours_first, kokkosp_end_deep_copy>("copies"),
      begin_at<21, kokkosp_begin_fence>("fences"),
      end_at<22, kokkosp_end_fence, Kind::fence>("fences"),
      shareable<23, Order::ours_first, kokkosp_dual_view_sync>("DualView events"),
      shareable<24, Order::ours_first, kokkosp_dual_view_modify>("DualView events"),
  };
  return callbacks;
}

}  // namespace quern::recorder::kokkos

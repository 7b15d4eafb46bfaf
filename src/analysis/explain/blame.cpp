// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/blame.hpp"

#include <algorithm>

namespace quern::analysis::explain {
namespace {

constexpr std::size_t most_looked_back = 6;
constexpr std::size_t longest_compare_and_swap = 10;  // in instructions, from its load
constexpr std::uint64_t cache_line_bytes = 64;
constexpr std::uint64_t most_streams = 16;  // that a core follows as if each were contiguous

std::optional<std::uint32_t> vector_bits_along(const Route& route) {
  // A loop that only moves data is judged by its moves.
  for (const bool counts_moves : {false, true}) {
    std::uint32_t scalars = 0;
    std::uint32_t vectors = 0;
    std::uint32_t widest = 0;
    for (const Instruction* each : route) {
      const bool computes = each->work == Work::arithmetic || each->work == Work::divide;
      if (!computes && !(counts_moves && each->may_access_view())) continue;
      ++(each->vector_bits > 0 ? vectors : scalars);
      widest = std::max<std::uint32_t>(widest, each->vector_bits);
    }
    if (scalars + vectors > 0) return vectors >= scalars ? widest : 0;
  }
  return 0;
}

class Blamer {
 public:
  Blamer(ControlFlow& function, const SampleState& sample, const Instruction& next)
      : function_(function), sample_(sample), next_(next), route_(function.around_loop(next, 0)) {
    if (!route_.empty()) return;
    // Without a loop, what ran last is before it in the function.
    route_ = function.through_function(next);
    const auto middle = std::find(route_.begin(), route_.end(), &next);
    looks_back_ = static_cast<std::size_t>(middle - route_.begin());
    std::rotate(route_.begin(), middle, route_.end());
  }

  Blame blame() {
    Blame found;
    found.address = next_.address;
    if (route_.empty()) return found;
    found.cause = Cause::arithmetic;
    found.vector_bits = vector_bits_along(route_);
    for (const Access& access : level(0).accesses) {
      const std::optional<Touch> touch = touch_of(*access.instruction, std::nullopt);
      if (touch && touch->extent != nullptr) found.touches.push_back(*touch);
    }
    if (next_.work == Work::block_move) found.cause = Cause::contiguous;
    // A store is held up before it has run, by the stores before it.
    if (next_.memory && next_.memory->is_written && next_.work != Work::atomic)
      consider(next_, 0, found);
    look_back(found);
    if (const Instruction* divide = found.cause == Cause::arithmetic ? awaited_divide() : nullptr) {
      found.address = divide->address;
      found.cause = Cause::divides;
    }
    if (found.touch && found.touch->extent != nullptr) found.touches.push_back(*found.touch);
    return found;
  }

 private:
  /// The accesses of one loop around the sample, or of the function's calls.
  struct Level {
    std::vector<Access> accesses;
    std::optional<std::uint64_t> trips_left;
    bool is_last = false;
  };

  void look_back(Blame& found) {
    std::uint64_t written = 0;
    const Instruction* consumer = nullptr;
    const std::size_t most = std::min({most_looked_back, looks_back_, route_.size()});
    for (std::size_t back = 1; back <= most; ++back) {
      const Instruction& earlier = *route_[route_.size() - back];
      written |= earlier.writes;
      if (back == 1 && !found.touch) found.address = earlier.address;
      if (consumer != nullptr) {
        consider_input(earlier, *consumer, written, found);
        if (earlier.work != Work::other) break;
        continue;
      }
      if (earlier.work == Work::call) return;
      found.is_spinning = found.is_spinning || earlier.work == Work::pause;
      if (earlier.work == Work::atomic || earlier.work == Work::divide) {
        found.address = earlier.address;
        found.cause = earlier.work == Work::atomic ? Cause::atomics : Cause::divides;
        found.touch = earlier.work == Work::atomic ? touch_of(earlier, written) : std::nullopt;
        return;
      }
      consider(earlier, written, found);
      if (earlier.work == Work::arithmetic) consumer = &earlier;
    }
    if (found.touch && leads_to_atomic(*found.touch)) found.cause = Cause::atomics;
  }

  // Arithmetic on a value that was fetched from afar is itself held up by that.
  void consider_input(const Instruction& load, const Instruction& consumer, std::uint64_t written,
                      Blame& found) {
    const auto touch = (load.writes & consumer.reads) != 0 ? touch_of(load, written) : std::nullopt;
    if (touch && touch->access.pattern != Pattern::contiguous) consider(load, written, found);
  }

  // The few instructions that take a quotient further cannot finish before the divider has.
  [[nodiscard]] const Instruction* awaited_divide() const {
    std::uint64_t awaited = 0;
    const std::size_t most = std::min({most_looked_back, looks_back_, route_.size()});
    for (std::size_t back = 1; back <= most; ++back) {
      const Instruction& earlier = *route_[route_.size() - back];
      if (earlier.work == Work::call) break;
      const bool is_awaited =
          awaited == 0 ? earlier.writes >> general_registers != 0 : (earlier.writes & awaited) != 0;
      if (!is_awaited) continue;
      if (earlier.work == Work::divide) return &earlier;
      awaited = (awaited & ~earlier.writes) | earlier.reads;
      if (awaited == 0) break;
    }
    return nullptr;
  }

  // Of several accesses in a row, the least regular is the likeliest to have missed the cache.
  void consider(const Instruction& instruction, std::uint64_t written, Blame& found) {
    constexpr std::array ranks{0, 2, 3, 1};
    const auto rank_of = [&](const Touch& touch) {
      return touch.access.moves ? ranks[static_cast<std::size_t>(touch.access.pattern)] : -1;
    };
    const std::optional<Touch> touch = touch_of(instruction, written);
    if (!touch || (found.touch && rank_of(*found.touch) >= rank_of(*touch))) return;
    found.address = instruction.address;
    found.cause = cause_of(touch->access.pattern);
    found.touch = touch;
  }

  // An atomic update of a floating-point number begins with a plain load, which takes the miss.
  bool leads_to_atomic(const Touch& touch) {
    const std::size_t ahead = std::min(longest_compare_and_swap, route_.size());
    return std::any_of(route_.begin(), route_.begin() + static_cast<std::ptrdiff_t>(ahead),
                       [&](const Instruction* each) {
                         const auto other = each->work == Work::atomic
                                                ? touch_of(*each, std::nullopt)
                                                : std::nullopt;
                         return other && other->extent == touch.extent;
                       });
  }

  const Level& level(std::size_t number) {
    while (levels_.size() <= number) {
      const Route loop = function_.around_loop(next_, levels_.size());
      Level& added = levels_.emplace_back();
      added.is_last = loop.empty();
      if (!loop.empty()) {
        const Trips trips = emulate_loop(loop, sample_.registers);
        added.accesses = accesses_of(loop, trips);
        added.trips_left = trips_left(trips);
      } else if (const Route whole = function_.through_function(next_); sample_.is_in_body) {
        added.accesses = accesses_of(whole, emulate_calls(whole));
        for (Access& access : added.accesses) {
          access.address = {0, 1};
          // An argument that was taken for an index may have been a pointer.
          if (access.step_bytes % 4 != 0) access.pattern = Pattern::unknown;
        }
      }
    }
    return levels_[number];
  }

  // The innermost loop in which it moves decides, unless that is over within one cache line.
  Access access_of(const Instruction& instruction) {
    std::optional<Access> inner;
    for (std::size_t number = 0;; ++number) {
      const Level& loop = level(number);
      const auto found =
          std::find_if(loop.accesses.begin(), loop.accesses.end(),
                       [&](const Access& each) { return each.instruction == &instruction; });
      if (found != loop.accesses.end()) {
        if (!inner) inner = *found;
        if (found->moves && inner->moves && number > 0) {
          if (found->pattern == Pattern::gather) inner->pattern = Pattern::gather;
          return *inner;
        }
        if (found->moves) {
          const Number address = inner->address;
          inner = *found;
          inner->address = address;
          const bool is_brief = found->pattern == Pattern::contiguous && loop.trips_left &&
                                *loop.trips_left < cache_line_bytes / found->step_bytes;
          if (!is_brief) return *inner;
        }
      }
      if (loop.is_last)
        return inner.value_or(Access{&instruction, false, Pattern::unknown, 0, 1, {0, 1}, 0});
    }
  }

  [[nodiscard]] const model::ViewExtent* extent_at(std::uint64_t address) const {
    const model::ViewExtent* nearest = nullptr;
    for (const model::ViewExtent* extent : sample_.extents) {
      if (address - extent->address < extent->bytes + format::Extent::most_header_bytes &&
          (nearest == nullptr || extent->address > nearest->address))
        nearest = extent;
    }
    return nearest;
  }

  /// `written` has the registers that have changed since it ran, if it is known to have just run.
  std::optional<Touch> touch_of(const Instruction& instruction,
                                std::optional<std::uint64_t> written) {
    if (!instruction.memory || !instruction.may_access_view()) return std::nullopt;
    const Memory& memory = *instruction.memory;
    format::Registers registers = sample_.registers;
    for (std::size_t number = 0; number < registers.size(); ++number) {
      if (!written || (*written >> number & 1U) != 0) registers[number] = format::withheld_register;
    }
    Number address = address_of(memory, registers);
    constexpr std::uint64_t largest_frames = 1U << 20U;
    if (address.is_known() &&
        address.known - sample_.registers[stack_pointer] + 128 < largest_frames &&
        extent_at(address.known) == nullptr)
      return std::nullopt;

    Touch touch{access_of(instruction), nullptr, std::nullopt};
    if (extent_at(address.known) == nullptr ||
        (!address.is_known() && touch.access.address.is_known()))
      address = touch.access.address;
    touch.extent = extent_at(address.known);
    if (touch.extent == nullptr) return touch.access.moves ? std::optional(touch) : std::nullopt;
    if (address.is_known()) touch.offset = address.known - touch.extent->address;
    if (Access& access = touch.access;
        access.stride_bytes > 0 && touch.extent->bytes / access.stride_bytes <= most_streams)
      access = {access.instruction, true, Pattern::contiguous, 0, 1, access.address,
                access.step_bytes};
    return touch;
  }

  ControlFlow& function_;
  const SampleState& sample_;
  const Instruction& next_;
  Route route_;  ///< begins with `next_`, and ends with what ran before it
  std::size_t looks_back_ = SIZE_MAX;
  std::vector<Level> levels_;
};

}  // namespace

Blame blame(ControlFlow& function, const SampleState& sample) {
  const Instruction* next = function.at(sample.address);
  if (next != nullptr) return Blamer(function, sample, *next).blame();
  Blame unseen;
  unseen.address = sample.address;
  return unseen;
}

}  // namespace quern::analysis::explain

// SPDX-License-Identifier: Apache-2.0
// Finds a frame's caller from the tables that compilers leave for exceptions (.eh_frame), so it
// needs no frame pointers.
//
// It runs in a signal handler, over any instruction of the program. libgcc's and libunwind's
// unwinders may take the loader's lock there, and trust what they read. This one takes no lock,
// allocates nothing, and gives up where memory is unreadable or a table makes no sense.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace quern::recorder::sampler {

/// The part of a module that holds its tables.
struct UnwindTables {
  const std::uint8_t* segment = nullptr;
  std::size_t segment_bytes = 0;
  std::uint64_t segment_address = 0;  ///< this and the next as the module's file has them
  std::uint64_t index_address = 0;    ///< of .eh_frame_hdr
};

class Unwinder {
 public:
  enum class Step : std::uint8_t { moved, outermost, lost };

  explicit Unwinder(const ucontext_t& context);

  /// Within the frame's current instruction.
  [[nodiscard]] std::uint64_t address() const { return address_; }

  /// Moves to the caller. `bias` is what the loader added to the addresses of the frame's module.
  Step step(const UnwindTables& tables, std::uint64_t bias);

  /// Where on the stack the latest step found its return address. Zero if it was in a register.
  [[nodiscard]] std::uint64_t return_slot() const { return return_slot_; }

  /// By DWARF's numbers.
#if defined(__aarch64__)
  static constexpr std::size_t register_count = 32;
  static constexpr std::size_t stack_pointer = 31;
#else
  static constexpr std::size_t register_count = 17;
  static constexpr std::size_t stack_pointer = 7;
#endif

 private:
  class Cursor;
  class Rules;

  std::optional<std::uint64_t> read(std::uint64_t address);
  std::optional<std::uint64_t> value_pushed_by(std::uint64_t operation, Cursor& code) const;
  std::optional<std::uint64_t> evaluate(Cursor expression, std::uint64_t first);
  Step return_to(std::uint64_t address, bool was_interrupted);

  std::array<std::uint64_t, register_count> registers_{};
  std::uint64_t address_ = 0;
  std::uint64_t return_slot_ = 0;
  std::uint64_t readable_page_ = 0;

#if defined(__aarch64__)
  Step step_without_table(std::uint64_t bias);

  bool was_interrupted_ = true;  ///< this frame, by a signal; otherwise it is in a call
  bool knows_stack_pointer_ = true;
#endif
};

}  // namespace quern::recorder::sampler

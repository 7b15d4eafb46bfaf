// SPDX-License-Identifier: Apache-2.0
// A machine instruction, reduced to what it takes to follow addresses and to say what is costly.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/explain_inputs.hpp"

namespace quern::analysis::explain {

/// The 16 general registers, numbered as in format::Registers, and then the 32 of vectors.
using Register = std::uint8_t;
inline constexpr Register general_registers = 16;
inline constexpr Register register_count = 48;
inline constexpr Register stack_pointer = 4;

struct Memory {
  std::optional<Register> base;
  std::optional<Register> index;
  std::uint64_t scale = 1;
  std::uint64_t offset = 0;
  std::uint32_t bytes = 0;  ///< zero if only the address is computed
  bool is_written = false;
  bool is_fixed = false;  ///< a global, a constant or a thread's own variable

  [[nodiscard]] bool has_vector_index() const { return index >= general_registers; }
};

struct Operand {
  enum class Type : std::uint8_t { constant, in_register, in_memory };

  Type type = Type::constant;
  Register number = 0;
  std::uint64_t constant = 0;
};

/// What an instruction puts into its destination, from `left` and `right`.
enum class Operation : std::uint8_t {
  opaque,  ///< something that depends on all that it reads, into all that it writes
  move,
  sign_extend,  ///< from 32 bits
  address,
  add,
  subtract,
  multiply,
  shift_left,
  shift_right,
  shift_right_signed,
  bit_and,
  bit_or,
  bit_xor,
  compare,
};

enum class Flow : std::uint8_t { next, branch, jump, stop };

enum class Work : std::uint8_t { other, arithmetic, divide, atomic, pause, call, block_move };

struct Instruction {
  std::uint64_t address = 0;
  Flow flow = Flow::next;
  std::uint64_t target = 0;  ///< of a branch or a jump

  Work work = Work::other;
  std::uint16_t vector_bits = 0;  ///< zero if it works on one number at a time

  std::optional<Memory> memory;
  Operation operation = Operation::opaque;
  bool is_narrow = false;  ///< it has 32 bits, not 64
  Operand destination;
  Operand left;
  Operand right;
  std::uint64_t reads = 0;  ///< a bit for each register, other than those of its address
  std::uint64_t writes = 0;

  /// Whether it reads or writes what may be a View.
  [[nodiscard]] bool may_access_view() const {
    return memory && memory->bytes > 0 && !memory->is_fixed && memory->base != stack_pointer;
  }
};

/// Whether quern was built with Zydis.
bool can_decode();

/// Up to the first bytes that are no instruction.
std::vector<Instruction> decode(const model::MachineCode& code);

}  // namespace quern::analysis::explain

// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/emulator.hpp"

#include <algorithm>
#include <unordered_map>

namespace quern::analysis::explain {
namespace {

using RegisterFile = std::array<Number, register_count>;

/// The values of loads that have been worked out, by the arbitrary numbers that stood for them.
using Solved = std::unordered_map<std::uint64_t, std::uint64_t>;

// It is odd, and so has an inverse.
std::uint64_t scramble(std::uint64_t bits) {
  for (int round = 0; round < 2; ++round) {
    bits = (bits + 0x632BE59BD9B4E019U) * 0x9E3779B97F4A7C15U;
    bits ^= bits >> 29U;
  }
  return bits | 1U;
}

std::uint64_t inverse_of(std::uint64_t odd) {
  std::uint64_t inverse = odd;
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  return inverse;
}

Number mixed(const Number& a, const Number& b) {
  return {0, scramble(scramble(a.known + a.unknown) + b.known + b.unknown),
          a.is_from_data || b.is_from_data};
}

Number product(const Number& a, const Number& b) {
  const std::uint64_t known = a.known * b.known;
  return {known, (a.known + a.unknown) * (b.known + b.unknown) - known,
          a.is_from_data || b.is_from_data};
}

std::uint64_t sign_extended(std::uint64_t bits) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(bits)});
}

Number bitwise(const Instruction& instruction, const Number& left, const Number& right) {
  if (!left.is_known() || !right.is_known()) return mixed(left, right);
  const bool is_narrow = instruction.is_narrow;
  const std::uint64_t shift = right.known % (is_narrow ? 32 : 64);
  switch (instruction.operation) {
    case Operation::shift_right:
      return {(is_narrow ? left.known & UINT32_MAX : left.known) >> shift};
    case Operation::shift_right_signed:
      return {static_cast<std::uint64_t>(
          static_cast<std::int64_t>(is_narrow ? sign_extended(left.known) : left.known) >> shift)};
    case Operation::bit_and: return {left.known & right.known};
    case Operation::bit_or: return {left.known | right.known};
    default: return {left.known ^ right.known};
  }
}

RegisterFile registers_of(const format::Registers& sampled) {
  RegisterFile registers;
  for (std::size_t number = 0; number < registers.size(); ++number) {
    const bool is_known = number < sampled.size() && sampled[number] != format::withheld_register;
    registers[number] = is_known ? Number{sampled[number]} : Number{0, scramble(~number)};
  }
  return registers;
}

Number address_in(const Memory& memory, const RegisterFile& registers) {
  Number address{memory.offset};
  if (memory.base) address = address + registers[*memory.base];
  if (memory.index) address = address + product(registers[*memory.index], {memory.scale});
  return address;
}

class Machine {
 public:
  Machine(const Route& route, const Solved& solved) : route_(route), solved_(solved) {}

  Trip run(const Trip* before) {
    Trip trip{std::vector<Number>(route_.size()), std::vector<Number>(route_.size())};
    loads.clear();
    for (std::size_t place = 0; place < route_.size(); ++place) {
      const Instruction& instruction = *route_[place];
      if (const auto& memory = instruction.memory) {
        address_ = memory->is_fixed ? Number{instruction.address} : address_in(*memory, registers);
        if (memory->bytes > 0)
          loaded_ = load(before != nullptr ? &before->addresses[place] : nullptr);
        trip.addresses[place] = address_;
      }
      if (instruction.operation == Operation::compare ||
          instruction.operation == Operation::subtract)
        trip.differences[place] = value_of(instruction.left) - value_of(instruction.right);
      execute(instruction);
    }
    return trip;
  }

  RegisterFile registers{};
  std::vector<std::uint64_t> loads;  ///< the arbitrary numbers of the latest trip's steady loads
  std::vector<std::uint64_t> arguments;  ///< the unknown parts of those that grow with each call
  std::uint64_t call = 0;

 private:
  Number load(const Number* address_before) {
    // An argument that is read through is a pointer and stays, but it may point to the index.
    const bool is_argument = std::count(arguments.begin(), arguments.end(), address_.unknown) > 0;
    if (is_argument) address_.known -= call;
    const std::uint64_t key = address_.known + address_.unknown;
    if (const auto stored = memory_.find(key); stored != memory_.end()) return stored->second;
    const std::uint64_t arbitrary = scramble(key);
    if (const auto value = solved_.find(arbitrary); value != solved_.end()) return {value->second};
    const bool moves = address_before != nullptr && !(*address_before == address_);
    if (!moves) loads.push_back(arbitrary);
    return {is_argument && address_.known == 0 ? call : 0, arbitrary, moves};
  }

  [[nodiscard]] Number value_of(const Operand& operand) const {
    if (operand.type == Operand::Type::in_register) return registers[operand.number];
    return operand.type == Operand::Type::in_memory ? loaded_ : Number{operand.constant};
  }

  [[nodiscard]] Number result_of(const Instruction& instruction) const {
    const Number left = value_of(instruction.left);
    const Number right = value_of(instruction.right);
    switch (instruction.operation) {
      case Operation::move: return right;
      case Operation::sign_extend:
        return right.is_known() ? Number{sign_extended(right.known)} : right;
      case Operation::address: return address_;
      case Operation::add: return left + right;
      case Operation::subtract: return left - right;
      case Operation::multiply: return product(left, right);
      case Operation::shift_left:
        return right.is_known() ? product(left, {std::uint64_t{1} << right.known % 64})
                                : mixed(left, right);
      default: return bitwise(instruction, left, right);
    }
  }

  void execute(const Instruction& instruction) {
    if (instruction.operation == Operation::compare) return;
    if (instruction.operation == Operation::opaque) return execute_opaquely(instruction);
    Number result = result_of(instruction);
    // What is unknown is taken not to overflow.
    if (instruction.is_narrow && result.is_known()) result.known &= UINT32_MAX;
    if (instruction.destination.type == Operand::Type::in_register)
      registers[instruction.destination.number] = result;
    if (instruction.destination.type == Operand::Type::in_memory)
      memory_[address_.known + address_.unknown] = result;
  }

  void execute_opaquely(const Instruction& instruction) {
    const auto for_each_in = [](std::uint64_t bits, auto visit) {
      for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(__builtin_ctzll(bits)));
    };
    Number result{0, scramble(instruction.address)};
    for_each_in(instruction.reads,
                [&](std::size_t number) { result = mixed(result, registers[number]); });
    if (instruction.memory && instruction.memory->is_written) {
      memory_[address_.known + address_.unknown] = result;
    } else if (instruction.memory) {
      result = mixed(result, loaded_);
    }
    for_each_in(instruction.writes,
                [&](std::size_t number) { registers[number] = mixed(result, {number}); });
  }

  const Route& route_;
  const Solved& solved_;
  std::unordered_map<std::uint64_t, Number> memory_;
  Number address_;  ///< these two are of the current instruction
  Number loaded_;
};

// A loop may load a View's address or stride anew in each trip. If a register is a multiple of one
// such load, its sampled value says what that load gives.
bool solve_loads(const std::array<RegisterFile, 4>& ends, const std::vector<std::uint64_t>& loads,
                 const format::Registers& sampled, Solved& solved) {
  constexpr std::int64_t greatest_factor = std::int64_t{1} << 36U;
  const std::size_t before = solved.size();
  for (std::size_t number = 0; number < sampled.size(); ++number) {
    const Number step = ends[1][number] - ends[0][number];
    const Number start = ends[0][number] - step;
    if (start.is_known() || sampled[number] == format::withheld_register ||
        !(ends[2][number] - ends[1][number] == step))
      continue;
    for (const std::uint64_t load : loads) {
      const auto factor = static_cast<std::int64_t>(start.unknown * inverse_of(load));
      const auto rest = static_cast<std::int64_t>(sampled[number] - start.known);
      if (factor > 0 && factor < greatest_factor && rest % factor == 0)
        solved.emplace(load, static_cast<std::uint64_t>(rest / factor));
    }
  }
  return solved.size() > before;
}

}  // namespace

Number address_of(const Memory& memory, const format::Registers& sampled) {
  return address_in(memory, registers_of(sampled));
}

Trips emulate_loop(const Route& route, const format::Registers& sampled) {
  constexpr int most_attempts = 3;
  Solved solved;
  for (int attempt = 1;; ++attempt) {
    Machine machine(route, solved);
    machine.registers = registers_of(sampled);
    Trips trips;
    std::array<RegisterFile, 4> ends;
    for (std::size_t trip = 0; trip < trips.size(); ++trip) {
      trips[trip] = machine.run(trip > 0 ? &trips[trip - 1] : nullptr);
      ends[trip] = machine.registers;
    }
    if (attempt == most_attempts || !solve_loads(ends, machine.loads, sampled, solved))
      return trips;
  }
}

Trips emulate_calls(const Route& route) {
  constexpr std::array<Register, 3> after_this{6, 2, 1};  // rsi, rdx and rcx
  format::Registers none;
  none.fill(format::withheld_register);
  const Solved solved;
  Trips trips;
  for (std::size_t trip = 0; trip < trips.size(); ++trip) {
    Machine machine(route, solved);
    machine.registers = registers_of(none);
    machine.call = trip;
    for (const Register argument : after_this) {
      machine.registers[argument].known = trip;
      machine.arguments.push_back(machine.registers[argument].unknown);
    }
    trips[trip] = machine.run(trip > 0 ? &trips[trip - 1] : nullptr);
  }
  return trips;
}

}  // namespace quern::analysis::explain

// SPDX-License-Identifier: Apache-2.0
// Decodes x86-64 with Zydis.
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/explain/instruction.hpp"
#include "analysis/names/code_names.hpp"

namespace quern::analysis::explain {
namespace {

using Operands = std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT>;

std::optional<Register> number_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
    return static_cast<Register>(whole - ZYDIS_REGISTER_RAX);
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
    return static_cast<Register>(general_registers + whole - ZYDIS_REGISTER_ZMM0);
  return std::nullopt;
}

Memory memory_of(const ZydisDecodedOperand& operand) {
  const ZydisDecodedOperandMem& memory = operand.mem;
  return {number_of(memory.base),
          number_of(memory.index),
          memory.scale,
          static_cast<std::uint64_t>(memory.disp.value),
          memory.type == ZYDIS_MEMOP_TYPE_AGEN ? 0U : operand.size / 8U,
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
          memory.base == ZYDIS_REGISTER_RIP || memory.segment == ZYDIS_REGISTER_FS};
}

Operand constant(std::uint64_t value) { return {Operand::Type::constant, 0, value}; }

Operand operand_of(const ZydisDecodedOperand& operand) {
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return {Operand::Type::in_memory};
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return constant(operand.imm.value.u);
  const auto number =
      operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand.reg.value) : std::nullopt;
  return number ? Operand{Operand::Type::in_register, *number} : Operand{};
}

Operation operation_of(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ: return Operation::move;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE: return Operation::sign_extend;
    case ZYDIS_MNEMONIC_LEA: return Operation::address;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC: return Operation::add;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_NEG: return Operation::subtract;
    case ZYDIS_MNEMONIC_IMUL: return Operation::multiply;
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHLX: return Operation::shift_left;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SHRX: return Operation::shift_right;
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SARX: return Operation::shift_right_signed;
    case ZYDIS_MNEMONIC_AND: return Operation::bit_and;
    case ZYDIS_MNEMONIC_OR: return Operation::bit_or;
    case ZYDIS_MNEMONIC_XOR: return Operation::bit_xor;
    case ZYDIS_MNEMONIC_CMP: return Operation::compare;
    default: return Operation::opaque;
  }
}

void add_operation(const ZydisDecodedInstruction& decoded, const Operands& operands,
                   Instruction& instruction) {
  const ZydisMnemonic mnemonic = decoded.mnemonic;
  const std::size_t count = decoded.operand_count_visible;
  const std::uint16_t bits = std::min(
      operands[0].size, decoded.operand_width == 64 ? std::uint16_t{64} : std::uint16_t{32});
  const bool has_wide_product = mnemonic == ZYDIS_MNEMONIC_IMUL && count == 1;
  if (bits < 32 || has_wide_product) return;
  instruction.operation = operation_of(mnemonic);
  instruction.is_narrow = bits == 32;
  instruction.destination = operand_of(operands[0]);
  instruction.left = operand_of(operands[count == 3 ? 1 : 0]);
  instruction.right = operand_of(operands[count == 3 ? 2 : 1]);
  if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC)
    instruction.right = constant(1);
  if (mnemonic == ZYDIS_MNEMONIC_NEG)
    instruction.right = std::exchange(instruction.left, constant(0));
  if (mnemonic == ZYDIS_MNEMONIC_XOR && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
      operands[0].reg.value == operands[1].reg.value)
    instruction.left = instruction.right = constant(0);
}

void add_flow(const ZydisDecodedInstruction& decoded, const Operands& operands,
              Instruction& instruction) {
  const ZydisInstructionCategory category = decoded.meta.category;
  if (category == ZYDIS_CATEGORY_RET || decoded.mnemonic == ZYDIS_MNEMONIC_UD2)
    instruction.flow = Flow::stop;
  if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) return;
  const bool is_direct = operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  instruction.flow = !is_direct                           ? Flow::stop
                     : category == ZYDIS_CATEGORY_COND_BR ? Flow::branch
                                                          : Flow::jump;
  if (is_direct)
    instruction.target = instruction.address + decoded.length + operands[0].imm.value.u;
}

Work work_of(const ZydisDecodedInstruction& decoded, const Instruction& instruction,
             std::string_view name) {
  if ((decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || (name == "xchg" && instruction.memory))
    return Work::atomic;
  if ((decoded.attributes & ZYDIS_ATTRIB_HAS_REP) != 0) return Work::block_move;
  if (decoded.meta.category == ZYDIS_CATEGORY_CALL) return Work::call;
  if (name == "pause") return Work::pause;
  if (starts_with_any(name, {"div", "idiv", "sqrt", "fdiv", "fsqrt"})) return Work::divide;
  const bool uses_vector_register =
      (instruction.reads | instruction.writes) >> general_registers != 0;
  const bool computes = starts_with_any(
      name, {"add", "sub",  "mul",  "fm",   "fnm",  "min",  "max",  "cmp",  "comi", "ucomi", "cvt",
             "r",   "hadd", "padd", "psub", "pmul", "pmin", "pmax", "pcmp", "psll", "psr"});
  return uses_vector_register && computes ? Work::arithmetic : Work::other;
}

// Compilers also move and clear single numbers with the instructions for vectors.
std::uint16_t vector_bits_of(const Instruction& instruction, const Operands& operands,
                             std::string_view name) {
  const auto bits = std::max({operands[0].size, operands[1].size, std::uint16_t{128}});
  if (instruction.work != Work::arithmetic && instruction.work != Work::divide)
    return instruction.may_access_view() && instruction.memory->bytes >= 16 ? bits : 0;
  const bool is_packed = name.front() == 'p' || name.find("pd") != std::string_view::npos ||
                         name.find("ps") != std::string_view::npos;
  return is_packed ? bits : 0;
}

Instruction reduce(const ZydisDecodedInstruction& decoded, const Operands& operands,
                   std::uint64_t address) {
  Instruction instruction;
  instruction.address = address;
  std::string_view name = ZydisMnemonicGetString(decoded.mnemonic);
  if (name.front() == 'v') name.remove_prefix(1);
  if (starts_with_any(name, {"nop", "prefetch"})) return instruction;
  add_flow(decoded, operands, instruction);
  for (std::size_t index = 0; index < decoded.operand_count; ++index) {
    const ZydisDecodedOperand& operand = operands[index];
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && index < decoded.operand_count_visible)
      instruction.memory = memory_of(operand);
    const Operand simple = operand_of(operand);
    if (simple.type != Operand::Type::in_register || simple.number == stack_pointer) continue;
    const std::uint64_t bit = std::uint64_t{1} << simple.number;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) instruction.reads |= bit;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) instruction.writes |= bit;
    if (decoded.meta.category == ZYDIS_CATEGORY_CMOV) instruction.reads |= bit;
  }
  instruction.work = work_of(decoded, instruction, name);
  instruction.vector_bits = vector_bits_of(instruction, operands, name);
  if (instruction.work == Work::call) {
    constexpr std::uint64_t rax_and_xmm0 = 1U | 1U << general_registers;
    constexpr std::uint64_t rdx_rsi_and_rdi = 0b11000100;
    instruction.reads |= rdx_rsi_and_rdi;
    instruction.writes |= rax_and_xmm0;
  }
  add_operation(decoded, operands, instruction);
  return instruction;
}

}  // namespace

bool can_decode() { return true; }

std::vector<Instruction> decode(const model::MachineCode& code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Instruction> instructions;
  ZydisDecodedInstruction decoded;
  for (std::size_t at = 0; at < code.bytes.size(); at += decoded.length) {
    Operands operands{};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, &code.bytes[at], code.bytes.size() - at,
                                             &decoded, operands.data())))
      break;
    instructions.push_back(reduce(decoded, operands, code.begin + at));
  }
  return instructions;
}

}  // namespace quern::analysis::explain

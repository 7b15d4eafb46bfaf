// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/unwind.hpp"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "recorder/sampler/dwarf.hpp"

namespace quern::recorder::sampler {

using std::int64_t;
using std::uint64_t;
using std::uint8_t;

#if defined(__aarch64__)
namespace {

constexpr std::size_t frame_pointer = 29;
constexpr std::size_t link_register = 30;

// How many of the top bits hold the signature depends on the kernel. Older processors, which sign
// nothing, skip this instruction.
uint64_t without_signature(uint64_t return_address) {
  asm("mov x30, %0; hint #7 /* xpaclri */; mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

}  // namespace
#endif

/// Reads a stretch of the tables. Past its end it reads zeros, and is no longer sound.
class Unwinder::Cursor {
 public:
  Cursor(const UnwindTables& tables, uint64_t address)
      : tables_(&tables), at_(address - tables.segment_address), end_(tables.segment_bytes) {}

  [[nodiscard]] bool is_sound() const { return at_ <= end_; }
  [[nodiscard]] bool has_more() const { return at_ < end_; }
  [[nodiscard]] uint64_t address() const { return tables_->segment_address + at_; }

  void skip(uint64_t bytes) { at_ = has_room(bytes) ? at_ + bytes : end_ + 1; }

  /// The next `bytes`, which this cursor then skips.
  Cursor take(uint64_t bytes) {
    Cursor part = *this;
    skip(bytes);
    if (is_sound()) part.end_ = at_;
    return is_sound() ? part : *this;
  }

  /// A signed number comes back in two's complement, so sums wrap to the right value.
  template <typename Number>
  uint64_t fixed() {
    Number number{};
    if (has_room(sizeof number)) std::memcpy(&number, tables_->segment + at_, sizeof number);
    skip(sizeof number);
    return static_cast<uint64_t>(number);
  }

  uint64_t unsigned_leb() { return leb(false); }
  uint64_t signed_leb() { return leb(true); }

  /// In one of the DW_EH_PE encodings.
  uint64_t pointer(uint64_t encoding) {
    const uint64_t base = (encoding & 0x70U) == DW_EH_PE_pcrel ? address() : 0;
    switch (encoding & 0x0FU) {
      case DW_EH_PE_uleb128: return base + unsigned_leb();
      case DW_EH_PE_udata2: return base + fixed<std::uint16_t>();
      case DW_EH_PE_udata4: return base + fixed<std::uint32_t>();
      case DW_EH_PE_sleb128: return base + signed_leb();
      case DW_EH_PE_sdata2: return base + fixed<std::int16_t>();
      case DW_EH_PE_sdata4: return base + fixed<std::int32_t>();
      default: return base + fixed<uint64_t>();
    }
  }

 private:
  [[nodiscard]] bool has_room(uint64_t bytes) const { return at_ <= end_ && bytes <= end_ - at_; }

  uint64_t leb(bool is_signed) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = fixed<uint8_t>();
      number |= (byte & 0x7FU) << shift;
      if (byte >= 0x80) continue;
      if (is_signed && byte >= 0x40 && shift < 57) number |= ~uint64_t{0} << (shift + 7);
      break;
    }
    return number;
  }

  const UnwindTables* tables_;
  uint64_t at_;
  uint64_t end_;
};

/// How to get the caller's registers back at one address: a row of DWARF's table.
class Unwinder::Rules {
 public:
  enum class How : uint8_t { same, lost, at_offset, offset, copy, at_expression, expression };

  struct Row {
    std::array<How, register_count> how;
    std::array<uint64_t, register_count> operand;  ///< an offset, a register or an address
    uint64_t frame_register;
    uint64_t frame_offset;
    uint64_t frame_expression;  ///< or zero
  };

  /// Returns whether the tables cover the address.
  bool find(const UnwindTables& tables, uint64_t address) {
    Cursor at(tables, entry_before(tables, address));
    Cursor entry = at.take(at.fixed<std::uint32_t>());
    const uint64_t link = entry.address();
    Cursor common = read_common({tables, link - entry.fixed<std::uint32_t>()});
    location_ = entry.pointer(encoding_);
    if (address - location_ >= entry.pointer(encoding_ & 0x0FU)) return false;
    if (has_extras_) entry.skip(entry.unsigned_leb());
    if (!run(common, address)) return false;
    initial_ = row;
    return run(entry, address) && return_register < register_count;
  }

  Row row{};
  uint64_t return_register = 0;
  bool is_signal_frame = false;

 private:
  // Linkers sort the index, and give it four-byte offsets from its own start.
  static uint64_t entry_before(const UnwindTables& tables, uint64_t address) {
    Cursor index(tables, tables.index_address);
    const uint64_t head = index.fixed<std::uint32_t>();
    // Its bytes are a version, and the encodings of a pointer, of the count and of the offsets.
    if ((head & 0xFFU) != 1 || head >> 24U != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return 0;
    index.pointer(head >> 8U);
    uint64_t count = index.pointer(head >> 16U);
    const auto field = [&, first = index.address()](uint64_t number) {
      return tables.index_address + Cursor(tables, first + 4 * number).fixed<std::int32_t>();
    };
    uint64_t low = 0;
    for (; count > 1; count -= count / 2) {
      if (field(2 * (low + count / 2)) <= address) low += count / 2;
    }
    return field(2 * low + 1);
  }

  // Returns the instructions of a CIE.
  Cursor read_common(Cursor at) {
    Cursor common = at.take(at.fixed<std::uint32_t>());
    common.skip(4);
    const uint64_t version = common.fixed<uint8_t>();
    Cursor letters = common;
    while (common.fixed<uint8_t>() != 0) {
    }
    code_unit_ = common.unsigned_leb();
    data_unit_ = common.signed_leb();
    return_register = version == 1 ? common.fixed<uint8_t>() : common.unsigned_leb();
    has_extras_ = letters.fixed<uint8_t>() == 'z';
    if (!has_extras_) return common;
    Cursor extras = common.take(common.unsigned_leb());
    for (uint64_t letter = letters.fixed<uint8_t>(); letter != 0;
         letter = letters.fixed<uint8_t>()) {
      if (letter == 'R') encoding_ = extras.fixed<uint8_t>();
      if (letter == 'P') extras.pointer(extras.fixed<uint8_t>());
      if (letter == 'L') extras.skip(1);
      if (letter == 'S') is_signal_frame = true;
    }
    return common;
  }

  bool run(Cursor& code, uint64_t address) {
    while (code.has_more() && location_ <= address) {
      const uint64_t operation = code.fixed<uint8_t>();
      const uint64_t low_bits = operation & 0x3FU;
      switch (operation - low_bits) {
        case DW_CFA_advance_loc: location_ += low_bits * code_unit_; break;
        case DW_CFA_offset: set(low_bits, How::at_offset, code.unsigned_leb() * data_unit_); break;
        case DW_CFA_restore: restore(low_bits); break;
        default:
          if (!run_extended(operation, code)) return false;
      }
    }
    return code.is_sound();
  }

  bool run_extended(uint64_t operation, Cursor& code) {
    // A bit for each operation whose first operand is a register.
    constexpr uint64_t names_register =
        1U << DW_CFA_offset_extended | 1U << DW_CFA_restore_extended | 1U << DW_CFA_undefined |
        1U << DW_CFA_same_value | 1U << DW_CFA_register | 1U << DW_CFA_def_cfa |
        1U << DW_CFA_def_cfa_register | 1U << DW_CFA_expression | 1U << DW_CFA_offset_extended_sf |
        1U << DW_CFA_def_cfa_sf | 1U << DW_CFA_val_offset | 1U << DW_CFA_val_offset_sf |
        1U << DW_CFA_val_expression;
    const uint64_t named = (names_register >> operation & 1U) != 0 ? code.unsigned_leb() : 0;
    const auto expression = [&code] {
      const uint64_t start = code.address();
      code.skip(code.unsigned_leb());
      return start;
    };
    switch (operation) {
      case DW_CFA_nop:
      case DW_CFA_AARCH64_negate_ra_state: break;
      case DW_CFA_set_loc: location_ = code.pointer(encoding_); break;
      case DW_CFA_advance_loc1: location_ += code.fixed<uint8_t>() * code_unit_; break;
      case DW_CFA_advance_loc2: location_ += code.fixed<std::uint16_t>() * code_unit_; break;
      case DW_CFA_advance_loc4: location_ += code.fixed<std::uint32_t>() * code_unit_; break;
      case DW_CFA_offset_extended:
        set(named, How::at_offset, code.unsigned_leb() * data_unit_);
        break;
      case DW_CFA_restore_extended: restore(named); break;
      case DW_CFA_undefined: set(named, How::lost, 0); break;
      case DW_CFA_same_value: set(named, How::same, 0); break;
      case DW_CFA_register: set(named, How::copy, code.unsigned_leb()); break;
      case DW_CFA_remember_state:
        if (remembered_count_ == remembered_.size()) return false;
        remembered_[remembered_count_++] = row;
        break;
      case DW_CFA_restore_state:
        if (remembered_count_ == 0) return false;
        row = remembered_[--remembered_count_];
        break;
      case DW_CFA_def_cfa: set_frame(named, code.unsigned_leb()); break;
      case DW_CFA_def_cfa_register: set_frame(named, row.frame_offset); break;
      case DW_CFA_def_cfa_offset: row.frame_offset = code.unsigned_leb(); break;
      case DW_CFA_def_cfa_expression: row.frame_expression = expression(); break;
      case DW_CFA_expression: set(named, How::at_expression, expression()); break;
      case DW_CFA_offset_extended_sf:
        set(named, How::at_offset, code.signed_leb() * data_unit_);
        break;
      case DW_CFA_def_cfa_sf: set_frame(named, code.signed_leb() * data_unit_); break;
      case DW_CFA_def_cfa_offset_sf: row.frame_offset = code.signed_leb() * data_unit_; break;
      case DW_CFA_val_offset: set(named, How::offset, code.unsigned_leb() * data_unit_); break;
      case DW_CFA_val_offset_sf: set(named, How::offset, code.signed_leb() * data_unit_); break;
      case DW_CFA_val_expression: set(named, How::expression, expression()); break;
      case DW_CFA_GNU_args_size: code.unsigned_leb(); break;
      default: return false;
    }
    return true;
  }

  void set(uint64_t named, How how, uint64_t operand) {
    if (named >= register_count) return;
    row.how[named] = how;
    row.operand[named] = operand;
  }
  void restore(uint64_t named) {
    if (named < register_count) set(named, initial_.how[named], initial_.operand[named]);
  }
  void set_frame(uint64_t named, uint64_t offset) {
    row.frame_register = named;
    row.frame_offset = offset;
    row.frame_expression = 0;
  }

  Row initial_{};
  std::array<Row, 2> remembered_{};
  std::size_t remembered_count_ = 0;
  uint64_t location_ = 0;
  uint64_t code_unit_ = 1;
  uint64_t data_unit_ = 1;
  uint64_t encoding_ = 0;
  bool has_extras_ = false;
};

Unwinder::Unwinder([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  constexpr std::array<int, register_count> names{
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (std::size_t number = 0; number < register_count; ++number)
    registers_[number] = static_cast<uint64_t>(context.uc_mcontext.gregs[names[number]]);
  address_ = registers_.back();
#elif defined(__aarch64__)
  std::copy_n(context.uc_mcontext.regs, stack_pointer, registers_.begin());
  registers_[stack_pointer] = context.uc_mcontext.sp;
  address_ = context.uc_mcontext.pc;
#endif
}

// The kernel copies a new signal mask in before it looks at the first argument. So a call that
// cannot succeed says, by how it fails, whether an address can be read.
__attribute__((no_sanitize("address", "thread"))) std::optional<uint64_t> Unwinder::read(
    uint64_t address) {
  constexpr uint64_t page_bytes = 4096;
  if (address % sizeof(uint64_t) != 0 || address < page_bytes) return std::nullopt;
  if (address / page_bytes != readable_page_) {
    if (syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) == 0 || errno != EINVAL)
      return std::nullopt;
    readable_page_ = address / page_bytes;
  }
  // A copy, or the optional would read it, with the sanitizers on.
  return uint64_t{*reinterpret_cast<const uint64_t*>(address)};  // NOLINT(*-no-int-to-ptr)
}

// Nothing if the operation is of another kind.
std::optional<uint64_t> Unwinder::value_pushed_by(uint64_t operation, Cursor& code) const {
  if (operation - DW_OP_lit0 < 32) return operation - DW_OP_lit0;
  if (operation - DW_OP_breg0 < register_count)
    return registers_[operation - DW_OP_breg0] + code.signed_leb();
  switch (operation) {
    case DW_OP_const1u: return code.fixed<uint8_t>();
    case DW_OP_const2u: return code.fixed<std::uint16_t>();
    case DW_OP_constu: return code.unsigned_leb();
    case DW_OP_consts: return code.signed_leb();
#if defined(__aarch64__)
    case DW_OP_bregx: {
      constexpr uint64_t words_in_a_vector = 46;  // a register that only DWARF has
      const long vector = code.unsigned_leb() == words_in_a_vector ? prctl(PR_SVE_GET_VL) : -1;
      if (vector < 0) return std::nullopt;
      return static_cast<uint64_t>(vector & PR_SVE_VL_LEN_MASK) / 8 + code.signed_leb();
    }
#endif
    default: return std::nullopt;
  }
}

// Only what compilers and linkers use for realigned stacks, the PLT, signal frames, and frames that
// hold SVE's vectors.
std::optional<uint64_t> Unwinder::evaluate(Cursor expression, uint64_t first) {
  Cursor code = expression.take(expression.unsigned_leb());
  std::array<uint64_t, 8> stack{first};
  std::size_t top = 0;
  while (code.has_more() && top + 1 < stack.size()) {
    const uint64_t operation = code.fixed<uint8_t>();
    if (const std::optional<uint64_t> value = value_pushed_by(operation, code)) {
      stack[++top] = *value;
    } else if (operation == DW_OP_plus_uconst) {
      stack[top] += code.unsigned_leb();
    } else if (operation == DW_OP_deref) {
      stack[top] = read(stack[top]).value_or(0);
    } else if (top-- == 0) {
      return std::nullopt;
    } else {
      switch (const uint64_t right = stack[top + 1]; operation) {
        case DW_OP_and: stack[top] &= right; break;
        case DW_OP_minus: stack[top] -= right; break;
        case DW_OP_mul: stack[top] *= right; break;
        case DW_OP_plus: stack[top] += right; break;
        case DW_OP_shl: stack[top] <<= right % 64; break;
        case DW_OP_ge: stack[top] = stack[top] >= right ? 1 : 0; break;
        default: return std::nullopt;
      }
    }
  }
  return code.is_sound() && !code.has_more() ? std::optional(stack[top]) : std::nullopt;
}

#if defined(__aarch64__)

Unwinder::Step Unwinder::return_to(uint64_t address, bool was_interrupted) {
  if (!was_interrupted) address = without_signature(address);
  address_ = was_interrupted ? address : address - 1;
  was_interrupted_ = was_interrupted;
  return address != 0 ? Step::moved : Step::lost;
}

// Four kinds of code that any program runs have tables on x86, and none here.
Unwinder::Step Unwinder::step_without_table(uint64_t bias) {
  const uint64_t next = was_interrupted_ ? address_ : address_ + 1;
  const auto word_at = [this](uint64_t address) { return read(address).value_or(0); };
  const auto instruction = [&](int number) {
    const uint64_t address = next + static_cast<uint64_t>(4 * number);
    return static_cast<std::uint32_t>(word_at(address & ~uint64_t{7}) >> (address & 4U) * 8);
  };

  // The program's entry, if an older glibc such as 2.28 supplied it.
  constexpr uint64_t entry_bytes = 64;
  if (!was_interrupted_ && address_ - getauxval(AT_ENTRY) < entry_bytes) return Step::outermost;

  // The return from a signal's handler. The kernel left the signal and the registers on the stack.
  constexpr std::uint32_t choose_sigreturn = 0xD2801168;  // mov x8, #139
  constexpr std::uint32_t call_kernel = 0xD4000001;       // svc #0
  const int first = instruction(0) == call_kernel ? -1 : 0;
  if (instruction(first) == choose_sigreturn && instruction(first + 1) == call_kernel) {
    uint64_t saved = registers_[stack_pointer] + sizeof(siginfo_t) +
                     offsetof(ucontext_t, uc_mcontext) + offsetof(mcontext_t, regs);
    for (uint64_t& value : registers_) value = word_at(std::exchange(saved, saved + 8));
    return return_to(word_at(saved), true);
  }

  // The vDSO. Its functions may or may not have saved the link register in a frame record by now.
  if (bias != 0 && bias == getauxval(AT_SYSINFO_EHDR)) {
    uint64_t& record = registers_[frame_pointer];
    const uint64_t recorded = without_signature(word_at(record + 8));
    const uint64_t link =
        was_interrupted_ ? without_signature(registers_[link_register]) : recorded;
    if (link == recorded) record = word_at(record);
    knows_stack_pointer_ = false;
    return return_to(link, false);
  }

  // A linker's stub, which soon jumps through x16 or x17 and touches no stack.
  constexpr std::uint32_t jump_through_x16 = 0xD61F0200;
  constexpr std::uint32_t or_x17 = 0x20;
  constexpr int longest_stub = 6;
  for (int ahead = 0; was_interrupted_ && ahead < longest_stub; ++ahead) {
    if ((instruction(ahead) & ~or_x17) == jump_through_x16)
      return return_to(registers_[link_register], false);
  }
  return Step::lost;
}

#else

Unwinder::Step Unwinder::return_to(uint64_t address, bool was_interrupted) {
  address_ = was_interrupted ? address : address - 1;
  return address != 0 ? Step::moved : Step::lost;
}

#endif

Unwinder::Step Unwinder::step(const UnwindTables& tables, uint64_t bias) {
  using How = Rules::How;
  Rules rules;
  const Rules::Row& row = rules.row;
  return_slot_ = 0;
#if defined(__aarch64__)
  if (!rules.find(tables, address_ - bias)) return step_without_table(bias);
  // The frame pointer points at its own saved value, and the table says where in the frame that is.
  if (!std::exchange(knows_stack_pointer_, true) && row.frame_register == stack_pointer &&
      row.how[frame_pointer] == How::at_offset)
    registers_[stack_pointer] =
        registers_[frame_pointer] - row.operand[frame_pointer] - row.frame_offset;
#else
  if (!rules.find(tables, address_ - bias)) return Step::lost;
#endif
  if (row.how[rules.return_register] == How::lost) return Step::outermost;
  if (row.frame_register >= register_count) return Step::lost;
  const std::optional<uint64_t> frame = row.frame_expression != 0
                                            ? evaluate({tables, row.frame_expression}, 0)
                                            : registers_[row.frame_register] + row.frame_offset;
  if (!frame) return Step::lost;

  std::array<uint64_t, register_count> callers = registers_;
  callers[stack_pointer] = *frame;
  for (std::size_t number = 0; number < register_count; ++number) {
    const How how = row.how[number];
    const uint64_t operand = row.operand[number];
    if (how == How::same || how == How::lost) continue;
    uint64_t value = *frame + operand;
    if (how == How::copy) value = registers_[operand % register_count];
    if (how >= How::at_expression) value = evaluate({tables, operand}, *frame).value_or(0);
    if (number == rules.return_register && how == How::at_offset) return_slot_ = value;
    callers[number] =
        how == How::at_offset || how == How::at_expression ? read(value).value_or(0) : value;
  }
  // A signal's handler may have a stack of its own. Otherwise callers lie above their callees.
  if (*frame < registers_[stack_pointer] && !rules.is_signal_frame) return Step::lost;
  registers_ = callers;
  return return_to(callers[rules.return_register], rules.is_signal_frame);
}

}  // namespace quern::recorder::sampler

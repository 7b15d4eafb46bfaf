// SPDX-License-Identifier: Apache-2.0
// The program only ever sees the signal stack that it set itself. The kernel gets that one too,
// unless it is too small for a sample.
#include "recorder/threads/signal_stack.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

#include "recorder/export.hpp"
#include "recorder/threads/module.hpp"
#include "recorder/threads/next.hpp"

namespace quern::recorder::threads {
namespace {

// A handler of the program's that asks for a signal stack may run here too. Only the pages that are
// touched take memory.
constexpr std::size_t signal_stack_bytes = std::size_t{256} << 10U;
constexpr std::size_t guard_bytes = std::size_t{64} << 10U;  // a whole page on any system

// The kernel saves up to 11 KiB of registers, and the sampler needs 3.
constexpr std::size_t roomy_stack_bytes = std::size_t{32} << 10U;

struct SignalStacks {
  char* mapping;     ///< the guard, then the module's stack; null if the thread has none
  stack_t programs;  ///< as the kernel would report it
  bool is_replaced;  ///< whether the kernel has the module's stack in place of that
};

[[gnu::tls_model("initial-exec")]] thread_local SignalStacks signal_stacks;

int real_sigaltstack(const stack_t* wanted, stack_t* before) {
  if (const auto next = QUERN_NEXT(sigaltstack)) return next(wanted, before);
  errno = ENOSYS;
  return -1;
}

// Takes what the kernel has now for the program's choice. One with a flag such as SS_AUTODISARM is
// never replaced, since its handlers rely on that.
void replace_if_cramped() {
  SignalStacks& stacks = signal_stacks;
  stacks.is_replaced = false;
  if (real_sigaltstack(nullptr, &stacks.programs) != 0) return;
  const bool is_cramped =
      (stacks.programs.ss_flags & SS_DISABLE) != 0 ||
      (stacks.programs.ss_flags == 0 && stacks.programs.ss_size < roomy_stack_bytes);
  stack_t own{};
  own.ss_sp = stacks.mapping + guard_bytes;
  own.ss_size = signal_stack_bytes;
  stacks.is_replaced = is_cramped && real_sigaltstack(&own, nullptr) == 0;
}

[[gnu::constructor]] void open_main_signal_stack() { open_signal_stack(); }

}  // namespace

void open_signal_stack() noexcept {
  const int saved_errno = errno;
  void* mapping = mmap(nullptr, guard_bytes + signal_stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (mapping != MAP_FAILED) {
    mprotect(mapping, guard_bytes, PROT_NONE);
    signal_stacks.mapping = static_cast<char*>(mapping);
    replace_if_cramped();
  }
  errno = saved_errno;
}

void close_signal_stack() noexcept {
  SignalStacks& stacks = signal_stacks;
  const int saved_errno = errno;
  // The kernel refuses while the thread is on that stack, which must then stay.
  if (stacks.mapping != nullptr &&
      (!stacks.is_replaced || real_sigaltstack(&stacks.programs, nullptr) == 0)) {
    munmap(stacks.mapping, guard_bytes + signal_stack_bytes);
    stacks = {};
  }
  errno = saved_errno;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
QUERN_EXPORT int sigaltstack(const stack_t* wanted, stack_t* before) noexcept {
  const SignalStacks stacks = signal_stacks;
  if (stacks.mapping == nullptr) return real_sigaltstack(wanted, before);

  // No sample may come while the kernel has a stack that is too small.
  sigset_t samples;
  sigset_t mask;
  sigemptyset(&samples);
  sigaddset(&samples, sample_signal);
  sigprocmask(SIG_BLOCK, &samples, &mask);
  const int result = real_sigaltstack(wanted, before);
  const int saved_errno = errno;
  if (result == 0 && before != nullptr && stacks.is_replaced) {
    const int on_stack = stacks.programs.ss_flags == 0 ? before->ss_flags & SS_ONSTACK : 0;
    *before = stacks.programs;
    before->ss_flags |= on_stack;
  }
  if (result == 0 && wanted != nullptr) replace_if_cramped();
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  errno = saved_errno;
  return result;
}

}  // namespace quern::recorder::threads

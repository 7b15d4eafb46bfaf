// SPDX-License-Identifier: Apache-2.0
// The functions by which a program could come upon the sampler's signal.
//
// A program that asks for the signal gets it, and sampling ends. A thread that blocks it may have a
// sample pending, and that must not end a wait.
#undef _FORTIFY_SOURCE  // with it, the C library's header defines ppoll

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>

#include "recorder/export.hpp"
#include "recorder/threads/births.hpp"
#include "recorder/threads/next.hpp"

namespace quern::recorder::threads {
namespace {

bool has_sample_signal(const sigset_t* set) {
  return module.is_sampling && set != nullptr && sigismember(set, sample_signal) == 1;
}

void claim_signal() {
  if (const Hooks* hooks = module.hooks) hooks->claiming_signal();
}

// Handlers of crashes reset every signal, and must not have to wait for the sampler.
void prepare_for(int signal, sighandler_t handler) {
  if (signal == sample_signal && handler != SIG_DFL && handler != SIG_IGN) claim_signal();
}

template <typename Result, typename... Parameters, typename... Arguments>
Result pass_on(Result (*next)(Parameters...), Result failure, Arguments... arguments) {
  if (next != nullptr) return next(arguments...);
  errno = ENOSYS;
  return failure;
}

/// The mask for the length of a wait.
class WaitMask {
 public:
  explicit WaitMask(const sigset_t* wanted) : wanted_(wanted) {}

  const sigset_t* get() {
    if (!module.is_sampling || wanted_ == nullptr) return wanted_;
    own_ = *wanted_;
    sigaddset(&own_, sample_signal);
    return &own_;
  }

 private:
  const sigset_t* wanted_;
  sigset_t own_{};
};

// A sample can only be pending from before the wait, so no time is lost by starting again.
int wait_for_programs_signal(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  siginfo_t own{};
  if (info == nullptr) info = &own;
  for (;;) {
    const int signal = pass_on(QUERN_NEXT(sigtimedwait), -1, set, info, timeout);
    if (signal != sample_signal || (info->si_code != SI_TIMER && info->si_code != POLL_IN))
      return signal;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// GCC takes the function to hide the structure of the same name.
#pragma GCC diagnostic ignored "-Wshadow"

QUERN_EXPORT int sigaction(int number, const struct sigaction* action,
                           struct sigaction* previous) noexcept {
  if (action != nullptr) prepare_for(number, action->sa_handler);
  return pass_on(QUERN_NEXT(sigaction), -1, number, action, previous);
}
QUERN_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  prepare_for(number, handler);
  return pass_on(QUERN_NEXT(signal), SIG_ERR, number, handler);
}
// This is `signal` in strict ISO C.
QUERN_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  prepare_for(number, handler);
  return pass_on(QUERN_NEXT(__sysv_signal), SIG_ERR, number, handler);
}
QUERN_EXPORT int signalfd(int descriptor, const sigset_t* set, int flags) noexcept {
  if (has_sample_signal(set)) claim_signal();
  return pass_on(QUERN_NEXT(signalfd), -1, descriptor, set, flags);
}

QUERN_EXPORT int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return has_sample_signal(set) ? wait_for_programs_signal(set, info, timeout)
                                : pass_on(QUERN_NEXT(sigtimedwait), -1, set, info, timeout);
}
QUERN_EXPORT int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return has_sample_signal(set) ? wait_for_programs_signal(set, info, nullptr)
                                : pass_on(QUERN_NEXT(sigwaitinfo), -1, set, info);
}
QUERN_EXPORT int sigwait(const sigset_t* set, int* number) {
  if (!has_sample_signal(set)) return pass_on(QUERN_NEXT(sigwait), ENOSYS, set, number);
  int found = -1;
  while (found < 0) {
    found = wait_for_programs_signal(set, nullptr, nullptr);
    if (found < 0 && errno != EINTR) return errno;
  }
  *number = found;
  return 0;
}

QUERN_EXPORT int sigsuspend(const sigset_t* mask) {
  return pass_on(QUERN_NEXT(sigsuspend), -1, WaitMask(mask).get());
}
QUERN_EXPORT int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                         const timespec* timeout, const sigset_t* mask) {
  return pass_on(QUERN_NEXT(pselect), -1, count, reads, writes, errors, timeout,
                 WaitMask(mask).get());
}
QUERN_EXPORT int ppoll(pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return pass_on(QUERN_NEXT(ppoll), -1, files, count, timeout, WaitMask(mask).get());
}
QUERN_EXPORT int __ppoll_chk(pollfd* files, nfds_t count, const timespec* timeout,
                             const sigset_t* mask, std::size_t bytes) {
  return pass_on(QUERN_NEXT(__ppoll_chk), -1, files, count, timeout, WaitMask(mask).get(), bytes);
}
QUERN_EXPORT int epoll_pwait(int poller, epoll_event* events, int count, int timeout,
                             const sigset_t* mask) {
  return pass_on(QUERN_NEXT(epoll_pwait), -1, poller, events, count, timeout, WaitMask(mask).get());
}
QUERN_EXPORT int epoll_pwait2(int poller, epoll_event* events, int count, const timespec* timeout,
                              const sigset_t* mask) {
  return pass_on(QUERN_NEXT(epoll_pwait2), -1, poller, events, count, timeout,
                 WaitMask(mask).get());
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace quern::recorder::threads

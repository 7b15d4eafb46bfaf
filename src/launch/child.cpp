// SPDX-License-Identifier: Apache-2.0
#include "launch/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace quern::launch {
namespace {

// Job control and faults act on the launcher itself; the terminal stops the whole group anyway.
constexpr std::array own_signals{SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH,
                                 SIGSEGV, SIGBUS,  SIGFPE,  SIGILL};

// The terminal's keys signal the whole group, and what the launcher or its child raised is theirs.
bool is_for_child(const siginfo_t& info, pid_t child) {
  if (info.si_signo == SIGCHLD) return false;
  if (info.si_code == SI_KERNEL) return info.si_signo != SIGINT && info.si_signo != SIGQUIT;
  return info.si_pid != child && info.si_pid != getpid();
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Parent::Parent() {
  sigfillset(&held_);
  for (const int signal : own_signals) sigdelset(&held_, signal);
  sigprocmask(SIG_BLOCK, &held_, &inherited_mask_);
  // If SIGCHLD came ignored, the child's status would be thrown away.
  struct sigaction usual {};
  usual.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &usual, &inherited_child_action_);
}

Parent::~Parent() {
  const timespec no_wait{};
  while (sigtimedwait(&held_, nullptr, &no_wait) > 0) {
  }
  // A summary that cannot be written must not change how the launcher ends.
  sigset_t mask = inherited_mask_;
  sigaddset(&mask, SIGPIPE);
  sigaddset(&mask, SIGXFSZ);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

pid_t Parent::start(std::vector<std::string> command, const Environment& environment) const {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment)
    assignments.push_back(std::string(name).append("=").append(value));
  std::vector<char*> arguments = pointers_to(command);
  std::vector<char*> variables = pointers_to(assignments);

  // A successful exec closes the pipe, and a failed one sends its errno.
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw StartFailure(errno, std::generic_category());
  const pid_t child = fork();
  if (child == 0) {
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    environ = variables.data();
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    _exit(write(pipe[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = child < 0 ? errno : 0;
  close(pipe[1]);
  if (child > 0 && read(pipe[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(pipe[0]);
  if (error != 0) throw StartFailure(error, std::generic_category());
  return child;
}

std::optional<Fate> Parent::wait_for(pid_t child, std::chrono::steady_clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const std::chrono::nanoseconds left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) return std::nullopt;
    const timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    siginfo_t info{};
    const int signal = sigtimedwait(&held_, &info, &timeout);
    if (signal > 0 && is_for_child(info, child)) kill(child, signal);
    if (signal == SIGINT || signal == SIGTERM) interrupted_by_ = signal;
  }
  return WIFSIGNALED(status) ? Fate{0, WTERMSIG(status)} : Fate{WEXITSTATUS(status), 0};
}

void end_as(Fate fate) {
  if (fate.signal == 0) std::exit(fate.exit_status);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(fate.signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, fate.signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(fate.signal);
  std::_Exit(128 + fate.signal);  // a container's first process cannot signal itself
}

}  // namespace quern::launch

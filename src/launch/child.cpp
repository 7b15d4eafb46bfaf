// SPDX-License-Identifier: Apache-2.0
#include "launch/child.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace quern::launch {
namespace {

sigset_t set_with(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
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
  signals_ = signalfd(-1, &held_, SFD_NONBLOCK | SFD_CLOEXEC);
  if (signals_ < 0) throw std::system_error(errno, std::generic_category(), "cannot take signals");
  sigprocmask(SIG_BLOCK, &held_, &inherited_mask_);
  // If SIGCHLD came ignored, the child's status would be thrown away.
  struct sigaction usual {};
  usual.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &usual, &inherited_child_action_);
}

Parent::~Parent() {
  relay_.reset();
  close(signals_);
  const timespec no_wait{};
  while (sigtimedwait(&held_, nullptr, &no_wait) > 0) {
  }
  // A summary that cannot be written must not change how the launcher ends.
  sigset_t mask = inherited_mask_;
  sigaddset(&mask, SIGPIPE);
  sigaddset(&mask, SIGXFSZ);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

void Parent::start(std::vector<std::string> command, const Environment& environment,
                   const std::function<void(pid_t)>& prepare) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment)
    assignments.push_back(std::string(name).append("=").append(value));
  std::vector<char*> arguments = pointers_to(command);
  std::vector<char*> variables = pointers_to(assignments);

  // The child waits for a byte. A successful exec then closes its end, and a failed one sends its
  // errno.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw StartFailure(errno, std::generic_category());
  const pid_t launcher = getpid();
  char go = 0;
  child_ = fork();
  if (child_ == 0) {
    close(ends[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(ends[1], &go, 1) != 1 || getppid() != launcher) _exit(126);
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    environ = variables.data();
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = child_ < 0 ? errno : 0;
  close(ends[1]);
  if (child_ > 0) {
    relay_.emplace(signals_, child_, command);
    is_child_stopped_ = false;
    // Once the witnesses have answered, they have their own names.
    for (const int signal : relay_->attend()) note(signal);
    prepare(child_);
    send(ends[0], &go, 1, MSG_NOSIGNAL);
    if (read(ends[0], &error, sizeof error) > 0) {
      relay_.reset();
      waitpid(child_, nullptr, 0);
    }
  }
  close(ends[0]);
  if (error != 0) throw StartFailure(error, std::generic_category());
}

void Parent::note(int signal) {
  if (signal == SIGINT || signal == SIGTERM) interrupted_by_ = signal;
  if (signal == SIGCONT) asked_to_stop_by_ = 0;
  if (!asks_to_stop(signal)) return;
  asked_to_stop_by_ = signal;
  asked_to_stop_at_ = std::chrono::steady_clock::now();
}

std::optional<Fate> Parent::look_at_child() {
  for (int status = 0; waitpid(child_, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0;) {
    is_child_stopped_ = WIFSTOPPED(status);
    if (WIFSIGNALED(status)) return Fate{0, WTERMSIG(status)};
    if (WIFEXITED(status)) return Fate{WEXITSTATUS(status), 0};
  }
  return std::nullopt;
}

// A shell sees only the launcher, which must therefore stop when the job does. It does not follow a
// child that was stopped by itself, since nobody would think of continuing the launcher.
std::optional<Fate> Parent::stop_with_child() {
  constexpr std::chrono::seconds time_to_comply{10};
  if (!is_child_stopped_ || asked_to_stop_by_ == 0 ||
      std::chrono::steady_clock::now() > asked_to_stop_at_ + time_to_comply)
    return std::nullopt;
  // Raising the signal discards an earlier SIGCONT, so the child is asked once more before it acts.
  const int signal = std::exchange(asked_to_stop_by_, 0);
  kill(getpid(), signal);
  const std::optional<Fate> fate = look_at_child();
  if (is_child_stopped_) {
    const sigset_t only = set_with(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    sigprocmask(SIG_BLOCK, &only, nullptr);
  }
  return fate;
}

std::optional<Fate> Parent::wait(std::chrono::steady_clock::time_point deadline) {
  std::optional<Fate> fate = look_at_child();
  for (bool has_time = true; !fate && has_time;) {
    relay_->wait_until(deadline);
    // The child's end is timed before the witnesses are asked.
    fate = look_at_child();
    if (fate) break;
    for (const int signal : relay_->attend()) note(signal);
    fate = look_at_child();  // its SIGCHLD may have been read just now
    if (!fate) fate = stop_with_child();
    has_time = std::chrono::steady_clock::now() < deadline;
  }
  if (!fate) return fate;
  ended_at_ = std::chrono::steady_clock::now();
  relay_.reset();
  // The signal that the child ended on may have come here only just now.
  for (const int signal : {SIGINT, SIGTERM}) {
    const sigset_t only = set_with(signal);
    const timespec no_wait{};
    if (sigtimedwait(&only, nullptr, &no_wait) > 0) note(signal);
  }
  return fate;
}

void outlive_crashes_as(Fate fate) {
  static Fate commands_fate;
  commands_fate = fate;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {
    constexpr std::string_view line =
        "quern: quern crashed while it read the run, which is saved. Please report this.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
    if (commands_fate.signal == 0) std::_Exit(commands_fate.exit_status);
    end_as(commands_fate);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    sigaction(signal, &action, nullptr);
    const sigset_t only = set_with(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
  }
}

void end_as(Fate fate) {
  if (fate.signal == 0) std::exit(fate.exit_status);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(fate.signal, SIG_DFL);
  const sigset_t only = set_with(fate.signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(fate.signal);
  std::_Exit(128 + fate.signal);  // a container's first process cannot signal itself
}

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
// Runs the command as a child that cannot tell the difference: it has the launcher's streams,
// process group, signal mask and dispositions, and gets each signal once, whether that is sent to
// it, to the launcher or to both. It does not outlive the launcher.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "launch/environment.hpp"
#include "launch/signal_relay.hpp"

namespace quern::launch {

/// How a process ended.
struct Fate {
  int exit_status = 0;
  int signal = 0;  ///< zero if it exited

  [[nodiscard]] bool is_success() const { return exit_status == 0 && signal == 0; }
};

/// The command could not be started.
struct StartFailure : std::system_error {
  using std::system_error::system_error;
};

/// Holds signals back while it lives, so that none falls between two children or ends the launcher
/// before its child.
class Parent {
 public:
  Parent();
  ~Parent();
  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;

  /// Looks the command up as a shell would. `prepare` is told the child's pid, and the command
  /// starts once it has returned. Throws StartFailure.
  void start(std::vector<std::string> command, const Environment& environment,
             const std::function<void(pid_t)>& prepare);

  /// Passes signals on until the child ends. Returns nothing if the deadline comes first.
  std::optional<Fate> wait(std::chrono::steady_clock::time_point deadline);

  /// When `wait` saw the child's end.
  [[nodiscard]] std::chrono::steady_clock::time_point ended_at() const { return ended_at_; }

  /// Whether somebody has asked the job to stop, though the child may have taken it well.
  [[nodiscard]] bool was_interrupted() const { return interrupted_by_ != 0; }
  [[nodiscard]] int interrupted_by() const { return interrupted_by_; }

 private:
  void note(int signal);
  std::optional<Fate> look_at_child();
  std::optional<Fate> stop_with_child();

  sigset_t held_{};
  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
  int signals_ = -1;  ///< a signalfd
  pid_t child_ = 0;
  std::optional<SignalRelay> relay_;
  bool is_child_stopped_ = false;
  int asked_to_stop_by_ = 0;
  std::chrono::steady_clock::time_point asked_to_stop_at_;
  std::chrono::steady_clock::time_point ended_at_;
  int interrupted_by_ = 0;
};

/// Ends this process in the same way, but leaves no core file.
[[noreturn]] void end_as(Fate fate);

/// From now on, a crash of this process prints a line and ends it as the command ended.
void outlive_crashes_as(Fate fate);

}  // namespace quern::launch

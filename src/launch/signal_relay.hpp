// SPDX-License-Identifier: Apache-2.0
// Passes on to the child those of the launcher's signals that it did not get by itself. Each is
// held for a moment, in which two witnesses can tell how it was sent:
//
//     seen by neither                       to the launcher alone
//     only by the one in its process group  to that group, as a terminal does
//     by the one in a group of its own      to every process of the job, as Slurm and systemd do
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <deque>
#include <string>
#include <vector>

#include "launch/witness.hpp"

namespace quern::launch {

class SignalRelay {
 public:
  using Moment = std::chrono::steady_clock::time_point;

  /// `signals` is a signalfd that does not block. The child must exist before its witnesses, or a
  /// signal that it missed could pass for one that it got.
  SignalRelay(int signals, pid_t child, const std::vector<std::string>& command);

  /// Waits until a signal comes or is due, or until `deadline`.
  void wait_until(Moment deadline) const;

  /// Takes in new signals, and passes on those that are due. Returns those that came from others,
  /// and those by which the child stops its job.
  std::vector<int> attend();

 private:
  struct Held {
    signalfd_siginfo info;
    Moment due;
    std::array<bool, 2> is_seen_by;
  };

  /// A signal that a witness saw, and that has not yet reached the launcher.
  struct Sighting {
    std::size_t witness;
    int signal;
    Moment expires;
  };

  void hold_new_signals(std::vector<int>& numbers);
  bool match(const Sighting& sighting);
  void pass_on_if_missed(const Held& held) const;

  int signals_;
  pid_t child_;
  std::array<Witness, 2> witnesses_;
  std::deque<Held> held_;
  std::vector<Sighting> sightings_;
};

/// The signals that stop a process unless it handles them.
constexpr bool asks_to_stop(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace quern::launch

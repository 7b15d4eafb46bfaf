// SPDX-License-Identifier: Apache-2.0
#include "launch/witness.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace quern::launch {
namespace {

// A message is a signal's number, or this: as a question, and as the end of its answer.
constexpr int no_more_signals = 0;

bool send_number(int socket, int number) {
  return send(socket, &number, sizeof number, MSG_NOSIGNAL) > 0;
}

void report_signals(int socket, pid_t launcher, pid_t child) {
  sigset_t all;
  sigfillset(&all);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  if (signals < 0) return;
  for (int question = 0;;) {
    std::array<pollfd, 2> sources{{{socket, POLLIN, 0}, {signals, POLLIN, 0}}};
    poll(sources.data(), sources.size(), -1);
    const bool is_asked = sources[0].revents != 0;
    if (is_asked && recv(socket, &question, sizeof question, 0) <= 0) break;
    for (signalfd_siginfo info{}; read(signals, &info, sizeof info) > 0;) {
      if (static_cast<pid_t>(info.ssi_pid) != launcher)
        send_number(socket, static_cast<int>(info.ssi_signo));
    }
    if (is_asked) send_number(socket, no_more_signals);
  }
  // The kernel does this too, unless the child has changed its user.
  kill(child, SIGKILL);
}

std::vector<std::string> after_witness_name(std::vector<std::string> command) {
  command.insert(command.begin(), "witness");
  return command;
}

}  // namespace

Witness::Witness(Group group, pid_t child, std::vector<std::string> command)
    : helper_(after_witness_name(std::move(command)), [child, launcher = getpid()](int socket) {
        report_signals(socket, launcher, child);
      }) {
  if (group == Group::own) helper_.move_to_own_group();
}

// Waiting for the answer keeps a busy machine from making a witness seem to have seen nothing.
std::vector<int> Witness::ask() {
  constexpr int pause_ms = 20;
  constexpr int most_pauses = 100;
  std::vector<int> signals;
  if (descriptor() < 0) return signals;
  if (unanswered_ < 2 && send_number(descriptor(), no_more_signals)) ++unanswered_;
  is_gone_ = unanswered_ == 0;
  for (int pauses = 0; unanswered_ > 0 && !is_gone_ && pauses < most_pauses;) {
    pollfd answer{descriptor(), POLLIN, 0};
    int number = 0;
    if (poll(&answer, 1, pause_ms) <= 0) {
      helper_.continue_if_stopped();
      ++pauses;
    } else if (recv(descriptor(), &number, sizeof number, 0) <= 0) {
      is_gone_ = true;
    } else if (number == no_more_signals) {
      --unanswered_;
    } else {
      signals.push_back(number);
    }
  }
  return signals;
}

}  // namespace quern::launch

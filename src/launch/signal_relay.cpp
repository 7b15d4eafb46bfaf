// SPDX-License-Identifier: Apache-2.0
#include "launch/signal_relay.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace quern::launch {
namespace {

using std::chrono::steady_clock;

// Enough for a sender that goes through a job's processes one by one.
constexpr std::chrono::milliseconds holding_time{100};

constexpr std::size_t in_group = 0;
constexpr std::size_t outside_group = 1;

int number_in(const signalfd_siginfo& info) { return static_cast<int>(info.ssi_signo); }

// What the launcher caused is its own, and what the child sends to its parent is not for itself.
bool is_from_others(const signalfd_siginfo& info, pid_t child) {
  if (number_in(info) == SIGCHLD && info.ssi_code > 0) return false;
  const auto sender = static_cast<pid_t>(info.ssi_pid);
  return sender != child && sender != getpid();
}

// The kernel's rule for signals that are pending.
bool cancels(int later, int earlier) {
  return (later == SIGCONT && asks_to_stop(earlier)) || (asks_to_stop(later) && earlier == SIGCONT);
}

// Without a witness, at least the terminal's signals are known to go to the whole group.
bool is_from_terminal(const signalfd_siginfo& info) {
  const int signal = number_in(info);
  return info.ssi_code == SI_KERNEL &&
         (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || asks_to_stop(signal));
}

}  // namespace

SignalRelay::SignalRelay(int signals, pid_t child, const std::vector<std::string>& command)
    : signals_(signals),
      child_(child),
      witnesses_{
          {{Witness::Group::launchers, child, command}, {Witness::Group::own, child, command}}} {}

void SignalRelay::wait_until(Moment deadline) const {
  if (!held_.empty()) deadline = std::min(deadline, held_.front().due);
  const std::chrono::nanoseconds left =
      std::max(deadline - steady_clock::now(), steady_clock::duration{});
  const timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
  std::array<pollfd, 3> sources{{{signals_, POLLIN, 0},
                                 {witnesses_[in_group].descriptor(), POLLIN, 0},
                                 {witnesses_[outside_group].descriptor(), POLLIN, 0}}};
  ppoll(sources.data(), sources.size(), &timeout, nullptr);
}

void SignalRelay::hold_new_signals(std::vector<int>& numbers) {
  for (signalfd_siginfo info{}; read(signals_, &info, sizeof info) > 0;) {
    const auto is_cancelled = [&](const Held& held) {
      return cancels(number_in(info), number_in(held.info));
    };
    held_.erase(std::remove_if(held_.begin(), held_.end(), is_cancelled), held_.end());
    if (is_from_others(info, child_)) {
      const bool is_for_group = witnesses_[in_group].descriptor() < 0 && is_from_terminal(info);
      held_.push_back({info, steady_clock::now() + holding_time, {is_for_group, false}});
      numbers.push_back(number_in(info));
    } else if (asks_to_stop(number_in(info)) && static_cast<pid_t>(info.ssi_pid) == child_) {
      numbers.push_back(number_in(info));  // an editor suspends its own job in this way
    }
  }
}

// Real-time signals are counted. Others merge when they come close together, so a witness may see
// fewer or more of them than the launcher. That also makes one of the two that timeout(1) sends,
// first to the launcher and then to its group.
bool SignalRelay::match(const Sighting& sighting) {
  bool has_matched = false;
  for (Held& held : held_) {
    const bool is_counted = sighting.signal >= SIGRTMIN;
    bool& is_seen = held.is_seen_by[sighting.witness];
    if (number_in(held.info) != sighting.signal || (is_counted && is_seen)) continue;
    is_seen = has_matched = true;
    if (is_counted) break;
  }
  return has_matched;
}

void SignalRelay::pass_on_if_missed(const Held& held) const {
  const int signal = number_in(held.info);
  if (held.is_seen_by[outside_group]) return;
  if (held.is_seen_by[in_group]) {
    // Alone it would lead the group in the launcher's place, and so could not have left it.
    if (getpgid(child_) == child_ && getpgrp() == getpid()) kill(-child_, signal);
  } else if (held.info.ssi_code == SI_QUEUE) {
    sigval value{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    value.sival_ptr = reinterpret_cast<void*>(held.info.ssi_ptr);
    sigqueue(child_, signal, value);
  } else {
    kill(child_, signal);
  }
}

std::vector<int> SignalRelay::attend() {
  const Moment now = steady_clock::now();
  const auto has_expired = [now](const Sighting& sighting) { return sighting.expires < now; };
  sightings_.erase(std::remove_if(sightings_.begin(), sightings_.end(), has_expired),
                   sightings_.end());

  // Both sides of a signal to many must be at hand together: so the witnesses are asked after the
  // launcher's signals are read, and those are read again after the witnesses have answered.
  std::vector<int> numbers;
  hold_new_signals(numbers);
  for (const std::size_t witness : {in_group, outside_group}) {
    for (const int signal : witnesses_[witness].ask())
      sightings_.push_back({witness, signal, steady_clock::now() + holding_time});
  }
  hold_new_signals(numbers);
  sightings_.erase(std::remove_if(sightings_.begin(), sightings_.end(),
                                  [this](const Sighting& sighting) { return match(sighting); }),
                   sightings_.end());

  for (; !held_.empty() && held_.front().due <= now; held_.pop_front())
    pass_on_if_missed(held_.front());
  return numbers;
}

}  // namespace quern::launch

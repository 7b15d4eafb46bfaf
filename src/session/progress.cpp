// SPDX-License-Identifier: Apache-2.0
#include "session/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "text/units.hpp"

namespace quern::session {
namespace {

constexpr auto period = std::chrono::milliseconds(100);

volatile std::sig_atomic_t received = 0;

}  // namespace

Progress::Progress() : is_terminal_(isatty(STDERR_FILENO) != 0) {
  // A write past the limit on file sizes then fails as any other does.
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction action {};
  action.sa_handler = [](int signal) { received = signal; };
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void Progress::throw_if_interrupted() {
  if (received != 0) throw Interrupted{received};
}

void Progress::show(std::string_view what, double fraction) {
  throw_if_interrupted();
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || now < due_) return;
  due_ = now + period;
  is_shown_ = true;
  std::cerr << fmt::format("\r{} {:3.0f}% {}\x1B[K", what, 100 * fraction, bar(fraction, 30));
}

void Progress::clear() {
  if (is_shown_) std::cerr << "\r\x1B[K";
  is_shown_ = false;
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "cli/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <string>

namespace quern::cli {
namespace {

// The second screen, no cursor, and no wrapping of long lines.
constexpr std::string_view enter_screen = "\x1B[?1049h\x1B[?25l\x1B[?7l";
constexpr std::string_view leave_screen = "\x1B[?7h\x1B[?25h\x1B[?1049l";

}  // namespace

bool Screen::is_possible() {
  const char* type = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && type != nullptr && std::string_view(type) != "dumb";
}

Screen::Screen() {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&ending, signal);
  }
  pthread_sigmask(SIG_BLOCK, &ending, &inherited_mask_);
  signals_ = signalfd(-1, &ending, SFD_CLOEXEC);
  if (termios keyboard{}; tcgetattr(STDIN_FILENO, &keyboard) == 0) {
    keyboard_ = keyboard;
    keyboard.c_lflag &= ~tcflag_t{ICANON | ECHO};
    keyboard.c_cc[VMIN] = 1;
    keyboard.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &keyboard);
  }
  std::cout << enter_screen << std::flush;
}

Screen::~Screen() {
  std::cout << leave_screen << std::flush;
  if (keyboard_) tcsetattr(STDIN_FILENO, TCSANOW, &*keyboard_);
  close(signals_);
  pthread_sigmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

std::size_t Screen::rows() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_row > 0 ? size.ws_row : 24;
}

// Each line is written over the last, since clearing first would flicker.
void Screen::show(std::string_view text) {
  std::string frame = "\x1B[H";
  for (std::size_t row = 0, most = rows(); row < most && !text.empty(); ++row) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    frame.append(row > 0 ? "\n" : "").append("\x1B[2K").append(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  std::cout << frame << "\x1B[J" << std::flush;
}

bool Screen::pause(std::chrono::nanoseconds time) const {
  std::array<pollfd, 2> sources{
      {{signals_, POLLIN, 0}, {keyboard_ ? STDIN_FILENO : -1, POLLIN, 0}}};
  const auto end = std::chrono::steady_clock::now() + time;
  for (; time.count() > 0; time = end - std::chrono::steady_clock::now()) {
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(time).count();
    if (poll(sources.data(), sources.size(),
             static_cast<int>(std::min<std::int64_t>(milliseconds, 60'000))) <= 0)
      continue;
    char key = 0;
    if (sources[0].revents != 0 || read(STDIN_FILENO, &key, 1) != 1 || key == 'q') return false;
  }
  return true;
}

}  // namespace quern::cli

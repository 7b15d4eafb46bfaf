// SPDX-License-Identifier: Apache-2.0
// Takes over the terminal for a view that refreshes itself, and leaves it as it was.
#pragma once

#include <termios.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string_view>

namespace quern::cli {

class Screen {
 public:
  /// Whether standard output is a terminal that can do this.
  static bool is_possible();

  /// A signal to end takes effect only once the terminal is restored.
  Screen();
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  static std::size_t rows();

  /// As many of its lines as fit.
  static void show(std::string_view text);

  /// Returns whether to go on: not after "q" or a signal to end.
  [[nodiscard]] bool pause(std::chrono::nanoseconds time) const;

 private:
  std::optional<termios> keyboard_;
  sigset_t inherited_mask_{};
  int signals_ = -1;
};

}  // namespace quern::cli

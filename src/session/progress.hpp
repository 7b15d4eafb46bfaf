// SPDX-License-Identifier: Apache-2.0
// Shows how far a long job has come, if standard error is a terminal, and lets a signal end the job
// tidily.
#pragma once

#include <chrono>
#include <string_view>

namespace quern::session {

/// Thrown by Progress::show. Whoever catches it tidies up and ends by that signal.
struct Interrupted {
  int signal;
};

class Progress {
 public:
  /// From now on, a signal to end is put off until the next `show`.
  Progress();
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::string_view what, double fraction);

  /// Makes way for a message.
  void clear();

  static void throw_if_interrupted();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace quern::session

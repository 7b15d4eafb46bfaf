// SPDX-License-Identifier: Apache-2.0
// A small process that the launcher forks to work beside it. It takes no signal that can be
// blocked, and has no descriptor but a socket to the launcher, so it keeps no pipe open. The
// socket's end tells it that the launcher is gone.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace quern::launch {

class Helper {
 public:
  /// `words` become its command line, and the first of them its name. If no process can be made,
  /// there is none, and `socket` is negative.
  Helper(const std::vector<std::string>& words, const std::function<void(int socket)>& work);

  /// Kills the process, unless it was left behind.
  ~Helper();
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  /// It keeps messages apart.
  [[nodiscard]] int socket() const { return socket_; }

  /// Takes it out of the launcher's process group.
  void move_to_own_group() const;

  void continue_if_stopped() const;

  /// Lets it go on, as if the launcher had died.
  void leave_behind();

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
// A signal does not say who else was sent it. A witness is a process that nobody would signal for
// its own sake, so a signal that reaches it was sent to many, and has reached the command too.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "launch/helper.hpp"

namespace quern::launch {

class Witness {
 public:
  enum class Group { launchers, own };

  /// It shows `command` among its arguments, as the launcher does, so that a search for the
  /// command finds both. If the launcher dies, it kills `child`.
  Witness(Group group, pid_t child, std::vector<std::string> command);

  /// Becomes readable when it has seen a signal. Negative if there is no witness.
  [[nodiscard]] int descriptor() const { return is_gone_ ? -1 : helper_.socket(); }

  /// The signals that have reached it since the last time, up to this moment.
  std::vector<int> ask();

 private:
  Helper helper_;
  bool is_gone_ = false;
  int unanswered_ = 0;
};

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
// A folder for runs that are read once and thrown away. It is in the current folder if it can be,
// since a job's hosts share that.
#pragma once

#include <filesystem>

#include "launch/launch.hpp"

namespace quern::launch {

class Scratch {
 public:
  /// Throws std::system_error.
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// The command gets no input. Its run and its output replace the last ones.
  Outcome record(const std::vector<std::string>& command, Environment variables,
                 const std::function<void(const std::string&)>& warn) const;

  /// All that the command printed.
  [[nodiscard]] std::filesystem::path output() const { return path_ / "output"; }

 private:
  std::filesystem::path path_;
};

}  // namespace quern::launch

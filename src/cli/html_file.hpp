// SPDX-License-Identifier: Apache-2.0
// The --html option of a subcommand.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/command.hpp"

namespace quern::cli {

class HtmlFile {
 public:
  [[nodiscard]] Flag flag(std::string help);

  explicit operator bool() const { return path_.has_value(); }
  [[nodiscard]] bool is_standard_output() const { return path_ == "-" || path_ == "/dev/stdout"; }

  /// Throws now, before any long work, if the file was asked for and cannot be written.
  void check(bool has_other_output) const;

  /// The file holds either the whole page or what it held before.
  void save(const std::string& page) const;

 private:
  std::optional<std::filesystem::path> path_;
};

}  // namespace quern::cli

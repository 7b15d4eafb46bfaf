// SPDX-License-Identifier: Apache-2.0
// The web page that a subcommand writes for --html.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace quern::session {

class HtmlFile {
 public:
  /// None is asked for until this is called.
  void write_to(std::filesystem::path path) { path_ = std::move(path); }

  explicit operator bool() const { return path_.has_value(); }
  [[nodiscard]] bool is_standard_output() const { return path_ == "-" || path_ == "/dev/stdout"; }

  /// Throws now, before any long work, if the file was asked for and cannot be written.
  void check(bool has_other_output) const;

  /// The file holds either the whole page or what it held before.
  void save(const std::string& page) const;

 private:
  std::optional<std::filesystem::path> path_;
};

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
// Where an export goes. It is written in a folder beside its place and moved there when it is
// whole, so its name holds either the new export or what was there before.
#pragma once

#include <filesystem>

#include "export/formats.hpp"

namespace quern::exports {

class Destination {
 public:
  /// "-" is standard output. Throws if `wanted` cannot or must not be written.
  Destination(const std::filesystem::path& wanted, const Format& format,
              std::string_view flag = "-o");

  /// Removes what has not been committed.
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  /// The file for a reader to open, as the user would name it.
  [[nodiscard]] const std::filesystem::path& name() const { return name_; }

  /// Whether the export goes straight to a pipe, a device or standard output.
  [[nodiscard]] bool is_stream() const { return staging_.empty(); }

  /// For Job::path.
  [[nodiscard]] std::filesystem::path path_to_write() const;

  void commit() const;

 private:
  void check_replaceable() const;
  [[noreturn]] void refuse(const std::filesystem::path& path, std::string_view reason) const;

  const Format& format_;
  std::string_view flag_;  ///< by which the user named it
  std::filesystem::path name_;
  std::filesystem::path place_;  ///< with links followed
  std::filesystem::path staging_;
};

}  // namespace quern::exports

// SPDX-License-Identifier: Apache-2.0
// The file that quern export or quern pack writes, and what is said about it.
#pragma once

#include <filesystem>
#include <optional>

#include "export/formats.hpp"

namespace quern::session {

struct ExportFile {
  std::optional<std::filesystem::path> path;
  bool quiet = false;
  bool replaces_packs = false;

  /// Shows progress. A signal ends the process, once what is half written has been removed.
  void write(exports::Job job, const exports::Format& format) const;
};

/// Throws if the build lacked the format's library.
void check_can_write(const exports::Format& format);

/// The summary's warnings that bear on whether the file is whole.
void pass_on_warnings(const analysis::Summary& summary, bool uses_trace);

}  // namespace quern::session

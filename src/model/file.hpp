// SPDX-License-Identifier: Apache-2.0
// One of a run's files, on disk or in a pack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "model/extent.hpp"

namespace quern::model {

/// The files of a packed run, by name.
using Pack = std::map<std::string, Extent>;

struct File {
  std::filesystem::path path;  ///< in a pack, as if that were a folder
  std::shared_ptr<const Pack> pack{};

  [[nodiscard]] File beside(std::string_view name) const {
    return {path.parent_path() / name, pack};
  }
  [[nodiscard]] bool exists() const;

  /// These throw UnreadableFile. `read` gives at most the first `most_bytes`, and `read_whole`
  /// refuses a file with more.
  [[nodiscard]] Extent open() const;
  [[nodiscard]] std::string read(std::size_t most_bytes) const;
  [[nodiscard]] std::string read_whole(std::size_t most_bytes) const;
};

/// Throws Error if this build cannot read that version of the format.
void refuse_newer_format(const std::filesystem::path& path, std::uint64_t version);

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
// One of a run's files, on disk or in a pack, by itself or within a host file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/extent.hpp"

namespace quern::model {

/// The files of a packed run, by name.
using Pack = std::map<std::string, Extent>;

class HostFiles;

struct File {
  std::filesystem::path path;  ///< in a pack, as if that were a folder
  std::shared_ptr<const Pack> pack{};
  std::shared_ptr<HostFiles> hosts{};

  [[nodiscard]] File beside(std::string_view name) const {
    return {path.parent_path() / name, pack, hosts};
  }
  [[nodiscard]] bool exists() const;

  /// The host file that holds it, if one does.
  [[nodiscard]] std::optional<File> holder() const;

  /// These throw UnreadableFile. `read` gives at most the first `most_bytes`, and `read_whole`
  /// refuses a file with more. Only `read` gives a profile that a host file holds.
  [[nodiscard]] Extent open() const;
  [[nodiscard]] Extent open_by_itself() const;
  [[nodiscard]] std::string read(std::size_t most_bytes) const;
  [[nodiscard]] std::string read_whole(std::size_t most_bytes) const;
};

/// Throws Error if this build cannot read that version of the format.
void refuse_newer_format(const std::filesystem::path& path, std::uint64_t version,
                         std::uint32_t newest);

}  // namespace quern::model

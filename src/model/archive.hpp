// SPDX-License-Identifier: Apache-2.0
// Reads the members of a tar or zip archive in their order, through libarchive. It writes nothing.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "model/extent.hpp"

struct archive;

namespace quern::model {

enum class ArchiveKind : std::uint8_t { tar, tar_gzip, tar_zstd, zip };

/// By the file's first bytes, whatever its name.
std::optional<ArchiveKind> archive_kind_of(const std::filesystem::path& path);

/// Whether libarchive was built with the library that this kind needs.
bool can_expand(ArchiveKind kind);

/// Throws Error, with the reason alone, if the archive is not sound.
class ArchiveReader {
 public:
  struct Member {
    enum class Type : std::uint8_t { file, folder, other };

    std::filesystem::path path;
    std::uint64_t bytes;  ///< as its header claims
    Type type;
  };

  /// Thrown once a tar archive has expanded to more than `most_bytes`, skipped members included.
  struct TooLarge {};

  ArchiveReader(Extent file, ArchiveKind kind, std::uint64_t most_bytes);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() = default;

  /// Nothing after the last member.
  std::optional<Member> next();

  /// Reads on in the current member, and returns how many bytes there were.
  std::size_t read(char* bytes, std::size_t most);

 private:
  using Handle = std::unique_ptr<archive, int (*)(archive*)>;

  void open_tar(ArchiveKind kind);
  ssize_t expand(const void** block) noexcept;
  [[noreturn]] void fail() const;

  Extent file_;
  std::uint64_t most_bytes_;
  std::uint64_t expanded_bytes_ = 0;
  bool is_tar_ = false;
  Handle stream_;  ///< the bytes of a tar archive, without its compression
  Handle members_;
};

}  // namespace quern::model

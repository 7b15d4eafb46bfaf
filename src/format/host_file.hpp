// SPDX-License-Identifier: Apache-2.0
// The layout of a host file, which holds the profiles of the ranks on one host: a header, a table
// of entries, and then their bytes.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "format/profile.hpp"
#include "format/run.hpp"
#include "format/seal.hpp"

namespace quern::format {

inline constexpr std::array<char, 8> host_magic{'Q', 'U', 'E', 'R', 'N', 'H', 'S', 'T'};

enum class HostStage : std::uint32_t {
  snapshot,  ///< the next one will replace it
  finished,  ///< its processes have ended
  merged,    ///< the same, and compressed
};

struct HostHeader {
  std::array<char, 8> magic;
  std::uint32_t version;  ///< of the run
  HostStage stage;
  std::uint64_t entry_count;
  std::uint64_t checksum;  ///< of the entries
};

enum class Encoding : std::uint32_t {
  plain,
  zstd,
  zstd_after_first,  ///< with the first entry's bytes as its dictionary
};

/// A profile or a trace.
struct HostEntry {
  std::array<char, 96> file_name;  ///< that it would have in the run, padded with zeros
  std::uint64_t offset;
  std::uint64_t stored_bytes;
  std::uint64_t bytes;
  Encoding encoding;
  std::uint32_t unused;
  std::array<char, offsetof(Header, anomalies)> start;  ///< so that listing reads no profile

  [[nodiscard]] std::string name() const {
    return {file_name.data(), strnlen(file_name.data(), file_name.size())};
  }
};

static_assert(sizeof(HostHeader) == 32 && sizeof(HostEntry) == 256,
              "stored runs depend on these layouts");

/// The table of a host file that is being written. It comes first in the file, so that a file that
/// was cut off loses only its last entries, and is written last.
class HostTable {
 public:
  explicit HostTable(std::size_t most_entries)
      : end_(sizeof(HostHeader) + most_entries * sizeof(HostEntry)) {}

  /// For a profile's name, and for its trace's, which is one letter longer.
  static bool has_room_for(std::string_view name) {
    return name.size() < sizeof(HostEntry::file_name);
  }

  /// Returns where in the file the stored bytes go.
  std::uint64_t add(std::string_view name, std::string_view contents, Encoding encoding,
                    std::size_t stored_bytes) {
    HostEntry entry{{}, end_, stored_bytes, contents.size(), encoding, 0, {}};
    name.copy(entry.file_name.data(), entry.file_name.size());
    contents.copy(entry.start.data(), entry.start.size());
    entries_.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    end_ += stored_bytes;
    return entry.offset;
  }

  [[nodiscard]] std::uint64_t file_bytes() const { return end_; }

  /// The start of the file.
  [[nodiscard]] std::string bytes(HostStage stage) const {
    const HostHeader header{host_magic, run_version, stage, entries_.size() / sizeof(HostEntry),
                            checksum_of(entries_.data(), entries_.size())};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + entries_;
  }

 private:
  std::string entries_;
  std::uint64_t end_;
};

/// Unless the user says how old a snapshot may get, a host writes at most 4 MiB of them a second,
/// however many ranks it has.
constexpr std::chrono::milliseconds pause_after_snapshot(std::uint64_t bytes) {
  return std::chrono::milliseconds(bytes / (4 << 10U) * 1000 / 1024);
}

}  // namespace quern::format

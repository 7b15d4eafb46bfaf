// SPDX-License-Identifier: Apache-2.0
// Finds a trace's chunks, which lie in its file in any order, and in the profile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/process.hpp"

namespace quern::model {

class Chunks {
 public:
  /// The records are followed by enough zeros for the longest one to run over.
  using Visit = std::function<void(const format::Chunk& head, std::string_view records)>;

  explicit Chunks(const Process& process);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// How many the file should have besides. In a ring, nothing else shows their loss.
  [[nodiscard]] std::uint64_t missing_from_ring() const;

  /// Of those in the file and the profile, how many have been read.
  [[nodiscard]] double fraction_read() const;

  /// Visits a thread's sound chunks in their order. Returns how many are lost, other than to a
  /// ring.
  std::uint64_t read(const Trace::Thread& thread, const Visit& visit);

 private:
  bool load(std::size_t slot, std::size_t bytes);
  [[nodiscard]] format::Chunk head() const;

  const Trace& trace_;
  std::filesystem::path path_;
  Extent file_;
  std::string buffer_;
  std::map<std::uint32_t, std::map<std::uint64_t, std::size_t>> slots_;  ///< by thread and sequence
  std::size_t slot_count_ = 0;
  std::size_t read_count_ = 0;
};

}  // namespace quern::model

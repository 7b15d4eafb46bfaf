// SPDX-License-Identifier: Apache-2.0
// Reads the profiles and traces that are stored in host files. Any threads may read at once.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "format/host_file.hpp"
#include "model/file.hpp"

namespace quern::model {

/// One host file, as it was when it was opened. Its functions throw UnreadableFile.
class HostFile {
 public:
  /// Throws Error for a newer format.
  explicit HostFile(const File& file);

  [[nodiscard]] format::HostStage stage() const { return stage_; }
  [[nodiscard]] std::uint64_t size() const { return extent_.size(); }
  [[nodiscard]] const std::vector<format::HostEntry>& entries() const { return entries_; }
  [[nodiscard]] const format::HostEntry& entry(const std::string& name) const;

  [[nodiscard]] std::string read(const format::HostEntry& entry) const;

  /// For an entry that is not compressed.
  [[nodiscard]] Extent open(const format::HostEntry& entry) const;

 private:
  [[noreturn]] void fail(const std::string& reason) const;
  [[nodiscard]] std::string decode(const format::HostEntry& entry,
                                   std::string_view dictionary) const;

  std::filesystem::path path_;
  Extent extent_;
  format::HostStage stage_{};
  std::vector<format::HostEntry> entries_;
  std::map<std::string, std::size_t> by_name_;
  mutable std::mutex decoding_first_;
  mutable std::optional<std::string> first_;
};

/// Which of a run's host files holds which of its files. Only a few are open at a time.
class HostFiles {
 public:
  void add(const std::string& name, const File& holder);

  /// Nothing if the run has that file by itself, or not at all.
  [[nodiscard]] std::optional<File> holder_of(const std::string& name) const;

  [[nodiscard]] std::shared_ptr<const HostFile> open(const File& holder);

  /// A job that ends while its run is read moves its profiles. And over NFS, an open snapshot
  /// cannot be read once the next has replaced it. This finds the profiles in their present place.
  void look_again(const std::filesystem::path& folder);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const File>> holders_;
  std::map<std::filesystem::path, std::shared_ptr<const File>> known_;
  std::deque<std::pair<std::filesystem::path, std::shared_ptr<const HostFile>>> open_;
};

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
// The memory that a profile lives in. Its address never changes, and only reserved bytes are
// touched, so a full disk shows as a failed reservation and never as SIGBUS.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <string>

namespace quern::recorder {

class Mapping {
 public:
  Mapping() = default;
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  /// Maps an existing, empty file, or anonymous memory if `path` is empty, and reserves its first
  /// bytes. This and `reserve` return an errno or zero; after a failure it may be called again.
  [[nodiscard]] int open(const std::string& path, std::size_t capacity_bytes);

  /// Makes at least the first `bytes` safe to write, unless the disk cannot spare them.
  [[nodiscard]] int reserve(std::size_t bytes);

  /// Deletes the file. The memory stays, and grows without it.
  void remove_file();

  /// For a forked child: from now on, what it writes here goes nowhere.
  void disown() const;

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t capacity_bytes() const { return capacity_bytes_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] int map_file();
  [[nodiscard]] int grow_file(std::size_t bytes) const;

  std::string path_;
  ino_t inode_ = 0;
  char* data_ = nullptr;
  std::size_t capacity_bytes_ = 0;
  std::size_t reserved_bytes_ = 0;

  int refusal_ = 0;
  std::size_t refused_bytes_ = 0;
  std::chrono::steady_clock::time_point refused_until_;
};

}  // namespace quern::recorder

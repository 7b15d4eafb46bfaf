// SPDX-License-Identifier: Apache-2.0
// Writes plain files as a tar archive, through libarchive. Both a pack and a Cube export are one.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct archive;

namespace quern::exports {

/// Throws WriteError, or whatever the sink threw.
class TarWriter {
 public:
  /// Only GNU's has room for long names, and for files of 8 GiB or more.
  enum class Dialect : std::uint8_t { ustar, gnu };

  /// It gets the archive's bytes at once, with no buffer in between.
  using Sink = std::function<void(std::string_view)>;

  TarWriter(Dialect dialect, Sink sink);
  ~TarWriter() { sink_ = nullptr; }
  TarWriter(const TarWriter&) = delete;
  TarWriter& operator=(const TarWriter&) = delete;

  void begin_file(const std::string& path, std::uint64_t bytes, std::int64_t unix_time_s = 0);
  void write(std::string_view bytes);

  /// What has not been written of the file becomes zeros. Beginning the next one does this too.
  void end_file();

  /// The archive is whole only if this returns.
  void close();

 private:
  void pass_on(std::string_view bytes) noexcept;
  void check(bool succeeded) const;

  Sink sink_;
  std::exception_ptr failure_;  ///< of the sink. It must not pass through libarchive's C.
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace quern::exports

// SPDX-License-Identifier: Apache-2.0
// File operations for code inside someone else's process. No descriptor outlives the call that
// needs it, since programs close and reuse descriptors that they do not own.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quern::recorder {

/// While it lives, this thread's I/O cannot end the program or the thread: SIGPIPE and SIGXFSZ
/// that it causes are swallowed, and cancellation waits.
class HarmlessIo {
 public:
  HarmlessIo();
  ~HarmlessIo();
  HarmlessIo(const HarmlessIo&) = delete;
  HarmlessIo& operator=(const HarmlessIo&) = delete;

 private:
  sigset_t mask_{};
  sigset_t pending_{};
  int cancel_state_ = 0;
};

/// Returns an errno or zero. The caller holds a HarmlessIo.
int write_all(int descriptor, std::string_view bytes);

/// An open file. It is never opened through a symbolic link.
class File {
 public:
  File(const std::string& path, int flags);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// The errno of a failed open, or zero.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Returns an errno or zero. A network file system may report a failed write only on closing.
  [[nodiscard]] int write_and_close(std::string_view bytes, std::size_t offset = 0);

  /// The same, for a file that a rename will publish: it survives the host's death.
  [[nodiscard]] int write_to_disk_and_close(std::string_view bytes);

 private:
  [[nodiscard]] int write_at(std::size_t offset, std::string_view bytes) const;
  [[nodiscard]] int finish();

  HarmlessIo harmless_;
  int descriptor_;
  int error_;
};

/// The start of a file such as /proc has, or nothing.
std::string read_small_file(const std::string& path, std::size_t most_bytes = 65536);

/// The number that follows `key` in such a file's text, if the key is there.
std::optional<std::uint64_t> number_after(const std::string& text, std::string_view key,
                                          int base = 10);

/// Opens a library that is installed beside the recorder. Returns null as dlopen does.
void* open_module(std::string_view file_name);

}  // namespace quern::recorder

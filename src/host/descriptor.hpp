// SPDX-License-Identifier: Apache-2.0
// An open file, for the code that the recorder shares with the command. It throws nothing.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace quern::host {

/// It is never opened through a symbolic link. Its functions return an errno or zero.
class Descriptor {
 public:
  // O_NONBLOCK does nothing to a plain file, and keeps a planted FIFO from hanging the program.
  Descriptor(const std::string& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666)),
        error_(number_ < 0 ? errno : 0) {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  /// Of a failed open.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] int number() const { return number_; }

  /// What the file lacks of it is zero.
  template <typename Record>
  [[nodiscard]] Record read_first() const {
    Record record{};
    return pread(number_, &record, sizeof record, 0) >= 0 ? record : Record{};
  }

  [[nodiscard]] int write_at(std::uint64_t offset, std::string_view bytes) const {
    while (error_ == 0 && !bytes.empty()) {
      const ssize_t count = pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno != EINTR) return errno;
      if (count < 0) continue;
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
    return error_;
  }

  /// A network file system may report a failed write only now.
  [[nodiscard]] int close() { return ::close(std::exchange(number_, -1)) == 0 ? 0 : errno; }

  /// For a file that a rename will publish: it survives the host's death. Some file systems cannot
  /// be asked, and say so by EINVAL.
  [[nodiscard]] int flush_and_close() {
    return fsync(number_) != 0 && errno != EINVAL ? errno : close();
  }

 private:
  int number_;
  int error_;
};

}  // namespace quern::host

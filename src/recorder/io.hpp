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

#include "host/descriptor.hpp"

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

/// An open file whose I/O is harmless.
class File : private HarmlessIo, public host::Descriptor {
 public:
  using Descriptor::Descriptor;
};

/// The start of a file such as /proc has, or nothing.
std::string read_small_file(const std::string& path, std::size_t most_bytes = 65536);

/// The number that follows `key` in such a file's text, if the key is there.
std::optional<std::uint64_t> number_after(const std::string& text, std::string_view key,
                                          int base = 10);

/// Opens a library that is installed beside the recorder. Returns null as dlopen does.
void* open_module(std::string_view file_name);

}  // namespace quern::recorder

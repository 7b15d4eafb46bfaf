// SPDX-License-Identifier: Apache-2.0
#include "recorder/io.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "recorder/loader/object.hpp"
#include "recorder/spare_descriptor.hpp"

namespace quern::recorder {
namespace {

constexpr std::array io_signals{SIGPIPE, SIGXFSZ};

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

}  // namespace

HarmlessIo::HarmlessIo() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : io_signals) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask_);
  sigpending(&pending_);
}

HarmlessIo::~HarmlessIo() {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : io_signals) {
    if (sigismember(&pending, signal) == 1 && sigismember(&pending_, signal) != 1) {
      const sigset_t ours = set_of(signal);
      const timespec no_wait{};
      sigtimedwait(&ours, nullptr, &no_wait);
    }
  }
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  pthread_setcancelstate(cancel_state_, nullptr);
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

std::string read_small_file(const std::string& path, std::size_t most_bytes) {
  std::string text;
  with_spare_descriptor([&] {
    const File file(path, O_RDONLY);
    std::array<char, 1024> buffer{};
    while (file.error() == 0 && text.size() < most_bytes) {
      const ssize_t count = read(file.number(), buffer.data(), buffer.size());
      if (count <= 0) break;
      text.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return file.error();
  });
  return text;
}

std::optional<std::uint64_t> number_after(const std::string& text, std::string_view key, int base) {
  const std::size_t at = text.find(key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(&text[at + key.size()], nullptr, base);
}

// The recorder may have been loaded through a link, in the folder of a platform.
void* open_module(std::string_view file_name) {
  std::array<char, PATH_MAX> buffer{};
  if (realpath(loader::own_file(), buffer.data()) == nullptr) return nullptr;
  const std::string_view path = buffer.data();
  return dlopen(std::string(path.substr(0, path.rfind('/') + 1)).append(file_name).c_str(),
                RTLD_NOW);
}

}  // namespace quern::recorder

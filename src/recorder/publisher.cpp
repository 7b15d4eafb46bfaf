// SPDX-License-Identifier: Apache-2.0
#include "recorder/publisher.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <thread>
#include <utility>

#include "format/run.hpp"
#include "format/seal.hpp"
#include "recorder/io.hpp"
#include "recorder/own_thread.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {

Publisher::Publisher(Profile& profile, std::string path, std::chrono::milliseconds window)
    : profile_(profile),
      path_(std::move(path)),
      pause_(std::chrono::microseconds(window) * 3 / 4) {}

int Publisher::publish() {
  const std::lock_guard lock(publishing_);
  // Whoever deleted the run does not want it back.
  if (access(path_.c_str(), F_OK) != 0) return errno;
  profile_.copy_to(words_);
  const std::string_view bytes(reinterpret_cast<const char*>(words_.data()),
                               words_.size() * sizeof(std::uint64_t));
  const std::uint64_t checksum = format::seal_of(bytes.data(), bytes.size());
  // Its date tells a watcher on another host that the process is stuck, and not gone.
  if (checksum == published_checksum_)
    return utimensat(AT_FDCWD, path_.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : errno;

  const std::string partial = std::string(path_).append(format::partial_extension);
  unlink(partial.c_str());
  int error = File(partial, O_WRONLY | O_CREAT | O_EXCL).write_and_close(bytes);
  if (error == 0 && std::rename(partial.c_str(), path_.c_str()) != 0) error = errno;
  if (error == 0) {
    published_checksum_ = checksum;
  } else {
    unlink(partial.c_str());
  }
  return error;
}

void Publisher::set_wanted(bool wanted) {
  const std::lock_guard lock(state_);
  wanted_ = wanted;
  if (!wanted || running_) return;

  const auto body = [](void* self) { static_cast<Publisher*>(self)->publish_while_wanted(); };
  pthread_t thread{};
  const int error = start_own_thread(thread, "quern-snapshot", body, this);
  running_ = error == 0;
  if (running_) {
    pthread_detach(thread);
  } else {
    warn_cannot_write(path_, error, "its profile is saved only when it ends");
  }
}

void Publisher::publish_while_wanted() {
  for (;;) {
    std::this_thread::sleep_for(pause_);
    try {
      const NoFork no_fork;
      if (const int error = publish()) warn_cannot_write(path_, error, "its profile may be stale");
    } catch (const std::exception&) {
      // Out of memory: the next round tries again.
    }
    const std::lock_guard lock(state_);
    running_ = wanted_;
    if (!running_) return;
  }
}

}  // namespace quern::recorder

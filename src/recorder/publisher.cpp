// SPDX-License-Identifier: Apache-2.0
#include "recorder/publisher.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <thread>
#include <utility>

#include "format/run.hpp"
#include "format/seal.hpp"
#include "host/host_copy.hpp"
#include "recorder/io.hpp"
#include "recorder/own_thread.hpp"
#include "recorder/spare_descriptor.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

// Only the snapshot gets this entry, so a finished run does not name the user's temporary folder.
void name_host_copy(std::vector<std::uint64_t>& words, std::string_view path) {
  constexpr std::size_t word_bytes = sizeof(std::uint64_t);
  constexpr std::size_t line = format::block_alignment;
  const std::string text = std::string(format::key::host_copy).append(1, '\0').append(path);
  const std::size_t bytes = (sizeof(format::Metadata) + text.size() + line - 1) / line * line;
  const format::Metadata entry{{format::Tag::metadata, static_cast<std::uint32_t>(bytes)},
                               text.size()};
  const std::size_t start = words.size();
  words.resize(start + bytes / word_bytes);
  std::memcpy(&words[start], &entry, sizeof entry);
  text.copy(reinterpret_cast<char*>(&words[start]) + sizeof entry, text.size());
  words[offsetof(format::Header, used_bytes) / word_bytes] = words.size() * word_bytes;
}

int replace_with(const std::string& path, std::string_view bytes) {
  const std::string partial = std::string(path).append(format::partial_extension);
  unlink(partial.c_str());
  int error = with_spare_descriptor(
      [&] { return File(partial, O_WRONLY | O_CREAT | O_EXCL).write_to_disk_and_close(bytes); });
  if (error == 0 && std::rename(partial.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(partial.c_str());
  return error;
}

}  // namespace

Publisher::Publisher(Profile& profile, std::string path, std::string own_spool,
                     std::chrono::milliseconds window)
    : profile_(profile),
      path_(std::move(path)),
      own_spool_(std::move(own_spool)),
      pause_(std::chrono::microseconds(window) * 3 / 4) {}

// The first snapshot takes a single block, and tells a reader where the host copy is. On a network,
// asking costs a message to each server.
bool Publisher::has_room(std::size_t bytes, bool is_last) {
  if (published_checksum_ == 0 || is_disk_vast_) return true;
  const host::DiskSpace disk(path_);
  is_disk_vast_ = disk.is_vast();
  return is_last ? disk.allows_last_copy(bytes) : disk.allows_snapshot(bytes);
}

int Publisher::write_snapshot(bool is_last) {
  // Whoever deleted the run does not want it back.
  if (access(path_.c_str(), F_OK) != 0) return errno;
  profile_.copy_to(words_);
  const bool has_exited = words_[offsetof(format::Header, exited_at) / sizeof words_[0]] != 0;
  if (!has_exited && !profile_.mapping().path().empty())
    name_host_copy(words_, profile_.mapping().path());
  const std::string_view bytes(reinterpret_cast<const char*>(words_.data()),
                               words_.size() * sizeof(std::uint64_t));
  const std::uint64_t checksum = format::seal_of(bytes.data(), bytes.size());
  const bool is_new = checksum != published_checksum_;
  if (!is_new || !has_room(bytes.size(), is_last)) {
    // Its date tells a watcher on another host that the process is stuck, and not gone.
    if (utimensat(AT_FDCWD, path_.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) != 0) return errno;
    return is_new ? ENOSPC : 0;
  }
  const int error = replace_with(path_, bytes);
  if (error == 0) published_checksum_ = checksum;
  return error;
}

void Publisher::warn_of(int error) const {
  const std::string& host_copy = profile_.mapping().path();
  warn_cannot_write(path_, error,
                    host_copy.empty() || error == ENOENT ? "its profile is stale or lost"
                                                         : "its profile is in " + host_copy);
}

void Publisher::publish() {
  const std::lock_guard lock(publishing_);
  const int error = write_snapshot(false);
  const bool leads_to_host_copy = published_checksum_ != 0 && !profile_.mapping().path().empty();
  const bool may_pass = error == ENOSPC || error == EMFILE || error == ENFILE;
  if (error != 0 && !(may_pass && leads_to_host_copy)) warn_of(error);
}

void Publisher::publish_last() {
  // The launcher will take the room once the whole command has ended.
  if (own_spool_.empty() && !profile_.mapping().path().empty()) return publish();
  const std::lock_guard lock(publishing_);
  const int error = write_snapshot(true);
  if (error != 0) warn_of(error);
  if (own_spool_.empty() || (error != 0 && error != ENOENT)) return;
  profile_.remove_file();
  rmdir(own_spool_.c_str());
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
      publish();
    } catch (const std::exception&) {
      // Out of memory: the next round tries again.
    }
    const std::lock_guard lock(state_);
    running_ = wanted_;
    if (!running_) return;
  }
}

}  // namespace quern::recorder

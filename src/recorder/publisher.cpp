// SPDX-License-Identifier: Apache-2.0
#include "recorder/publisher.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <functional>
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

[[gnu::tls_model("initial-exec")]] thread_local bool lacks_standard_error = false;

int replace_with(const std::string& path, std::string_view bytes) {
  const std::string partial = std::string(path).append(format::partial_extension);
  unlink(partial.c_str());
  int error = with_spare_descriptor([&] {
    File file(partial, O_WRONLY | O_CREAT | O_EXCL);
    const int failure = file.write_at(0, bytes);
    return failure != 0 ? failure : file.flush_and_close();
  });
  if (error == 0 && std::rename(partial.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(partial.c_str());
  return error;
}

}  // namespace

Publisher::Publisher(Profile& profile, const Destination& destination, const Settings& settings)
    : profile_(profile),
      path_(destination.path),
      own_spool_(destination.own_spool),
      shared_spool_(destination.shared_spool),
      has_launcher_(destination.has_launcher),
      is_window_chosen_(settings.is_window_chosen),
      pause_(std::chrono::microseconds(settings.snapshot_window) * 3 / 4) {}

template <typename Work>
int Publisher::in_shared_spool(const Work& work) {
  const HarmlessIo harmless;
  return with_spare_descriptor([&] { return work(*shared_spool_); });
}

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
  profile_.copy_to(snapshot_);
  snapshot_.name_host_copy(profile_.mapping().path());
  const std::string_view bytes = snapshot_.bytes();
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

void Publisher::warn_of(int error) {
  if (lacks_standard_error) {
    if (!has_warned_) error_to_pass_on_ = error;
    return;
  }
  has_warned_ = true;
  const std::string& host_copy = profile_.mapping().path();
  warn_cannot_write(path_, error,
                    host_copy.empty() || error == ENOENT ? "its profile is stale or lost"
                                                         : "its profile is in " + host_copy);
}

void Publisher::warn_unless_passing(int error) {
  const bool leads_to_host_copy =
      (shared_spool_ || published_checksum_ != 0) && !profile_.mapping().path().empty();
  const bool may_pass = error == ENOSPC || error == EMFILE || error == ENFILE;
  if (error != 0 && !(may_pass && leads_to_host_copy)) warn_of(error);
}

// The ranks of an MPI job end together, so a few snapshots serve them all. Other processes could
// each ask for one of their own.
void Publisher::publish(bool is_ending) {
  const std::lock_guard lock(publishing_);
  if (!shared_spool_) return warn_unless_passing(write_snapshot(false));
  if (!std::exchange(has_joined_, true))
    warn_unless_passing(in_shared_spool(std::mem_fn(&host::SharedSpool::join)));
  const bool insists = is_ending && !has_launcher_ && profile_.header().mpi_ranks != 0;
  warn_unless_passing(
      in_shared_spool([&](const host::SharedSpool& spool) { return spool.save_now(insists); }));
}

// A snapshot holds up one rank of a host, and those that wait for it. All hosts take theirs at the
// same moments by the calendar, so that these delays do not add up.
void Publisher::wait_and_publish() {
  const auto into_pause = [this] {
    return std::chrono::system_clock::now().time_since_epoch() % pause_;
  };
  std::this_thread::sleep_for(shared_spool_ ? pause_ - into_pause() : pause_);
  const NoFork no_fork;
  if (!shared_spool_) return publish();
  const std::lock_guard lock(publishing_);
  warn_unless_passing(in_shared_spool([&](const host::SharedSpool& spool) {
    return spool.save_if_due(into_pause(), !is_window_chosen_);
  }));
}

void Publisher::publish_last() {
  // The launcher will take the room once the whole command has ended.
  if (has_launcher_) return publish();
  if (shared_spool_) {
    const int error =
        in_shared_spool([](const host::SharedSpool& spool) { return spool.finish(true); });
    return error != 0 ? warn_of(error) : publish(true);
  }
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

  const auto body = [](void* self) { static_cast<Publisher*>(self)->publish_apart(); };
  pthread_t thread{};
  const int error = start_own_thread(thread, "quern-snapshot", body, this);
  running_ = error == 0;
  if (running_) {
    pthread_detach(thread);
  } else {
    warn_cannot_write(path_, error, "its profile is saved only when it ends");
  }
}

// This thread keeps the program's descriptors. It warns for the other, and outlives it in case it
// is the last.
void Publisher::publish_apart() {
  const auto body = [](void* self) {
    leave_programs_descriptors();
    lacks_standard_error = true;
    static_cast<Publisher*>(self)->publish_while_wanted();
  };
  while (run_on_own_thread("quern-snapshot", body, this) == 0) {
    const int error = error_to_pass_on_.exchange(0);
    if (error == 0) return;
    const NoFork no_fork;
    warn_of(error);
  }
  publish_while_wanted();
}

void Publisher::publish_while_wanted() {
  for (;;) {
    try {
      wait_and_publish();
    } catch (const std::exception&) {
      // Out of memory: the next round tries again.
    }
    if (error_to_pass_on_ != 0) return;
    const std::lock_guard lock(state_);
    running_ = wanted_;
    if (!running_) return;
  }
}

}  // namespace quern::recorder

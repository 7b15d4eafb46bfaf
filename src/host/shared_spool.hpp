// SPDX-License-Identifier: Apache-2.0
// The ranks on a host keep their host copies in one local folder. Any one of them, or a launcher,
// saves them all into the run as one host file, so that the load on a shared file system grows with
// the hosts and not with the ranks. All locks are on the host's own storage.
#pragma once

#include <dirent.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "format/host_file.hpp"
#include "host/descriptor.hpp"
#include "host/host_copy.hpp"
#include "host/job.hpp"
#include "host/snapshot.hpp"

namespace quern::host {

/// Its functions return an errno or zero.
class SharedSpool {
 public:
  using Clock = std::chrono::steady_clock;

  /// `key` tells this spool from others in `place`. The folder need not exist.
  SharedSpool(const std::string& place, std::string run, const std::string& key)
      : run_(std::move(run)),
        path_(place + "/quern-spool-" +
              digest_of_job(host_name() + ' ' + std::to_string(geteuid()) + ' ' + run_ + key)) {}

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Somebody else could have made a folder of its name.
  [[nodiscard]] bool exists() const {
    struct stat status {};
    return lstat(path_.c_str(), &status) == 0 && status.st_mode % 01000 == 0700 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
  }
  [[nodiscard]] bool make() const { return mkdir(path_.c_str(), 0700) == 0 || exists(); }

  [[nodiscard]] bool has_copies() const {
    std::vector<Copy> copies;
    return list(copies) == 0 && !copies.empty();
  }

  [[nodiscard]] bool is_in_use() const {
    std::vector<Copy> copies;
    return list(copies) == 0 &&
           std::any_of(copies.begin(), copies.end(), [](const Copy& each) { return each.is_live; });
  }

  /// Saves a snapshot, unless one was begun within `pause`. With `spares_network`, a large one
  /// earns a longer pause.
  [[nodiscard]] int save_if_due(Clock::duration pause, bool spares_network) const {
    return with_lock({}, [&, asked = Clock::now()](const Descriptor& file, const State& state) {
      const Clock::duration earned = format::pause_after_snapshot(spares_network ? state.bytes : 0);
      return asked - state.begun() < std::max(pause, earned) ? 0 : save(file, state);
    });
  }

  /// For a process that starts. It clears away what a killed job left here, if that job's run has
  /// been deleted.
  [[nodiscard]] int join() const {
    return with_lock(patience, [this](const Descriptor& file, const State& state) {
      std::vector<Copy> copies;
      if (state.bytes == 0 || access(path_of_host_file(state).c_str(), F_OK) == 0 ||
          errno != ENOENT || list(copies) != 0)
        return 0;
      for (const Copy& copy : copies) {
        if (!copy.is_live) unlink((path_ + '/' + copy.name).c_str());
      }
      return ftruncate(file.number(), 0) == 0 ? 0 : errno;
    });
  }

  /// Returns when the run holds the caller's profile as it is now. Ranks that ask together share a
  /// snapshot. A large one is left until it is due, unless the caller `insists`.
  [[nodiscard]] int save_now(bool insists) const {
    return with_lock(patience, [&, asked = Clock::now()](const Descriptor& file,
                                                         const State& state) {
      return state.begun() > asked || (state.bytes > small_bytes && !insists) ? 0
                                                                              : save(file, state);
    });
  }

  /// If every process has ended, saves them for the last time and removes the folder. With
  /// `trusts_exit`, a process has ended once it has begun to exit.
  [[nodiscard]] int finish(bool trusts_exit) const {
    return with_lock(patience, [&](const Descriptor& file, const State& state) {
      std::vector<Copy> copies;
      if (const int error = list(copies)) return error;
      const auto goes_on = [&](const Copy& copy) {
        return copy.is_live && !(trusts_exit && copy.has_exited);
      };
      if (std::any_of(copies.begin(), copies.end(), goes_on)) return 0;
      const int error = write(file, state, copies, true);
      if (error != 0 && error != ENOENT) return error;
      // If this is killed now, what it leaves must go into a new host file and not replace that
      // one.
      if (ftruncate(file.number(), 0) != 0) return errno;
      for (const Copy& copy : copies) unlink((path_ + '/' + copy.name).c_str());
      unlink(state_path().c_str());
      rmdir(path_.c_str());
      return error;
    });
  }

  /// For a launcher whose run has been moved.
  void follow_run(std::string run) { run_ = std::move(run); }

 private:
  static constexpr Clock::duration patience = std::chrono::seconds(2);
  static constexpr std::uint64_t small_bytes = std::uint64_t{4} << 20U;

  struct State {
    Clock::rep begun_ticks;  ///< of the last snapshot
    std::uint64_t bytes;     ///< of the same; zero before the first
    std::array<char, 128> host_file;

    [[nodiscard]] Clock::time_point begun() const {
      return Clock::time_point(Clock::duration(begun_ticks));
    }
  };

  struct Copy {
    std::string name;
    std::uint64_t bytes;
    bool is_live;
    bool has_exited;
  };

  [[nodiscard]] std::string state_path() const { return path_ + "/state"; }
  [[nodiscard]] std::string path_of_host_file(const State& state) const {
    return run_ + '/' + state.host_file.data();
  }

  // The holder of the lock may be stopped in a debugger, so nobody waits for long.
  template <typename Work>
  int with_lock(Clock::duration longest_wait, const Work& work) const {
    for (const auto end = Clock::now() + longest_wait;;
         std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      const Descriptor file(state_path(), O_RDWR | O_CREAT);
      if (file.error() != 0) return file.error() == ENOENT ? 0 : file.error();
      struct stat status {};
      if (flock(file.number(), LOCK_EX | LOCK_NB) == 0 && fstat(file.number(), &status) == 0 &&
          status.st_nlink > 0) {
        const int error = work(file, file.read_first<State>());
        flock(file.number(), LOCK_UN);  // a forked child may have the descriptor too
        return error;
      }
      if (Clock::now() >= end) return 0;
    }
  }

  int list(std::vector<Copy>& copies) const {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path_.c_str()), closedir);
    if (!folder) return errno;
    while (const dirent* entry = readdir(folder.get())) {
      if (!format::ends_with(entry->d_name, format::profile_extension)) continue;
      const Descriptor file(path_ + '/' + entry->d_name, O_RDONLY);
      if (file.error() == ENOENT) continue;
      if (file.error() != 0) return file.error();
      const bool is_live = has_writer(file);
      const auto header = file.read_first<format::Header>();
      copies.push_back({entry->d_name, header.used_bytes, is_live, header.exited_at != 0});
    }
    return 0;
  }

  [[nodiscard]] int save(const Descriptor& file, State state) const {
    state.begun_ticks = Clock::now().time_since_epoch().count();
    std::vector<Copy> copies;
    const int error = list(copies);
    return error != 0 ? error : write(file, state, copies, false);
  }

  [[nodiscard]] int write(const Descriptor& file, State state, const std::vector<Copy>& copies,
                          bool is_last) const {
    std::uint64_t bytes = 0;
    for (const Copy& copy : copies) bytes += copy.bytes;
    if (bytes == 0) return 0;
    const auto keep = [&] {
      return file.write_at(0, {reinterpret_cast<const char*>(&state), sizeof state});
    };
    if (state.host_file.front() == '\0') {
      (unique_stem() + std::string(format::host_extension))
          .copy(state.host_file.data(), state.host_file.size() - 1);
    }
    if (const int error = keep()) return error;
    const std::string path = path_of_host_file(state);
    // The first snapshot is small, and tells a reader where the host copies are.
    if (state.bytes != 0) {
      // Whoever deleted the run does not want it back.
      if (access(path.c_str(), F_OK) != 0) return errno;
      const DiskSpace disk(run_);
      if (!(is_last ? disk.allows_last_copy(bytes) : disk.allows_snapshot(bytes))) return ENOSPC;
    }
    const std::string partial = std::string(path).append(format::partial_extension);
    unlink(partial.c_str());
    int error = write_host_file(partial, copies, is_last);
    if (error == 0 && std::rename(partial.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) unlink(partial.c_str());
    state.bytes = bytes;
    return error != 0 ? error : keep();
  }

  [[nodiscard]] int write_host_file(const std::string& path, const std::vector<Copy>& copies,
                                    bool is_last) const {
    Descriptor output(path, O_WRONLY | O_CREAT | O_EXCL);
    format::HostTable table(copies.size());
    Snapshot snapshot;
    for (const Copy& copy : copies) {
      const std::string source = path_ + '/' + copy.name;
      const int error = take(source, snapshot);
      if (error == ENODATA || error == ENOENT) continue;
      if (error != 0) return error;
      if (copy.is_live && !is_last) snapshot.name_host_copy(source);
      const std::string_view bytes = snapshot.bytes();
      if (const int failure = output.write_at(
              table.add(copy.name, bytes, format::Encoding::plain, bytes.size()), bytes))
        return failure;
    }
    const int error = output.write_at(
        0, table.bytes(is_last ? format::HostStage::finished : format::HostStage::snapshot));
    return error != 0 ? error : output.flush_and_close();
  }

  // A host copy never shrinks, so its mapping is safe to read.
  static int take(const std::string& path, Snapshot& snapshot) {
    const Descriptor file(path, O_RDONLY);
    if (file.error() != 0) return file.error();
    const auto header = file.read_first<format::Header>();
    struct stat status {};
    if (fstat(file.number(), &status) != 0) return errno;
    const std::size_t bytes = std::min(header.used_bytes, static_cast<std::size_t>(status.st_size));
    if (header.magic != format::magic || bytes < sizeof header) return ENODATA;
    void* address = mmap(nullptr, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file.number(), 0);
    if (address == MAP_FAILED) return errno;
    const auto unmap = [bytes](void* start) { munmap(start, bytes); };
    const std::unique_ptr<void, decltype(unmap)> mapping(address, unmap);
    snapshot.take(static_cast<const char*>(address), bytes);
    return 0;
  }

  std::string run_;
  std::string path_;
};

}  // namespace quern::host

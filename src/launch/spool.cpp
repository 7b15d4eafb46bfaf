// SPDX-License-Identifier: Apache-2.0
#include "launch/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <thread>

#include "format/profile.hpp"
#include "host/host_copy.hpp"
#include "launch/whole_file.hpp"
#include "options/options.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code no_folder;
  return {fs::directory_iterator(folder, no_folder), {}};
}

format::Header header_of(const fs::path& file) {
  format::Header header{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

bool has_writer(const fs::path& file) { return host::has_writer({file, O_RDONLY}); }

int open_folder(const fs::path& folder) { return open(folder.c_str(), O_PATH | O_CLOEXEC); }

// A run may be moved while it is written. The kernel knows where it is now.
fs::path present_place(const fs::path& run, int descriptor) {
  std::error_code no_proc;
  const fs::path place = fs::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), no_proc);
  return fs::is_directory(place, no_proc) ? place : run;
}

void move_into_run(const fs::path& file, const fs::path& run) {
  const format::Header header = header_of(file);
  // Whoever deleted the run does not want it back.
  if (header.magic == format::magic && fs::exists(run / file.filename())) {
    std::string contents(std::min<std::uintmax_t>(header.used_bytes, fs::file_size(file)), '\0');
    if (!std::ifstream(file, std::ios::binary)
             .read(contents.data(), static_cast<std::streamsize>(contents.size())))
      throw std::system_error(EIO, std::generic_category());
    if (!host::DiskSpace(run).allows_last_copy(contents.size()))
      throw std::system_error(ENOSPC, std::generic_category());
    replace_file(run / file.filename(), contents);
  }
  fs::remove(file);
}

}  // namespace

Spool::Spool(const Environment& environment, const fs::path& run, const std::string& run_id)
    : run_(fs::absolute(run)) {
  const std::string storage = value_of(environment, options::storage.variable);
  if (storage == "snapshot" || (storage != "mapped" && host::needs_snapshots(run)))
    path_ = host::make_spool({value_of(environment, "TMPDIR"), "/tmp", "/dev/shm"});
  if (path_.empty()) return;
  run_descriptor_ = open_folder(run_);
  shared_.emplace(path_.parent_path(), run_, run_id);
  if (shared_->make()) create_file(claim_on_shared(), "");  // without it, the ranks make their own
}

Spool::~Spool() {
  if (run_descriptor_ >= 0) close(run_descriptor_);
  if (path_.empty()) return;
  const bool has_work = rmdir(path_.c_str()) != 0 || (looks_after_shared_ && shared_->has_copies());
  leave_shared();
  if (keeper_ && has_work) keeper_->leave_behind();
}

// This file keeps the folder in being, since the launcher's rank may start after others have ended.
fs::path Spool::claim_on_shared() const { return shared_->path() / path_.filename(); }

void Spool::leave_shared() const {
  if (!shared_->exists()) return;
  unlink(claim_on_shared().c_str());
  rmdir(shared_->path().c_str());
}

fs::path Spool::leftovers() const {
  if (!files_in(path_).empty()) return path_;
  return shared_ && shared_->has_copies() ? shared_->path() : "";
}

bool Spool::is_in_use() const {
  const std::vector<fs::path> files = files_in(path_);
  return std::any_of(files.begin(), files.end(), has_writer) || shared_->is_in_use();
}

void Spool::start_keeper() {
  if (path_.empty() || keeper_) return;
  keeper_.emplace(std::vector<std::string>{"profile-keeper"}, [this](int socket) { keep(socket); });
  keeper_->move_to_own_group();
}

void Spool::keep(int socket) {
  run_descriptor_ = open_folder(run_);  // a helper inherits none
  // Nothing is ever sent, so this returns when the launcher is gone.
  if (char byte = 0; read(socket, &byte, 1) != 0) return;
  for (auto pause = 2ms;; pause = std::min(2 * pause, 500ms)) {
    const bool is_last_round = !is_in_use();
    try {
      drain();
      if (is_last_round) drain_shared();
    } catch (const std::system_error&) {
      // The run's snapshot names the file, and a reader looks there.
    }
    if (is_last_round) break;
    std::this_thread::sleep_for(pause);
  }
  rmdir(path_.c_str());
  leave_shared();
}

void Spool::drain_shared() {
  if (!shared_ || !shared_->exists()) return;
  shared_->follow_run(present_place(run_, run_descriptor_));
  const int error = shared_->finish(false);
  if (error != 0 && error != ENOENT) throw std::system_error(error, std::generic_category());
}

void Spool::drain() const {
  std::exception_ptr failure;
  for (const fs::path& file : files_in(path_)) {
    try {
      if (!has_writer(file)) move_into_run(file, present_place(run_, run_descriptor_));
    } catch (const std::system_error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
#include "session/merge.hpp"

#include <zstd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>
#include <utility>

#include "host/host_copy.hpp"
#include "model/blocks.hpp"
#include "model/host_file.hpp"

namespace quern::session {
namespace {

namespace fs = std::filesystem;
using format::Encoding;

// Copying a larger one would cost the job time, and large files are no burden to a file system.
constexpr std::uintmax_t largest_merged_trace = std::uintmax_t{8} << 20U;

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

/// Ranks' profiles are much alike, so the first is the dictionary of the others.
class ProfileCompressor {
 public:
  ProfileCompressor() { ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1); }

  std::pair<Encoding, std::string> compress(std::string_view profile) {
    std::string stored(ZSTD_compressBound(profile.size()), '\0');
    const std::size_t bytes = ZSTD_compress2(context_.get(), stored.data(), stored.size(),
                                             profile.data(), profile.size());
    check(ZSTD_isError(bytes) != 0 ? ENOMEM : 0);
    stored.resize(bytes);
    if (std::exchange(has_dictionary_, true))
      return {Encoding::zstd_after_first, std::move(stored)};
    ZSTD_CCtx_loadDictionary(context_.get(), profile.data(), profile.size());
    return {Encoding::zstd, std::move(stored)};
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  bool has_dictionary_ = false;
};

/// What one host has to merge.
class Merge {
 public:
  Merge(std::string host, const std::vector<fs::path>& files) : host_(std::move(host)) {
    for (const fs::path& file : files)
      file.extension() == format::host_extension ? add_host_file(file) : add_profile(file);
  }

  void finish(const fs::path& run) const {
    if ((sources_.size() < 2 && !has_plain_host_file_) || profiles_.empty() ||
        !host::DiskSpace(run).allows_profile(bytes_))
      return;
    const std::string path = run / (host::unique_stem(host_) += format::host_extension);
    const std::string partial = path + std::string(format::partial_extension);
    try {
      write(partial);
      fs::rename(partial, path);
    } catch (const std::exception&) {
      unlink(partial.c_str());
      throw;
    }
    for (const fs::path& source : sources_) unlink(source.c_str());
  }

 private:
  /// By name, the host file that holds it, or else the file itself.
  using Members = std::map<std::string, fs::path>;

  void add_source(const fs::path& file) {
    sources_.push_back(file);
    bytes_ += fs::file_size(file);
  }

  void add_host_file(const fs::path& path) {
    const model::HostFile file({path});
    if (file.stage() == format::HostStage::snapshot) return;
    has_plain_host_file_ = has_plain_host_file_ || file.stage() == format::HostStage::finished;
    add_source(path);
    for (const format::HostEntry& entry : file.entries()) {
      const bool is_profile = format::ends_with(entry.name(), format::profile_extension);
      (is_profile ? profiles_ : traces_).emplace(entry.name(), path);
      if (is_profile && file.stage() == format::HostStage::finished)
        add_trace_of(path.parent_path() / entry.name());
    }
  }

  // Only its own host can tell that a process was killed, and a snapshot may lack its last calls.
  void add_profile(const fs::path& path) {
    const host::Descriptor file(path, O_RDONLY);
    const auto header = file.read_first<format::Header>();
    const bool is_mapped_here =
        host_ == host::host_stem() && header.storage == format::Storage::mapped;
    const bool has_ended = is_mapped_here ? !host::has_writer(file) : header.exited_at != 0;
    if (header.magic != format::magic || header.job_tag == 0 || !has_ended) return;
    add_source(path);
    profiles_[path.filename()] = path;
    add_trace_of(path);
  }

  void add_trace_of(fs::path path) {
    path.replace_extension(format::trace_extension);
    std::error_code none;
    if (fs::is_symlink(path, none) || fs::file_size(path, none) > largest_merged_trace) return;
    add_source(path);
    traces_[path.filename()] = path;
  }

  void write(const std::string& path) const {
    host::Descriptor output(path, O_WRONLY | O_CREAT | O_EXCL);
    format::HostTable table(profiles_.size() + traces_.size());
    model::HostFiles holders;
    const auto contents_of = [&](const std::string& name, const fs::path& source) {
      if (source.filename() == name) return model::File{source}.read(SIZE_MAX);
      const auto holder = holders.open({source});
      return holder->read(holder->entry(name));
    };
    ProfileCompressor compressor;
    for (const auto& [name, source] : profiles_) {
      std::string profile = contents_of(name, source);
      const std::uint64_t used_bytes = model::copy_of<format::Header>(profile).used_bytes;
      if (used_bytes >= sizeof(format::Header) && used_bytes < profile.size())
        profile.resize(used_bytes);
      const auto [encoding, stored] = compressor.compress(profile);
      check(output.write_at(table.add(name, profile, encoding, stored.size()), stored));
    }
    for (const auto& [name, source] : traces_) {
      const std::string trace = contents_of(name, source);
      check(output.write_at(table.add(name, trace, Encoding::plain, trace.size()), trace));
    }
    check(output.write_at(0, table.bytes(format::HostStage::merged)));
    check(output.flush_and_close());
  }

  std::string host_;
  Members profiles_;
  Members traces_;
  std::vector<fs::path> sources_;
  std::uint64_t bytes_ = 0;
  bool has_plain_host_file_ = false;
};

// Their names are HOST.PID.MOMENT and an extension.
std::map<std::string, std::vector<fs::path>> files_by_host(const fs::path& run, Hosts hosts) {
  std::map<std::string, std::vector<fs::path>> files;
  const std::string here = host::host_stem();
  for (const fs::directory_entry& entry : fs::directory_iterator(run)) {
    const fs::path name = entry.path().filename();
    const std::string host = name.stem().stem().stem();
    const bool holds_profiles =
        name.extension() == format::profile_extension || name.extension() == format::host_extension;
    if (holds_profiles && format::belongs_to_run(name.string()) &&
        format::HostTable::has_room_for(name.string()) && (hosts == Hosts::all || host == here))
      files[host].push_back(entry.path());
  }
  return files;
}

}  // namespace

void merge_by_host(const fs::path& run, Hosts hosts) try {
  const auto by_host = files_by_host(run, hosts);
  const std::vector<std::pair<std::string, std::vector<fs::path>>> work(by_host.begin(),
                                                                        by_host.end());
  std::atomic<std::size_t> next{0};
  const auto merge_some = [&] {
    for (std::size_t index = next++; index < work.size(); index = next++) {
      try {
        Merge(work[index].first, work[index].second).finish(run);
      } catch (const std::exception&) {
        // That host's files stay as they are.
      }
    }
  };
  std::vector<std::future<void>> others;
  const std::size_t threads =
      std::min<std::size_t>({work.size(), std::thread::hardware_concurrency(), 8});
  while (others.size() + 1 < threads)
    others.push_back(std::async(std::launch::async | std::launch::deferred, merge_some));
  merge_some();
} catch (const std::exception&) {
  // The run is whole without it.
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "recorder/site/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>

#include "format/run.hpp"
#include "host/host.hpp"
#include "host/host_copy.hpp"
#include "options/options.hpp"
#include "recorder/io.hpp"

namespace quern::recorder::site {
namespace {

using format::read_variable;
namespace variable = format::variable;

constexpr std::uint32_t usual_limit_mib = 1024;
constexpr std::uint32_t most_profile_kib = 4096;
constexpr std::uint32_t largest_run_kib =
    2 * most_profile_kib + 256;                  // while a snapshot is replaced
constexpr std::uint32_t smallest_run_kib = 256;  // which also keeps the folder short
constexpr std::string_view size_extension = ".size";

std::optional<std::uint64_t> kib_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return std::nullopt;
  struct Run {
    bool exists = false;
    std::uint32_t kib = largest_run_kib;
  };
  std::unordered_map<std::string, Run> runs;
  while (const dirent* entry = readdir(listing.get())) {
    std::string_view name = entry->d_name;
    if (!format::starts_with(name, "quern-")) continue;
    if (!format::ends_with(name, size_extension)) {
      runs[std::string(name)].exists = true;
      continue;
    }
    name.remove_suffix(size_extension.size());
    const std::size_t dot = name.rfind('.');
    runs[std::string(name.substr(0, dot))].kib =
        options::parse_number(name.substr(dot + 1)).value_or(largest_run_kib);
  }
  std::uint64_t kib = 0;
  for (const auto& [name, run] : runs) kib += run.exists ? run.kib : 0;
  return kib;
}

// Without the set-group-ID bit, the run would get the user's own group, which may be everybody's.
mode_t group_mode_in(const std::string& folder) {
  struct stat status {};
  return stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISGID) != 0 ? 0050 : 0;
}

}  // namespace

bool claim_run(Settings& settings) {
  const std::string folder(read_variable(variable::site_folder));
  const std::string_view limit = read_variable(variable::site_mib);
  const std::uint64_t limit_mib =
      limit.empty() ? usual_limit_mib : options::parse_number(limit).value_or(0);
  if (folder.front() != '/' || (settings.job && settings.job->rank != 0)) return false;

  // The run is made before the others are counted, so jobs that start together see each other. It
  // holds a command line, so only its owner and the folder's group may read it.
  const std::string run = folder + "/" + host::default_run_name() + "-" + host::unique_stem();
  if (mkdir(run.c_str(), 0700 | group_mode_in(folder)) != 0) return false;
  if (const auto kib = kib_in(folder); !kib || *kib > limit_mib * 1024) {
    rmdir(run.c_str());
    return false;
  }
  Settings own;
  own.output = run;
  own.is_for_site = true;
  own.storage = settings.storage;
  own.snapshot_window = std::chrono::minutes(1);
  own.is_window_chosen = true;
  own.max_profile_bytes = std::size_t{most_profile_kib} << 10U;
  own.prefer_cycle_counter = settings.prefer_cycle_counter;
  own.gpu = settings.gpu == GpuTiming::automatic ? GpuTiming::automatic : GpuTiming::launch;
  own.tracer_path = settings.tracer_path;
  own.job = settings.job;
  settings = std::move(own);
  return true;
}

// A file is made a little longer than its profile, and its folder takes room too.
void note_size(const std::string& run, std::size_t profile_bytes) {
  const std::size_t kib =
      std::max<std::size_t>((profile_bytes + profile_bytes / 8) / 1024 + 64, smallest_run_kib);
  const File marker(std::string(run).append(".").append(std::to_string(kib)).append(size_extension),
                    O_WRONLY | O_CREAT | O_EXCL);
}

}  // namespace quern::recorder::site

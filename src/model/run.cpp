// SPDX-License-Identifier: Apache-2.0
#include "model/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "format/run.hpp"
#include "model/error.hpp"
#include "model/profile_reader.hpp"

namespace quern::model {
namespace {

namespace fs = std::filesystem;

bool is_profile(const fs::path& path) { return path.extension() == format::profile_extension; }

// Other programs write files called run.json too, and a folder of results may be huge, so this
// looks at no more than the first few names.
bool looks_like_a_run(const fs::path& folder) {
  std::error_code error;
  int names = 0;
  for (fs::directory_iterator entry(folder, error), end; entry != end && names < 64;
       entry.increment(error)) {
    if (is_profile(entry->path())) return true;
    ++names;
  }
  try {
    return !read_manifest(folder / format::manifest_name).command.empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Run open_run(const fs::path& path) {
  Run run;
  run.path = path;
  std::error_code error;
  if (is_profile(path) && fs::is_regular_file(path, error)) {
    run.profiles = {path};
    return run;
  }
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    if (is_profile(entry->path())) run.profiles.push_back(entry->path());
  }
  if (error) {
    throw Error(fmt::format("cannot open the run {}: {}. Name a directory that quern run made.",
                            path.string(), error.message()));
  }
  std::sort(run.profiles.begin(), run.profiles.end());

  try {
    if (fs::exists(path / format::manifest_name, error))
      run.manifest = read_manifest(path / format::manifest_name);
  } catch (const UnreadableFile& damage) {
    run.manifest_damage = damage.what();
  }
  if (!run.manifest && run.profiles.empty()) {
    throw Error(fmt::format("{} holds no quern run{}. Record one with: quern run -- ./app",
                            path.string(),
                            run.manifest_damage ? " (" + *run.manifest_damage + ")" : ""));
  }
  return run;
}

fs::path newest_run(const fs::path& folder) {
  std::optional<std::pair<fs::file_time_type, fs::path>> newest;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_directory(ignored)) continue;
    std::pair candidate(entry->last_write_time(ignored), entry->path());
    if ((!newest || candidate > *newest) && looks_like_a_run(entry->path()))
      newest = std::move(candidate);
  }
  if (!newest) {
    throw Error(
        fmt::format("there is no run in {}. Name one, or record one with: quern run -- ./app",
                    folder == "." ? "this folder" : folder.string()));
  }
  return newest->second.lexically_normal();
}

std::vector<std::string> for_each_process(const Run& run,
                                          const std::function<void(const Process&)>& visit) {
  std::vector<std::string> unreadable;
  for (const fs::path& path : run.profiles) {
    try {
      visit(read_profile(path, run.manifest));
    } catch (const UnreadableFile& error) {
      unreadable.emplace_back(error.what());
    }
  }
  if (!unreadable.empty() && unreadable.size() == run.profiles.size()) {
    throw Error(fmt::format(
        "no profile of this run can be read: {}. Copy the run again, or record it again.",
        unreadable.front()));
  }
  return unreadable;
}

}  // namespace quern::model

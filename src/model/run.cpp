// SPDX-License-Identifier: Apache-2.0
#include "model/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "format/run.hpp"
#include "model/error.hpp"
#include "model/pack.hpp"
#include "model/profile_reader.hpp"

namespace quern::model {
namespace {

namespace fs = std::filesystem;

bool is_profile(const fs::path& path) {
  return path.extension() == format::profile_extension &&
         format::belongs_to_run(path.filename().string());
}

// Other programs write files called run.json too, and a folder of results may be huge, so this
// looks at no more than the first few names.
bool looks_like_a_run(const fs::path& folder) {
  std::error_code error;
  int names = 0;
  for (fs::directory_iterator entry(folder, error), end; entry != end && names < 64;
       entry.increment(error)) {
    if (is_profile(entry->path()) || entry->path().extension() == format::host_extension)
      return true;
    ++names;
  }
  try {
    return !read_manifest({folder / format::manifest_name}).command.empty();
  } catch (const Error&) {
    return false;
  }
}

constexpr std::size_t few_profiles = 32;

// A percentile needs a thousand samples in all, however many processes give them. A few
// processes keep theirs in order, to show drift.
std::optional<std::size_t> samples_to_keep(std::size_t index, std::size_t count) {
  if (count <= few_profiles || index % 512 == 0) return std::nullopt;
  constexpr std::size_t enough = 1000;
  return (enough + count - 1) / count;
}

std::vector<File> list_files(Run& run) {
  std::vector<File> files;
  if (is_archive(run.path)) {
    run.pack = std::make_shared<Pack>(read_pack(run.path));
    for (const auto& [name, extent] : *run.pack) files.push_back({run.path / name, run.pack});
    return files;
  }
  std::error_code error;
  for (fs::directory_iterator entry(run.path, error), end; entry != end; entry.increment(error)) {
    if (format::belongs_to_run(entry->path().filename().string())) files.push_back({entry->path()});
  }
  if (error) {
    throw Error(
        fmt::format("cannot open the run {}: {}. Name a directory that quern run made, a file "
                    "that quern pack made, or a .tar, .tar.gz or .zip of a run.",
                    run.path.string(), error.message()));
  }
  return files;
}

// A job that is ending may merge its files between the listing of the folder and their opening.
std::vector<File> list_into(Run& run) {
  for (int tries = 3;;) {
    std::vector<File> files = list_files(run);
    run.hosts = std::make_shared<HostFiles>();
    static_cast<Listing&>(run) = list_processes(files, *run.hosts);
    if (!run.has_lost_files || --tries == 0) return files;
  }
}

void add_stored_symbols(Run& run) try {
  if (const File file = run.file(format::symbols_name); file.exists())
    *run.symbols = Symbols::read(file);
} catch (const UnreadableFile& damage) {
  run.symbols_damage = damage.what();
}

void add_stored_explain_inputs(Run& run) try {
  if (const File file = run.file(format::explain_name); file.exists())
    *run.explain_inputs = ExplainInputs::read(file);
} catch (const UnreadableFile& damage) {
  run.explain_damage = damage.what();
}

}  // namespace

Run open_run(const fs::path& path) {
  Run run;
  run.path = path;
  if (std::error_code ignored; is_profile(path) && fs::is_regular_file(path, ignored)) {
    static_cast<Listing&>(run) = list_processes({{path}}, *run.hosts);
    run.is_one_profile = true;
    add_stored_symbols(run);
    add_stored_explain_inputs(run);
    return run;
  }
  for (File& file : list_into(run)) {
    if (file.path.extension() == format::ranks_extension ||
        file.path.filename() == format::slots_name)
      run.rank_files.push_back(std::move(file));
  }
  add_stored_symbols(run);
  add_stored_explain_inputs(run);

  try {
    if (const File file = run.file(format::manifest_name); file.exists())
      run.manifest = read_manifest(file, run.rank_files);
  } catch (const BlankFile& blank) {
    run.manifest_damage = blank.what();
    return run;  // even with no profile, it is a run that had just begun
  } catch (const UnreadableFile& damage) {
    run.manifest_damage = damage.what();
  }
  if (!run.manifest && run.profiles.empty() && run.unreadable.empty()) {
    throw Error(fmt::format("{} holds no quern run{}. Record one with: quern run -- ./app",
                            path.string(),
                            run.manifest_damage ? " (" + *run.manifest_damage + ")" : ""));
  }
  return run;
}

std::vector<fs::path> runs_in(const fs::path& folder) {
  std::vector<fs::path> runs;
  std::error_code error;
  if (!fs::is_directory(folder, error) || looks_like_a_run(folder)) return runs;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_directory(ignored) &&
        (access(entry->path().c_str(), R_OK) != 0 || looks_like_a_run(entry->path())))
      runs.push_back(entry->path());
  }
  std::sort(runs.begin(), runs.end());
  return runs;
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

std::string Run::name() const {
  fs::path name = fs::canonical(path).filename();
  if (pack || is_one_profile) name = name.stem();
  if (pack && name.extension() == ".tar") name = name.stem();
  return name.empty() || name == "." || name == ".." ? "run" : name;
}

File Run::file(const fs::path& name) const {
  return {(is_one_profile ? path.parent_path() : path) / name, pack, hosts};
}

Process Run::read(const fs::path& profile, std::optional<std::size_t> most_samples) const {
  const File file{profile, pack, hosts};
  Process process;
  try {
    process = read_profile(file, manifest, most_samples);
  } catch (const UnreadableFile&) {
    if (pack || is_one_profile || (!file.holder() && file.exists())) throw;
    hosts->look_again(path);
    process = read_profile(file, manifest, most_samples);
  }
  const auto listed = std::partition_point(
      profiles.begin(), profiles.end(),
      [&](const ListedProfile& each) { return each.path.native() < profile.native(); });
  if (listed != profiles.end())
    std::tie(process.rank, process.job) = std::pair(listed->rank, listed->job);
  return process;
}

// In a run with no job, every process counts as rank 0.
std::vector<const ListedProfile*> Run::chosen_profiles() const {
  std::uint32_t job_count = 0;
  for (const ListedProfile& profile : profiles) job_count = std::max(job_count, profile.job);
  if (only_job > job_count) {
    throw Error(fmt::format(
        "{} has {}. Leave --job out to see them all.", path.string(),
        job_count == 0 ? "no parallel job" : fmt::format("no job after {}", job_count)));
  }
  std::multimap<std::int32_t, const ListedProfile*> ranked;
  for (const ListedProfile& profile : profiles) {
    const std::int32_t rank = profile.rank.value_or(0);
    const bool is_of_rank = !only_ranks || ((profile.rank || job_count == 0) && includes(rank));
    if (is_of_rank && only_job.value_or(profile.job) == profile.job) ranked.emplace(rank, &profile);
  }
  if (only_ranks && ranked.empty())
    throw Error(
        fmt::format("{} has no such rank. quern report --info lists its ranks.", path.string()));
  std::vector<const ListedProfile*> chosen;
  chosen.reserve(ranked.size());
  for (const auto& [rank, profile] : ranked) chosen.push_back(profile);
  return chosen;
}

std::uint32_t Run::main_job() const {
  std::map<std::uint32_t, Seconds> times;
  for (const ListedProfile* profile : chosen_profiles()) {
    if (profile->job != 0) times[profile->job] += profile->duration;
  }
  const auto longest = std::max_element(
      times.begin(), times.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return longest != times.end() ? longest->first : 0;
}

bool Run::includes(std::int32_t rank) const {
  const auto holds =
      [number = static_cast<std::uint32_t>(rank)](const options::Range<std::uint32_t>& range) {
        return number >= range.first.value_or(0) && number <= range.last.value_or(UINT32_MAX);
      };
  return !only_ranks || std::any_of(only_ranks->begin(), only_ranks->end(), holds);
}

std::vector<std::string> for_each_process(const Run& run,
                                          const std::function<void(const Process&)>& visit) {
  const std::vector<const ListedProfile*> paths = run.chosen_profiles();
  const std::size_t readers =
      paths.size() > few_profiles ? std::clamp(std::thread::hardware_concurrency(), 1U, 8U) : 0;
  std::deque<std::future<Process>> reading;
  std::vector<std::string> unreadable;
  std::size_t blank = 0;
  for (std::size_t next = 0; next < paths.size() || !reading.empty(); reading.pop_front()) {
    for (; next < paths.size() && reading.size() <= readers; ++next) {
      reading.push_back(std::async(
          readers > 0 ? std::launch::async | std::launch::deferred : std::launch::deferred,
          &Run::read, &run, std::cref(paths[next]->path), samples_to_keep(next, paths.size())));
    }
    try {
      visit(reading.front().get());
    } catch (const BlankFile& error) {
      unreadable.emplace_back(error.what());
      ++blank;
    } catch (const UnreadableFile& error) {
      unreadable.emplace_back(error.what());
    }
  }
  const bool has_read_none = unreadable.size() == paths.size();
  unreadable.insert(unreadable.end(), run.unreadable.begin(), run.unreadable.end());
  if (has_read_none && blank < unreadable.size()) {
    throw Error(fmt::format(
        "no profile of this run can be read: {}. Copy the run again, or record it again.",
        unreadable.front()));
  }
  return unreadable;
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "session/stored_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "analysis/in_parallel.hpp"
#include "analysis/summarise.hpp"
#include "format/affixes.hpp"
#include "format/run.hpp"
#include "launch/git.hpp"
#include "launch/run_directory.hpp"
#include "model/pack.hpp"
#include "session/progress.hpp"

namespace quern::session {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& file) {
  std::array<char, 5> start{};
  std::ifstream(file).read(start.data(), start.size() - 1);
  const std::string_view text = start.data();
  return text == "\177ELF" || text.substr(0, 2) == "#!";
}

// A saved report may happen to have the name of a run's manifest.
bool is_folder_of_results(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return false;
  const std::vector<fs::path> files = launch::files_of_run(path);
  const auto is_other_json = [](const fs::path& file) {
    return file.extension() == ".json" && file.filename() != format::manifest_name;
  };
  return files.empty() || (files.size() == 1 && files.front().filename() == format::manifest_name &&
                           std::any_of(fs::directory_iterator(path), {}, is_other_json));
}

std::vector<fs::path> results_in(const fs::path& folder) {
  std::vector<fs::path> found;
  std::set<fs::path> visited{fs::canonical(folder)};
  for (fs::recursive_directory_iterator walk(folder,
                                             fs::directory_options::skip_permission_denied |
                                                 fs::directory_options::follow_directory_symlink);
       walk != fs::end(walk); ++walk) {
    const fs::path& path = walk->path();
    const bool is_hidden = path.filename().string().front() == '.';
    if (!is_hidden && is_folder_of_results(path)) {
      if (!visited.insert(fs::canonical(path)).second) walk.disable_recursion_pending();
      continue;
    }
    walk.disable_recursion_pending();
    if (!is_hidden && (walk->is_directory() || path.extension() == ".json" ||
                       (walk->is_regular_file() && model::is_archive(path))))
      found.push_back(path);
  }
  std::sort(found.begin(), found.end());
  return found;
}

struct ResultFile {
  fs::path path;
  bool was_named;  ///< by the user, and not found in a folder
};

// A batch at a time, so that memory holds few whole results and their order is always the same.
// With a `next` result, the history leaves out any copy of it, and commits that it is not built on.
analysis::History history_of(const std::vector<ResultFile>& files,
                             const analysis::Results& next = {}) {
  constexpr std::size_t batch_size = 64;
  Progress progress;
  analysis::HistoryBuilder builder;
  builder.note_as_seen(next);
  std::set<std::string> apart;
  for (const launch::Commit& commit : launch::commits_apart_from(next.provenance.hash()))
    apart.insert(commit.name);
  const auto is_apart = [&](const std::string& hash) {
    const auto found = apart.lower_bound(hash);
    return hash.size() >= 7 && found != apart.end() && format::starts_with(*found, hash);
  };
  for (std::size_t first = 0; first < files.size(); first += batch_size) {
    progress.show("Reading", static_cast<double>(first) / static_cast<double>(files.size()));
    std::vector<analysis::Results> batch(std::min(batch_size, files.size() - first));
    std::vector<std::string> faults(batch.size());
    analysis::in_parallel(batch.size(), [&](std::size_t index) {
      try {
        batch[index] = stored_results(files[first + index].path);
      } catch (const std::runtime_error& error) {
        if (files[first + index].was_named) throw;
        faults[index] = error.what();
      }
    });
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (!faults[index].empty()) {
        builder.leave_out(faults[index]);
      } else if (!is_apart(batch[index].provenance.hash())) {
        builder.add(batch[index]);
      }
    }
  }
  std::vector<analysis::Provenance> repository;
  if (builder.has_commits()) {
    for (const launch::Commit& commit : launch::commits_in_order()) {
      repository.push_back({commit.name,
                            commit.subject,
                            analysis::Seconds(static_cast<double>(commit.unix_s.value_or(0))),
                            {}});
    }
  }
  return std::move(builder).finish(repository);
}

// The first result of a history has nothing to be compared with, which is no error.
analysis::Comparison with_nothing(const analysis::History& history, const analysis::Results& next,
                                  const analysis::Filter& filter) {
  analysis::Results none;
  none.is_of_benchmarks = next.is_of_benchmarks;
  analysis::Comparison comparison =
      analysis::compare(none, next, filter, analysis::Design::history);
  comparison.counts.clear();
  if (history.entries.empty()) return comparison;
  const std::string before = analysis::machine_of(history.entries.back().setting);
  if (const std::string now = analysis::machine_of(next.setting); now != before) {
    comparison.warnings.push_back(
        {"machine-differs",
         1,
         fmt::format("The kind of machine differs: {} in the latest result, and {} now.", before,
                     now),
         {}});
  }
  return comparison;
}

}  // namespace

analysis::Results results_of_run(const fs::path& run) {
  return analysis::results_of(analysis::summarise(model::open_run(run)), run.string());
}

analysis::Results stored_results(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && is_program(path))
    throw std::runtime_error(path.string() + " is a program. Add --run to compare two commands.");
  const bool is_run = fs::is_directory(path, ignored) ||
                      path.extension() == format::profile_extension || model::is_archive(path);
  return is_run ? results_of_run(path) : analysis::read_results(path);
}

analysis::History read_history(const std::vector<fs::path>& paths) {
  std::vector<ResultFile> files;
  for (const fs::path& path : paths) {
    const bool is_folder = is_folder_of_results(path);
    for (const fs::path& file : is_folder ? results_in(path) : std::vector{path})
      files.push_back({file, !is_folder});
  }
  analysis::History history = history_of(files);
  if (!history.entries.empty()) return history;
  throw std::runtime_error(history.warnings.empty()
                               ? paths.front().string() +
                                     " holds no run, pack or JSON file. Name a folder of results."
                               : "there is no result to read. " + history.warnings.front().message);
}

analysis::Comparison compare_stored(const fs::path& base, const fs::path& next,
                                    const analysis::Filter& filter) {
  using analysis::Design;
  if (!is_folder_of_results(base)) {
    const analysis::Results old = stored_results(base);
    return analysis::compare(old, stored_results(next), filter, Design::stored);
  }
  const analysis::Results fresh = stored_results(next);
  std::vector<ResultFile> files;
  for (const fs::path& file : results_in(base)) {
    if (std::error_code ignored; !fs::equivalent(file, next, ignored))
      files.push_back({file, false});
  }
  const analysis::History history = history_of(files, fresh);
  const analysis::RecentResults recent = analysis::recent_results(history, fresh);
  analysis::Comparison comparison;
  if (recent.entries.empty()) {
    comparison = with_nothing(history, fresh, filter);
  } else {
    const analysis::Results latest = stored_results(history.entries[recent.entries.back()].source);
    const bool is_pair_enough =
        recent.entries.size() < analysis::least_of_a_history &&
        std::min(latest.executions, fresh.executions) >= analysis::least_executions;
    comparison = is_pair_enough ? analysis::compare(latest, fresh, filter, Design::stored)
                                : analysis::compare(recent, latest, fresh, filter);
  }
  if (comparison.design == Design::history) comparison.base.source = base.string();
  comparison.warnings.insert(comparison.warnings.end(), history.warnings.begin(),
                             history.warnings.end());
  return comparison;
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "launch/run_directory.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "format/run.hpp"
#include "host/host.hpp"
#include "host/processor.hpp"
#include "launch/whole_file.hpp"
#include "secrets/masking.hpp"
#include "secrets/variables.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(int error) {
  throw std::system_error(error, std::generic_category());
}

std::string text_with_executions(nlohmann::ordered_json manifest,
                                 const std::vector<Execution>& executions) {
  for (const Execution& execution : executions) {
    auto& entry = manifest["executions"].emplace_back();
    entry["pid"] = execution.pid;
    entry["started_monotonic_ns"] =
        std::chrono::nanoseconds(execution.started.time_since_epoch()).count();
    if (!execution.fate) continue;
    entry["wall_ns"] = execution.wall.count();
    const Fate fate = *execution.fate;
    entry[fate.signal != 0 ? "signal" : "exit_status"] =
        fate.signal != 0 ? fate.signal : fate.exit_status;
  }
  return manifest.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string processor_model() {
  std::ifstream file("/proc/cpuinfo");
  return host::processor_name(file);
}

std::vector<std::string> command_to_store(const std::vector<std::string>& command) {
  std::vector<std::string> masked = secrets::command_without_secrets(command);
  for (std::string& word : masked) word = secrets::without_secret_variables(word);
  return masked;
}

nlohmann::ordered_json manifest_of(const std::vector<std::string>& command, const std::string& id,
                                   const std::string& job, const std::optional<Commit>& commit) {
  static const std::string processor = processor_model();
  nlohmann::ordered_json manifest{{"format", format::run_version},
                                  {"id", id},
                                  {"command", command_to_store(command)},
                                  {"host", host::host_name()},
                                  {"processor", processor},
                                  {"executions", nlohmann::ordered_json::array()}};
  if (!job.empty()) manifest["job"] = job;
  if (commit) manifest["commit"] = commit->name;
  if (commit && commit->unix_s) manifest["committed_unix_s"] = *commit->unix_s;
  if (const auto batch = find_batch_job())
    manifest["batch"] = {{"job", batch->digest}, {"attempt", batch->attempt}};
  return manifest;
}

// The manifest goes last, so that the next attempt finishes what a killed one began.
void set_aside_if_earlier_attempt(const fs::path& run) {
  const BatchJob stored = identity_of(run).batch;
  const std::optional<BatchJob> batch = find_batch_job();
  if (!batch || stored.digest != batch->digest || stored.attempt >= batch->attempt) return;
  const fs::path aside = folder_of_attempt(run, stored.attempt);
  if (fs::exists(aside / format::manifest_name) || fs::is_symlink(aside)) return;
  fs::create_directory(aside);
  for (const fs::path& file : files_of_run(run)) {
    if (file.filename() != format::manifest_name) fs::rename(file, aside / file.filename());
  }
  fs::rename(run / format::manifest_name, aside / format::manifest_name);
}

// Other programs write files of this name too. An empty one is what a full disk leaves.
bool is_foreign_manifest(const fs::path& path) {
  if (!fs::is_regular_file(path)) return fs::exists(path);
  const auto json = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  return !fs::is_empty(path) && !(json.contains("format") && json.contains("executions"));
}

}  // namespace

std::vector<fs::path> files_of_run(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (format::belongs_to_run(entry.path().filename().string())) files.push_back(entry.path());
  }
  return files;
}

std::string new_run_id() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

// A folder such as "." has no name to add to.
fs::path numbered(const fs::path& path, int number) {
  if (number == 1) return path;
  fs::path named = path.has_filename() ? path : path.parent_path();
  if (!named.has_filename() || named.filename() == "." || named.filename() == "..") named /= "run";
  return named += fmt::format("-{}", number);
}

fs::path folder_of_attempt(const fs::path& run, std::uint32_t attempt) {
  return run / fmt::format("attempt-{}", attempt);
}

RunIdentity identity_of(const fs::path& run) try {
  if (std::error_code ignored; !fs::is_regular_file(run / format::manifest_name, ignored))
    return {};
  const auto json = nlohmann::json::parse(std::ifstream(run / format::manifest_name));
  const auto batch = json.value("batch", nlohmann::json::object());
  return {json.value("id", ""),
          json.value("job", ""),
          json.at("command").at(0),
          {batch.value("job", ""), batch.value("attempt", 1U)}};
} catch (const nlohmann::json::exception&) {
  return {};
}

RunDirectory::RunDirectory(const std::optional<fs::path>& path, bool replace,
                           std::vector<std::string> command, std::string job)
    : command_(std::move(command)), job_(std::move(job)) {
  if (!path) {
    do {
      claim_default();
    } while (!create_manifest());
    return;
  }
  for (int number = 1;; ++number) {
    path_ = numbered(*path, number);
    const std::string obstacle = try_to_claim(replace && number == 1);
    if (obstacle.empty()) return;
    if (!is_unattended()) throw std::runtime_error(obstacle);
  }
}

// Of two launchers that were given one name, only the first can make this file.
bool RunDirectory::create_manifest() const {
  const int error =
      create_file(path_ / format::manifest_name,
                  text_with_executions(manifest_of(command_, id_, job_, commit_), {}));
  if (error == 0 || error == EEXIST) return error == 0;
  abandon();
  throw_errno(error);
}

void RunDirectory::claim_default() {
  const std::string name = host::default_run_name();
  made_directory_ = false;
  for (int number = 1; !made_directory_; ++number) {
    path_ = numbered(name, number);
    made_directory_ = mkdir(path_.c_str(), 0777) == 0;
    if (!made_directory_ && errno != EEXIST) throw_errno(errno);
  }
}

// Returns what stands in the way, if anything does.
std::string RunDirectory::try_to_claim(bool replace) {
  made_directory_ = fs::create_directories(path_);
  if (is_foreign_manifest(path_ / format::manifest_name)) {
    return fmt::format("{} holds a {} that is not quern's. Name another directory with -o.",
                       path_.string(), format::manifest_name);
  }
  set_aside_if_earlier_attempt(path_);
  const std::vector<fs::path> files = files_of_run(path_);
  if (!files.empty() && !replace) {
    return fmt::format(
        "{} already holds a run. Name another directory with -o, or replace it with --force.",
        path_.string());
  }
  for (const fs::path& file : files) fs::remove(file);
  if (create_manifest()) return {};
  return fmt::format("another quern run has just taken {}. Give each its own directory with -o.",
                     path_.string());
}

void RunDirectory::save(const std::vector<Execution>& executions) const {
  replace_file(path_ / format::manifest_name,
               text_with_executions(manifest_of(command_, id_, job_, commit_), executions));
}

void RunDirectory::abandon() const {
  unlink((path_ / format::manifest_name).c_str());
  if (made_directory_) rmdir(path_.c_str());
}

EarlierRun::EarlierRun(fs::path path, const std::vector<std::string>& command)
    : path_(std::move(path)) {
  using Json = nlohmann::ordered_json;
  Json manifest = Json::parse(std::ifstream(path_ / format::manifest_name), nullptr, false);
  if (!manifest.contains("executions") || !manifest["executions"].is_array() ||
      manifest.contains("job"))
    throw std::runtime_error(fmt::format(
        "{} holds no run to add to. Name one with -o, or leave --append out.", path_.string()));
  if (Json& stored = manifest["command"];
      stored.is_array() && std::all_of(stored.begin(), stored.end(), std::mem_fn(&Json::is_string)))
    stored = command_to_store(stored.get<std::vector<std::string>>());
  if (manifest["command"] !=
      Json::parse(text_with_executions(manifest_of(command, id_, {}, {}), {}))["command"]) {
    throw std::runtime_error(
        fmt::format("{} is a run of another command: {}. Give that one, or leave --append out.",
                    path_.string(), manifest["command"].dump()));
  }
  if (manifest["format"] < format::run_version) manifest["format"] = format::run_version;
  execution_count_ = manifest["executions"].size();
  manifest_ = manifest.dump();
  save({});
}

void EarlierRun::save(const std::vector<Execution>& executions) const {
  replace_file(path_ / format::manifest_name,
               text_with_executions(nlohmann::ordered_json::parse(manifest_), executions));
}

void EarlierRun::abandon() const try { save({}); } catch (const std::system_error&) {
  // The run then lists an execution that was never seen to end.
}

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
#include "launch/launch.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "format/run.hpp"
#include "launch/ballast.hpp"
#include "launch/run_directory.hpp"
#include "launch/shared_run.hpp"
#include "launch/spool.hpp"
#include "options/options.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;
using Warn = std::function<void(const std::string&)>;

Environment environment_for(const Request& request) {
  Environment environment = current_environment();
  // These would be an outer `quern run`'s.
  if (environment.erase(format::variable::execution) != 0)
    environment.erase(options::output.variable);
  environment.erase(format::variable::spool);
  environment.erase(format::variable::run_id);
  environment.erase(format::variable::causal);
  for (const auto& [name, value] : request.variables) environment[name] = value;

  if (const auto bad = find_bad_settings(environment); !bad.empty())
    throw std::runtime_error(fmt::format("{} {}", bad.front().problem, bad.front().fix));
  return environment;
}

// The statuses are a shell's.
Fate report_failure(const StartFailure& failure, const std::string& program, const Warn& warn) {
  const bool is_missing = failure.code() == std::errc::no_such_file_or_directory;
  const bool is_here = program.find('/') == std::string::npos && access(program.c_str(), X_OK) == 0;
  warn(fmt::format(
      "cannot run {}: {}.{}", program, failure.code().message(),
      is_missing && is_here ? fmt::format(" It is not on the PATH; try ./{}", program) : ""));
  return {is_missing ? 127 : 126, 0};
}

class Launcher {
 public:
  Launcher(const Request& request, const Warn& warn)
      : request_(request), warn_(warn), environment_(environment_for(request)) {}

  void start_recording();
  Outcome execute_all();

 private:
  bool wants_execution();
  void start_command();
  Fate execute_once();
  void explain_spent_input() const;
  void say_where_runs_are(const fs::path& wanted) const;
  void save();
  void tidy();

  const Request& request_;
  const Warn& warn_;
  Parent parent_;
  off_t input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Environment environment_;
  Ballast ballast_;
  std::unique_ptr<RunKeeper> directory_;
  std::optional<Spool> spool_;
  std::size_t earlier_executions_ = 0;
  std::vector<Execution> executions_;
  std::optional<std::error_code> save_error_;  ///< of the latest try
};

void Launcher::start_recording() {
  Environment recorded = environment_;
  const auto displaced = attach_recorder(recorded, find_recorder());
  const std::string output = value_of(recorded, options::output.variable);
  try {
    const auto path = output.empty() ? std::nullopt : std::optional<fs::path>(output);
    if (request_.job) {
      directory_ =
          std::make_unique<SharedRun>(*request_.job, path, request_.replace_run, request_.command);
    } else if (request_.add_to_run) {
      auto earlier = std::make_unique<EarlierRun>(output, request_.command);
      earlier_executions_ = earlier->execution_count();
      directory_ = std::move(earlier);
    } else {
      directory_ = std::make_unique<RunDirectory>(path, request_.replace_run, request_.command);
    }
    recorded[options::output.variable] = fs::absolute(directory_->path());
  } catch (const std::system_error& error) {
    directory_.reset();
    const std::string problem =
        fmt::format("cannot write a run in {}: {}.", output.empty() ? "this folder" : output,
                    error.code().message());
    if (request_.supervisor != nullptr)
      throw std::runtime_error(problem + " Name another place with -o.");
    return warn_(problem + " The command runs unrecorded; name another place with -o.");
  }
  if (displaced)
    warn_(fmt::format("Kokkos loads only one tool, so quern takes the place of {} for this run.",
                      *displaced));
  if (!output.empty() && (!request_.job || request_.job->rank == 0)) say_where_runs_are(output);
  spool_.emplace(recorded, directory_->path(), directory_->id());
  recorded[format::variable::run_id] = directory_->id();
  if (!spool_->path().empty()) recorded[format::variable::spool] = spool_->path();
  recorded[format::variable::execution] = "1";
  forward_to_other_hosts(recorded, request_.variables);
  environment_ = std::move(recorded);
}

void Launcher::say_where_runs_are(const fs::path& wanted) const {
  const fs::path& run = directory_->path();
  if (run != wanted)
    warn_(fmt::format("{} is taken, so this run goes to {}.", wanted.string(), run.string()));
  const fs::path earlier =
      folder_of_attempt(run, find_batch_job().value_or(BatchJob{}).attempt - 1);
  if (std::error_code ignored; fs::exists(earlier / format::manifest_name, ignored))
    warn_(fmt::format("the job was restarted. Its last attempt's run is now in {}.",
                      earlier.string()));
}

void Launcher::tidy() {
  try {
    spool_->drain_shared();
  } catch (const std::system_error& error) {
    save_error_ = error.code();
  }
  spool_->look_after_shared();
  if (request_.tidy) request_.tidy(directory_->path());
}

void Launcher::save() {
  if (!directory_) return;
  save_error_.reset();
  try {
    if (executions_.back().fate) spool_->drain();
    if (executions_.back().fate) spool_->drain_shared();
  } catch (const std::system_error& error) {
    save_error_ = error.code();
  }
  try {
    directory_->save(executions_);
  } catch (const std::system_error& error) {
    save_error_ = error.code();
  }
}

bool Launcher::wants_execution() {
  return request_.supervisor != nullptr ? request_.supervisor->wants_execution(directory_->path())
                                        : executions_.size() < request_.executions;
}

void Launcher::explain_spent_input() const {
  struct stat input {};
  if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode))
    warn_(
        "a repeat of the command failed. If it reads its input, give that as a file (< FILE): a "
        "pipe can only be read once.");
}

// The manifest is saved before the command starts, so that a slow disk does not count in its time.
void Launcher::start_command() {
  const std::size_t finished = executions_.size();
  try {
    parent_.start(request_.command, environment_, [this](pid_t child) {
      executions_.push_back({child, std::chrono::steady_clock::now(), {}, std::nullopt});
      if (directory_) spool_->start_keeper();
      save();
      executions_.back().started = std::chrono::steady_clock::now();
    });
  } catch (const StartFailure&) {
    executions_.resize(finished);
    if (finished > 0) save();
    throw;
  }
}

Fate Launcher::execute_once() {
  if (!executions_.empty() && input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  if (!executions_.empty()) ballast_.shift();
  if (directory_)
    environment_[format::variable::execution] =
        std::to_string(earlier_executions_ + executions_.size() + 1);
  start_command();
  Execution& execution = executions_.back();
  Supervisor* supervisor = request_.supervisor;
  while (!execution.fate) {
    execution.fate =
        parent_.wait(supervisor != nullptr ? supervisor->next_look() : Supervisor::Moment::max());
    if (!execution.fate && supervisor != nullptr) supervisor->look();
  }
  execution.wall = parent_.ended_at() - execution.started;
  save();
  return *execution.fate;
}

Outcome Launcher::execute_all() {
  Fate fate;
  try {
    while (fate.is_success() && !parent_.was_interrupted() && wants_execution())
      fate = execute_once();
    if (executions_.size() > 1 && !fate.is_success() && !parent_.was_interrupted())
      explain_spent_input();
  } catch (const StartFailure& failure) {
    fate = report_failure(failure, request_.command.front(), warn_);
  }
  if (!directory_) return {fate, std::nullopt};
  if (executions_.empty()) {
    directory_->abandon();
    tidy();
    return {fate, std::nullopt};
  }
  const fs::path& run = directory_->path();
  if (std::error_code ignored; !fs::exists(run, ignored)) {
    tidy();
    warn_(fmt::format("{} was deleted or moved while the command ran, so there is no report.",
                      run.string()));
    return {fate, std::nullopt};
  }
  const bool prints_summary = directory_->finish(fate, [this] { tidy(); });
  Outcome outcome{fate, prints_summary ? std::optional(run) : std::nullopt,
                  parent_.interrupted_by()};
  if (save_error_) {
    const fs::path left = spool_->leftovers();
    outcome.unsaved = fmt::format(
        "cannot finish writing {}: {}.{}", run.string(), save_error_->message(),
        left.empty() ? "" : fmt::format(" The whole profiles are in {}.", left.string()));
  }
  return outcome;
}

}  // namespace

Outcome launch(const Request& request, const Warn& warn) {
  if (request.job && request.executions > 1) {
    throw std::runtime_error(
        "a job's ranks cannot start again by themselves. For --repeat, put quern first: quern run "
        "--repeat N -- mpirun ./app");
  }
  Launcher launcher(request, warn);
  launcher.start_recording();
  return launcher.execute_all();
}

}  // namespace quern::launch

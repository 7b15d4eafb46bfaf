// SPDX-License-Identifier: Apache-2.0
#include "session/record.hpp"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "analysis/summarise.hpp"
#include "format/run.hpp"
#include "options/options.hpp"
#include "report/views.hpp"
#include "session/bandwidth.hpp"
#include "session/code_lookup.hpp"
#include "session/complain.hpp"
#include "session/experimenter.hpp"
#include "session/merge.hpp"

namespace quern::session {
namespace {

constexpr std::chrono::seconds lingering{3};
constexpr std::chrono::milliseconds naming_before_summary{250};
constexpr std::chrono::seconds naming_after_summary{3};

// What is wrong for one rank is wrong for all, so the first speaks for them. The others linger, or
// the job would be ended before it had.
launch::Outcome launch_with_one_voice(const launch::Request& request) {
  if (!request.job || request.job->rank == 0) return launch::launch(request, complain);
  std::vector<std::string> warnings;
  try {
    launch::Outcome outcome =
        launch::launch(request, [&](const std::string& text) { warnings.push_back(text); });
    if (outcome.fate.is_success() || warnings.empty()) return outcome;
    std::this_thread::sleep_for(lingering);
    complain(warnings.back());
    return outcome;
  } catch (const std::exception&) {
    std::this_thread::sleep_for(lingering);
    throw;
  }
}

void merge_at_end(launch::Request& request) {
  request.tidy = [hosts = request.job ? Hosts::this_one : Hosts::all](
                     const std::filesystem::path& run) { merge_by_host(run, hosts); };
}

bool asks_for(const launch::Request& request, const options::Option& toggle) {
  launch::Environment variables = request.variables;
  variables.merge(launch::current_environment());
  return options::is_on(toggle,
                        [&](const char* name) { return launch::value_of(variables, name); });
}

void set_variables_for_experiments(launch::Request& request) {
  launch::Environment& variables = request.variables;
  const launch::Environment inherited = launch::current_environment();
  const auto is_set = [&](const options::Option& option) {
    return variables.count(option.variable) != 0 ||
           !launch::value_of(inherited, option.variable).empty();
  };
  if (request.add_to_run && !is_set(options::output))
    variables[options::output.variable] = model::newest_run(".");
  // A function or a line is only seen when it is sampled, and a GPU's kernel when it is waited for.
  if (!is_set(options::sample_hz)) variables[options::sample_hz.variable] = "1000";
  variables[options::gpu.variable] = "fence";
  variables[format::variable::causal] = "1";
}

// It throws nothing, since the command's fate is still to be passed on.
void conclude(const std::filesystem::path& path, const launch::Request& request, bool quiet,
              const std::function<void(analysis::Summary&)>& amend = {}) try {
  const auto binaries = std::make_shared<symbols::Binaries>();
  model::Run run = with_code_lookup(model::open_run(path), binaries);
  if (asks_for(request, options::explain))
    run.explain_inputs->set_bandwidths(measure_bandwidths(run));
  // Without samples there are only launches to name. A few processes have nearly all of those, and
  // the summary can do without them, however much debug information the program has.
  const bool needs_names = asks_for(request, options::sample) || amend;
  if (!quiet) {
    if (!needs_names) binaries->allow(naming_before_summary);
    analysis::Summary summary = analysis::summarise(run);
    store_looked_up(run);
    if (amend) amend(summary);
    report::Printer out(report::Terminal::behind(STDERR_FILENO), false);
    report::draw_first_screen(out, summary, {}, true);
    std::cerr << "\n" + out.text();
    if (!binaries->has_run_out_of_time()) return;
  }
  if (!needs_names) {
    constexpr std::size_t few_processes = 8;
    run.profiles.resize(std::min(run.profiles.size(), few_processes));
    binaries->allow(naming_after_summary);
  }
  analysis::summarise(run);
  store_looked_up(run);
} catch (const std::exception& error) {
  if (!quiet) complain(error.what());
}

}  // namespace

launch::Fate record(launch::Request request, bool quiet) {
  if (const auto place = host::find_job_place(); host::has_company(place)) request.job = place;
  merge_at_end(request);
  const launch::Outcome outcome = launch_with_one_voice(request);
  // Thousands of launchers may have the same to say, and the report names what each left behind.
  const bool speaks = !request.job || request.job->rank == 0 || outcome.run;
  if (speaks && !outcome.unsaved.empty()) complain(outcome.unsaved);
  // Other projects' libraries now read the program's files, whatever is in them.
  launch::outlive_crashes_as(outcome.fate);
  // Even a quiet run names its code now, while the program's files are still as they were.
  if (outcome.run) conclude(*outcome.run, request, quiet);
  return outcome.fate;
}

launch::Fate experiment(launch::Request request, const analysis::Wishes& wishes,
                        std::chrono::nanoseconds budget, bool quiet) {
  set_variables_for_experiments(request);
  merge_at_end(request);
  Experimenter experimenter(wishes, budget, quiet);
  request.supervisor = &experimenter;
  const launch::Outcome outcome = launch::launch(request, complain);
  request.supervisor = nullptr;
  if (!outcome.unsaved.empty()) complain(outcome.unsaved);
  const auto tell_obstacle = [&](analysis::Summary& summary) {
    if (summary.causal && outcome.fate.is_success())
      summary.causal->obstacle = experimenter.obstacle();
  };
  launch::outlive_crashes_as(outcome.fate);
  if (outcome.run) conclude(*outcome.run, request, quiet, tell_obstacle);
  return outcome.fate;
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "session/interleave.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <iostream>
#include <random>

#include "analysis/diff/ratios.hpp"
#include "launch/scratch.hpp"
#include "report/phrases.hpp"
#include "secrets/masking.hpp"
#include "secrets/variables.hpp"
#include "session/complain.hpp"
#include "session/progress.hpp"
#include "session/stored_results.hpp"
#include "text/text.hpp"

namespace quern::session {
namespace {

constexpr std::size_t lines_of_a_failure = 20;

// One of the times is that of the whole run.
bool ran_no_kokkos(const analysis::Results& results) { return results.times.size() <= 1; }

void show_last_lines(const std::filesystem::path& file) {
  std::deque<std::string> lines;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
    if (lines.size() > lines_of_a_failure) lines.pop_front();
  }
  for (const std::string& line : lines) std::cerr << printable(line) + "\n";
}

analysis::Results execute(const std::string& command, const analysis::Setting& setting,
                          std::size_t side, const launch::Scratch& scratch, Progress& progress,
                          const std::function<void(const std::string&)>& warn) {
  launch::Environment variables;
  std::string unsetting;
  for (const auto& [name, value] : setting) {
    if (value.empty()) unsetting += fmt::format("unset {}; ", name);
    variables[name] = value;
  }
  const launch::Outcome outcome =
      scratch.record({"sh", "-c", unsetting + command}, variables, warn);
  if (!outcome.unsaved.empty()) warn(outcome.unsaved);
  const launch::Fate fate = outcome.fate;
  if (outcome.interrupted_by != 0) throw Interrupted{outcome.interrupted_by};
  if (fate.is_success() && outcome.run) return results_of_run(*outcome.run);
  progress.clear();
  show_last_lines(scratch.output());
  analysis::Execution execution;
  execution.exit_status = fate.exit_status;
  if (fate.signal != 0) execution.signal = fate.signal;
  throw CommandFailed(
      fmt::format("{} {}{}{}", shell_quoted(command_to_show(command)), report::fate_text(execution),
                  outcome.run ? "" : " and was not recorded",
                  setting.empty() ? ", so there is no comparison."
                                  : fmt::format(" with {}, so that setting is left out.",
                                                command_to_show(analysis::text_of(setting)))),
      side);
}

}  // namespace

std::string command_to_show(const std::string& command) {
  return secrets::without_secret_variables(secrets::text_without_secrets(command));
}

analysis::Race race(const std::string& command, const std::vector<analysis::Setting>& settings,
                    std::chrono::nanoseconds budget) {
  Progress progress;
  const launch::Scratch scratch;
  analysis::Race race(settings);
  std::random_device dice;
  const auto start = std::chrono::steady_clock::now();
  const auto spent = [&] {
    return model::Seconds(std::chrono::steady_clock::now() - start) / budget;
  };
  for (std::size_t round = 1;; ++round) {
    const auto warn = [&](const std::string& text) {
      progress.clear();
      if (round == 1) complain(text);
    };
    std::vector<std::size_t> runners = race.runners();
    std::shuffle(runners.begin(), runners.end(), dice);
    for (const std::size_t index : runners) {
      progress.show(fmt::format("Round {} of {} settings, budget spent:", round, runners.size()),
                    std::min(1.0, spent()));
      try {
        race.add(index, execute(command, settings[index], 0, scratch, progress, warn));
      } catch (const CommandFailed& failure) {
        complain(failure.what());
        race.fail(index);
      }
    }
    if (race.end_round() || (round >= analysis::least_executions && spent() >= 1)) break;
  }
  race.finish();
  if (!race.leader())
    throw std::runtime_error("the command failed in every setting, so there is no comparison.");
  return race;
}

BothResults interleave(const std::array<std::string, 2>& commands, std::chrono::nanoseconds budget,
                       const std::function<bool(const BothResults&)>& is_settled) {
  Progress progress;
  const launch::Scratch scratch;
  BothResults results;
  const auto warn = [&](const std::string& text) {
    progress.clear();
    if (results[0].executions + results[1].executions == 0) complain(text);
  };
  // Neither may always go first, or fall in step with something on the machine.
  std::random_device coin;
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t pairs = 1, look = analysis::pairs_of_first_look;; ++pairs) {
    const std::size_t first = coin() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      progress.show(
          fmt::format("Pair {}, budget spent:", pairs),
          std::min(1.0, model::Seconds(std::chrono::steady_clock::now() - start) / budget));
      results[side].source = command_to_show(commands[side]);
      results[side].append(execute(commands[side], {}, side, scratch, progress, warn));
    }
    if (ran_no_kokkos(results[0]) && ran_no_kokkos(results[1])) {
      throw std::runtime_error(
          "neither command ran a Kokkos kernel or region, so there is no comparison. quern run -- "
          "COMMAND says why.");
    }
    if (ran_no_kokkos(results[0]) || ran_no_kokkos(results[1])) return results;
    if (pairs >= analysis::least_executions && std::chrono::steady_clock::now() - start >= budget)
      return results;
    // Each look is a chance to be wrong, so they grow rarer.
    if (pairs < look) continue;
    if (is_settled(results)) return results;
    look += look / 2;
  }
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "analysis/results/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "analysis/results/readers.hpp"
#include "analysis/results/saved_json.hpp"
#include "analysis/statistics/estimates.hpp"
#include "model/error.hpp"

namespace quern::analysis {

Results::Sample Results::Timed::sum() const {
  Sample all;
  for (const Sample& sample : samples) {
    all.calls += sample.calls;
    all.total += sample.total;
  }
  return all;
}

double Results::Timed::calls_each() const {
  return sum().calls / static_cast<double>(std::max<std::size_t>(samples.size(), 1));
}

Seconds Results::Timed::usual_call() const {
  std::vector<double> means;
  for (const Sample& sample : samples) {
    if (sample.calls > 0) means.push_back(sample.total.count() / sample.calls);
  }
  return Seconds(median(std::move(means)));
}

Shares::Shares(const Results& results)
    : benchmarks_(results.is_of_benchmarks ? results.times.size() : 0) {
  for (const auto& [key, timed] : results.times) wholes_[key.first] += timed.sum().total;
  if (wholes_.count(Results::Kind::run) != 0)
    wholes_[Results::Kind::region] = wholes_[Results::Kind::run];
}

// A benchmark runs for as long as it is told to, so each counts alike.
double Shares::of(Results::Kind kind, const Results::Timed& timed) const {
  if (benchmarks_ > 0) return 1 / static_cast<double>(benchmarks_);
  const Seconds whole = wholes_.at(kind);
  return whole > Seconds{} ? timed.sum().total / whole : 0;
}

void Results::append(const Results& later) {
  for (const auto& [key, timed] : later.times) {
    const Timed blank{timed.label, timed.name, timed.on_device, {}};
    std::vector<Sample>& samples = times.try_emplace(key, blank).first->second.samples;
    samples.resize(executions);
    samples.insert(samples.end(), timed.samples.begin(), timed.samples.end());
  }
  executions += later.executions;
  for (auto& [key, timed] : times) timed.samples.resize(executions);
  for (const auto& [key, count] : later.counts) counts[key] += count;
  setting.insert(later.setting.begin(), later.setting.end());
  if (flaws.empty()) flaws = later.flaws;
}

Results parse_results(std::string json, const std::string& source) try {
  const nlohmann::json document = parse_as_saved(std::move(json));
  if (!document.contains("benchmarks") && !document.contains("kernels"))
    throw model::Error(R"(it has neither "kernels" nor "benchmarks")");
  Results results = document.contains("kernels") ? results_from_report(Field(document))
                                                 : results_from_benchmarks(Field(document));
  results.source = source;
  return results;
} catch (const model::Error& error) {
  throw model::Error(fmt::format(
      "{} cannot be compared: {}. Mend it, or save it again with quern report --json or "
      "--benchmark_out.",
      source, error.what()));
}

// It may be a pipe, as from <(git show main:baseline.json).
Results read_results(const std::filesystem::path& file) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20U;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw model::Error(fmt::format(
        "cannot open {}: {}. Name a run, a saved quern report --json, or Google Benchmark's JSON.",
        file.string(), std::generic_category().message(errno)));
  }
  std::string text;
  for (std::string piece(std::size_t{1} << 16U, '\0');
       stream.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0;) {
    text.append(piece, 0, static_cast<std::size_t>(stream.gcount()));
    if (text.size() > most_bytes)
      throw model::Error(
          fmt::format("{} is over the limit of {} MiB for a saved result. Name the run itself.",
                      file.string(), most_bytes >> 20U));
  }
  return parse_results(std::move(text), file.string());
}

}  // namespace quern::analysis

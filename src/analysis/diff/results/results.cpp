// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/results/results.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "analysis/diff/results/readers.hpp"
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

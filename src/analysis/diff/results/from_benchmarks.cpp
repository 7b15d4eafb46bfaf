// SPDX-License-Identifier: Apache-2.0
// Results from Google Benchmark's JSON, with what quern::benchmark adds to it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/diff/results/readers.hpp"

namespace quern::analysis {
namespace {

constexpr std::string_view kernel_counter = "kernel:";
constexpr double most_repetitions = 1000;

Seconds real_time_of(const Field& entry) {
  static const std::map<std::string, double> units{
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const Field unit = entry.at("time_unit");
  const auto known = units.find(unit.text());
  if (known == units.end()) unit.reject("ns, us, ms or s");
  return Seconds(entry.at("real_time").amount() * known->second);
}

std::string case_of(const Field& entry) {
  return entry.at(entry.find("run_name") ? "run_name" : "name").text();
}

Results::Timed& timed_case(const std::string& label, Results::Kind kind, Results& results) {
  constexpr std::string_view suffix = "/manual_time";
  Results::Timed& timed = results.times[{kind, label}];
  timed.label = timed.name = label;
  if (const std::size_t at = label.find(suffix); at != std::string::npos)
    timed.name.erase(at, suffix.size());
  return timed;
}

void add_repetition(const Field& entry, Results& results) {
  const std::string label = case_of(entry);
  const double calls = std::max(
      entry.at(entry.find("calls") && entry.find("min_s") ? "calls" : "iterations").amount(), 1.0);
  Results::Sample sample{calls, real_time_of(entry) * calls, {}, {}};
  if (entry.find("min_s") && entry.find("median_s")) {
    sample.min = Seconds(entry.at("min_s").amount());
    sample.median = Seconds(entry.at("median_s").amount());
  }
  timed_case(label, Results::Kind::benchmark, results).samples.push_back(sample);

  for (const std::string& key : entry.keys()) {
    if (key.compare(0, kernel_counter.size(), kernel_counter) != 0) continue;
    const std::string kernel = fmt::format("{}: {}", label, key.substr(kernel_counter.size()));
    timed_case(kernel, Results::Kind::kernel, results)
        .samples.push_back({calls, Seconds(entry.at(key).amount()) * calls, {}, {}});
  }
}

// With --benchmark_report_aggregates_only, evenly spread times stand in for the repetitions. They
// have the same mean and deviation.
void add_stand_ins(const Field& mean, const Field& deviation, Results& results) {
  Results::Timed& timed = timed_case(case_of(mean), Results::Kind::benchmark, results);
  const double count = std::min(mean.at("repetitions").amount(), most_repetitions);
  if (!timed.samples.empty()) return;
  for (int index = 0; index < static_cast<int>(count); ++index) {
    const double deviations = (index - (count - 1) / 2) / std::sqrt(count * (count + 1) / 12);
    const Seconds time = real_time_of(mean) + real_time_of(deviation) * deviations;
    timed.samples.push_back({1, std::max(time, real_time_of(mean) / 100), {}, {}});
  }
}

void add_context(const Field& context, Results& results) {
  for (const auto& [key, name] : {std::pair{"host_name", "host"},
                                  {"num_cpus", "number of cores"},
                                  {"device", "device"},
                                  {"kokkos_version", "Kokkos version"},
                                  {"kokkos_backend", "back end"},
                                  {"kokkos_configuration", "Kokkos configuration"},
                                  {"library_build_type", "build type of Google Benchmark"},
                                  {"thread_binding", "thread binding"},
                                  {"kokkos_concurrency", "number of threads"}})
    results.setting[name] = context.text_of(key);
}

bool is_set(const Field& entry, const std::string& key) {
  const auto member = entry.find(key);
  return member && member->truth();
}

}  // namespace

Results results_from_benchmarks(const Field& document) {
  Results results;
  results.is_of_benchmarks = true;
  std::map<std::string, Field> means;
  for (const Field& entry : document.at("benchmarks").items()) {
    const std::string aggregate = entry.text_of("aggregate_name");
    if (is_set(entry, "error_occurred")) {
      if (results.flaws.empty())
        results.flaws.push_back(fmt::format("has a case that failed, {}: {}", case_of(entry),
                                            entry.text_of("error_message")));
    } else if (aggregate == "mean") {
      means.insert_or_assign(case_of(entry), entry);
    } else if (aggregate == "stddev" && means.count(case_of(entry)) != 0) {
      add_stand_ins(means.at(case_of(entry)), entry, results);
    } else if (aggregate.empty() && !is_set(entry, "skipped")) {
      add_repetition(entry, results);
    }
  }
  for (const auto& [key, timed] : results.times)
    results.executions = std::max(results.executions, timed.samples.size());
  if (const auto context = document.find("context")) add_context(*context, results);
  return results;
}

}  // namespace quern::analysis

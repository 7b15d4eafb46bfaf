// SPDX-License-Identifier: Apache-2.0
// Results from Google Benchmark's JSON, with what quern::benchmark adds to it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>
#include <tuple>

#include "analysis/results/readers.hpp"
#include "format/affixes.hpp"

namespace quern::analysis {
namespace {

constexpr std::string_view kernel_counter = "kernel:";
constexpr std::string_view compiler_key = "KOKKOS_COMPILER_";
constexpr double most_repetitions = 1000;

/// One entry of "benchmarks".
struct CaseRow {
  Field entry;
  std::string label;
  std::string aggregate;  ///< such as "mean", or empty for a repetition
};

// Up to version 1.0 there is no unit, and times are in nanoseconds.
Seconds real_time_of(const Field& entry) {
  static const std::map<std::string, double> units{
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const double time = entry.at("real_time").amount();
  if (!entry.find("time_unit") && !entry.find("run_type")) return Seconds(time * units.at("ns"));
  const Field unit = entry.at("time_unit");
  const auto known = units.find(unit.text());
  if (known == units.end()) unit.reject("ns, us, ms or s");
  return Seconds(time * known->second);
}

// Before version 1.5, only the end of its name marks an aggregate. A case may be called "sum_mean"
// too, but then there is no "sum_stddev".
void find_aggregates_by_name(std::vector<CaseRow>& rows) {
  std::set<std::string> names;
  for (const CaseRow& row : rows) {
    if (!row.entry.find("run_name")) names.insert(row.label);
  }
  for (CaseRow& row : rows) {
    const std::size_t bar = row.label.rfind('_');
    if (bar == std::string::npos || names.count(row.label) == 0) continue;
    const std::string stem = row.label.substr(0, bar);
    const std::string end = row.label.substr(bar + 1);
    if ((end == "mean" || end == "median" || end == "stddev") && names.count(stem + "_mean") != 0 &&
        names.count(stem + "_stddev") != 0)
      row = {row.entry, stem, end};
  }
}

// The second case of a name becomes "NAME #2". Its family's index would not do as a label, since
// that moves whenever a case is added above it. Version 1.5 has none, but repeats its rows.
void number_namesakes(std::vector<CaseRow>& rows) {
  using Place = std::pair<double, double>;
  std::map<std::tuple<std::string, std::string, std::string>, double> seen;
  std::map<std::string, std::map<Place, std::size_t>> namesakes;
  std::vector<Place> places;
  for (const CaseRow& row : rows) {
    Place& place = places.emplace_back();
    if (const auto family = row.entry.find("family_index")) {
      const auto instance = row.entry.find("per_family_instance_index");
      place = {family->amount(), instance ? instance->amount() : 0};
    } else if (row.entry.find("repetition_index") || !row.aggregate.empty()) {
      place.first = seen[{row.label, row.aggregate, row.entry.text_of("repetition_index")}]++;
    }
    namesakes[row.label].try_emplace(place);
  }
  for (auto& [label, numbers] : namesakes) {
    std::size_t count = 0;
    for (auto& [place, number] : numbers) number = ++count;
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (const std::size_t number = namesakes[rows[index].label][places[index]]; number > 1)
      rows[index].label += fmt::format(" #{}", number);
  }
}

std::vector<CaseRow> rows_in(const Field& document) {
  std::vector<CaseRow> rows;
  for (const Field& entry : document.at("benchmarks").items()) {
    const bool is_of_complexity =
        !entry.find("real_time") && (entry.find("big_o") || entry.find("rms"));
    if (is_of_complexity) continue;
    rows.push_back({entry, entry.at(entry.find("run_name") ? "run_name" : "name").text(),
                    entry.text_of("aggregate_name")});
  }
  find_aggregates_by_name(rows);
  number_namesakes(rows);
  return rows;
}

Results::Timed& timed_case(const std::string& label, Results::Kind kind, Results& results) {
  constexpr std::string_view suffix = "/manual_time";
  Results::Timed& timed = results.times[{kind, label}];
  timed.label = timed.name = label;
  if (const std::size_t at = label.find(suffix); at != std::string::npos)
    timed.name.erase(at, suffix.size());
  return timed;
}

void add_repetition(const CaseRow& row, Results& results) {
  const auto& [entry, label, aggregate] = row;
  const double calls = std::max(
      entry.at(entry.find("calls") && entry.find("min_s") ? "calls" : "iterations").amount(), 1.0);
  Results::Sample sample{calls, real_time_of(entry) * calls, {}, {}};
  if (entry.find("min_s") && entry.find("median_s")) {
    sample.min = Seconds(entry.at("min_s").amount());
    sample.median = Seconds(entry.at("median_s").amount());
  }
  timed_case(label, Results::Kind::benchmark, results).samples.push_back(sample);

  for (const std::string& key : entry.keys()) {
    if (!format::starts_with(key, kernel_counter)) continue;
    const std::string kernel = fmt::format("{}: {}", label, key.substr(kernel_counter.size()));
    timed_case(kernel, Results::Kind::kernel, results)
        .samples.push_back({calls, Seconds(entry.at(key).amount()) * calls, {}, {}});
  }
}

// With --benchmark_report_aggregates_only, evenly spread times stand in for the repetitions. They
// have the same mean and deviation. Where their number is not given, there were at least two.
void add_stand_ins(const CaseRow& mean, Seconds deviation, Results& results) {
  Results::Timed& timed = timed_case(mean.label, Results::Kind::benchmark, results);
  if (!timed.samples.empty()) return;
  const auto repetitions = mean.entry.find("repetitions");
  const double count = std::clamp(repetitions ? repetitions->amount() : 0, 2.0, most_repetitions);
  const Seconds centre = real_time_of(mean.entry);
  for (int index = 0; index < static_cast<int>(count); ++index) {
    const double deviations = (index - (count - 1) / 2) / std::sqrt(count * (count + 1) / 12);
    timed.samples.push_back({1, std::max(centre + deviation * deviations, centre / 100), {}, {}});
  }
}

// As Google Benchmark's versions and git write it. One with no zone is taken for UTC.
std::optional<Seconds> date_from(const std::string& text) {
  for (const char* layout : {"%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%dT%H:%M:%S",
                             "%Y-%m-%d %H:%M:%S", "%m/%d/%y %H:%M:%S", "%Y-%m-%d"}) {
    std::tm parts{};
    if (strptime(text.c_str(), layout, &parts) == nullptr) continue;
    const long zone = parts.tm_gmtoff;
    return Seconds(static_cast<double>(timegm(&parts) - zone));
  }
  return std::nullopt;
}

std::string first_text_of(const Field& context, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (std::string text = context.text_of(key); !text.empty()) return text;
  }
  return {};
}

std::string caches_of(const Field& context) {
  std::string sizes;
  for (const Field& cache : context.items_of("caches")) {
    const auto size = cache.find("size");
    if (!size || cache.text_of("type") == "Instruction") continue;
    sizes += fmt::format("{}{:.0f}", sizes.empty() ? "" : "/", size->amount() / 1024);
  }
  return sizes.empty() ? sizes : sizes + " KiB";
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
  // These are from Kokkos' own suites.
  for (const std::string& key : context.keys()) {
    if (key == "Kokkos Version") results.setting["Kokkos version"] = context.text_of(key);
    if (format::starts_with(key, compiler_key))
      results.setting["Kokkos compiler"] =
          key.substr(compiler_key.size()) + " " + context.text_of(key);
  }
  results.setting["size of the caches"] = caches_of(context);
  results.provenance = {
      first_text_of(context, {"commit", "git_commit", "GIT_COMMIT_HASH", "project_commit"}),
      context.text_of("GIT_COMMIT_DESCRIPTION"),
      date_from(first_text_of(context, {"commit_date", "GIT_COMMIT_DATE"})),
      date_from(context.text_of("date"))};
  if (context.text_of("GIT_CLEAN_STATUS") == "DIRTY") results.provenance.commit += "-dirty";
}

bool is_set(const Field& entry, const std::string& key) {
  const auto member = entry.find(key);
  return member && member->truth();
}

}  // namespace

Results results_from_benchmarks(const Field& document) {
  Results results;
  results.is_of_benchmarks = true;
  const std::vector<CaseRow> rows = rows_in(document);
  std::map<std::string, Seconds> deviations;
  for (const CaseRow& row : rows) {
    if (is_set(row.entry, "error_occurred")) {
      results.failed_cases.try_emplace(row.label, row.entry.text_of("error_message"));
    } else if (row.entry.is_null("real_time")) {
      if (row.aggregate.empty())
        results.failed_cases.try_emplace(row.label, "its time is no number");
    } else if (row.aggregate == "stddev") {
      deviations[row.label] = real_time_of(row.entry);
    } else if (row.aggregate.empty() && !is_set(row.entry, "skipped")) {
      add_repetition(row, results);
    }
  }
  for (const CaseRow& row : rows) {
    if (row.aggregate == "mean" && !row.entry.is_null("real_time") &&
        deviations.count(row.label) != 0)
      add_stand_ins(row, deviations[row.label], results);
  }
  for (const auto& [key, timed] : results.times)
    results.executions = std::max(results.executions, timed.samples.size());
  if (const auto context = document.find("context")) add_context(*context, results);
  return results;
}

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// Results from a run's tables, either fresh or as `quern report --json` saved them.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/metrics.hpp"
#include "analysis/results/readers.hpp"
#include "analysis/tables/json.hpp"
#include "format/build.hpp"

namespace quern::analysis {
namespace {

void count(Results& results, std::string_view measure, std::string subject, const Field& amount) {
  std::size_t place = 0;
  while (measures().at(place).column.name != measure) ++place;
  results.counts[{place, std::move(subject)}] += amount.amount();
}

std::optional<Field> find_at(const Field& entry, std::string_view key) {
  std::optional<Field> member = entry;
  for (std::size_t begin = 0; member && begin < key.size();) {
    const std::size_t end = std::min(key.find('.', begin), key.size());
    member = member->find(std::string(key.substr(begin, end - begin)));
    begin = end + 1;
  }
  return member;
}

bool is_compared(const Metric& metric) {
  return metric.column.combine == Combine::sum && metric.column.more != More::neutral;
}

std::optional<Seconds> seconds_in(const Field& entry, const std::string& key) {
  const auto member = entry.find(key);
  return member ? std::optional(Seconds(member->amount())) : std::nullopt;
}

// On a device, the least and the median time are only those of the launch.
Results::Sample sample_of(const Field& entry, bool on_device) {
  const double calls = entry.at("calls").amount();
  if (on_device) return {calls, Seconds(entry.at("device_s").amount()), {}, {}};
  return {calls, Seconds(entry.at("total_s").amount()), seconds_in(entry, "min_s"),
          seconds_in(entry, "median_s")};
}

// Entries that share a key, such as one region under two parents, are added together.
void add_samples(const Field& entry, bool on_device, Results::Timed& timed,
                 std::size_t executions) {
  const std::vector<Field> parts = entry.at("executions").items();
  if (parts.size() != executions)
    entry.at("executions").reject(fmt::format("one entry for each of {} executions", executions));
  timed.samples.resize(executions);
  for (std::size_t index = 0; index < executions; ++index) {
    Results::Sample& sum = timed.samples[index];
    const Results::Sample part = sample_of(parts[index], on_device);
    if (part.calls == 0) continue;
    sum = sum.calls == 0 ? part
                         : Results::Sample{sum.calls + part.calls, sum.total + part.total, {}, {}};
  }
}

void add_times(const Field& report, Results& results) {
  for (const Field& execution : report.at("executions").items()) {
    Results::Timed& whole = results.times[{Results::Kind::run, ""}];
    whole.label = whole.name = "(whole run)";
    whole.samples.push_back({1, Seconds(execution.at("wall_s").amount()), {}, {}});
    ++results.executions;
  }
  for (const Field& kernel : report.at("kernels").items()) {
    const std::string label = kernel.at("label").text();
    const std::string name = kernel.at("name").text();
    // A lambda's type changes with any edit above it.
    const std::string key = kernel.text_of("origin") == "unlabelled" ? name : label;
    const bool on_device = kernel.find("device_s").has_value();
    const Results::Timed blank{label, name, false, {}};
    Results::Timed& timed =
        results.times.try_emplace({Results::Kind::kernel, key}, blank).first->second;
    timed.on_device = timed.on_device || on_device;
    add_samples(kernel, on_device, timed, results.executions);
    count(results, "calls", name, kernel.at("calls"));
    for (const Metric& metric : metrics()) {
      if (const auto amount = find_at(kernel, metric.column.json); amount && is_compared(metric))
        count(results, metric.column.name, name, *amount);
    }
  }
  for (const Field& region : report.items_of("regions")) {
    const std::string name = region.at("name").text();
    Results::Timed& timed = results.times[{Results::Kind::region, name}];
    timed.label = timed.name = name;
    add_samples(region, /*on_device=*/false, timed, results.executions);
    count(results, "calls", "region " + name, region.at("calls"));
  }
}

// A single call is only known to within a step of the clock. Over many calls that evens out, so a
// short kernel is judged by its mean alone.
void forget_coarse_figures(const Field& report, Results& results) {
  constexpr double least_steps = 50;
  Seconds step{};
  for (const Field& process : report.items_of("processes"))
    step = std::max(step, seconds_in(process, "clock_step_s").value_or(Seconds{}));
  for (auto& [key, timed] : results.times) {
    const auto is_coarse = [&](const Results::Sample& sample) {
      return sample.calls > 0 && sample.min && *sample.min < least_steps * step;
    };
    if (std::none_of(timed.samples.begin(), timed.samples.end(), is_coarse)) continue;
    for (Results::Sample& sample : timed.samples) sample.min = sample.median = std::nullopt;
  }
}

void add_memory(const Field& report, Results& results) {
  for (const Field& space : report.items_of("memory")) {
    const std::string name = space.at("space").text();
    count(results, "peak_bytes", name, space.at("peak_bytes"));
    for (const Field& view : space.items_of("views")) {
      const std::string subject = fmt::format("View \"{}\" in {}", view.at("label").text(), name);
      count(results, "allocations", subject, view.at("allocations"));
    }
  }
  for (const Field& process : report.items_of("processes")) {
    if (const auto bytes = process.find("peak_resident_bytes"))
      count(results, "peak_resident_bytes", "all processes", *bytes);
  }
}

void add_traffic(const Field& report, Results& results) {
  for (const Field& copy : report.items_of("copies")) {
    const std::string subject =
        fmt::format(R"("{}" in {} to "{}" in {})", copy.text_of("from"), copy.text_of("from_space"),
                    copy.text_of("to"), copy.text_of("to_space"));
    count(results, "copies", subject, copy.at("calls"));
    count(results, "copied_bytes", subject, copy.at("bytes"));
  }
  for (const Field& fence : report.items_of("fences"))
    count(results, "calls", "all fences", fence.at("calls"));
  for (const Field& call : report.items_of("mpi"))
    count(results, "calls", call.at("call").text(), call.at("calls"));
}

void add_setting(const Field& report, Results& results) {
  auto& setting = results.setting;
  setting["processor"] = report.text_of("processor");
  if (const auto kokkos = report.find("kokkos")) {
    setting["Kokkos version"] = kokkos->text_of("version");
    setting["back end"] = kokkos->text_of("backend");
    setting["number of threads"] = kokkos->text_of("openmp_threads");
  }
  if (const auto processes = report.items_of("processes"); !processes.empty())
    setting["host"] = processes.front().text_of("host");
  if (const auto gpus = report.items_of("gpus"); !gpus.empty())
    setting["GPU"] = gpus.front().text_of("name");
  if (const auto ranks = report.items_of("ranks"); !ranks.empty())
    setting["number of ranks"] = std::to_string(ranks.size());
}

Provenance provenance_of(const Field& report) {
  Provenance provenance{report.text_of("commit"), {}, seconds_in(report, "committed_unix_s"), {}};
  if (const auto processes = report.items_of("processes"); !processes.empty())
    provenance.measured = seconds_in(processes.front(), "started_unix_s");
  return provenance;
}

bool has_failed(const Field& execution) {
  const auto status = execution.find("exit_status");
  return execution.find("signal") || (status && status->amount() != 0);
}

}  // namespace

const std::vector<Measure>& measures() {
  static const std::vector<Measure> all = [] {
    const auto measure = [](std::string_view name, Unit unit, std::string_view title,
                            bool is_exact = true) {
      return Measure{column::cost(name, unit, {}).titled(title), is_exact};
    };
    std::vector<Measure> list{measure("calls", Unit::count, "calls"),
                              measure("allocations", Unit::count, "allocations"),
                              measure("copies", Unit::count, "copies"),
                              measure("copied_bytes", Unit::bytes, "copied"),
                              measure("peak_bytes", Unit::bytes, "peak memory"),
                              measure("peak_resident_bytes", Unit::bytes, "peak resident", false)};
    for (const Metric& metric : metrics()) {
      if (is_compared(metric)) list.push_back({metric.column, false});
    }
    return list;
  }();
  return all;
}

// One reader serves both, so a baseline cannot come to differ from the run that it was saved from.
Results results_of(const Summary& summary, const std::string& source) {
  nlohmann::json report = json_of(*find_table("runs"), summary);
  for (const char* table : {"executions", "processes", "kernels", "regions", "memory", "copies",
                            "fences", "mpi", "gpus", "ranks"})
    report[table] = json_of(*find_table(table), summary);
  report["schema"] = 1;
  Results results = results_from_report(Field(report));
  results.source = source;
  return results;
}

Results results_from_report(const Field& report) {
  if (const Field schema = report.at("schema"); schema.amount() != 1)
    schema.reject("1, the only one that quern " QUERN_VERSION " reads");
  Results results;
  add_times(report, results);
  forget_coarse_figures(report, results);
  add_memory(report, results);
  add_traffic(report, results);
  add_setting(report, results);
  results.provenance = provenance_of(report);

  const std::vector<Field> executions = report.items_of("executions");
  if (std::any_of(executions.begin(), executions.end(), has_failed)) {
    results.flaws.emplace_back("is of a command that failed");
  } else if (const auto complete = report.find("complete"); complete && !complete->truth()) {
    results.flaws.emplace_back("is incomplete");
  }
  if (const auto filtered = report.find("filtered")) results.is_filtered = filtered->truth();
  if (report.find("causal")) results.flaws.emplace_back("holds the pauses of quern causal");
  return results;
}

}  // namespace quern::analysis

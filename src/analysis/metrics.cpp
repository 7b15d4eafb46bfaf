// SPDX-License-Identifier: Apache-2.0
#include "analysis/metrics.hpp"

namespace quern::analysis {
namespace {

bool has_counts(const Summary& summary) { return summary.has_counts; }

/// What the recorder counted under the column's name.
Metric counted(const Column& column) {
  std::size_t event = 0;
  while (format::countables.at(event).name != column.name) ++event;
  return {column, has_counts, [event](const model::Process& process, const GiveValue& give) {
            for (const auto& [node, counts] : process.event_counts) {
              if (const auto count = counts[event]) give(node, static_cast<double>(*count));
            }
          }};
}

std::optional<double> value_named(const MetricValues& values, std::string_view name) {
  std::size_t index = 0;
  while (metrics().at(index).column.name != name) ++index;
  return values[index];
}

Metric rate(const Column& column, std::string_view count, double per, std::string_view other) {
  return {column, has_counts, {}, [=](const MetricValues& values) -> std::optional<double> {
            const auto above = value_named(values, count);
            const double below = value_named(values, other).value_or(0);
            return above && below > 0 ? std::optional(per * *above / below) : std::nullopt;
          }};
}

}  // namespace

const std::vector<Metric>& metrics() {
  using namespace column;
  static const std::vector<Metric> all{
      counted(cost("cpu_ns", Unit::nanoseconds, "The CPU time of all threads that ran the kernel")
                  .in_json("counters.cpu_ns")
                  .titled("CPU time")),
      counted(cost("cycles", Unit::count, "The processor's cycles").in_json("counters.cycles")),
      counted(cost("instructions", Unit::count, "Instructions that it completed")
                  .in_json("counters.instructions")),
      counted(cost("cache_misses", Unit::count, "Misses, usually of the last cache")
                  .in_json("counters.cache_misses")),
      counted(cost("branch_misses", Unit::count, "Mispredicted branches")
                  .in_json("counters.branch_misses")),
      rate(derived("ipc", Unit::number, More::better, "Instructions for each cycle")
               .in_json("counters.ipc")
               .titled("IPC"),
           "instructions", 1, "cycles"),
      rate(derived("cache_mpki", Unit::number, More::worse,
                   "Cache misses for each thousand instructions")
               .in_json("counters.cache_mpki")
               .titled("cache MPKI"),
           "cache_misses", 1000, "instructions"),
      rate(derived("branch_mpki", Unit::number, More::worse, "The same for branches")
               .in_json("counters.branch_mpki")
               .titled("branch MPKI"),
           "branch_misses", 1000, "instructions"),
      counted(cost("page_faults", Unit::count, "Page faults").in_json("counters.page_faults")),
      counted(cost("context_switches", Unit::count, "Times that a thread lost or left its CPU")
                  .in_json("counters.context_switches")
                  .titled("switches")),
      counted(cost("migrations", Unit::count, "Times that a thread moved to another CPU")
                  .in_json("counters.migrations")),
  };
  return all;
}

}  // namespace quern::analysis

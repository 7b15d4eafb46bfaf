// SPDX-License-Identifier: Apache-2.0
// The tables of what the program called: kernels, copies, fences, MPI, and the tree of them all.
#include <array>

#include "analysis/metrics.hpp"
#include "analysis/tables/declarations.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column name_column = text("name", "A short name for people");
constexpr Column label_column = text("label", "The label as Kokkos sent it");
constexpr Column calls_column = sum("calls", Unit::count, "Finished calls");
constexpr Column total_column = time("total_s", "Their time on the host, with all that is nested");
constexpr Column least_column = time("min_s", "The shortest call", Combine::least);
constexpr Column median_column =
    time("median_s", "The median call, after the first", Combine::pooled);
constexpr Column device_column = time("device_s", "The time of its work on a traced GPU");
constexpr Column self_column = time("self_s", "Its time in none of its children");
constexpr Column unfinished_column = sum("unfinished", Unit::count, "Calls that never ended");
constexpr Column bytes_column = cost("bytes", Unit::bytes, "Copied, allocated or sent");

void describe_spread(Row& row, const Spread& ranks) {
  row.add_if(ranks.is_of_main_job, [&] {
    row.add(
        time("rank_min_s", "Its time in the fastest rank", Combine::least).in_json("ranks.min_s"),
        ranks.min);
    row.add(time("rank_mean_s", "Its mean time over the ranks", Combine::derived)
                .in_json("ranks.mean_s"),
            ranks.mean);
    row.add(time("rank_max_s", "Its time in the slowest rank", Combine::greatest)
                .in_json("ranks.max_s"),
            ranks.max);
    row.add(id("slowest_rank", "The number of that rank").in_json("ranks.slowest_rank"),
            ranks.slowest_rank);
    row.add(time("imbalance_s", "The slowest rank's time less the mean", Combine::derived)
                .in_json("ranks.imbalance_s"),
            ranks.imbalance());
  });
}

void describe_share(Row& row, const Summary& summary, const Timing& timing) {
  row.add(
      derived("share", Unit::share, More::worse, "`charged_s` over the time of the run's threads"),
      summary.share_of_run(timing.charged));
}

void describe_device_time(Row& row, const Summary& summary,
                          const std::optional<DeviceTime>& traced) {
  const DeviceTime& device = or_blank(traced);
  row.add_if(traced.has_value(), [&] {
    row.add(device_column, device.total);
    row.add(time("device_charged_s", "The part of that which counts towards its share"),
            device.charged);
    row.add(
        time("device_median_s", "The medians of one call's launches, added up", Combine::pooled),
        device.median);
    row.add(derived("device_share", Unit::share, More::worse,
                    "`device_charged_s` over the wall time of the GPUs"),
            summary.share_of_gpus(device.charged));
  });
}

template <typename Map>
std::optional<typename Map::mapped_type> part_of(const Map& parts, const Execution& execution) {
  const auto found = parts.find(execution.number);
  return found != parts.end() ? std::optional(found->second) : std::nullopt;
}

void describe_part(Row& row, const Execution& execution, const Share& part) {
  row.add(id("execution", "A `number` of `executions`").not_in_json(), execution.number);
  row.add(calls_column, part.calls);
  row.add(total_column, part.total);
}

void describe_kernel(Row& row, const Summary& summary, const Kernel& kernel) {
  constexpr std::array origins{"user", "unlabelled", "kokkos", "folded", "device"};
  row.add(name_column, kernel.name);
  row.add(label_column, kernel.label);
  row.add(id("id", "The row's number").not_in_json(), row.number());
  row.add(text("origin", "Who named it: `user`, `unlabelled`, `kokkos`, `folded` or `device`"),
          origins[static_cast<std::size_t>(kernel.origin)]);
  row.add(text("view", "The View that it initialises or destroys"), kernel.view);
  row.add(text("kind", "`for`, `reduce`, `scan` or `device-kernel`"), format::name_of(kernel.kind));
  row.add(text("backend", "The back end that ran it"), format::name_of(kernel.backend));
  row.add(flag("fenced", "Whether quern fenced a device to time it"), kernel.fenced);
  describe_timing(row, kernel.timing);
  describe_share(row, summary, kernel.timing);
  describe_device_time(row, summary, kernel.device);
  describe_metrics(row, summary, kernel.metrics);
  row.nest({"kernel_executions", "Each kernel in each execution", {}, "executions"},
           summary.executions, [&](Row& inner, const Execution& execution) {
             const Share part = part_of(kernel.timing.by_execution, execution).value_or(Share{});
             inner.add(id("kernel", "An `id` of `kernels`").not_in_json(), row.number());
             inner.add(name_column.not_in_json(), kernel.name);
             describe_part(inner, execution, part);
             inner.add(least_column, part.min);
             inner.add(median_column, part.median);
             inner.add(device_column,
                       kernel.device
                           ? part_of(kernel.device->by_execution, execution).value_or(Seconds{})
                           : Value());
           });
  describe_source_and_limit(row, kernel);
}

void describe_copy(Row& row, const Summary& summary, const Copy& copy) {
  row.add(text("from_view", "The source's label").in_json("from"), copy.from);
  row.add(text("from_space", "Its memory space"), copy.from_space);
  row.add(text("to_view", "The destination's label").in_json("to"), copy.to);
  row.add(text("to_space", "Its memory space"), copy.to_space);
  row.add(id("id", "The row's number").not_in_json(), row.number());
  row.add(name_column, copy.name);
  row.add(flag("to_itself", "Whether both are one View, so that nothing moved"), copy.to_itself);
  row.add(bytes_column, copy.bytes);
  describe_timing(row, copy.timing);
  describe_share(row, summary, copy.timing);
  describe_device_time(row, summary, copy.device);
  row.nest({"copy_regions", "Each copy in each region", {}, "regions"}, copy.places,
           [&](Row& inner, const Place& place) {
             inner.add(id("copy", "An `id` of `copies`").not_in_json(), row.number());
             inner.add(id("region", "An `id` of `regions`, or 0").in_json("id"),
                       id_of(place.region));
             inner.add(calls_column, place.calls);
             inner.add(bytes_column, place.bytes);
             inner.add(total_column, place.total);
           });
}

void describe_interval(Row& row, const Summary& summary, const Interval& interval) {
  row.add(label_column, interval.label);
  describe_timing(row, interval.timing);
  describe_share(row, summary, interval.timing);
}

// Sections overlap other calls, so none of their time is charged to them.
void describe_section(Row& row, const Summary& summary, const Interval& section) {
  row.add(label_column, section.label);
  describe_timing(row, section.timing);
  row.add(
      derived("share", Unit::share, More::worse, "`total_s` over the time of the run's threads"),
      summary.share_of_run(section.timing.total));
}

void describe_mpi_call(Row& row, const Summary& summary, const MpiCall& call) {
  row.add(text("call", "The function's name"), call.label);
  row.add(bytes_column, call.bytes);
  describe_timing(row, call.timing);
  describe_share(row, summary, call.timing);
}

void describe_path(Row& row, const Summary& summary, const Path& path) {
  row.add(calls_column, path.calls);
  row.add(time("total_s", "Its time on the host, with that of unfinished calls"), path.total);
  row.add(self_column, path.self);
  row.add(device_column, path.device);
  row.add(unfinished_column, path.unfinished);
  row.add(
      derived("share", Unit::share, More::worse, "`total_s` over the time of the run's threads"),
      summary.share_of_run(path.total));
}

void describe_node(Row& row, const Summary& summary, const Path& path) {
  if (row.leave_out_if(path.hidden)) return;
  row.add(id("id", "The node's number, from 1"), row.number());
  row.add(id("parent", "The `id` of its parent, or 0"), id_of(path.parent));
  row.add(text("kind", "Such as `region`, `for`, `copy` or `mpi`"), format::name_of(path.kind));
  row.add(name_column, path.name);
  row.add(label_column, path.label);
  row.add(bytes_column, path.bytes);
  describe_path(row, summary, path);
  describe_metrics(row, summary, path.metrics);
}

void describe_region(Row& row, const Summary& summary, const Path& path) {
  if (row.leave_out_if(path.hidden || path.kind != Kind::region)) return;
  row.add(id("id", "Its `id` in `tree`"), row.number());
  row.add(id("parent", "The `id` of the region around it, or 0"), id_of(path.region));
  row.add(text("name", "Its label"), path.label);
  describe_path(row, summary, path);
  describe_spread(row, path.ranks);
  row.nest({"region_executions", "Each region in each execution", {}, "executions"},
           summary.executions, [&](Row& inner, const Execution& execution) {
             inner.add(id("region", "An `id` of `regions`").not_in_json(), row.number());
             inner.add(text("name", "Its label").not_in_json(), path.label);
             describe_part(inner, execution,
                           part_of(path.by_execution, execution).value_or(Share{}));
           });
}

void describe_thread(Row& row, const Summary& summary, std::int64_t process, const Cost& cost) {
  row.add(id("process", "An `id` of `processes`"), process);
  row.add(id("thread", "The thread's number; the main one is 0"), cost.thread);
  row.add(id("node", "An `id` of `tree`, or 0 for the thread itself"), id_of(cost.path));
  row.add(name_column, cost.path ? summary.at(*cost.path).name : Value());
  row.add(total_column, cost.total);
  describe_own_cost(row, summary, cost);
}

Table thread_table() {
  Table table = Row::declare({"threads",
                              "Each thread's part of `tree`",
                              "process thread node name calls total_s ",
                              {},
                              {},
                              Needs::profiles},
                             [](Row& row) { describe_thread(row, {}, 0, {}); });
  table.for_each_row = [columns = table](const Source& source, const VisitRow& visit) {
    for_each_process(source, [&](const model::Process& process, const Process& entry) {
      for (const Cost& cost : break_down(process, entry)) {
        Row row(columns, 0);
        describe_thread(row, source.summary, &entry - source.summary.processes.data() + 1, cost);
        visit(row);
      }
    });
  };
  return table;
}

}  // namespace

void describe_timing(Row& row, const Timing& timing) {
  row.add(calls_column, timing.calls);
  row.add(total_column, timing.total);
  row.add(time("charged_s", "The time that counts towards its share, and no other's"),
          timing.charged);
  row.add(time("first_s", "The first call in a process", Combine::greatest), timing.first);
  row.add(least_column, timing.min);
  row.add(median_column, timing.median);
  row.add(time("p90_s", "The 90th percentile of the same calls", Combine::pooled), timing.p90);
  row.add(time("p99_s", "The 99th percentile", Combine::pooled), timing.p99);
  row.add(time("max_s", "The longest call", Combine::greatest), timing.max);
  row.add(
      cost("drift", Unit::number,
           "The median of the last quarter of the calls over that of the first", Combine::pooled),
      timing.drift);
  row.add(unfinished_column, timing.unfinished);
  describe_spread(row, timing.ranks);
}

void describe_own_cost(Row& row, const Summary& summary, const Cost& cost) {
  row.add(calls_column.titled("Visits"), cost.calls);
  row.add(self_column.titled("Time"), cost.self);
  row.add(time("device_self_s", "The time on a traced GPU of what it launched itself")
              .titled("GPU time"),
          cost.device_self);
  row.add(bytes_column.titled("Bytes copied or allocated"), cost.bytes);
  describe_metrics(row, summary, cost.metrics, Combine::sum);
}

void add_call_tables(std::vector<Table>& tables) {
  constexpr std::string_view of_intervals = "label calls total_s median_s max_s ";
  tables.insert(
      tables.end(),
      {
          table_of({"kernels", "Each kernel, wherever it was launched",
                    "name kind backend calls total_s first_s min_s median_s p90_s p99_s max_s "
                    "device_s label "},
                   &Summary::kernels, describe_kernel),
          table_of({"tree", "The call tree that all threads share; parents come first",
                    "id parent kind name calls total_s self_s device_s bytes unfinished label "},
                   &Summary::tree, describe_node),
          table_of({"regions", "The nodes of `tree` that are regions"}, &Summary::tree,
                   describe_region),
          thread_table(),
          table_of({"copies", "Deep copies, by their two ends",
                    "from_view from_space to_view to_space calls bytes total_s device_s "},
                   &Summary::copies, describe_copy),
          table_of({"fences", "Fences, by label", of_intervals}, &Summary::fences,
                   describe_interval),
          table_of({"sections", "Profile sections, which may overlap", of_intervals},
                   &Summary::sections, describe_section),
          table_of(
              {"mpi", "MPI's functions", "call calls bytes total_s median_s "},
              [](const Summary& summary) -> auto& { return summary.job.calls; }, describe_mpi_call),
          table_of(
              {"device_calls", "The functions of a GPU's driver"},
              [](const Summary& summary) -> auto& { return summary.device.calls; },
              describe_interval),
      });
}

}  // namespace quern::analysis

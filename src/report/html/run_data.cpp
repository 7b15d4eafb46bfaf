// SPDX-License-Identifier: Apache-2.0
// The data of a run's page. A figure that --json has too goes by the same key.
#include <algorithm>

#include "report/html/pages.hpp"
#include "report/html/parts.hpp"
#include "report/views.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t most_call_rows = 2000;

/// A kernel, copy, fence or MPI call.
struct CallRow {
  Kind kind;
  std::string_view label;
  std::string_view name;
  const Timing* timing;
  const DeviceTime* device = nullptr;
  std::optional<std::uint64_t> bytes{};

  [[nodiscard]] Seconds longest() const {
    return std::max(
        {timing->total, timing->charged, device != nullptr ? device->total : Seconds{}});
  }
};

std::vector<CallRow> call_rows_of(const Summary& summary) {
  const auto pointer = [](const std::optional<DeviceTime>& device) {
    return device ? &*device : nullptr;
  };
  std::vector<CallRow> rows;
  rows.reserve(summary.kernels.size());
  for (const Kernel& each : summary.kernels)
    rows.push_back({each.kind, each.label, each.name, &each.timing, pointer(each.device)});
  for (const Copy& each : summary.copies)
    rows.push_back(
        {Kind::copy, each.name, each.name, &each.timing, pointer(each.device), each.bytes});
  for (const Interval& each : summary.fences)
    rows.push_back({Kind::fence, each.label, each.label, &each.timing});
  for (const MpiCall& each : summary.job.calls)
    rows.push_back({Kind::mpi_call, each.label, each.label, &each.timing, nullptr, each.bytes});
  std::stable_sort(rows.begin(), rows.end(),
                   [](const CallRow& a, const CallRow& b) { return a.longest() > b.longest(); });
  return rows;
}

Json durations_data(const Timing& timing) {
  const Histogram& histogram = timing.histogram;
  Json data = describe_durations(timing);
  data["histogram"] = {{"from_s", histogram.from.count()},
                       {"to_s", histogram.to.count()},
                       {"calls", histogram.calls}};
  return data;
}

// On a traced device, durations are those of the call's longest piece of work there.
Json calls_data(const Summary& summary, const std::vector<CallRow>& rows) {
  std::map<std::pair<Kind, std::string_view>, const Timing*> on_device;
  for (const DeviceWork& work : summary.device.work) {
    const Timing*& longest =
        on_device[is_owned(work) ? std::pair(*work.owner_kind, work.owner_label)
                                 : std::pair(work.kind, work.symbol)];
    if (longest == nullptr || work.timing.total > longest->total) longest = &work.timing;
  }
  return first_of(rows, most_call_rows, [&](const CallRow& row) {
    const Timing& timing = *row.timing;
    const auto work =
        row.device != nullptr ? on_device.find({row.kind, row.label}) : on_device.end();
    Json entry{
        {"kind", format::name_of(row.kind)},
        {"name", page_text(shown_name(row.name))},
        {"label", row.label != row.name ? Json(page_text(row.label, 400)) : Json()},
        {"calls", timing.calls},
        {"unfinished", timing.unfinished},
        {"bytes", or_null(row.bytes)},
        {"total_s", timing.total.count()},
        {"charged_s", timing.charged.count()},
        {"device_s", row.device != nullptr ? Json(row.device->total.count()) : Json()},
        {"device_charged_s", row.device != nullptr ? Json(row.device->charged.count()) : Json()}};
    entry.update(durations_data(work != on_device.end() ? *work->second : timing));
    return entry;
  });
}

Json space_data(const Space& space) {
  const auto view_data = [](const analysis::View& view) {
    return Json{{"label", page_text(view_name(view.label))},
                {"at_peak_bytes", view.at_largest_peak_bytes},
                {"allocations", view.allocations},
                {"allocated_bytes", view.allocated_bytes},
                {"never_freed_bytes", view.never_freed_bytes},
                {"setup_s", view.setup.count()}};
  };
  // Half of the room is for the greatest at the peak, and half for those allocated most.
  constexpr std::size_t most_views = 200;
  std::vector<analysis::View> views = space.views;
  std::stable_sort(views.begin(), views.end(), [](const auto& a, const auto& b) {
    return a.at_largest_peak_bytes > b.at_largest_peak_bytes;
  });
  std::stable_sort(
      views.begin() + static_cast<std::ptrdiff_t>(std::min(views.size(), most_views / 2)),
      views.end(),
      [](const auto& a, const auto& b) { return a.allocated_bytes > b.allocated_bytes; });
  return {{"space", page_text(shown_name(space.name))},
          {"processes", space.processes},
          {"peak_bytes", space.largest_peak_bytes},
          {"peak_at_s", space.peak_at.count()},
          {"period_s", space.period.count()},
          {"series_bytes", space.series_bytes},
          {"allocations", space.allocations},
          {"view_count", views.size()},
          {"views", first_of(views, most_views, view_data)}};
}

Json gpu_data(const Summary& summary) {
  const DeviceSummary& device = summary.device;
  if (device.gpus.empty()) return {};
  const auto cause_data = [](const auto& cause) {
    return Json{{"name", page_text(cause.first)}, {"total_s", cause.second.count()}};
  };
  return {{"name", page_text(device.gpus.front().device.name)},
          {"count", device.gpus.size()},
          {"wall_s", device.wall.count()},
          {"busy_s", device.busy.count()},
          {"idle", first_of(idle_causes(summary, false), 6, cause_data)}};
}

Json causal_data(const Summary& summary) {
  if (!summary.causal) return {};
  const Causal& causal = *summary.causal;
  return {{"experiments", causal.experiments},
          {"point", causal.point ? Json(page_text(causal.point->second)) : Json()},
          {"ranked_by_percent", causal.percent},
          {"obstacle", as_utf8(causal.obstacle)},
          {"predictions", first_of(causal.predictions, 60, [](const Prediction& prediction) {
             Json entry = describe_prediction(prediction);
             entry["name"] = page_text(shown_name(prediction.name));
             entry.erase("label");
             return entry;
           })}};
}

// What the reader must know before any figure.
Json caveats_of(const Summary& summary) {
  Json caveats = Json::array();
  if (!summary.complete) caveats.push_back("This run is incomplete.");
  if (const std::string failure = failure_text(summary); !failure.empty())
    caveats.push_back(failure);
  if (summary.only_region)
    caveats.push_back("Times and calls are those inside region \"" +
                      page_text(*summary.only_region) + "\", except on the timeline.");
  if (summary.is_filtered) caveats.push_back("A filter has left some entries out.");
  if (summary.causal)
    caveats.push_back("The pauses of causal experiments are in all times but their own.");
  return caveats;
}

}  // namespace

std::string html_page(const Summary& summary, const std::vector<RankRow>& ranks,
                      const std::optional<Overview>& overview) {
  const std::vector<CallRow> calls = call_rows_of(summary);
  Json advice = array_of(summary.advice, describe_advice);
  for (std::size_t index = 0; index < advice.size(); ++index) {
    advice[index]["subject"] = page_text(summary.advice[index].subject);
    advice[index]["gain"] = summary.advice[index].gain;
    // An allocation has no width in the flame graph.
    const auto path = summary.advice[index].path;
    if (path && summary.at(*path).kind == Kind::allocation)
      advice[index]["id"] = id_of(summary.at(*path).parent);
  }
  return document_for(
      {{"page", "run"},
       {"command", page_text(command_text(summary.command), 1000)},
       {"platform", page_text(platform_text(summary))},
       {"processor", page_text(summary.processor)},
       {"started_unix_s",
        summary.processes.empty() ? Json() : Json(Seconds(origin_of(summary)).count())},
       {"wall_s", summary.wall.count()},
       {"caveats", caveats_of(summary)},
       {"time", describe_split(summary.split)},
       {"gpu", gpu_data(summary)},
       {"advice", advice},
       {"warnings", first_of(summary.warnings, 100, describe_warning)},
       {"call_count", calls.size()},
       {"calls", calls_data(summary, calls)},
       {"flame", flame_data(summary)},
       {"memory", first_of(summary.memory, 12, space_data)},
       {"ranks", ranks_data(summary, ranks)},
       {"timeline", overview ? timeline_data(*overview, *summary.waits) : Json()},
       {"causal", causal_data(summary)}});
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
// The data of a run's page. Its rows are those of --json, with their texts cut short.
#include <algorithm>

#include "analysis/stable_order.hpp"
#include "report/html/pages.hpp"
#include "report/html/parts.hpp"
#include "report/views.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t most_call_rows = 2000;

constexpr std::array call_tables{"kernels", "copies", "fences", "mpi"};

/// A kernel, copy, fence or MPI call.
struct CallRow {
  Kind kind;
  std::string_view label;
  std::string_view name;
  const Timing* timing;
  const DeviceTime* device = nullptr;
  const std::vector<LaunchSite>* sites = nullptr;

  [[nodiscard]] Seconds longest() const {
    return std::max(
        {timing->total, timing->charged, device != nullptr ? device->total : Seconds{}});
  }
};

// In the order of `call_tables` and their rows.
std::vector<CallRow> call_rows_of(const Summary& summary) {
  const auto pointer = [](const std::optional<DeviceTime>& device) {
    return device ? &*device : nullptr;
  };
  std::vector<CallRow> rows;
  rows.reserve(summary.kernels.size());
  for (const Kernel& each : summary.kernels)
    rows.push_back(
        {each.kind, each.label, each.name, &each.timing, pointer(each.device), &each.sites});
  for (const Copy& each : summary.copies)
    rows.push_back({Kind::copy, each.name, each.name, &each.timing, pointer(each.device)});
  for (const Interval& each : summary.fences)
    rows.push_back({Kind::fence, each.label, each.label, &each.timing});
  for (const MpiCall& each : summary.job.calls)
    rows.push_back({Kind::mpi_call, each.label, each.label, &each.timing});
  return rows;
}

Json durations_data(const Timing& timing) {
  return {{"p99_s", timing.p99.count()},
          {"from_s", timing.histogram.from.count()},
          {"to_s", timing.histogram.to.count()},
          {"calls", timing.histogram.calls}};
}

Json site_data(const LaunchSite& site) {
  return {{"place", page_text(place_or_function_of(site.code))}, {"total_s", site.total.count()}};
}

bool is_figure(const analysis::Column& column) { return column.combine != Combine::none; }

// The page shows these when a call is chosen, knowing none of them by name.
Json call_figures(const Summary& summary) {
  Json figures = Json::object();
  for (const char* table : call_tables) {
    for (const analysis::Column& column : find_table(table)->columns) {
      if (!is_figure(column) || (!has_ranks(summary) && format::starts_with(column.json, "ranks.")))
        continue;
      figures[std::string(column.json)] = {{"title", title_of(column)},
                                           {"unit", name_of(column.unit)},
                                           {"meaning", replace_all(column.meaning, "`", "")}};
    }
  }
  return figures;
}

// On a traced device, the histogram is that of the call's longest piece of work there.
Json calls_data(const Summary& summary, const std::vector<CallRow>& calls, const Json& figures) {
  std::map<std::pair<Kind, std::string_view>, const Timing*> on_device;
  for (const DeviceWork& work : summary.device.work) {
    const Timing*& longest =
        on_device[is_owned(work) ? std::pair(*work.owner_kind, work.owner_label)
                                 : std::pair(work.kind, work.symbol)];
    if (longest == nullptr || work.timing.total > longest->total) longest = &work.timing;
  }
  std::vector<std::size_t> order = stable_order(calls.size(), [&](std::size_t a, std::size_t b) {
    return calls[a].longest() > calls[b].longest();
  });
  std::map<std::size_t, Json*> chosen;
  Json entries = first_of(order, most_call_rows, [&](std::size_t index) {
    const CallRow& call = calls[index];
    const auto work =
        call.device != nullptr ? on_device.find({call.kind, call.label}) : on_device.end();
    return Json{
        {"kind", format::name_of(call.kind)},
        {"name", page_text(shown_name(call.name))},
        {"label", call.label != call.name ? Json(page_text(call.label, 400)) : Json()},
        {"sites", call.sites != nullptr ? first_of(*call.sites, 12, site_data) : Json::array()},
        {"durations", durations_data(work != on_device.end() ? *work->second : *call.timing)}};
  });
  for (std::size_t place = 0; place < entries.size(); ++place)
    chosen[order[place]] = &entries[place];

  std::size_t index = 0;
  for (const char* name : call_tables) {
    const analysis::Table& table = *find_table(name);
    table.for_each_row({summary}, [&](const Row& row) {
      const auto entry = chosen.find(index++);
      for (std::size_t place = 0; entry != chosen.end() && place < table.columns.size(); ++place) {
        const std::string key(table.columns[place].json);
        if (figures.contains(key) && !row.values()[place].is_null())
          (*entry->second)[key] = analysis::json_of(row.values()[place]);
      }
    });
  }
  return entries;
}

// Half of the room is for the greatest Views at the peak, and half for those allocated most.
Json space_data(const Row& row, const Space& space) {
  constexpr std::size_t most_views = 200;
  const std::vector<analysis::View>& views = space.views;
  std::vector<std::size_t> order = stable_order(views.size(), [&](std::size_t a, std::size_t b) {
    return views[a].at_largest_peak_bytes > views[b].at_largest_peak_bytes;
  });
  std::vector<bool> is_chosen(views.size());
  for (std::size_t place = 0; place < std::min(views.size(), most_views / 2); ++place)
    is_chosen[order[place]] = true;
  sort_stably(order, [&](std::size_t a, std::size_t b) {
    return !is_chosen[b] && (is_chosen[a] || views[a].allocated_bytes > views[b].allocated_bytes);
  });
  Json data = analysis::json_of(row);
  data.erase("at_peak");
  data.erase("never_freed");
  data["space"] = page_text(shown_name(space.name));
  data["view_count"] = views.size();
  data["views"] = first_of(order, most_views, [&](std::size_t index) {
    Json view = data["views"][index];
    view["label"] = page_text(view_name(views[index].label));
    return view;
  });
  return data;
}

Json memory_data(const Summary& summary) {
  Json spaces = Json::array();
  find_table("memory")->for_each_row({summary}, [&](const Row& row) {
    if (spaces.size() < 12) spaces.push_back(space_data(row, summary.memory[row.number() - 1]));
  });
  return spaces;
}

Json gpu_data(const Summary& summary) {
  const DeviceSummary& device = summary.device;
  if (device.gpus.empty()) return {};
  const auto cause_data = [](const auto& cause) {
    return Json{{"name", page_text(cause.first)}, {"total_s", cause.second.count()}};
  };
  return {{"name", page_text(cards_text(summary))},
          {"runtime", device.runtime_name()},
          {"wall_s", device.wall.count()},
          {"busy_s", device.busy.count()},
          {"idle", first_of(idle_causes(summary, false), 6, cause_data)}};
}

Json causal_data(const Summary& summary) {
  if (!summary.causal) return {};
  const Causal& causal = *summary.causal;
  Json predictions = first_rows(summary, "predictions", 60);
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    predictions[index]["name"] = page_text(shown_name(causal.predictions[index].name));
    predictions[index].erase("label");
  }
  return {{"experiments", causal.experiments},
          {"point", causal.point ? Json(page_text(causal.point->second)) : Json()},
          {"ranked_by_percent", causal.percent},
          {"obstacle", as_utf8(causal.obstacle)},
          {"predictions", predictions}};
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

Json first_rows(const Summary& summary, std::string_view table, std::size_t most) {
  Json rows = Json::array();
  find_table(table)->for_each_row({summary}, [&](const Row& row) {
    if (rows.size() < most) rows.push_back(analysis::json_of(row));
  });
  return rows;
}

std::string html_page(const Summary& summary, const std::vector<RankRow>& ranks,
                      const std::optional<Overview>& overview) {
  const std::vector<CallRow> calls = call_rows_of(summary);
  const Json figures = call_figures(summary);
  Json advice = first_rows(summary, "advice", summary.advice.size());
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
       {"time", first_rows(summary, "runs", 1).front().at("time")},
       {"gpu", gpu_data(summary)},
       {"advice", advice},
       {"warnings", first_rows(summary, "warnings", 100)},
       {"call_count", calls.size()},
       {"calls", calls_data(summary, calls, figures)},
       {"call_figures", figures},
       {"explained", explain_data(summary)},
       {"steps", steps_text(summary)},
       {"flame", flame_data(summary)},
       {"memory", memory_data(summary)},
       {"ranks", ranks_data(summary, ranks)},
       {"timeline", overview ? timeline_data(*overview, summary) : Json()},
       {"causal", causal_data(summary)}});
}

}  // namespace quern::report

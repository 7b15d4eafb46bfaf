// SPDX-License-Identifier: Apache-2.0
// Deep copies, by their Views and by the region that made them, and DualView traffic.
#include <algorithm>

#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Seconds;

// The innermost few regions, as "step/forces".
std::string region_path(const Summary& summary, std::optional<analysis::PathIndex> region) {
  if (!region) return "outside all regions";
  std::string text;
  for (int depth = 0; region && depth < 4; ++depth, region = summary.at(*region).region) {
    text.insert(0, shown_name(summary.at(*region).name) + (depth > 0 ? "/" : ""));
  }
  return (region ? "in …/" : "in ") + text;
}

void draw_dual_views(Printer& out, const Summary& summary, const ViewOptions& options) {
  if (summary.dual_views.empty()) return;
  out.heading("DualViews");
  Table table{{{"syncs to device"}, {"to host"}, {"modified on device"}, {"on host"}, {"DualView"}},
              {}};
  for (const analysis::DualView& view : summary.dual_views) {
    table.rows.push_back({count_text(view.syncs_to_device), count_text(view.syncs_to_host),
                          count_text(view.modified_on_device), count_text(view.modified_on_host),
                          shown_name(view.label)});
  }
  draw_top(out, std::move(table), options);
}

}  // namespace

void draw_copies(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Copies");
  Table table{{{"time"},
               {"share"},
               {summary.device.gpus.empty() ? "" : "on GPU"},
               {"calls"},
               {"bytes"},
               {"bandwidth"},
               {"copy"}},
              {}};
  for (const analysis::Copy& copy : summary.copies) {
    const auto add_row = [&](analysis::Seconds time, std::uint64_t calls, std::uint64_t bytes,
                             std::string name, Seconds on_gpu = {}) {
      // The host's clock says nothing of how long an asynchronous copy took.
      const std::string bandwidth = bandwidth_text(bytes, copy.device ? on_gpu : time);
      table.rows.push_back({time_text(time), share_text(summary.share_of_run(time)),
                            on_gpu > Seconds{} ? time_text(on_gpu) : "", count_text(calls),
                            size_text(bytes), copy.to_itself ? "none moved" : bandwidth,
                            std::move(name)});
    };
    std::vector<analysis::Place> places = copy.places;
    analysis::sort_stably(places, [](const auto& a, const auto& b) { return a.total > b.total; });
    std::string name(copy.name);
    if (places.size() == 1 && places.front().region)
      name += " " + region_path(summary, places.front().region);
    add_row(copy.timing.total, copy.timing.calls, copy.bytes,
            name + (copy.timing.unfinished > 0 ? " (unfinished)" : ""),
            copy.device ? copy.device->total : Seconds{});
    if (places.size() == 1) continue;
    for (const analysis::Place& place : places)
      add_row(place.total, place.calls, place.bytes, "  " + region_path(summary, place.region));
  }
  draw_top(out, std::move(table), options);
  if (!summary.copies.empty()) {
    out.paragraph(
        "Bytes are the destination's span. The time includes Kokkos' fences around the copy.",
        Ink::faint);
  }
  draw_dual_views(out, summary, options);
}

}  // namespace quern::report

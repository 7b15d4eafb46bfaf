// SPDX-License-Identifier: Apache-2.0
// The tables of memory spaces and Views.
#include "analysis/tables/declarations.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column space_column = text("space", "The memory space's name");
constexpr Column view_column = text("label", "The View's label");
constexpr Column live_column = cost("live_bytes", Unit::bytes, "Alive when recording ended");
constexpr Column allocations_column = cost("allocations", Unit::count, "Allocations made");

void describe_view(Row& row, const Space& space, const View& view) {
  row.add(space_column.not_in_json(), space.name);
  row.add(view_column, view.label);
  row.add(allocations_column, view.allocations);
  row.add(cost("allocated_bytes", Unit::bytes, "Their sizes, added up"), view.allocated_bytes);
  row.add(cost("at_peak_bytes", Unit::bytes, "Alive at each process's peak of the space"),
          view.at_peak_bytes);
  row.add(cost("never_freed_bytes", Unit::bytes, "Alive at `Kokkos::finalize`"),
          view.never_freed_bytes);
  row.add(cost("at_largest_peak_bytes", Unit::bytes,
               "Alive at the peak of the process with the largest", Combine::none),
          view.at_largest_peak_bytes);
  row.add(live_column, view.live_bytes);
  row.add(time("setup_s", "In Kokkos' kernels that initialise and destroy it"), view.setup);
  row.add(time("written_s", "In copies and fills of which it was the destination"), view.written);
  row.add(cost("needless_at_peak_bytes", Unit::bytes,
               "Of `at_largest_peak_bytes`, an old copy beside its successor, or a mirror in its "
               "original's space",
               Combine::none),
          view.needless_bytes);
}

void nest_views_with(Row& row, const Space& space, std::string_view key, std::string_view meaning,
                     std::uint64_t View::*bytes) {
  row.nest({key, meaning, {}, key, Heading::Shape::json_only}, space.views,
           [&](Row& inner, const View& view) {
             if (inner.leave_out_if(view.*bytes == 0)) return;
             inner.add(view_column, view.label);
             inner.add(cost("bytes", Unit::bytes, "How much of it"), view.*bytes);
           });
}

void describe_space(Row& row, const Summary& /*summary*/, const Space& space) {
  row.add(space_column, space.name);
  row.add(cost("peak_bytes", Unit::bytes, "The peaks of all processes, added up"),
          space.peak_bytes);
  row.add(live_column, space.live_bytes);
  row.add(allocations_column, space.allocations);
  row.add(sum("processes", Unit::count, "The processes that used it"), space.processes);
  row.add(
      cost("largest_peak_bytes", Unit::bytes,
           "The largest peak of one process, which the text and the page show", Combine::greatest)
          .in_json("largest_process.peak_bytes"),
      space.largest_peak_bytes);
  row.add(detail("peak_at_s", Unit::seconds, "When that process reached it")
              .in_json("largest_process.peak_at_s"),
          space.peak_at);
  row.add(detail("period_s", Unit::seconds, "The length of a period of `series_bytes`")
              .in_json("largest_process.period_s"),
          space.period);
  row.add(detail("series_bytes", Unit::list, "The most that it had alive in each period")
              .in_json("largest_process.series_bytes"),
          Value::list_of(space.series_bytes));
  row.nest({"views", "The Views of each space; those with one label count as one"}, space.views,
           [&](Row& inner, const View& view) { describe_view(inner, space, view); });
  nest_views_with(row, space, "at_peak", "The Views that were alive at a peak",
                  &View::at_peak_bytes);
  nest_views_with(row, space, "never_freed", "The Views that were never freed",
                  &View::never_freed_bytes);
}

void describe_dual_view(Row& row, const Summary& /*summary*/, const DualView& view) {
  row.add(view_column, view.label);
  row.add(cost("syncs_to_device", Unit::count, "Syncs that copied to the device"),
          view.syncs_to_device);
  row.add(cost("syncs_to_host", Unit::count, "Syncs that copied to the host"), view.syncs_to_host);
  row.add(sum("modified_on_device", Unit::count, "Times that it was marked as modified there"),
          view.modified_on_device);
  row.add(sum("modified_on_host", Unit::count, "The same for the host"), view.modified_on_host);
}

}  // namespace

void add_memory_tables(std::vector<Table>& tables) {
  tables.push_back(table_of({"memory", "Each memory space"}, &Summary::memory, describe_space));
  tables.push_back(
      table_of({"dual_views", "Each DualView"}, &Summary::dual_views, describe_dual_view));
}

}  // namespace quern::analysis

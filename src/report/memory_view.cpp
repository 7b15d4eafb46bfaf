// SPDX-License-Identifier: Apache-2.0
// Each memory space: its peak and the Views that made it, its course, and what was never freed.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Space;

constexpr std::size_t usual_view_rows = 20;

double fraction(std::uint64_t part, std::uint64_t whole) {
  return whole > 0 ? std::min(static_cast<double>(part) / static_cast<double>(whole), 1.0) : 0;
}

// Each column is the most that was alive in its stretch of the run.
std::string course_of(const Space& space, std::size_t columns) {
  constexpr std::array<std::string_view, 9> levels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::vector<std::uint64_t>& series = space.series_bytes;
  columns = std::min(columns, series.size());
  std::string course;
  for (std::size_t column = 0; column < columns; ++column) {
    const auto edge = [&](std::size_t at) {
      return series.begin() + static_cast<std::ptrdiff_t>(at * series.size() / columns);
    };
    const std::uint64_t bytes = *std::max_element(edge(column), edge(column + 1));
    course +=
        levels[bytes == 0
                   ? 0
                   : 1 + static_cast<std::size_t>(7.5 * fraction(bytes, space.largest_peak_bytes))];
  }
  return course;
}

void draw_views_of(Printer& out, const Space& space, const ViewOptions& options) {
  const auto time_if_any = [](analysis::Seconds time) {
    return time.count() > 0 ? time_text(time) : "-";
  };
  Table table{{{"at peak"},
               {"share"},
               {"allocations"},
               {"allocated"},
               {"set-up"},
               {"copied into"},
               {"View"}},
              {}};
  const std::size_t most = options.top.value_or(usual_view_rows);
  std::uint64_t unlisted_bytes = space.largest_peak_bytes;
  for (const analysis::View& view : space.views) {
    if (most != 0 && table.rows.size() == most) break;
    const std::uint64_t bytes = view.at_largest_peak_bytes;
    unlisted_bytes -= std::min(bytes, unlisted_bytes);
    table.rows.push_back({bytes > 0 ? size_text(bytes) : "-",
                          bytes > 0 ? share_text(fraction(bytes, space.largest_peak_bytes)) : "",
                          count_text(view.allocations), size_text(view.allocated_bytes),
                          time_if_any(view.setup), time_if_any(view.written),
                          std::string(view_name(view.label))});
  }
  if (unlisted_bytes > 0 || table.rows.size() < space.views.size()) {
    table.rows.push_back({size_text(unlisted_bytes),
                          share_text(fraction(unlisted_bytes, space.largest_peak_bytes)), "", "",
                          "", "", "(other Views)"});
  }
  out.table(table);
}

void draw_needless(Printer& out, const Space& space) {
  for (const analysis::View& view : space.views) {
    if (fraction(view.needless_bytes, space.largest_peak_bytes) < 0.01) continue;
    out.paragraph(fmt::format(
        view.is_mirror ? "Of the peak, {} is {}, a mirror in the same space as its original."
                       : "Of the peak, {} is the old copy of {}, which was being replaced.",
        size_text(view.needless_bytes), view_name(view.label)));
  }
}

void draw_never_freed(Printer& out, const Space& space, const ViewOptions& options) {
  std::vector<analysis::View> views;
  std::copy_if(space.views.begin(), space.views.end(), std::back_inserter(views),
               [](const analysis::View& view) { return view.never_freed_allocations > 0; });
  if (views.empty()) return;
  analysis::sort_stably(views, [](const auto& a, const auto& b) {
    return a.never_freed_bytes > b.never_freed_bytes;
  });
  Table table{{{space.processes > 1 ? "never freed, all processes" : "never freed"},
               {"allocations"},
               {"View"}},
              {}};
  for (const analysis::View& view : views) {
    table.rows.push_back({size_text(view.never_freed_bytes),
                          count_text(view.never_freed_allocations),
                          std::string(view_name(view.label))});
  }
  out.gap();
  draw_top(out, std::move(table), options, usual_view_rows);
}

}  // namespace

void draw_memory(Printer& out, const Summary& summary, const ViewOptions& options) {
  for (const Space& space : summary.memory) {
    out.heading(fmt::format("{} memory", shown_name(space.name)));
    out.paragraph(
        fmt::format("Peak {} at {}{}; {} in all.", size_text(space.largest_peak_bytes),
                    time_text(space.peak_at),
                    space.processes > 1
                        ? fmt::format(" in the largest of {} processes, whose peaks add up to {}",
                                      count_text(space.processes), size_text(space.peak_bytes))
                        : "",
                    count_text(space.allocations, "allocation")));
    out.paragraph(
        fmt::format("start {} end", course_of(space, std::min<std::size_t>(out.width() - 12, 64))),
        Ink::bar);
    out.gap();
    draw_views_of(out, space, options);
    draw_needless(out, space);
    draw_never_freed(out, space, options);
  }
  if (summary.memory.empty()) {
    out.heading("Memory");
    out.paragraph("Nothing was allocated through Kokkos.");
  } else {
    out.paragraph("Set-up is the time in Kokkos' kernels that initialise and destroy the View.",
                  Ink::faint);
  }
  out.gap();
  draw_resident_memory(out, summary);
}

void draw_resident_memory(Printer& out, const Summary& summary) {
  std::optional<std::uint64_t> largest;
  for (const analysis::Process& process : summary.processes)
    largest = std::max(largest, process.peak_resident_bytes);
  if (!largest) return;
  out.paragraph(fmt::format("Peak resident memory of the {} process, Views or not: {}",
                            summary.processes.size() > 1 ? "largest" : "whole",
                            size_text(*largest)));
}

}  // namespace quern::report

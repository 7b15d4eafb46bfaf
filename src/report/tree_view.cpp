// SPDX-License-Identifier: Apache-2.0
// The call tree, merged over threads and processes.
#include <fmt/format.h>

#include <algorithm>

#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Kind;
using analysis::Path;
using analysis::Seconds;

constexpr std::size_t usual_children = 30;
constexpr std::size_t deepest_indent = 20;

std::string indent_for(std::size_t depth) {
  if (depth <= deepest_indent) return std::string(2 * depth, ' ');
  return fmt::format("{:>{}} ", fmt::format("[{}]", depth + 1), 2 * deepest_indent - 1);
}

// Names of the other kinds say what they are.
std::string_view tag_of(Kind kind) {
  const bool needs_tag =
      model::is_kernel(kind) || kind == Kind::region || kind == Kind::fence || kind == Kind::mark;
  if (format::is_on_device(kind)) return "GPU";
  return needs_tag ? format::name_of(kind) : "";
}

std::vector<std::string> row_of(const Summary& summary, const analysis::TreeRow& row,
                                const ViewOptions& options) {
  const Path& path = summary.at(row.path);
  std::string name = indent_for(row.depth) + shown_name(path.label, path.name, options);
  if (path.bytes > 0) name += ", " + size_text(path.bytes);
  if (path.unfinished > 0) name += " (unfinished)";
  if (path.in_workers > Seconds{} && !path.parent) name += " (summed over worker threads)";
  const std::string tag(tag_of(path.kind));
  const std::string on_gpu = path.device > Seconds{} ? time_text(path.device) : "";
  if (format::takes_no_time(path.kind) || format::is_on_device(path.kind))
    return {"", "", "", on_gpu, count_text(path.calls), tag, name};
  return {time_text(path.total),
          share_text(summary.share_of_run(path.total)),
          time_text(path.self),
          on_gpu,
          count_text(path.calls),
          tag,
          name};
}

// The children of one path, so far.
struct Siblings {
  std::size_t shown = 0;
  std::size_t left_out = 0;
  Seconds left_out_time{};
};

}  // namespace

void draw_tree(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Call tree");
  Table table{{{"time"},
               {"share"},
               {"self"},
               {summary.device.gpus.empty() ? "" : "on GPU"},
               {"calls"},
               {"", Column::Align::left, Ink::faint},
               {"name"}},
              {}};
  std::vector<Siblings> levels;
  const auto climb_to = [&](std::size_t level_count) {
    for (; levels.size() > level_count; levels.pop_back()) {
      const Siblings& level = levels.back();
      if (level.left_out == 0) continue;
      table.rows.push_back(
          {time_text(level.left_out_time), share_text(summary.share_of_run(level.left_out_time)),
           "", "", "", "",
           fmt::format("{}…and {} more (--top 0 shows all)", indent_for(levels.size() - 1),
                       count_text(level.left_out))});
    }
  };

  const std::size_t most = options.top.value_or(usual_children);
  for (const analysis::TreeRow& row : analysis::walk_tree(summary, options.sort)) {
    const bool under_one_left_out =
        row.depth >= levels.size() && !levels.empty() && levels.back().left_out > 0;
    if (under_one_left_out || (options.depth && row.depth >= *options.depth)) continue;
    climb_to(row.depth + 1);
    levels.resize(row.depth + 1);
    Siblings& siblings = levels.back();
    if (most == 0 || siblings.shown < most) {
      ++siblings.shown;
      table.rows.push_back(row_of(summary, row, options));
    } else {
      ++siblings.left_out;
      siblings.left_out_time += summary.at(row.path).total;
    }
  }
  climb_to(0);
  if (table.rows.empty()) return out.paragraph("None.");

  const Seconds unnamed = summary.split.outside_regions;
  if (!summary.only_region) {
    table.rows.push_back({time_text(unnamed), share_text(summary.share_of_run(unnamed)),
                          time_text(unnamed), "", "", "",
                          "(outside all regions and Kokkos calls)"});
  }
  out.table(table);
  out.paragraph("Self time is time in none of the rows beneath. A region's is outside Kokkos.",
                Ink::faint);
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
// The first screen: where the time and the memory went, what is wrong, and what to try next.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/text.hpp"
#include "report/units.hpp"
#include "report/views.hpp"

namespace quern::report {
namespace {

using analysis::Kind;
using analysis::Seconds;

constexpr std::size_t usual_rows = 10;
constexpr std::size_t bar_columns = 12;
constexpr std::size_t longest_name_in_a_line = 32;

void draw_split(Page& page, const Summary& summary) {
  const analysis::Split& split = summary.split;
  const auto share = [&](Seconds time) { return share_text(fraction_of_run(summary, time)); };
  page.paragraph(fmt::format("kernels {}   copies {}   fences {}   outside Kokkos {}",
                             share(split.kernels), share(split.copies), share(split.fences),
                             share(split.outside)));
  if (split.threads > summary.executions.size()) {
    page.paragraph(fmt::format("Shares are of {}, summed over {} that called Kokkos.",
                               time_text(split.whole), count_text(split.threads, "thread")),
                   Ink::faint);
  } else if (split.whole < 0.9 * summary.wall &&
             summary.wall - split.whole > std::chrono::milliseconds(10) && !summary.only_region) {
    page.paragraph(fmt::format("Shares are of the {} in which a recorded program was seen to run.",
                               time_text(split.whole)),
                   Ink::faint);
  }
  page.gap();
}

// Kernels, with the copies and fences that cost as much.
void draw_costliest(Page& page, const Summary& summary, const ViewOptions& options) {
  struct Entry {
    std::string name;
    const analysis::Timing* timing;
    bool is_kernel;
  };
  std::vector<Entry> entries;
  const auto add = [&](std::string name, const analysis::Timing& timing, bool is_kernel) {
    const bool counts =
        is_kernel ? timing.charged > Seconds{} : fraction_of_run(summary, timing.charged) >= 0.005;
    if (counts) entries.push_back({std::move(name), &timing, is_kernel});
  };
  for (const auto& kernel : summary.kernels)
    add(shown_name(kernel.label, kernel.name, options), kernel.timing, true);
  for (const auto& copy : summary.copies) add(std::string(copy.name), copy.timing, false);
  for (const auto& fence : summary.fences)
    add("fence: " + shown_name(fence.label), fence.timing, false);
  if (entries.empty()) return;
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
    if (options.sort == analysis::SortKey::name) return a.name < b.name;
    if (options.sort == analysis::SortKey::time) return a.timing->charged > b.timing->charged;
    return analysis::weight(*a.timing, options.sort) > analysis::weight(*b.timing, options.sort);
  });

  const std::size_t most = options.top.value_or(usual_rows);
  const auto shown_end = most == 0 || most >= entries.size()
                             ? entries.end()
                             : entries.begin() + static_cast<std::ptrdiff_t>(most);
  const bool only_kernels =
      std::all_of(entries.begin(), shown_end, [](const Entry& entry) { return entry.is_kernel; });
  Table table{{{"time"},
               {"share"},
               {"", Column::Align::left, Ink::bar},
               {"calls"},
               {"median"},
               {only_kernels ? "kernel" : "kernel, copy or fence"}},
              {}};
  std::for_each(entries.begin(), shown_end, [&](const Entry& entry) {
    const analysis::Timing& timing = *entry.timing;
    const double fraction = fraction_of_run(summary, timing.charged);
    table.rows.push_back({time_text(timing.charged), share_text(fraction),
                          bar(fraction, bar_columns), count_text(timing.calls),
                          timing.calls > 0 ? time_text(timing.median) : "-",
                          entry.name + (timing.unfinished > 0 ? " (unfinished)" : "") +
                              (is_nested(timing) ? " (its time in no other row)" : "")});
  });
  page.table(table);

  if (shown_end == entries.end()) return;
  Seconds rest{};
  std::for_each(shown_end, entries.end(),
                [&](const Entry& entry) { rest += entry.timing->charged; });
  page.paragraph(fmt::format("…and {} more, together {}", count_text(entries.size() - most),
                             share_text(fraction_of_run(summary, rest))),
                 Ink::faint);
}

// "LEAD: a 3, b 2, …" with the greatest amounts that fit one line.
template <typename Amount, typename ToText>
void draw_greatest(Page& page, std::string lead,
                   std::vector<std::pair<std::string_view, Amount>> items, ToText to_text) {
  std::stable_sort(items.begin(), items.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  const char* separator = ": ";
  for (const auto& [label, amount] : items) {
    const std::string item = fmt::format(
        "{}{} {}", separator, elided(shown_name(label), longest_name_in_a_line), to_text(amount));
    if (*separator == ',' && width_of(lead + item) + 5 > page.width()) {
      lead += ", …";
      break;
    }
    lead += item;
    separator = ", ";
  }
  page.paragraph(lead);
}

void draw_regions(Page& page, const Summary& summary) {
  // A region inside one of the same name is already in that one's time.
  std::map<std::string_view, Seconds> totals;
  std::map<std::string_view, std::size_t> open_at_depth;
  std::vector<std::string_view> open;
  for (const analysis::TreeRow& row : analysis::walk_tree(summary, analysis::SortKey::time)) {
    while (!open.empty() && open_at_depth[open.back()] >= row.depth) {
      open_at_depth.erase(open.back());
      open.pop_back();
    }
    const analysis::Path& path = summary.at(row.path);
    if (path.kind != Kind::region || !open_at_depth.try_emplace(path.name, row.depth).second)
      continue;
    open.push_back(path.name);
    if (path.total > path.in_workers) totals[path.name] += path.total - path.in_workers;
  }
  if (totals.empty()) return;
  draw_greatest<Seconds>(page, "Regions", {totals.begin(), totals.end()},
                         [&](Seconds time) { return share_text(fraction_of_run(summary, time)); });
}

void draw_space(Page& page, const analysis::Space& space) {
  std::vector<std::pair<std::string_view, std::uint64_t>> at_peak;
  std::vector<std::pair<std::string_view, std::uint64_t>> never_freed;
  for (const analysis::View& view : space.views) {
    if (view.at_largest_peak_bytes > 0)
      at_peak.emplace_back(view_name(view.label), view.at_largest_peak_bytes);
    if (view.never_freed_bytes > 0)
      never_freed.emplace_back(view_name(view.label), view.never_freed_bytes);
  }
  const std::string name = elided(space.name, longest_name_in_a_line);
  draw_greatest(page,
                fmt::format("Peak {} memory {}{}", name, size_text(space.largest_peak_bytes),
                            space.processes > 1 ? " in one process" : ""),
                std::move(at_peak), size_text);
  if (!never_freed.empty())
    draw_greatest(
        page,
        fmt::format("Never freed in {}{}", name, space.processes > 1 ? ", over all processes" : ""),
        std::move(never_freed), size_text);
}

void draw_advice(Page& page, const Summary& summary) {
  page.gap();
  for (std::size_t index = 0; index < std::min<std::size_t>(summary.advice.size(), 3); ++index) {
    page.paragraph(fmt::format("{}. {}", index + 1, summary.advice[index].message), Ink::plain, 3);
  }
}

void draw_next_step(Page& page, const Summary& summary, bool just_recorded) {
  std::string run = summary.path.string();
  if (run.substr(0, 1) == "-") run.insert(0, "./");
  run = shell_quoted(run);
  const bool has_regions =
      std::any_of(summary.tree.begin(), summary.tree.end(),
                  [](const analysis::Path& path) { return path.kind == Kind::region; });
  page.gap();
  if (summary.processes.empty()) return;
  const std::string next =
      fmt::format("Next: quern report {} {}", run, has_regions ? "--tree" : "--kernels");
  page.line(just_recorded ? fmt::format("Saved in {}. {}", run, next)
                          : next + " (or --memory, --copies, --all)");
}

}  // namespace

void draw_first_screen(Page& page, const Summary& summary, const ViewOptions& options,
                       bool just_recorded) {
  draw_title(page, summary);
  if (!summary.processes.empty()) draw_split(page, summary);
  draw_costliest(page, summary, options);
  page.gap();
  draw_regions(page, summary);
  for (const analysis::Space& space : summary.memory) draw_space(page, space);
  draw_resident_memory(page, summary);
  draw_advice(page, summary);
  draw_warnings(page, summary);
  draw_next_step(page, summary, just_recorded);
}

}  // namespace quern::report

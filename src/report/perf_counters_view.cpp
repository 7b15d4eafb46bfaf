// SPDX-License-Identifier: Apache-2.0
// What the processor and the system counted during each kernel.
#include <fmt/format.h>

#include <algorithm>

#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using Counts = model::EventCounts;

constexpr std::size_t index_of(std::string_view name) {
  std::size_t index = 0;
  while (format::countables.at(index).name != name) ++index;
  return index;
}

/// A count, or so many of it for each `per` of another.
struct Figure {
  std::string_view title;
  std::size_t numerator;
  std::optional<std::size_t> denominator{};
  double per = 1;

  [[nodiscard]] std::optional<std::string> text(const Counts& counts) const {
    if (!counts[numerator] || (denominator && counts[*denominator].value_or(0) == 0))
      return std::nullopt;
    const auto count = static_cast<double>(*counts[numerator]);
    if (denominator)
      return fmt::format("{:.2f}", per * count / static_cast<double>(*counts[*denominator]));
    return numerator == index_of("cpu_ns") ? time_text(analysis::Seconds(count / 1e9))
                                           : count_text(*counts[numerator]);
  }
};

constexpr std::array counter_figures{
    Figure{"CPU time", index_of("cpu_ns")},
    Figure{"IPC", index_of("instructions"), index_of("cycles")},
    Figure{"cache MPKI", index_of("cache_misses"), index_of("instructions"), 1000},
    Figure{"branch MPKI", index_of("branch_misses"), index_of("instructions"), 1000},
    Figure{"page faults", index_of("page_faults")},
    Figure{"switches", index_of("context_switches")},
    Figure{"migrations", index_of("migrations")},
};

}  // namespace

void draw_counters(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Counters of kernels");
  if (!summary.has_counts)
    return out.paragraph("There are none. Record them with: quern run --counters -- ./app");
  Table table{{{"time"}}, {}};
  std::vector<const Figure*> shown;
  for (const Figure& figure : counter_figures) {
    const auto has_it = [&](const analysis::Kernel& kernel) {
      return figure.text(kernel.counts).has_value();
    };
    if (std::none_of(summary.kernels.begin(), summary.kernels.end(), has_it)) continue;
    shown.push_back(&figure);
    table.columns.push_back({figure.title});
  }
  table.columns.push_back({"kernel"});
  for (const analysis::Kernel& kernel : summary.kernels) {
    if (kernel.counts == Counts{}) continue;
    std::vector<std::string>& row = table.rows.emplace_back(1, time_text(kernel.timing.total));
    for (const Figure* figure : shown) row.push_back(figure->text(kernel.counts).value_or("-"));
    row.push_back(shown_name(kernel.label, kernel.name, options));
  }
  draw_top(out, std::move(table), options);
  if (std::any_of(shown.begin(), shown.end(),
                  [](const Figure* figure) { return figure->denominator; }))
    out.paragraph(
        "IPC is instructions for each cycle, and MPKI is misses for each thousand instructions.",
        Ink::faint);
  if (!shown.empty())
    out.paragraph("Counts are summed over the threads that ran the kernel.", Ink::faint);
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
// Kernels and fences, each added up over the places that called it.
#include <fmt/format.h>

#include <algorithm>

#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Seconds;
using analysis::Timing;

std::vector<std::string> timing_cells(const Summary& summary, const Timing& timing) {
  const auto of_calls = [&](Seconds time) { return timing.calls > 0 ? time_text(time) : "-"; };
  return {time_text(std::max(timing.total, timing.charged)),
          share_text(summary.share_of_run(timing.charged)) + (is_nested(timing) ? "*" : " "),
          count_text(timing.calls),
          of_calls(timing.first),
          of_calls(timing.median),
          of_calls(timing.p99),
          of_calls(timing.max)};
}

Table timing_table(const std::vector<Column>& last_columns) {
  Table table{{{"time"}, {"share "}, {"calls"}, {"first"}, {"median"}, {"p99"}, {"max"}}, {}};
  table.columns.insert(table.columns.end(), last_columns.begin(), last_columns.end());
  return table;
}

std::string remarks_on(const Timing& timing) {
  std::string remarks = timing.unfinished > 0 ? " (unfinished)" : "";
  if (timing.drift && *timing.drift >= 2)
    remarks += fmt::format(" ({:.1f}× slower by the end)", *timing.drift);
  return remarks;
}

template <typename Entry>
void explain_nesting(Printer& out, const std::vector<Entry>& list) {
  if (std::any_of(list.begin(), list.end(),
                  [](const Entry& entry) { return is_nested(entry.timing); })) {
    out.paragraph("* Some of this time counts towards the share of a call around it or inside it.",
                  Ink::faint);
  }
}

std::string launch_site_text(const analysis::Kernel& kernel) {
  if (kernel.sites.size() > 1) return count_text(kernel.sites.size(), "place");
  return kernel.sites.empty() ? "" : elided(place_or_function_of(kernel.sites.front().code), 28);
}

Column launch_site_column(const std::vector<analysis::Kernel>& kernels) {
  const bool has_any =
      std::any_of(kernels.begin(), kernels.end(),
                  [](const analysis::Kernel& kernel) { return !kernel.sites.empty(); });
  return {has_any ? "launched from" : "", Column::Align::left, Ink::faint};
}

void draw_shared_labels(Printer& out, const Summary& summary, const ViewOptions& options) {
  Table table{{{"time"}, {"calls"}, {"launched from", Column::Align::left}, {"kernel"}}, {}};
  for (const analysis::Kernel& kernel : summary.kernels) {
    if (kernel.sites.size() < 2 || kernel.origin == analysis::Origin::kokkos) continue;
    for (const analysis::LaunchSite& site : kernel.sites) {
      table.rows.push_back({time_text(site.total), count_text(as_count(site.calls + 0.5)),
                            elided(place_or_function_of(site.code), 40),
                            shown_name(kernel.label, kernel.name, options)});
    }
  }
  if (table.rows.empty()) return;
  out.heading("Labels that are launched from several places");
  draw_top(out, std::move(table), options, 12);
  out.paragraph(
      "Where places share a region too, these figures are estimates from a sample of the calls.",
      Ink::faint);
}

void draw_traced_kernels(Printer& out, const Summary& summary,
                         const std::vector<analysis::Kernel>& kernels, const ViewOptions& options) {
  out.heading("Kernels, on the GPU and to launch");
  Table table{{{"GPU time"},
               {"share"},
               {"calls"},
               {"median"},
               {"launch time"},
               {"first"},
               {"median"},
               {"", Column::Align::left, Ink::faint},
               launch_site_column(kernels),
               {"kernel"}},
              {}};
  for (const analysis::Kernel& kernel : kernels) {
    const Timing& launch = kernel.timing;
    const bool was_announced = kernel.origin != analysis::Origin::device;
    const auto of_launch = [&](Seconds time) { return was_announced ? time_text(time) : "-"; };
    table.rows.push_back(
        {time_text(kernel.device->total), share_text(summary.share_of_gpus(kernel.device->charged)),
         count_text(launch.calls), time_text(kernel.device->median), of_launch(launch.total),
         of_launch(launch.first), of_launch(launch.median),
         was_announced ? std::string(format::name_of(kernel.kind)) : "GPU",
         launch_site_text(kernel), shown_name(kernel.label, kernel.name, options)});
  }
  draw_top(out, std::move(table), options);
  out.paragraph("GPU time includes the copies that a launch made; --gpu sets them apart.",
                Ink::faint);
  out.paragraph(
      "A launch that waits for its result, as a reduction to a scalar does, includes that wait.",
      Ink::faint);
}

void draw_host_timed_kernels(Printer& out, const Summary& summary,
                             const std::vector<analysis::Kernel>& kernels,
                             const ViewOptions& options) {
  const bool one_backend = std::all_of(
      kernels.begin(), kernels.end(),
      [&](const analysis::Kernel& kernel) { return kernel.backend == kernels.front().backend; });
  Table table = timing_table(
      {{"", Column::Align::left, Ink::faint}, launch_site_column(kernels), {"kernel"}});
  for (const analysis::Kernel& kernel : kernels) {
    auto& row = table.rows.emplace_back(timing_cells(summary, kernel.timing));
    row.push_back(one_backend ? std::string(format::name_of(kernel.kind))
                              : fmt::format("{} {}", format::name_of(kernel.backend),
                                            format::name_of(kernel.kind)));
    row.push_back(launch_site_text(kernel));
    row.push_back(shown_name(kernel.label, kernel.name, options) + remarks_on(kernel.timing));
  }
  draw_top(out, std::move(table), options);
  if (kernels.empty()) return;
  out.paragraph("The median and p99 leave out the first call.", Ink::faint);
  explain_nesting(out, kernels);
  if (std::any_of(kernels.begin(), kernels.end(),
                  [](const analysis::Kernel& kernel) { return kernel.fenced; })) {
    out.paragraph(
        "quern fenced the device around its kernels to time them, so they did not overlap.",
        Ink::faint);
  }
  const auto is_unlabelled = [](const analysis::Kernel& kernel) {
    return kernel.origin == analysis::Origin::unlabelled;
  };
  if (!options.full_names && std::any_of(kernels.begin(), kernels.end(), is_unlabelled)) {
    out.paragraph("Unlabelled kernels are named after their function or functor; see --full-names.",
                  Ink::faint);
  }
}

}  // namespace

void draw_kernels(Printer& out, const Summary& summary, const ViewOptions& options) {
  std::vector<analysis::Kernel> on_gpu;
  std::vector<analysis::Kernel> others;
  for (const analysis::Kernel& kernel : summary.kernels)
    (kernel.device ? on_gpu : others).push_back(kernel);
  if (!on_gpu.empty()) draw_traced_kernels(out, summary, on_gpu, options);
  if (on_gpu.empty() || !others.empty()) {
    out.heading(on_gpu.empty() ? "Kernels" : "Other kernels");
    draw_host_timed_kernels(out, summary, others, options);
  }
  draw_shared_labels(out, summary, options);
}

void draw_fences(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Fences");
  if (summary.fences.empty() && summary.kokkos_version.substr(0, 4) == "3.4.") {
    return out.paragraph("Kokkos reports fences from version 3.5 on.");
  }
  Table table = timing_table({{"fence"}});
  for (const analysis::Interval& fence : summary.fences) {
    table.rows.emplace_back(timing_cells(summary, fence.timing))
        .push_back(shown_name(fence.label) + remarks_on(fence.timing));
  }
  draw_top(out, std::move(table), options);
  if (summary.fences.empty()) return;
  out.paragraph("Kokkos reports a global fence once for each back end.", Ink::faint);
  explain_nesting(out, summary.fences);
}

}  // namespace quern::report

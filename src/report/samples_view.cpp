// SPDX-License-Identifier: Apache-2.0
// From samples: what the time outside Kokkos is made of, and the hot lines of each kernel.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/samples/hot_spots.hpp"
#include "format/affixes.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_sites = 8;

std::string title_of(const SampleSite& site, const ViewOptions& options) {
  if (site.type == SampleSite::Type::outside_kokkos) return "Outside Kokkos";
  if (site.type == SampleSite::Type::idle_workers) return "Workers waiting between kernels";
  const std::string name = shown_name(site.call->label, site.call->name, options);
  return model::is_kernel(site.call->kind) ? "Kernel " + name
         : site.call->kind == Kind::fence  ? "Fence " + name
                                           : name;
}

std::vector<std::string> row_of(const HotSpot& spot, const SampleSite& site,
                                const ViewOptions& options, std::size_t depth = 0) {
  const double fraction = spot.cpu / site.cpu;
  const std::string place = options.full_names && spot.code.line != 0
                                ? fmt::format("{}:{}", spot.code.file, spot.code.line)
                                : place_of(spot.code);
  return {time_text(spot.cpu), share_text(fraction), bar(fraction, 10),
          std::string(2 * depth, ' ') +
              (place.empty() ? std::string(format::file_name_of(spot.code.module)) : place),
          fmt::format("{}{}{}", spot.code.function, spot.callee.empty() ? "" : ", mostly in ",
                      spot.callee)};
}

Table table_with(const char* place) {
  return {{{"CPU time"},
           {"share"},
           {"", Column::Align::left, Ink::bar},
           {place, Column::Align::left},
           {"function"}},
          {}};
}

void draw_functions(Printer& out, const SampleSite& site, const ViewOptions& options) {
  Table table = table_with("hottest line");
  for (const HotSpot& spot : site.functions) table.rows.push_back(row_of(spot, site, options));
  draw_top(out, std::move(table), options, site.call == nullptr ? 10 : 5);
}

void draw_outline(Printer& out, const Summary& summary, const SampleSite& site,
                  const ViewOptions& options) {
  constexpr std::size_t usual_lines = 5;
  Table table = table_with("line");
  std::size_t body_lines = 0;
  std::size_t usual_rows = 0;
  for (const auto& [depth, spot] : outline_of(summary, site)) {
    table.rows.push_back(row_of(spot, site, options, depth));
    body_lines += depth == 0 ? 1 : 0;
    usual_rows += body_lines <= usual_lines ? 1 : 0;
  }
  draw_top(out, std::move(table), options, usual_rows);
}

void draw_basis(Printer& out, const Samples& samples, const Summary& summary) {
  std::string text =
      fmt::format("{} for {} of CPU time, over all threads. A thread that sleeps is not sampled.",
                  count_text(samples.count, "sample stands|samples stand"), time_text(samples.cpu));
  if (samples.before_start > 0.02 * summary.split.whole)
    text +=
        fmt::format(" They lack the {} before the first event; --sample-from=start has that too.",
                    time_text(samples.before_start));
  if (samples.partial_count > samples.count / 20)
    text += fmt::format(" The outermost frames are missing from {}.",
                        count_text(samples.partial_count));
  if (samples.count > 0 &&
      std::none_of(samples.code.begin(), samples.code.end(),
                   [](const Code& code) { return code.is_programs && code.line != 0; }))
    text += " For lines and inlined functions, build with -g; it does not slow the program.";
  out.paragraph(text, Ink::faint, 0);
}

}  // namespace

std::vector<std::pair<std::string_view, Seconds>> functions_outside(const Summary& summary) {
  std::vector<std::pair<std::string_view, Seconds>> functions;
  if (!summary.samples) return functions;
  for (const SampleSite& site : find_hot_spots(summary)) {
    if (site.type != SampleSite::Type::outside_kokkos) continue;
    for (const HotSpot& spot : site.functions) functions.emplace_back(spot.code.function, spot.cpu);
  }
  return functions;
}

void draw_samples(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Samples");
  if (!summary.samples)
    return out.paragraph("There are none. Record them with: quern run --sample -- ./app");
  draw_basis(out, *summary.samples, summary);
  std::vector<SampleSite> sites = find_hot_spots(summary);
  std::stable_partition(sites.begin(), sites.end(), [](const SampleSite& site) {
    return site.type == SampleSite::Type::outside_kokkos;
  });
  const std::size_t shown = options.top == 0U ? sites.size() : std::min(sites.size(), usual_sites);
  for (std::size_t index = 0; index < shown; ++index) {
    const SampleSite& site = sites[index];
    out.heading(fmt::format("{}: {}, {} of the CPU time", title_of(site, options),
                            time_text(site.cpu), share_text(site.cpu / summary.samples->cpu)));
    if (site.call != nullptr && model::is_kernel(site.call->kind)) {
      draw_outline(out, summary, site, options);
    } else if (site.type != SampleSite::Type::idle_workers) {
      draw_functions(out, site, options);
    }
  }
  out.gap();
  if (shown < sites.size())
    out.paragraph(
        fmt::format("…and {} more kernels and calls (--filter picks one; --top 0 shows all)",
                    sites.size() - shown),
        Ink::faint);
}

}  // namespace quern::report

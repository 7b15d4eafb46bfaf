// SPDX-License-Identifier: Apache-2.0
// From samples: what the time outside Kokkos is made of, and the hot lines of each kernel.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/samples/hot_spots.hpp"
#include "format/code.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_scenes = 8;

std::string title_of(const Scene& scene, const ViewOptions& options) {
  if (scene.type == Scene::Type::outside_kokkos) return "Outside Kokkos";
  if (scene.type == Scene::Type::idle_workers) return "Workers waiting between kernels";
  const std::string name = shown_name(scene.call->label, scene.call->name, options);
  return model::is_kernel(scene.call->kind) ? "Kernel " + name
         : scene.call->kind == Kind::fence  ? "Fence " + name
                                            : name;
}

std::vector<std::string> row_of(const HotSpot& spot, const Scene& scene, const ViewOptions& options,
                                std::size_t depth = 0) {
  const double fraction = spot.cpu / scene.cpu;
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

void draw_functions(Page& page, const Scene& scene, const ViewOptions& options) {
  Table table = table_with("hottest line");
  for (const HotSpot& spot : scene.functions) table.rows.push_back(row_of(spot, scene, options));
  draw_top(page, std::move(table), options, scene.call == nullptr ? 10 : 5);
}

void draw_outline(Page& page, const Summary& summary, const Scene& scene,
                  const ViewOptions& options) {
  constexpr std::size_t usual_lines = 5;
  Table table = table_with("line");
  std::size_t body_lines = 0;
  std::size_t usual_rows = 0;
  for (const auto& [depth, spot] : outline_of(summary, scene)) {
    table.rows.push_back(row_of(spot, scene, options, depth));
    body_lines += depth == 0 ? 1 : 0;
    usual_rows += body_lines <= usual_lines ? 1 : 0;
  }
  draw_top(page, std::move(table), options, usual_rows);
}

void draw_basis(Page& page, const Samples& samples, const Summary& summary) {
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
  page.paragraph(text, Ink::faint, 0);
}

}  // namespace

std::vector<std::pair<std::string_view, Seconds>> functions_outside(const Summary& summary) {
  std::vector<std::pair<std::string_view, Seconds>> functions;
  if (!summary.samples) return functions;
  for (const Scene& scene : find_hot_spots(summary)) {
    if (scene.type != Scene::Type::outside_kokkos) continue;
    for (const HotSpot& spot : scene.functions)
      functions.emplace_back(spot.code.function, spot.cpu);
  }
  return functions;
}

void draw_samples(Page& page, const Summary& summary, const ViewOptions& options) {
  page.heading("Samples");
  if (!summary.samples)
    return page.paragraph("There are none. Record them with: quern run --sample -- ./app");
  draw_basis(page, *summary.samples, summary);
  std::vector<Scene> scenes = find_hot_spots(summary);
  std::stable_partition(scenes.begin(), scenes.end(), [](const Scene& scene) {
    return scene.type == Scene::Type::outside_kokkos;
  });
  const std::size_t shown =
      options.top == 0U ? scenes.size() : std::min(scenes.size(), usual_scenes);
  for (std::size_t index = 0; index < shown; ++index) {
    const Scene& scene = scenes[index];
    page.heading(fmt::format("{}: {}, {} of the CPU time", title_of(scene, options),
                             time_text(scene.cpu), share_text(scene.cpu / summary.samples->cpu)));
    if (scene.call != nullptr && model::is_kernel(scene.call->kind)) {
      draw_outline(page, summary, scene, options);
    } else if (scene.type != Scene::Type::idle_workers) {
      draw_functions(page, scene, options);
    }
  }
  page.gap();
  if (shown < scenes.size())
    page.paragraph(
        fmt::format("…and {} more kernels and calls (--filter picks one; --top 0 shows all)",
                    scenes.size() - shown),
        Ink::faint);
}

}  // namespace quern::report

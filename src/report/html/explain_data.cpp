// SPDX-License-Identifier: Apache-2.0
// The verdicts of --explain for the page, each with the source around its hot lines.
#include <cmath>

#include "report/html/parts.hpp"
#include "report/views.hpp"

namespace quern::report {
namespace {

Json source_line_data(const analysis::SourceLine& line) {
  return {{"file", page_text(line.code.line != 0 ? line.code.file : line.code.function)},
          {"line", line.code.line},
          {"text", page_text(replace_all(line.text.value_or(""), "\t", "    "), 400)},
          {"share", line.share},
          {"cause", name_of(line.cause)},
          {"view", line.view ? Json(page_text(view_name(*line.view))) : Json()}};
}

Json used_view_data(const analysis::ViewUse& view) {
  return {{"label", page_text(view_name(view.label))},
          {"share", view.share},
          {"access", access_text(view)},
          {"place", page_text(place_or_function_of(view.place))}};
}

// A kernel is placed by the kind of arithmetic that it keeps busier.
Json roofline_data(const analysis::GpuEvidence& gpu) {
  const bool is_float = gpu.load_of(gpu.float_operations, gpu.float_operations_per_s()) >
                        2 * gpu.double_load.value_or(0);
  const double operations = (is_float ? gpu.float_operations : gpu.double_operations).value_or(0);
  const double bytes = gpu.memory_bytes.value_or(0);
  for (const double figure : {operations, bytes, gpu.card.memory_bytes_per_s,
                              gpu.double_operations_per_s(), gpu.float_operations_per_s()}) {
    if (std::isnan(figure) || figure < 1 || figure > 1e24) return {};
  }
  return {{"operations_per_byte", operations / bytes},
          {"operations_per_s", operations / gpu.duration.count()},
          {"memory_bytes_per_s", gpu.card.memory_bytes_per_s},
          {"double_operations_per_s", gpu.double_operations_per_s()},
          {"float_operations_per_s", gpu.float_operations_per_s()}};
}

}  // namespace

Json explain_data(const analysis::Summary& summary) {
  constexpr std::size_t most_kernels = 40;
  return first_of(explained_kernels(summary), most_kernels, [&](const analysis::Kernel* kernel) {
    const auto& [evidence, verdict, gpu] = *kernel->explanation;
    Json findings = Json::array();
    for (const auto& [title, text] : findings_of(*kernel->explanation)) {
      if (!text.empty()) findings.push_back(Json::array({title, text}));
    }
    return Json{{"name", page_text(shown_name(kernel->name))},
                {"about", page_text(kernel_text(summary, *kernel), 400)},
                {"limit", name_of(verdict.limit)},
                {"reason", page_text(verdict.reason, 1000)},
                {"change", verdict.change},
                {"gain", gain_text(summary, *kernel)},
                {"findings", findings},
                {"roofline", gpu ? roofline_data(*gpu) : Json()},
                {"views", first_of(evidence.views, 10, used_view_data)},
                {"lines", array_of(evidence.lines, source_line_data)}};
  });
}

}  // namespace quern::report

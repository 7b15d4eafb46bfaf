// SPDX-License-Identifier: Apache-2.0
// From --explain: each costly kernel's verdict, its evidence, and its hot lines.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/explanation.hpp"
#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_explained = 8;
constexpr std::size_t usual_used_views = 6;

std::string causes_text(const KernelEvidence& evidence) {
  std::string text;
  for (const std::size_t cause : stable_order(cause_count, [&](std::size_t a, std::size_t b) {
         return evidence.shares[a] > evidence.shares[b];
       })) {
    if (evidence.shares[cause] < 0.02) break;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(static_cast<Cause>(cause)),
                        share_text(evidence.shares[cause]));
  }
  return text;
}

std::string memory_text(const KernelEvidence& evidence) {
  const Footprint& footprint = evidence.footprint;
  if (footprint.most_bytes < 1) return {};
  const bool is_swept = footprint.bytes >= 0.5 * footprint.most_bytes;
  const double bytes = is_swept ? footprint.bytes : footprint.most_bytes;
  const char* bound = is_swept ? "" : "at most ";
  return fmt::format(
      "a call of {} touches {}{} of the Views below, which is {}{}{}", time_text(evidence.call),
      bound, rough_size_text(bytes), bound, speed_text(bytes / evidence.call.count()),
      evidence.bandwidth ? fmt::format("; this machine reaches {}", speed_text(*evidence.bandwidth))
                         : "");
}

std::string vectors_text(const KernelEvidence& evidence) {
  if (!evidence.vectorised) return {};
  if (*evidence.vectorised < 0.02) return "its loops are not vectorised";
  return fmt::format("{} of the time is in vectorised loops, of {} bits",
                     share_text(*evidence.vectorised), evidence.vector_bits);
}

std::string threads_text(const KernelEvidence& evidence) {
  if (evidence.threads < 2) return {};
  return fmt::format("its {} threads wait for {} of their time{}", evidence.threads,
                     share_text(evidence.waiting),
                     evidence.threads_without_work > 0
                         ? fmt::format(", and {} of them never work", evidence.threads_without_work)
                         : "");
}

std::string counters_text(const KernelEvidence& evidence) {
  if (!evidence.instructions_per_cycle) return {};
  return fmt::format(
      "{:.2f} instructions a cycle{}", *evidence.instructions_per_cycle,
      evidence.misses_per_thousand
          ? fmt::format(", and {:.1f} cache misses in a thousand", *evidence.misses_per_thousand)
          : "");
}

Seconds explained_time_of(const Kernel& kernel) {
  return kernel.explanation->gpu && kernel.device ? kernel.device->total : kernel.timing.total;
}

double share_of_time(const Summary& summary, const Kernel& kernel) {
  const Seconds time = explained_time_of(kernel);
  return kernel.explanation->gpu ? summary.share_of_gpus(time) : summary.share_of_run(time);
}

void draw_used_views(Printer& out, const KernelEvidence& evidence, const ViewOptions& options) {
  Table table{{{"share"}, {"access", Column::Align::left}, {"at", Column::Align::left}, {"View"}},
              {}};
  for (const ViewUse& view : evidence.views) {
    table.rows.push_back({share_text(view.share), access_text(view),
                          place_or_function_of(view.place), std::string(view_name(view.label))});
  }
  out.gap();
  if (!table.rows.empty()) draw_top(out, std::move(table), options, usual_used_views);
}

void draw_hot_lines(Printer& out, const KernelEvidence& evidence) {
  Table table{{{"share"}, {"mostly", Column::Align::left}, {"line", Column::Align::left}, {""}},
              {}};
  for (const SourceLine& line : evidence.lines) {
    if (line.share == 0) continue;
    std::string_view text = line.text.value_or("");
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    table.rows.push_back({share_text(line.share), std::string(name_of(line.cause)),
                          place_or_function_of(line.code), replace_all(text, "\t", " ")});
  }
  out.gap();
  if (!table.rows.empty()) out.table(table);
}

void draw_explanation(Printer& out, const Summary& summary, const Kernel& kernel,
                      const ViewOptions& options) {
  const auto& [evidence, verdict, gpu] = *kernel.explanation;
  out.heading(fmt::format("{}: {}", shown_name(kernel.label, kernel.name, options),
                          name_of(verdict.limit)));
  const auto item = [&](std::string_view title, const std::string& text) {
    if (!text.empty())
      out.paragraph(fmt::format("{:<10}{}", fmt::format("{}:", title), text), Ink::plain, 10);
  };
  item("Kernel", kernel_text(summary, kernel));
  item("Why", verdict.reason);
  item("Change", verdict.change);
  item("Gain", gain_text(summary, kernel));
  for (const auto& [title, text] : findings_of(*kernel.explanation)) item(title, text);
  draw_used_views(out, evidence, options);
  draw_hot_lines(out, evidence);
}

}  // namespace

std::vector<const Kernel*> explained_kernels(const Summary& summary) {
  std::vector<const Kernel*> kernels;
  for (const Kernel& kernel : summary.kernels) {
    if (kernel.explanation) kernels.push_back(&kernel);
  }
  sort_stably(kernels, [](const Kernel* a, const Kernel* b) {
    return explained_time_of(*a) > explained_time_of(*b);
  });
  return kernels;
}

std::string kernel_text(const Summary& summary, const Kernel& kernel) {
  const std::optional<std::int32_t> rank = kernel.explanation->evidence.rank;
  return fmt::format(
      "{} in {}, {} of the run{}{}", time_text(explained_time_of(kernel)),
      count_text(kernel.timing.calls, "call"), share_text(share_of_time(summary, kernel)),
      kernel.sites.empty() ? ""
                           : ", launched from " + place_or_function_of(kernel.sites.front().code),
      rank && has_ranks(summary) ? fmt::format("; explained on rank {}, its slowest", *rank) : "");
}

std::string gain_text(const Summary& summary, const Kernel& kernel) {
  const KernelVerdict& verdict = kernel.explanation->verdict;
  if (!verdict.most_gain) return {};
  return fmt::format("at most {} of its time ({} of the run){}", share_text(*verdict.most_gain),
                     share_text(*verdict.most_gain * share_of_time(summary, kernel)),
                     verdict.limit == KernelLimit::bandwidth ? " while it moves these bytes" : "");
}

std::string access_text(const ViewUse& view) {
  if (view.cause == Cause::atomics && view.pattern == Pattern::unknown) return "atomic";
  return fmt::format("{}{}{}", view.cause == Cause::atomics ? "atomic, " : "",
                     name_of(view.pattern),
                     view.stride_bytes != 0 ? " by " + size_text(view.stride_bytes) : "");
}

std::vector<std::pair<std::string_view, std::string>> findings_of(const Explanation& explanation) {
  if (explanation.gpu) return findings_of(*explanation.gpu);
  const KernelEvidence& evidence = explanation.evidence;
  return {{"Work", causes_text(evidence)},
          {"Memory", memory_text(evidence)},
          {"Vectors", vectors_text(evidence)},
          {"Threads", threads_text(evidence)},
          {"Counters", counters_text(evidence)}};
}

void draw_best_verdicts(Printer& out, const Summary& summary) {
  constexpr std::size_t most = 3;
  const std::vector<const Kernel*> kernels = explained_kernels(summary);
  out.gap();
  for (std::size_t index = 0; index < std::min(kernels.size(), most); ++index) {
    const Kernel& kernel = *kernels[index];
    const double least_share = !summary.is_explained ? 0.1 : index > 0 ? 0.05 : 0;
    if (share_of_time(summary, kernel) < least_share) break;
    const KernelVerdict& verdict = kernel.explanation->verdict;
    const std::string gain = gain_text(summary, kernel);
    out.paragraph(fmt::format("Why {} is slow ({}): {} {}{}", elided(shown_name(kernel.name), 48),
                              name_of(verdict.limit), verdict.reason, verdict.change,
                              gain.empty() ? "" : " It could gain " + gain + "."));
  }
}

void draw_explain(Printer& out, const Summary& summary, const ViewOptions& options) {
  const std::vector<const Kernel*> kernels = explained_kernels(summary);
  if (kernels.empty()) {
    out.heading("Why kernels are slow");
    return out.paragraph(summary.is_explained
                             ? "No kernel ran for long enough to be explained. Each "
                               "needs some 100 ms in all."
                             : "This run cannot say. Record it with: quern run --explain -- ./app");
  }
  const std::size_t most = options.top.value_or(usual_explained);
  for (std::size_t index = 0; index < kernels.size() && (most == 0 || index < most); ++index)
    draw_explanation(out, summary, *kernels[index], options);
  out.gap();
  draw_rows_left_out(out, kernels.size(), most);
  if (!summary.is_explained && summary.device.backend == analysis::Backend::hip)
    return out.paragraph("These verdicts need no counters. quern reads none on AMD's GPUs.",
                         Ink::faint);
  if (!summary.is_explained)
    return out.paragraph(
        "These verdicts need no counters. For the rest: quern run --explain -- ./app", Ink::faint);
  const auto is_on_gpu = [](const Kernel* kernel) { return kernel->explanation->gpu.has_value(); };
  const auto shown =
      static_cast<std::ptrdiff_t>(most == 0 ? kernels.size() : std::min(most, kernels.size()));
  if (std::all_of(kernels.begin(), kernels.begin() + shown, is_on_gpu)) return;
  const auto has_lines = [](const Kernel* kernel) {
    const std::vector<SourceLine>& lines = kernel->explanation->evidence.lines;
    return std::any_of(lines.begin(), lines.end(),
                       [](const SourceLine& line) { return line.code.line != 0; });
  };
  out.paragraph(
      fmt::format("The shares of Views and lines are of the time for which threads work.{}",
                  std::any_of(kernels.begin(), kernels.end(), has_lines)
                      ? ""
                      : " For lines, build with -g; it does not slow the program."),
      Ink::faint);
}

}  // namespace quern::report

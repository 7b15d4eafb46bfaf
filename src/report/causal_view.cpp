// SPDX-License-Identifier: Apache-2.0
// What a change would pay: from the experiments of `quern causal`, or from replaying a trace.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "analysis/causal/causal.hpp"
#include "analysis/names/kernel_names.hpp"
#include "analysis/waits/what_if.hpp"
#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_answers = 8;

// Adding zero turns "-0.0" into "0.0".
std::string points_text(double fraction) {
  return fmt::format("{:.1f}", std::round(1000 * fraction) / 10 + 0.0);
}

std::string estimate_text(Estimate estimate) {
  return fmt::format("{}% ({} to {})", points_text(estimate.value), points_text(estimate.low()),
                     points_text(estimate.high()));
}

bool is_nothing(const Estimate& gain) {
  return std::abs(gain.value) <= std::max(gain.margin, 0.0005);
}

std::string outcome_text(const Estimate& gain, std::string_view what, std::string_view better,
                         std::string_view worse) {
  if (is_nothing(gain))
    return fmt::format("does nothing measurable for {}: {}", what, estimate_text(gain));
  return fmt::format("makes {} {} {}", what, estimate_text({std::abs(gain.value), gain.margin}),
                     gain.value > 0 ? better : worse);
}

std::string sentence_for(const Prediction& prediction, const Causal& causal,
                         const ViewOptions& options) {
  const Effect& effect = prediction.effects.at(causal.percent);
  std::string text =
      fmt::format("Making {} \"{}\" {}% faster {}", format::name_of(prediction.kind),
                  shown_name(prediction.label, prediction.name, options), causal.percent,
                  outcome_text(*effect.gain, "the program", "faster", "slower"));
  if (effect.latency_gain)
    text += ", and " + outcome_text(*effect.latency_gain, "its latency", "lower", "higher");
  const bool disappoints = effect.gain->high() < 0.5 * prediction.share * causal.percent / 100;
  return text + (disappoints
                     ? fmt::format(". It runs for {} of a step.", share_text(prediction.share))
                     : ".");
}

void draw_method(Printer& out, const Causal& causal) {
  const auto [kind, label] = *causal.point;
  const bool is_own = kind < PointKind::region;
  std::string text = fmt::format(
      "{} counted steps of {} by {} \"{}\"{}.", count_text(causal.experiments, "experiment"),
      time_text(causal.step),
      is_own ? "the progress point" : fmt::format("the ends of {}", format::name_of(kind)),
      kind == PointKind::kernel ? name_kernel(label).name : shown_name(label),
      is_own ? "" : " (--progress chooses another)");
  if (causal.cycle > 1)
    text += fmt::format(" Some work comes only once in {}.", count_text(causal.cycle, "step"));
  if (causal.coverage && *causal.coverage < 0.5)
    text += fmt::format(" The answer holds for the {} of the steps that were measured.",
                        share_text(*causal.coverage));
  if (causal.by_other_points > 0)
    text += fmt::format(" That leaves out {} by another point.",
                        count_text(causal.by_other_points, "experiment"));
  if (causal.latency_point)
    text += fmt::format(" The latency is that of \"{}\", {}.", *causal.latency_point,
                        time_text(causal.latency));
  out.paragraph(text + " Faster means in less time, and intervals are at 95%.", Ink::faint, 0);
}

std::string list_text(const std::vector<std::string>& names) {
  constexpr std::ptrdiff_t most = 3;
  const auto count = static_cast<std::ptrdiff_t>(names.size());
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + std::min(count, most), ", "),
                     count > most ? fmt::format(" and {} more", count - most) : "");
}

void draw_lack(Printer& out, const Summary& summary, const std::vector<std::string>& unknown) {
  const Causal& causal = *summary.causal;
  if (!causal.obstacle.empty()) return out.paragraph(causal.obstacle, Ink::warning, 0);
  if (causal.experiments != 0 && unknown.empty()) return;
  const std::string names = list_text(unknown);
  out.paragraph(fmt::format("There is too little data{}{}. Give the same quern causal command "
                            "again, with these flags:",
                            names.empty() ? "" : " for ", names),
                Ink::warning, 0);
  out.line(fmt::format("  --append -o {} --budget {:.0f}s", shell_quoted(summary.path.string()),
                       std::ceil(causal.time_lacking.value_or(10 * summary.wall).count())));
  out.gap();
}

void draw_curves(Printer& out, const Causal& causal, const ViewOptions& options) {
  std::set<std::uint32_t> percents;
  for (const Prediction& prediction : causal.predictions) {
    for (const auto& [percent, effect] : prediction.effects) percents.insert(percent);
  }
  std::vector<std::string> titles;
  titles.reserve(percents.size());
  Table table{{{"of a step"}}, {}};
  for (const std::uint32_t percent : percents)
    table.columns.push_back({titles.emplace_back(fmt::format("{}% faster", percent))});
  table.columns.insert(table.columns.end(), {{"", Column::Align::left, Ink::faint}, {"target"}});
  for (const Prediction& prediction : causal.predictions) {
    if (prediction.share == 0) continue;
    std::vector<std::string>& row = table.rows.emplace_back(1, share_text(prediction.share));
    for (const std::uint32_t percent : percents) {
      const auto effect = prediction.effects.find(percent);
      const bool is_known = effect != prediction.effects.end() && effect->second.is_known();
      row.push_back(is_known ? fmt::format("{}% ±{}", points_text(effect->second.gain->value),
                                           points_text(effect->second.gain->margin))
                             : "?");
    }
    row.insert(row.end(), {std::string(format::name_of(prediction.kind)),
                           shown_name(prediction.label, prediction.name, options)});
  }
  draw_top(out, std::move(table), options);
}

}  // namespace

void draw_answers(Printer& out, const Summary& summary, const ViewOptions& options) {
  const Causal& causal = *summary.causal;
  const std::size_t most = options.top.value_or(usual_answers);
  std::vector<std::string> unknown;
  std::vector<std::string> absent;
  std::size_t known = 0;
  for (const Prediction& prediction : causal.predictions) {
    const Effect& effect = prediction.effects.at(causal.percent);
    if (prediction.share == 0 || !effect.is_known()) {
      (prediction.share == 0 ? absent : unknown)
          .push_back(fmt::format("\"{}\"", shown_name(prediction.name)));
    } else if (++known <= most || most == 0) {
      out.paragraph(fmt::format("{}. {}", known, sentence_for(prediction, causal, options)),
                    Ink::plain, 3);
    }
  }
  if (most != 0 && known > most)
    out.paragraph(fmt::format("…and {} more", known - most), Ink::faint);
  if (!absent.empty())
    out.paragraph(fmt::format("In no step of their experiments: {}.", list_text(absent)),
                  Ink::faint, 0);
  out.gap();
  draw_lack(out, summary, unknown);
  if (causal.experiments > 0) draw_method(out, causal);
}

void draw_causal(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("What a change would pay");
  if (!summary.causal)
    return out.paragraph("This needs experiments. Make them with: quern causal -- ./app");
  draw_answers(out, summary, options);
  if (summary.causal->predictions.empty()) return;
  out.heading("The program's gain at each speed-up");
  draw_curves(out, *summary.causal, options);
}

void draw_what_if(Printer& out, const Summary& summary, const ViewOptions& /*options*/) {
  out.heading("What a change would pay, by replaying the trace");
  const WhatIf& what_if = *summary.what_if;
  for (const WhatIf::Answer& answer : what_if.answers) {
    const Speedup& first = answer.speedups.front();
    const std::string change =
        answer.speedups.size() > 1
            ? "Doing all of that"
            : fmt::format("Making \"{}\" {:g}% faster", first.name, 100 * first.part);
    const double gain = what_if.gain_of(answer);
    const std::string outcome =
        gain < 0.0005
            ? "does nothing for the program"
            : fmt::format("makes the program {}% faster: {} in place of {}", points_text(gain),
                          time_text(answer.would_take), time_text(what_if.took));
    out.paragraph(fmt::format("{} {}. {} for {}.", change, outcome,
                              answer.speedups.size() > 1 ? "They ran" : "It ran",
                              time_text(answer.own_time)));
  }
  out.paragraph(
      "Faster means in less time. A replay cannot see contention for memory, caches or the "
      "network.",
      Ink::faint, 0);
}

}  // namespace quern::report

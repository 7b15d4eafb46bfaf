// SPDX-License-Identifier: Apache-2.0
#include "report/diff_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/stable_order.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Comparison;
using analysis::Gate;
using analysis::Verdict;
using Change = Comparison::Change;

constexpr std::size_t usual_changes = 15;
constexpr std::size_t names_in_a_sentence = 3;
constexpr std::size_t longest_name_in_a_sentence = 60;

std::string subject_of(const Change& change, const ViewOptions& options) {
  return (change.kind == analysis::Results::Kind::region ? "region " : "") +
         shown_name(change.label, change.name, options);
}

bool is_news(const Change& change) { return change.matters && change.verdict < Verdict::unsure; }

std::string tally_of(const Comparison& comparison) {
  std::array<std::size_t, analysis::verdict_names.size()> counts{};
  std::size_t small = 0;
  for (const Change& change : comparison.changes)
    ++(change.matters ? counts[static_cast<std::size_t>(change.verdict)] : small);
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (counts[index] > 0)
      parts.push_back(
          fmt::format("{} {}", count_text(counts[index]), analysis::verdict_names[index]));
  }
  if (small > 0) parts.push_back(count_text(small) + " too small to matter");
  return parts.empty() ? "Nothing was timed." : fmt::format("In all: {}.", fmt::join(parts, ", "));
}

// No change is too small to show, so a difference gets its own column.
template <typename Sheet>
void draw_counts(Sheet& sheet, const Comparison& comparison) {
  if (comparison.is_of_benchmarks || comparison.base.executions == 0) return;
  if (comparison.counts.empty()) {
    sheet.gap();
    return sheet.paragraph("Calls, allocations, copies and peak memory are unchanged.");
  }
  sheet.heading("Counts that changed, in one execution");
  Table table{{{"change", Column::Align::right, Ink::strong},
               {"base"},
               {"new"},
               {"measure", Column::Align::left},
               {"of"}},
              {}};
  for (const Comparison::CountChange& count : comparison.counts) {
    const auto text = [&](double value) { return figure_text(count.measure->unit, value); };
    table.rows.push_back(
        {(count.next > count.base ? "+" : "-") + text(std::abs(count.next - count.base)),
         text(count.base), text(count.next), title_of(*count.measure), shown_name(count.subject)});
  }
  sheet.table(table);
}

template <typename Detail>
std::string names_of(const Gate::Changes& changes, const ViewOptions& options, Detail detail) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::min(changes.size(), names_in_a_sentence); ++index) {
    names.push_back(fmt::format(
        "\"{}\"{}", elided(subject_of(*changes[index], options), longest_name_in_a_sentence),
        detail(*changes[index])));
  }
  if (changes.size() > names.size())
    names.push_back(fmt::format("and {} more", count_text(changes.size() - names.size())));
  return fmt::to_string(fmt::join(names, ", "));
}

template <typename Sheet>
void draw_gate(Sheet& sheet, const Gate& gate, const ViewOptions& options) {
  const std::string limit = fmt::format("{:g}%", 100 * gate.limit.slowdown.value_or(0));
  const std::string growth = fmt::format("{:g}%", 100 * gate.limit.growth.value_or(0));
  if (gate.outcome == Gate::Outcome::inconclusive)
    return sheet.paragraph("Inconclusive. " + *gate.obstacle, Ink::strong);
  if (!gate.too_slow.empty()) {
    const auto slowdown = [](const Change& change) {
      return " (" + change_text(*change.ratio) + ")";
    };
    sheet.paragraph(fmt::format("Failed. Over {} slower: {}.", limit,
                                names_of(gate.too_slow, options, slowdown)),
                    Ink::strong);
  }
  if (!gate.vanished.empty()) {
    sheet.paragraph(
        fmt::format(
            "Failed. No longer there: {}. If that is meant, refresh the base or use --exclude.",
            names_of(gate.vanished, options, [](const Change&) { return ""; })),
        Ink::strong);
  }
  if (!gate.grown.empty()) {
    const Comparison::CountChange& first = *gate.grown.front();
    sheet.paragraph(
        fmt::format(
            "Failed. Grown by over {}: the {} of {}{}.", growth, title_of(*first.measure),
            elided(first.subject, longest_name_in_a_sentence),
            gate.grown.size() > 1 ? ", and " + count_text(gate.grown.size() - 1) + " more" : ""),
        Ink::strong);
  }
  if (gate.outcome == Gate::Outcome::failed) return;
  std::string passed = "Passed.";
  if (gate.limit.slowdown) passed += fmt::format(" Nothing was found to be over {} slower.", limit);
  if (gate.limit.growth) passed += fmt::format(" No count grew by over {}.", growth);
  sheet.paragraph(passed, Ink::strong);
  if (gate.in_doubt.empty()) return;
  Gate::Changes worst = gate.in_doubt;
  analysis::sort_stably(worst,
                        [](const Change* a, const Change* b) { return a->ratio > b->ratio; });
  const auto most = [](const Change& change) {
    return change.interval ? " (up to " + change_text(change.interval->high) + ")" : "";
  };
  sheet.paragraph(fmt::format("Too noisy to rule that out: {}. --strict would not pass them.",
                              names_of(worst, options, most)),
                  Ink::warning);
}

}  // namespace

std::string interval_text(const Comparison::Interval& interval) {
  return change_text(interval.low) + " to " + change_text(interval.high);
}

template <typename Sheet>
void draw_changes(Sheet& sheet, const Comparison& comparison, const ViewOptions& options) {
  Table table{{{"change", Column::Align::right, Ink::strong},
               {"interval"},
               {"verdict", Column::Align::left},
               {"base"},
               {"new"},
               {comparison.is_of_benchmarks ? "benchmark" : "kernel or region"}},
              {}};
  bool shows_total = false;
  for (const Change& change : comparison.changes) {
    const bool is_shown =
        options.top ? *options.top == 0 || table.rows.size() < *options.top
                    : is_news(change) || (change.matters && table.rows.size() < usual_changes);
    if (!is_shown) continue;
    shows_total |= change.basis == analysis::Basis::total;
    const auto time = [&](const std::optional<analysis::Seconds>& value) {
      return (value ? call_text(*value) : "-") +
             (change.basis == analysis::Basis::total ? "‡" : " ");
    };
    table.rows.push_back(
        {change.ratio ? change_text(*change.ratio) : "",
         change.interval ? interval_text(*change.interval) : "",
         std::string(analysis::verdict_names[static_cast<std::size_t>(change.verdict)]),
         time(change.base), time(change.next), subject_of(change, options)});
  }
  if (!table.rows.empty()) sheet.table(table);
  sheet.paragraph(tally_of(comparison) +
                  (table.rows.size() < comparison.changes.size() ? " --top 0 lists all." : ""));
  if (table.rows.empty()) return;
  std::string note = "Times are of the mean call.";
  if (comparison.design == analysis::Design::history)
    note += " The base is what the history predicts for the machine as it was.";
  if (shows_total)
    note += " ‡ All calls of an execution, since there are now fewer and longer ones.";
  sheet.paragraph(note, Ink::faint);
}

template <typename Sheet>
void draw_diff(Sheet& sheet, const Comparison& comparison, const std::optional<Gate>& gate,
               const ViewOptions& options) {
  const char* unit = comparison.is_of_benchmarks ? "repetitions" : "executions";
  if (comparison.design == analysis::Design::history) {
    sheet.line(fmt::format("quern: {} against {} in {}", elided(comparison.next.source, 30),
                           count_text(comparison.base.executions, "result"),
                           elided(comparison.base.source, 30)),
               Ink::strong);
  } else if (comparison.design == analysis::Design::in_turns) {
    sheet.line(
        fmt::format("quern: {} of executions", count_text(comparison.base.executions, "pair")),
        Ink::strong);
    sheet.line("base: " + elided(comparison.base.source, 72));
    sheet.line("new:  " + elided(comparison.next.source, 72));
  } else {
    sheet.line(fmt::format("quern: {} against {}   {} and {} {}",
                           elided(comparison.next.source, 30), elided(comparison.base.source, 30),
                           comparison.next.executions, comparison.base.executions, unit),
               Ink::strong);
  }
  sheet.gap();
  draw_changes(sheet, comparison, options);
  draw_counts(sheet, comparison);
  sheet.gap();
  for (const analysis::Warning& warning : comparison.warnings)
    sheet.paragraph("Warning: " + warning.message, Ink::warning);
  const auto lack = analysis::lack_of_data(comparison);
  if (lack && (!gate || (gate->limit.slowdown && gate->outcome != Gate::Outcome::inconclusive)))
    sheet.paragraph("Warning: " + *lack, Ink::warning);
  sheet.gap();
  if (gate) draw_gate(sheet, *gate, options);
}

std::vector<std::string> gate_sentences(const Gate& gate) {
  struct {
    void paragraph(std::string text, Ink /*ink*/) { sentences.push_back(std::move(text)); }
    std::vector<std::string> sentences;
  } sheet;
  draw_gate(sheet, gate, {});
  return sheet.sentences;
}

template void draw_changes(Printer&, const Comparison&, const ViewOptions&);
template void draw_changes(Markdown&, const Comparison&, const ViewOptions&);
template void draw_diff(Printer&, const Comparison&, const std::optional<Gate>&,
                        const ViewOptions&);
template void draw_diff(Markdown&, const Comparison&, const std::optional<Gate>&,
                        const ViewOptions&);

}  // namespace quern::report

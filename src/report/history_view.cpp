// SPDX-License-Identifier: Apache-2.0
#include "report/history_view.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "analysis/history/steps.hpp"
#include "report/diff_view.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Finding;
using analysis::Findings;
using analysis::History;
using analysis::LastingChange;

constexpr std::size_t usual_findings = 10;
constexpr std::size_t kernels_of_a_finding = 5;
constexpr std::size_t usual_machines = 8;

std::string day_text(analysis::Seconds since_1970) {
  constexpr double year_3000 = 3.25e10;
  return fmt::format(
      "{:%Y-%m-%d}",
      fmt::gmtime(static_cast<std::time_t>(std::clamp(since_1970.count(), 0.0, year_3000))));
}

std::string_view noun_for(const History& history) {
  return history.is_of_benchmarks ? "benchmark" : "kernel";
}

std::string name_of_series(const History::Series& series, const ViewOptions& options) {
  return (series.key.first == analysis::Results::Kind::region ? "region " : "") +
         shown_name(series.label, series.name, options);
}

// Such as the version of Kokkos, which may be the cause.
std::vector<std::string> settings_that_changed(const History& history, const Finding& finding) {
  const auto& series = history.series[finding.changes.front().series];
  const std::size_t after = analysis::place_in(series.points, finding.entry);
  if (after == 0) return {};
  const auto& before = history.entries[series.points[after - 1].entry].setting;
  std::vector<std::string> remarks;
  for (const auto& [what, now] : history.entries[series.points[after].entry].setting) {
    const auto then = before.find(what);
    if (what.find("Kokkos") == std::string::npos || then == before.end() || then->second == now ||
        then->second.empty() || now.empty())
      continue;
    remarks.push_back(
        fmt::format("The {} changed here too, from {} to {}.", what, then->second, now));
  }
  return remarks;
}

template <typename Sheet>
void draw_finding(Sheet& sheet, const History& history, const Finding& finding, std::size_t number,
                  const ViewOptions& options) {
  sheet.heading(fmt::format("{}. {}", number, headline_of(history, finding)));
  for (const std::string& remark : remarks_on(history, finding)) sheet.paragraph(remark);
  const auto have_calls_changed = [](const LastingChange& change) {
    return std::abs(change.ratio_of_calls - 1) > 0.05;
  };
  const bool shows_calls =
      std::any_of(finding.changes.begin(), finding.changes.end(), have_calls_changed);
  Table table{{{"change", Column::Align::right, Ink::strong},
               {"interval"},
               {"before"},
               {"after"},
               {"calls"},
               {noun_for(history)}},
              {}};
  for (const LastingChange& change : finding.changes) {
    if (options.top != 0 && table.rows.size() == kernels_of_a_finding) break;
    table.rows.push_back(
        {change_text(change.ratio), interval_text({change.low, change.high}),
         call_text(change.before), call_text(change.before * change.ratio),
         have_calls_changed(change) ? change_text(change.ratio_of_calls) : "",
         name_of_series(history.series[change.series], options) +
             (change.machine ? fmt::format(" (on machine {})", *change.machine + 1) : "")});
  }
  if (!shows_calls) {
    table.columns.erase(table.columns.end() - 2);
    for (std::vector<std::string>& row : table.rows) row.erase(row.end() - 2);
  }
  sheet.table(table);
  if (const std::size_t rest = finding.changes.size() - table.rows.size(); rest > 0)
    sheet.paragraph(fmt::format("…and {} more", count_text(rest)), Ink::faint);
}

template <typename Sheet>
void draw_machines(Sheet& sheet, const History& history, const Findings& findings,
                   const ViewOptions& options) {
  if (history.machines.size() < 2) return;
  sheet.heading("Kinds of machine");
  Table table{
      {{"number"}, {"results"}, {"time"}, {"first used for", Column::Align::left}, {"machine"}},
      {}};
  for (std::size_t index = 0; index < history.machines.size(); ++index) {
    if (options.top != 0 && index == usual_machines) break;
    const analysis::MachineUse& use = findings.machines[index];
    table.rows.push_back(
        {count_text(index + 1), count_text(use.results), use.ratio ? change_text(*use.ratio) : "",
         elided(name_of_entry(history.entries[use.first]), 24), history.machines[index]});
  }
  sheet.table(table);
  sheet.paragraph("Times are only compared within a kind. The time here is that of the median " +
                      std::string(noun_for(history)) + ", against the earlier kinds.",
                  Ink::faint);
}

}  // namespace

std::string name_of_entry(const History::Entry& entry) {
  constexpr std::size_t whole_hash = 40;
  constexpr std::size_t short_hash = 10;
  const std::string& commit = entry.provenance.commit;
  if (commit.empty() || entry.provenance.is_dirty()) return entry.source;
  return commit.size() >= whole_hash ? commit.substr(0, short_hash) : commit;
}

std::string headline_of(const History& history, const Finding& finding) {
  const auto slower = static_cast<std::size_t>(
      std::count_if(finding.changes.begin(), finding.changes.end(),
                    [](const LastingChange& change) { return change.ratio > 1; }));
  const std::size_t faster = finding.changes.size() - slower;
  const bool is_of_leaves = history.series[finding.changes.front().series].is_leaf();
  const std::string_view noun = is_of_leaves ? noun_for(history) : "region";
  std::string what = fmt::format("{} became {}", count_text(slower > 0 ? slower : faster, noun),
                                 slower > 0 ? "slower" : "faster");
  if (slower > 0 && faster > 0) what += fmt::format(" and {} faster", count_text(faster));
  const History::Entry& entry = history.entries[finding.entry];
  const auto date =
      entry.provenance.committed ? entry.provenance.committed : entry.provenance.measured;
  return fmt::format("{} {} {}{}", what, finding.is_of_machine ? "between results of" : "at",
                     name_of_entry(entry), date ? " (" + day_text(*date) + ")" : "");
}

std::vector<std::string> remarks_on(const History& history, const Finding& finding) {
  const History::Entry& entry = history.entries[finding.entry];
  std::vector<std::string> remarks;
  if (finding.is_of_machine) {
    remarks.push_back(
        "The commit is the same on both sides, so the machine or its software changed. "
        "The first result after that is " +
        entry.source + ".");
  } else if (!entry.provenance.subject.empty()) {
    remarks.push_back("\"" + entry.provenance.subject + "\"");
  }
  const auto& [earliest, latest] =
      std::tie(history.entries[finding.earliest], history.entries[finding.latest]);
  if (earliest.revision != latest.revision) {
    remarks.push_back(fmt::format("The noise leaves open which of the {} from {} to {} it was.",
                                  count_text(latest.revision - earliest.revision + 1),
                                  name_of_entry(earliest), name_of_entry(latest)));
  }
  if (finding.is_of_all && !finding.is_of_machine) {
    remarks.emplace_back(
        "Nearly everything moved, on the same kind of machine. To rule out a change of the "
        "system's "
        "software, run this commit and the one before it with quern diff --run.");
  }
  const bool lists_run =
      history.series[finding.changes.front().series].key.first == analysis::Results::Kind::run;
  if (finding.ratio_of_run && !lists_run)
    remarks.push_back(
        fmt::format("The whole run changed by {}.", change_text(*finding.ratio_of_run)));
  for (std::string& remark : settings_that_changed(history, finding))
    remarks.push_back(std::move(remark));
  return remarks;
}

std::vector<std::string> caveats_of(const History& history, const Findings& findings) {
  std::vector<std::string> caveats;
  caveats.reserve(history.warnings.size());
  for (const analysis::Warning& warning : history.warnings) caveats.push_back(warning.message);
  if (findings.too_short > 0) {
    caveats.push_back(fmt::format("{} fewer than {} results, which is too few to show a change.",
                                  count_text(findings.too_short, "series has|series have"),
                                  2 * analysis::least_of_a_level));
  }
  std::vector<std::string> replaced_at;
  for (const analysis::MachineUse& use : findings.machines) {
    if (use.replaces_others) replaced_at.push_back(name_of_entry(history.entries[use.first]));
  }
  if (!replaced_at.empty()) {
    const std::size_t shown = std::min(replaced_at.size(), usual_machines);
    caveats.push_back(
        fmt::format("The machine was replaced at {}{}. That is not listed as a change, and a "
                    "change of the code "
                    "at that very point cannot be seen.",
                    fmt::join(replaced_at.data(), replaced_at.data() + shown, ", "),
                    shown < replaced_at.size() ? " and later" : ""));
  }
  return caveats;
}

template <typename Sheet>
void draw_history(Sheet& sheet, const History& history, const Findings& findings,
                  const ViewOptions& options) {
  constexpr std::array orders{"in git's order", "by the commits' dates", "by date", "by name"};
  std::size_t leaves = 0;
  for (std::size_t index = 0; index < history.series.size(); ++index)
    leaves += findings.is_shown[index] && history.series[index].is_leaf() ? 1U : 0U;
  sheet.line(fmt::format("quern: {} of {}, {}", count_text(history.entries.size(), "result"),
                         count_text(leaves, noun_for(history)),
                         orders[static_cast<std::size_t>(history.order)]),
             Ink::strong);
  const std::size_t all = findings.list.size();
  const std::size_t shown =
      options.top == 0 ? all : std::min(all, options.top.value_or(usual_findings));
  for (std::size_t index = 0; index < shown; ++index)
    draw_finding(sheet, history, findings.list[index], index + 1, options);
  sheet.gap();
  sheet.paragraph(
      all == 0 ? "No lasting change was found. A change must hold for three results, so use quern "
                 "diff for the newest."
               : fmt::format("In all: {}, the greatest first. Times are of the mean call.{}",
                             count_text(all, "finding"), shown < all ? " --top 0 lists all." : ""));
  draw_machines(sheet, history, findings, options);
  sheet.gap();
  for (const std::string& caveat : caveats_of(history, findings))
    sheet.paragraph("Warning: " + caveat, Ink::warning);
}

template void draw_history(Printer&, const History&, const Findings&, const ViewOptions&);
template void draw_history(Markdown&, const History&, const Findings&, const ViewOptions&);

}  // namespace quern::report

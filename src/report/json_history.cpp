// SPDX-License-Identifier: Apache-2.0
// A history's findings as the JSON object that docs/reference/history.md describes.
#include <array>

#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"

namespace quern::report {
namespace {

using analysis::History;

Json commit_of(const History::Entry& entry) {
  return entry.provenance.commit.empty() ? Json() : Json(as_utf8(entry.provenance.commit));
}

Json describe_lasting(const History& history, const analysis::LastingChange& change,
                      const analysis::Finding& finding, std::size_t number) {
  const History::Series& series = history.series[change.series];
  return {{"label", as_utf8(series.label)},
          {"source", as_utf8(history.entries[change.entry].source)},
          {"commit", commit_of(history.entries[change.entry])},
          {"ratio", change.ratio},
          {"low", change.low},
          {"high", change.high},
          {"name", as_utf8(series.name)},
          {"kind", analysis::kind_names[static_cast<std::size_t>(series.key.first)]},
          {"before_s", change.before.count()},
          {"calls_ratio", change.ratio_of_calls},
          {"machine", change.machine ? Json(*change.machine + 1) : Json()},
          {"finding", number},
          {"earliest", as_utf8(history.entries[finding.earliest].source)},
          {"latest", as_utf8(history.entries[finding.latest].source)}};
}

}  // namespace

void write_json(std::ostream& stream, const History& history, const analysis::Findings& findings) {
  Json changes = Json::array();
  Json machine_changes = Json::array();
  for (std::size_t index = 0; index < findings.list.size(); ++index) {
    const analysis::Finding& finding = findings.list[index];
    for (const analysis::LastingChange& change : finding.changes) {
      (finding.is_of_machine ? machine_changes : changes)
          .push_back(describe_lasting(history, change, finding, index + 1));
    }
  }
  Json machines = Json::array();
  for (const analysis::MachineUse& use : findings.machines) {
    machines.push_back({{"number", machines.size() + 1},
                        {"description", as_utf8(history.machines[machines.size()])},
                        {"results", use.results},
                        {"source", as_utf8(history.entries[use.first].source)},
                        {"ratio", or_null(use.ratio)},
                        {"replaces_others", use.replaces_others}});
  }
  constexpr std::array orders{"git", "commit-date", "date", "name"};
  write_json(stream, Json{{"schema", schema},
                          {"changes", std::move(changes)},
                          {"machine_changes", std::move(machine_changes)},
                          {"machines", std::move(machines)},
                          {"results", history.entries.size()},
                          {"order", orders[static_cast<std::size_t>(history.order)]},
                          {"warnings", array_of(history.warnings,
                                                [](const auto& each) { return json_of(each); })}});
}

}  // namespace quern::report

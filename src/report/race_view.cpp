// SPDX-License-Identifier: Apache-2.0
#include "report/race_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/stable_order.hpp"
#include "report/json_parts.hpp"
#include "secrets/masking.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Race;
using Standing = Race::Standing;

std::string setting_text(const Race::Entry& entry) {
  return secrets::text_without_secrets(analysis::text_of(entry.setting));
}

std::string_view standing_text(const Race::Entry& entry) {
  return Race::standing_names[static_cast<std::size_t>(entry.standing)];
}

Table ranking_of(const Race& race) {
  std::vector<const Race::Entry*> order;
  for (const Race::Entry& entry : race.entries()) order.push_back(&entry);
  analysis::sort_stably(order, [](const Race::Entry* a, const Race::Entry* b) {
    return std::pair(a->standing == Standing::failed, a->ratio) <
           std::pair(b->standing == Standing::failed, b->ratio);
  });
  Table table{{{"time"},
               {"change", Column::Align::right, Ink::strong},
               {"interval"},
               {"verdict", Column::Align::left},
               {"runs"},
               {"setting"}},
              {}};
  for (const Race::Entry* entry : order) {
    const bool has_run = entry->standing != Standing::failed;
    const auto& interval = entry->interval;
    table.rows.push_back({has_run ? time_text(entry->usual_time()) : "",
                          has_run && interval ? change_text(entry->ratio) : "",
                          has_run && interval ? interval_text(*interval) : "",
                          std::string(standing_text(*entry)), count_text(entry->results.executions),
                          setting_text(*entry)});
  }
  return table;
}

std::string conclusion_of(const Race& race) {
  const auto count = [&](Standing standing) {
    return static_cast<std::uint64_t>(
        std::count_if(race.entries().begin(), race.entries().end(),
                      [&](const Race::Entry& entry) { return entry.standing == standing; }));
  };
  if (const auto best = race.best()) {
    return fmt::format("{}: {}", count(Standing::slower) > 0 ? "Best" : "The only setting that ran",
                       setting_text(race.entries()[*best]));
  }
  if (count(Standing::unsure) == 0)
    return fmt::format("No winner. The fastest {} are within 2% of each other.",
                       count_text(count(Standing::equal), "setting"));
  return fmt::format(
      "No winner. Noise hides any difference between the fastest {}. A larger --budget may tell "
      "them apart.",
      count_text(count(Standing::equal) + count(Standing::unsure), "setting"));
}

}  // namespace

template <typename Sheet>
void draw_race(Sheet& sheet, const RaceReport& report, const ViewOptions& options) {
  const std::vector<Race::Entry>& entries = report.race.entries();
  sheet.line(fmt::format("quern: {} of {}", count_text(entries.size(), "setting"),
                         elided(report.command, 72)),
             Ink::strong);
  sheet.gap();
  sheet.table(ranking_of(report.race));
  sheet.paragraph("Times are of the whole command, and changes are from the first row.",
                  Ink::faint);
  if (const auto base = report.race.base(); base && report.kernels) {
    sheet.heading("From " + setting_text(entries[*base]) + " to the best");
    draw_changes(sheet, *report.kernels, options);
  }
  sheet.gap();
  sheet.line(conclusion_of(report.race), Ink::strong);
}

template void draw_race(Printer&, const RaceReport&, const ViewOptions&);
template void draw_race(Markdown&, const RaceReport&, const ViewOptions&);

void write_json(std::ostream& stream, const RaceReport& report) {
  const auto describe = [](const Race::Entry& entry) {
    Json variables = Json::object();
    for (const auto& [name, value] : entry.setting)
      variables[name] =
          value.empty() ? Json() : Json(as_utf8(secrets::metadata_without_secrets(name, value)));
    const bool has_run = entry.standing != Standing::failed;
    return Json{{"variables", variables},
                {"verdict", standing_text(entry)},
                {"executions", entry.results.executions},
                {"wall_s", has_run ? Json(entry.usual_time().count()) : Json()},
                {"ratio", has_run ? Json(entry.ratio) : Json()},
                {"low", has_run && entry.interval ? Json(entry.interval->low) : Json()},
                {"high", has_run && entry.interval ? Json(entry.interval->high) : Json()}};
  };
  write_json(stream, Json{{"schema", schema},
                          {"command", as_utf8(report.command)},
                          {"settings", array_of(report.race.entries(), describe)},
                          {"best", or_null(report.race.best())},
                          {"base", or_null(report.race.base())},
                          {"comparison",
                           report.kernels ? json_of(*report.kernels, std::nullopt) : Json()}});
}

}  // namespace quern::report

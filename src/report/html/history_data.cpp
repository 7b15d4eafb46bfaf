// SPDX-License-Identifier: Apache-2.0
// Cuts a history down to what its page draws.
#include <algorithm>
#include <cmath>

#include "analysis/stable_order.hpp"
#include "report/history_view.hpp"
#include "report/html/pages.hpp"
#include "report/html/parts.hpp"

namespace quern::report {
namespace {

using analysis::History;

constexpr std::size_t most_charts = 2000;
constexpr std::size_t points_of_all_charts = 150'000;
constexpr std::size_t points_of_a_chart = 500;
constexpr std::size_t findings_on_a_page = 2000;

// Where there are too many, each stretch is shown by its median point.
analysis::Points thinned(const analysis::Points& points, std::size_t most) {
  if (points.size() <= most) return points;
  analysis::Points kept;
  for (std::size_t part = 0; part < most; ++part) {
    const auto bound = [&](std::size_t number) {
      return points.begin() + static_cast<std::ptrdiff_t>(points.size() * number / most);
    };
    analysis::Points stretch(bound(part), bound(part + 1));
    const auto middle = stretch.begin() + static_cast<std::ptrdiff_t>(stretch.size() / 2);
    std::nth_element(stretch.begin(), middle, stretch.end(),
                     [](const auto& a, const auto& b) { return a.log_time < b.log_time; });
    kept.push_back(*middle);
  }
  return kept;
}

}  // namespace

std::string html_page(const History& history, const analysis::Findings& findings) {
  std::vector<Json> steps(history.series.size(), Json::array());
  std::vector<double> greatest(history.series.size());
  for (std::size_t number = 0; number < findings.list.size(); ++number) {
    for (const analysis::LastingChange& change : findings.list[number].changes) {
      steps[change.series].push_back(
          {{"entry", change.entry}, {"ratio", change.ratio}, {"finding", number + 1}});
      greatest[change.series] = std::max(greatest[change.series], std::abs(std::log(change.ratio)));
    }
  }
  std::vector<std::size_t> shown;
  for (std::size_t index = 0; index < history.series.size(); ++index) {
    if (findings.is_shown[index]) shown.push_back(index);
  }
  analysis::sort_stably(shown, [&](std::size_t a, std::size_t b) {
    return std::pair(greatest[a], history.series[a].share) >
           std::pair(greatest[b], history.series[b].share);
  });
  std::vector<std::string> caveats = caveats_of(history, findings);
  if (shown.size() > most_charts) {
    caveats.push_back("The page has only the first " + std::to_string(most_charts) +
                      " charts. Choose others with --filter.");
    shown.resize(most_charts);
  }

  const std::size_t most_points =
      std::min(points_of_a_chart, points_of_all_charts / std::max<std::size_t>(shown.size(), 1));
  const auto describe_chart = [&](std::size_t index) {
    const History::Series& series = history.series[index];
    const analysis::Points points = thinned(series.points, most_points);
    return Json{
        {"name", page_text(series.name)},
        {"kind", analysis::kind_names[static_cast<std::size_t>(series.key.first)]},
        {"is_thinned", points.size() < series.points.size()},
        {"entries", array_of(points, [](const auto& point) { return point.entry; })},
        {"millilogs",
         array_of(points, [](const auto& point) { return std::lround(1000 * point.log_time); })},
        {"steps", std::move(steps[index])}};
  };
  const auto text_of = [](const std::string& text) { return page_text(text, 400); };
  const auto describe_finding = [&](const analysis::Finding& finding) {
    return Json{{"headline", text_of(headline_of(history, finding))},
                {"remarks", array_of(remarks_on(history, finding), text_of)},
                {"ratio", finding.changes.front().ratio},
                {"name", page_text(history.series[finding.changes.front().series].name)}};
  };
  return document_for(
      {{"page", "history"},
       {"names", array_of(history.entries,
                          [](const auto& entry) { return page_text(name_of_entry(entry), 60); })},
       {"machine_of", array_of(history.entries, [](const auto& entry) { return entry.machine; })},
       {"machines", array_of(history.machines, text_of)},
       {"findings", first_of(findings.list, findings_on_a_page, describe_finding)},
       {"charts", array_of(shown, describe_chart)},
       {"caveats", array_of(caveats, text_of)}});
}

}  // namespace quern::report

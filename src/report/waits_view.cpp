// SPDX-License-Identifier: Apache-2.0
// From a trace: who waited, what caused it, and the critical path.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/stable_order.hpp"
#include "analysis/waits/waits.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_wait_rows = 10;

std::string text_of(const Site& site, const ViewOptions& options) {
  if (!site.kind) return "(outside all regions)";
  std::string text = (site.kind == Kind::region ? "the code of " : "") +
                     shown_name(site.label, site.name, options);
  return site.within.empty() ? text : fmt::format("{}, in {}", text, fmt::join(site.within, "/"));
}

void ask_for_trace(Printer& out) {
  out.paragraph("This needs a trace. Record one with: quern run --trace -- ./app");
}

/// Adds up the rows that differ only in their rank.
class Merged {
 public:
  struct Row {
    std::string tag;
    std::string name;
    Seconds time{};
    std::vector<std::int32_t> ranks;  ///< the one with the most first
  };

  void add(std::string tag, std::string name, std::int32_t rank, Seconds time) {
    const auto [entry, is_new] = places_.try_emplace({tag, name}, rows_.size());
    if (is_new) rows_.push_back({std::move(tag), std::move(name), {}, {}});
    rows_[entry->second].time += time;
    rows_[entry->second].ranks.push_back(rank);
  }

  std::vector<Row> longest_first() {
    sort_stably(rows_, [](const Row& a, const Row& b) { return a.time > b.time; });
    return std::move(rows_);
  }

 private:
  std::map<std::pair<std::string, std::string>, std::size_t> places_;
  std::vector<Row> rows_;
};

void draw_quality(Printer& out, const Waits& waits) {
  std::string text = fmt::format("{} matched.", count_text(waits.messages.matched, "message"));
  if (waits.messages.unmatched > 0)
    text += fmt::format(" {} had no other end in the trace, so waits for them are missing.",
                        count_text(waits.messages.unmatched));
  if (!waits.clocks.empty() &&
      std::chrono::abs(waits.clocks.front().shift) > std::chrono::microseconds(1)) {
    text += fmt::format(" Clocks were set by the messages; that of {} moved most, by {}.",
                        waits.clocks.front().host,
                        time_text(std::chrono::abs(waits.clocks.front().shift)));
  }
  out.paragraph(text, Ink::faint);
}

}  // namespace

void draw_waits(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("What the ranks waited for");
  if (!summary.waits) return ask_for_trace(out);
  const Waits& waits = *summary.waits;
  Table causes{{{"waiting"}, {"share"}, {"delay"}, {"rank"}, {"cause"}}, {}};
  for (const Waits::Cause& cause : waits.causes) {
    causes.rows.push_back(
        {time_text(cause.waiting),
         summary.only_some_ranks ? "" : share_text(summary.share_of_run(cause.waiting)),
         cause.delay > Seconds{} ? time_text(cause.delay) : "-", std::to_string(cause.site.rank),
         text_of(cause.site, options)});
  }
  if (summary.only_some_ranks) causes.columns[1].title = "";
  draw_top(out, std::move(causes), options, usual_wait_rows);
  if (waits.causes.empty() && waits.waits.empty()) return draw_quality(out, waits);
  out.paragraph("Waiting is summed over all ranks. Delay is the most that one rank waited for it.",
                Ink::faint);

  out.heading("Where they waited");
  constexpr std::array<const char*, 3> kinds{"a late sender", "a late receiver", "a collective"};
  Merged merged;
  for (const Waits::Wait& wait : waits.waits)
    merged.add(kinds[static_cast<std::size_t>(wait.kind)], text_of(wait.site, options),
               wait.site.rank, wait.time);
  Table places{{{"waiting"}, {"share"}, {"most in"}, {"for", Column::Align::left}, {"call"}}, {}};
  for (const Merged::Row& row : merged.longest_first()) {
    places.rows.push_back({time_text(row.time), share_text(summary.share_of_run(row.time)),
                           fmt::format("rank {}", row.ranks.front()), row.tag, row.name});
  }
  draw_top(out, std::move(places), options, usual_wait_rows);
  draw_quality(out, waits);
}

void draw_critical_path(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading(summary.waits
                  ? fmt::format("Critical path, {}", time_text(summary.waits->critical_length))
                  : "Critical path");
  if (!summary.waits) return ask_for_trace(out);
  Merged merged;
  for (const Waits::Step& step : summary.waits->critical_path)
    merged.add(step.on_gpu ? "GPU" : "", text_of(step.site, options), step.site.rank, step.time);
  const bool shows_ranks = summary.job.ranks.size() > 1 || summary.only_some_ranks;
  Table table{{{"time"},
               {"share"},
               {"", Column::Align::left, Ink::bar},
               {shows_ranks ? "most in" : ""},
               {"", Column::Align::left, Ink::faint},
               {"name"}},
              {}};
  for (const Merged::Row& row : merged.longest_first()) {
    const double fraction = row.time / summary.waits->critical_length;
    table.rows.push_back({time_text(row.time), share_text(fraction), bar(fraction, 10),
                          shows_ranks ? fmt::format("rank {}", row.ranks.front()) : "", row.tag,
                          row.name});
  }
  draw_top(out, std::move(table), options, usual_wait_rows);
  out.paragraph("Only what is on this path can shorten the run. It leaves out MPI's start and end.",
                Ink::faint);
}

}  // namespace quern::report

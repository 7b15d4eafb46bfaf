// SPDX-License-Identifier: Apache-2.0
#include "report/live_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Kind;
using analysis::Live;
using analysis::Seconds;

constexpr Seconds worrying_quiet{2};

std::string rate_text(double per_second) {
  return per_second < 9.95 ? fmt::format("{:.1f}", per_second)
                           : count_text(static_cast<std::uint64_t>(std::llround(per_second)));
}

void draw_pace(Printer& out, const Live& live) {
  std::map<std::string_view, Live::Rate> families;
  for (const auto& [call, rate] : live.rates) {
    families[model::is_kernel(call.kind) ? "kernels"
             : call.kind == Kind::copy   ? "copies"
             : call.kind == Kind::fence  ? "fences"
                                         : "MPI calls"]
        .add(rate);
  }
  std::vector<std::string> parts;
  for (const std::string_view family : {"kernels", "copies", "fences", "MPI calls"}) {
    const Live::Rate& rate = families[family];
    if (rate.calls == 0 && family != "kernels") continue;
    parts.push_back(fmt::format("{} {}", rate_text(rate.calls), family));
    if (rate.bytes >= 1)
      parts.back() += fmt::format(" ({})", size_text(static_cast<std::uint64_t>(rate.bytes)));
  }
  out.paragraph(fmt::format("Each second: {}", fmt::join(parts, ", ")));
  for (const auto& [space, memory] : live.memory) {
    std::string text = fmt::format("{} memory: {} now, {} at the peak", elided(space, 32),
                                   size_text(memory.live_bytes), size_text(memory.peak_bytes));
    if (memory.growth >= 1)
      text += fmt::format(", up {} a second", size_text(static_cast<std::uint64_t>(memory.growth)));
    if (live.running > 1)
      text += fmt::format("; most on rank {}, {}", memory.largest_rank,
                          size_text(memory.largest_bytes));
    out.paragraph(text);
  }
}

// The innermost calls say most, so outer ones give way whole.
std::string place_text(const Live::Place& place, std::size_t room) {
  if (place.state == Live::State::ended) return "(ended)";
  std::vector<std::string_view> names;
  names.reserve(place.inside.size());
  for (const Live::Call& call : place.inside) names.push_back(call.name);
  const std::string_view state = place.state == Live::State::lost ? "(last seen) " : "";
  if (names.empty()) return fmt::format("{}(outside all regions)", state);
  for (auto first = names.begin();; ++first) {
    std::string text = fmt::format("{}{}{}", state, first != names.begin() ? "… > " : "",
                                   fmt::join(first, names.end(), " > "));
    if (width_of(text) <= room || first + 1 == names.end()) return text;
  }
}

void draw_places(Printer& out, const Live& live, const ViewOptions& options) {
  Table table{
      {{live.processes > 1 ? "ranks" : "", Column::Align::left, Ink::strong}, {"for"}, {"inside"}},
      {}};
  std::array<std::size_t, 2> widths{5, 3};
  for (const Live::Place& place : live.places) {
    const std::string ranks = analysis::ranks_text(place.ranks);
    const std::string list = ranks.substr(ranks.find(' ') + 1);
    const bool is_alike = place.shortest >= 0.9 * place.longest;
    table.rows.push_back({live.processes == 1 ? ""
                          : list.size() <= 24 ? list
                                              : fmt::format("{} and {} more", place.ranks.front(),
                                                            count_text(place.ranks.size() - 1)),
                          place.state == Live::State::ended
                              ? ""
                              : (is_alike ? "" : "up to ") + time_text(place.longest),
                          ""});
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], table.rows.back()[column].size());
  }
  const std::size_t room = out.width() - std::min(out.width(), widths[0] + widths[1] + 6);
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].back() = place_text(live.places[row], room);
  draw_top(out, std::move(table), options);
}

void draw_rates(Printer& out, const Live& live, const ViewOptions& options) {
  Table table{
      {{"share"}, {"", Column::Align::left, Ink::bar}, {"calls/s"}, {"mean"}, {"kernel or call"}},
      {}};
  for (const auto& [call, rate] : live.rates) {
    const double share = rate.busy / static_cast<double>(live.running);
    table.rows.push_back({share_text(share), bar(share, 12), rate_text(rate.calls),
                          rate.calls > 0 ? time_text(Seconds(rate.busy / rate.calls)) : "-",
                          (call.kind == Kind::fence ? "fence: " : "") + shown_name(call.name)});
  }
  if (!table.rows.empty()) draw_top(out, std::move(table), options);
}

}  // namespace

void draw_live(Printer& out, const Live& live, std::size_t rows) {
  const std::string state =
      live.is_over ? "ended"
      : live.processes > 1
          ? fmt::format("{} of {} running", count_text(live.running), count_text(live.processes))
      : live.running > 0 ? "running"
                         : "waiting";
  const std::string details =
      live.processes > 0 ? fmt::format("{}   {}", time_text(live.wall), state) : state;
  out.line(fmt::format("quern: {}   {}",
                       elided(command_text(live.command),
                              std::max(out.width(), details.size() + 20) - details.size() - 10),
                       details),
           Ink::strong);
  out.gap();
  if (live.processes == 0)
    return out.paragraph(live.is_over ? "The command sent no Kokkos event."
                                      : "No process has started Kokkos or MPI yet.");

  ViewOptions options;
  options.top = rows;
  if (live.running > 0) draw_pace(out, live);
  if (live.quiet >= worrying_quiet)
    out.paragraph(fmt::format("No call has begun or ended for {}{}.", time_text(live.quiet),
                              live.running > 1 ? " on any rank" : ""),
                  Ink::warning);
  out.gap();
  if (live.places.size() == 1 && live.places.front().state == Live::State::ended)
    return out.paragraph("Every process has ended.");
  draw_places(out, live, options);
  out.gap();
  draw_rates(out, live, options);
  if (live.has_snapshots)
    out.paragraph("This is from snapshots, and so a few seconds old.", Ink::faint);
}

}  // namespace quern::report

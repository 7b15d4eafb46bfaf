// SPDX-License-Identifier: Apache-2.0
#include "analysis/history/history.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "analysis/stable_order.hpp"
#include "analysis/statistics/estimates.hpp"
#include "format/affixes.hpp"
#include "text/units.hpp"

namespace quern::analysis {
namespace {

using Entry = History::Entry;
using Order = History::Order;

constexpr std::size_t shortest_hash = 7;

/// Each entry's place among the repository's commits, if all have one. Those that do get their
/// commit's full name, subject and date.
std::optional<std::vector<double>> places_in(const std::vector<Provenance>& repository,
                                             std::vector<Entry>& entries) {
  std::map<std::string_view, std::size_t> by_hash;
  for (const Provenance& commit : repository) by_hash.emplace(commit.commit, by_hash.size());
  std::vector<double> places;
  for (Entry& entry : entries) {
    const std::string name = entry.provenance.hash();
    const auto found = by_hash.lower_bound(name);
    if (name.size() < shortest_hash || found == by_hash.end() ||
        !format::starts_with(found->first, name))
      continue;
    const Provenance& commit = repository[found->second];
    const std::string suffix = entry.provenance.commit.substr(name.size());
    entry.provenance = {commit.commit + suffix, commit.subject, commit.committed,
                        entry.provenance.measured};
    places.push_back(static_cast<double>(found->second));
  }
  return places.size() == entries.size() ? std::optional(places) : std::nullopt;
}

// A result with no commit's date goes by its own, and a commit that was measured again stays where
// it first was.
std::vector<double> places_by_date(const std::vector<Entry>& entries) {
  const auto date_of = [](const Provenance& provenance) {
    return provenance.committed.value_or(provenance.measured.value_or(Seconds{})).count();
  };
  std::map<std::string_view, double> earliest;
  for (const Entry& entry : entries) {
    double& date =
        earliest.try_emplace(entry.provenance.commit, date_of(entry.provenance)).first->second;
    date = std::min(date, date_of(entry.provenance));
  }
  std::vector<double> places;
  places.reserve(entries.size());
  for (const Entry& entry : entries)
    places.push_back(entry.provenance.commit.empty() ? date_of(entry.provenance)
                                                     : earliest[entry.provenance.commit]);
  return places;
}

Order order_without_git(const std::vector<Entry>& entries) {
  const auto all = [&](auto has) { return std::all_of(entries.begin(), entries.end(), has); };
  if (all([](const Entry& entry) { return entry.provenance.committed.has_value(); }))
    return Order::commit_date;
  return all([](const Entry& entry) {
    return entry.provenance.committed || entry.provenance.measured;
  })
             ? Order::date
             : Order::name;
}

std::vector<std::size_t> order_of(std::vector<Entry>& entries,
                                  const std::vector<Provenance>& repository, Order& order) {
  const auto by_git = places_in(repository, entries);
  order = by_git ? Order::git : order_without_git(entries);
  const std::vector<double> places = by_git ? *by_git : places_by_date(entries);
  return stable_order(entries.size(), [&](std::size_t a, std::size_t b) {
    const std::pair first(places[a], entries[a].provenance.measured);
    const std::pair second(places[b], entries[b].provenance.measured);
    if (order != Order::name && first != second) return first < second;
    return strverscmp(entries[a].source.c_str(), entries[b].source.c_str()) < 0;
  });
}

// A cloud names its host anew for each job, which may write several files. A host that measured one
// kernel again and again is a kind of its own.
std::set<std::string> lasting_hosts(const History& history) {
  constexpr std::size_t least_uses = 5;
  std::map<std::string, std::size_t> numbers;
  std::vector<std::size_t> hosts;
  hosts.reserve(history.entries.size());
  for (const Entry& entry : history.entries)
    hosts.push_back(numbers.try_emplace(host_of(entry.setting), numbers.size()).first->second);
  std::set<std::string> lasting;
  for (const History::Series& series : history.series) {
    std::map<std::size_t, std::size_t> uses;
    for (const Point& point : series.points) {
      if (numbers.size() > 1 && ++uses[hosts[point.entry]] == least_uses)
        lasting.insert(host_of(history.entries[point.entry].setting));
    }
  }
  return lasting;
}

void number_machines(History& history) {
  const std::set<std::string> lasting = lasting_hosts(history);
  std::map<std::string, std::size_t> numbers;
  for (Entry& entry : history.entries) {
    std::string machine = machine_of(entry.setting);
    if (const std::string host = host_of(entry.setting); lasting.count(host) != 0)
      machine = fmt::format("{}: {}", host, machine);
    const auto [known, is_new] = numbers.try_emplace(machine, numbers.size());
    if (is_new) history.machines.push_back(machine);
    entry.machine = static_cast<std::uint32_t>(known->second);
  }
  for (History::Series& series : history.series) {
    for (Point& point : series.points) point.machine = history.entries[point.entry].machine;
  }
}

void number_revisions(std::vector<Entry>& entries) {
  for (std::size_t index = 1; index < entries.size(); ++index) {
    const std::string& commit = entries[index].provenance.commit;
    const bool is_same = !commit.empty() && !entries[index].provenance.is_dirty() &&
                         commit == entries[index - 1].provenance.commit;
    entries[index].revision = entries[index - 1].revision + (is_same ? 0 : 1);
  }
}

}  // namespace

Point point_of(const Results::Timed& timed) {
  const auto times_of = [&](auto figure) {
    std::vector<double> times;
    for (const Results::Sample& sample : timed.samples) {
      const std::optional<Seconds> time = sample.calls > 0 ? figure(sample) : std::nullopt;
      if (time > Seconds{}) times.push_back(time->count());
    }
    if (times.empty()) times.push_back(NAN);
    return times;
  };
  const auto log_of_least = [](const std::vector<double>& times) {
    return static_cast<float>(std::log(*std::min_element(times.begin(), times.end())));
  };
  using Sample = const Results::Sample&;
  const auto means =
      times_of([](Sample sample) { return std::optional(sample.total / sample.calls); });
  Point point;
  point.log_time = static_cast<float>(std::log(median(means)));
  point.calls = static_cast<float>(timed.calls_each());
  point.log_best_mean = log_of_least(means);
  point.log_best_median = log_of_least(times_of([](Sample sample) { return sample.median; }));
  point.log_fastest = log_of_least(times_of([](Sample sample) { return sample.min; }));
  return point;
}

std::size_t place_in(const Points& points, std::uint32_t entry) {
  const auto is_before = [&](const Point& point) { return point.entry < entry; };
  return static_cast<std::size_t>(std::partition_point(points.begin(), points.end(), is_before) -
                                  points.begin());
}

const Point* point_in(const Points& points, std::uint32_t entry) {
  const std::size_t place = place_in(points, entry);
  return place < points.size() && points[place].entry == entry ? &points[place] : nullptr;
}

const History::Series* History::find(const Results::Key& key) const {
  const auto found = std::partition_point(series.begin(), series.end(),
                                          [&](const Series& each) { return each.key < key; });
  return found != series.end() && found->key == key ? &*found : nullptr;
}

std::string machine_of(const std::map<std::string, std::string>& setting) {
  std::vector<std::string> parts;
  for (const auto& [key, layout] : {std::pair{"processor", "{}"},
                                    {"device", "{}"},
                                    {"GPU", "{}"},
                                    {"number of cores", "{} cores"},
                                    {"size of the caches", "caches of {}"},
                                    {"back end", "{}"},
                                    {"number of threads", "{} threads"},
                                    {"number of ranks", "{} ranks"}}) {
    const auto value = setting.find(key);
    if (value != setting.end() && !value->second.empty())
      parts.push_back(fmt::format(fmt::runtime(layout), value->second));
  }
  return parts.empty() ? "not described" : fmt::to_string(fmt::join(parts, ", "));
}

std::string host_of(const std::map<std::string, std::string>& setting) {
  const auto host = setting.find("host");
  return host != setting.end() ? host->second : "";
}

bool HistoryBuilder::note_as_seen(const Results& results) {
  if (!results.provenance.measured) return true;
  Seconds sum{};
  for (const auto& [key, timed] : results.times) sum += timed.sum().total;
  return seen_.emplace(*results.provenance.measured, sum, results.provenance.commit).second;
}

void HistoryBuilder::add(const Results& results) {
  if (!results.flaws.empty()) return leave_out(results.source + " " + results.flaws.front() + ".");
  if (!note_as_seen(results)) return;
  const auto entry = static_cast<std::uint32_t>(entries_.size());
  entries_.push_back({results.source, results.provenance, results.setting});
  has_runs_ = has_runs_ || !results.is_of_benchmarks;
  const Shares shares(results);
  for (const auto& [key, timed] : results.times) {
    Point point = point_of(timed);
    if (std::isnan(point.log_time)) continue;
    point.entry = entry;
    History::Series& series = series_[key];
    if (series.points.empty()) series = {key, timed.label, timed.name, 0, {}};
    series.share = std::max(series.share, shares.of(key.first, timed));
    series.points.push_back(point);
  }
}

bool HistoryBuilder::has_commits() const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [](const Entry& entry) { return !entry.provenance.commit.empty(); });
}

History HistoryBuilder::finish(const std::vector<Provenance>& repository) && {
  History history;
  history.is_of_benchmarks = !has_runs_;
  std::vector<std::uint32_t> places(entries_.size());
  for (const std::size_t index : order_of(entries_, repository, history.order)) {
    places[index] = static_cast<std::uint32_t>(history.entries.size());
    history.entries.push_back(std::move(entries_[index]));
  }
  number_revisions(history.entries);
  for (auto& [key, series] : series_) {
    for (Point& point : series.points) point.entry = places[point.entry];
    std::sort(series.points.begin(), series.points.end(),
              [](const Point& a, const Point& b) { return a.entry < b.entry; });
    history.series.push_back(std::move(series));
  }
  number_machines(history);
  if (!left_out_.empty()) {
    history.warnings.push_back(
        {"left-out",
         left_out_.size(),
         fmt::format("{} left out. {}{}", count_text(left_out_.size(), "result is|results are"),
                     left_out_.size() > 1 ? "For one: " : "",
                     *std::min_element(left_out_.begin(), left_out_.end())),
         {}});
  }
  return history;
}

}  // namespace quern::analysis

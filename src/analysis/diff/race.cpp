// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/race.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/diff/ratios.hpp"
#include "analysis/statistics/estimates.hpp"
#include "text/text.hpp"

namespace quern::analysis {
namespace {

// Logarithms of one's time over the other's, in each round that both ran.
std::vector<double> changes_between(const Race::Entry& one, const Race::Entry& other) {
  std::vector<double> changes;
  for (const auto& [round, time] : one.times) {
    if (const auto found = other.times.find(round); found != other.times.end())
      changes.push_back(std::log(time / found->second));
  }
  return changes;
}

bool seems_faster(const Race::Entry& one, const Race::Entry& other) {
  const std::vector<double> changes = changes_between(one, other);
  return (changes.size() >= least_executions ? TrimmedMean(changes).value : median(changes)) < 0;
}

}  // namespace

std::string text_of(const Setting& setting) {
  std::string text;
  for (const auto& [name, value] : setting)
    text += (text.empty() ? "" : " ") + name + "=" + (value.empty() ? "" : shell_quoted(value));
  return text;
}

Race::Race(const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) entries_.push_back({setting});
}

void Race::add(std::size_t index, const Results& execution) {
  Entry& entry = entries_[index];
  entry.results.append(execution);
  entry.times[rounds_] = execution.times.at({Results::Kind::run, ""}).sum().total;
}

void Race::fail(std::size_t index) {
  entries_[index].standing = Standing::failed;
  if (leader()) return;
  for (Entry& entry : entries_) {
    if (entry.standing == Standing::slower) entry.standing = Standing::unsure;
  }
}

// The first setting is probably the user's present one. It stays until its kernels can be compared.
std::vector<std::size_t> Race::runners() const {
  std::vector<std::size_t> runners;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const bool is_needed_as_base =
        index == 0 && rounds_ < pairs_of_first_look && entries_[index].standing != Standing::failed;
    if (is_in_play(index) || is_needed_as_base) runners.push_back(index);
  }
  return runners;
}

std::optional<std::size_t> Race::leader() const {
  std::optional<std::size_t> leader;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (is_in_play(index) && (!leader || seems_faster(entries_[index], entries_[*leader])))
      leader = index;
  }
  return leader;
}

std::optional<std::size_t> Race::best() const {
  const std::optional<std::size_t> index = leader();
  return index && entries_[*index].standing == Standing::best ? index : std::nullopt;
}

std::optional<std::size_t> Race::base() const {
  std::optional<std::size_t> base;
  for (std::size_t index = 0; best() && index < entries_.size(); ++index) {
    if (entries_[index].standing != Standing::slower) continue;
    if (index == 0) return index;
    if (!base || entries_[index].ratio < entries_[*base].ratio) base = index;
  }
  return base;
}

// The order within a round is random, so whatever the machine does is only noise. Any setting may
// lead by luck and at any look, and all of those share the chance of a false verdict.
void Race::judge() {
  constexpr double false_verdicts = 0.004;
  constexpr double looks = 10;
  constexpr double resolution = 0.01;
  constexpr double as_good = 0.02;
  const std::optional<std::size_t> first = leader();
  if (!first) return;
  const double tail = false_verdicts / looks / static_cast<double>(entries_.size());
  std::size_t in_play = 0;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    if (index == *first) std::tie(entry.ratio, entry.interval) = std::pair(1, std::nullopt);
    if (entry.standing == Standing::failed || index == *first) continue;
    const std::vector<double> changes = changes_between(entry, entries_[*first]);
    if (changes.size() >= least_executions) {
      const TrimmedMean change(changes);
      const double noise = std::max(
          student_t(change.degrees_of_freedom, tail) * std::sqrt(change.variance), resolution);
      entry.ratio = std::exp(change.value);
      entry.interval = {std::exp(change.value - noise), std::exp(change.value + noise)};
      // One that lost to an earlier leader comes back unless it loses to this one too.
      entry.standing = change.value > noise                       ? Standing::slower
                       : std::abs(change.value) + noise < as_good ? Standing::equal
                                                                  : Standing::unsure;
    }
    in_play += is_in_play(index) ? 1U : 0U;
  }
  const auto has = [&](Standing standing) {
    return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return &entry != &entries_[*first] && entry.standing == standing;
    });
  };
  entries_[*first].standing = in_play == 0            ? Standing::best
                              : has(Standing::unsure) ? Standing::unsure
                                                      : Standing::equal;
}

bool Race::end_round() {
  if (++rounds_ == next_look_) {
    judge();
    next_look_ = rounds_ == 6 ? pairs_of_first_look : rounds_ + rounds_ / 2;
  }
  const std::vector<std::size_t> next = runners();
  const auto is_unsure = [&](std::size_t index) {
    return entries_[index].standing == Standing::unsure;
  };
  return next.empty() || (next.size() == 1 && rounds_ >= least_executions) ||
         (rounds_ >= pairs_of_first_look && std::none_of(next.begin(), next.end(), is_unsure));
}

void Race::finish() { judge(); }

}  // namespace quern::analysis

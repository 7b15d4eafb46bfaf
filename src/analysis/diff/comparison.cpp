// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <iterator>
#include <set>
#include <tuple>

#include "analysis/stable_order.hpp"
#include "format/affixes.hpp"
#include "model/error.hpp"
#include "text/units.hpp"

namespace quern::analysis {
namespace {

using Change = Comparison::Change;

constexpr double as_good_as_same = 1.05;
constexpr double noise_of_counts = 0.1;
constexpr double fused_calls = 0.9;    // or fewer, of the base's
constexpr double longer_calls = 1.03;  // or more
constexpr double few_calls = 10;
constexpr double rare_share_factor = 10;  // since a first touch of pages varies so much

using Estimator = std::function<LogRatios(const std::vector<TimedPair>&)>;

const Results::Timed* if_called(const Results& results, const Results::Key& key) {
  const auto entry = results.times.find(key);
  return entry != results.times.end() && entry->second.sum().calls > 0 ? &entry->second : nullptr;
}

Verdict verdict_of(const Comparison::Interval& interval) {
  if (interval.low > 1) return Verdict::slower;
  if (interval.high < 1) return Verdict::faster;
  const bool is_narrow = interval.high <= as_good_as_same && interval.low >= 1 / as_good_as_same;
  return is_narrow ? Verdict::same : Verdict::unsure;
}

void judge_pair(Change& change, const TimedPair& pair, const std::optional<LogRatio>& ratio) {
  const auto finite_exp = [](double power) { return std::exp(std::clamp(power, -50.0, 50.0)); };
  if (!ratio) {
    change.base = pair.base->usual_call();
    change.next = pair.next->usual_call();
    if (*change.base > Seconds{}) change.ratio = *change.next / *change.base;
    return;
  }
  change.ratio = finite_exp(ratio->value);
  change.base = Seconds(finite_exp(ratio->base));
  change.next = *change.base * *change.ratio;
  change.interval = {finite_exp(ratio->low), finite_exp(ratio->high)};
  change.verdict = verdict_of(*change.interval);
  change.is_beyond_noise = ratio->is_beyond_noise;
}

double part_of_calls(const TimedPair& pair) {
  return pair.next->calls_each() / pair.base->calls_each();
}

/// Tells how much of the base's work the new side does, by the calls of whatever repeats.
class Workload {
 public:
  explicit Workload(const std::vector<TimedPair>& pairs) {
    for (const TimedPair& pair : pairs) {
      if (pair.base->calls_each() >= few_calls) parts_.push_back(part_of_calls(pair));
    }
    std::sort(parts_.begin(), parts_.end());
  }

  /// That part, if the pair does it in fewer and longer calls. The median is of the others.
  [[nodiscard]] std::optional<double> if_fused(const TimedPair& pair) const {
    if (parts_.size() < 2) return std::nullopt;
    const double part = std::min(parts_[(parts_.size() + 1) / 2], 1.0);
    const bool is_longer = pair.next->usual_call() > longer_calls * pair.base->usual_call();
    return is_longer && part_of_calls(pair) <= fused_calls * part ? std::optional(part)
                                                                  : std::nullopt;
  }

 private:
  std::vector<double> parts_;
};

Results::Timed as_totals(Results::Timed timed, double part) {
  for (Results::Sample& sample : timed.samples)
    sample = {sample.calls > 0 ? part : 0, sample.total, {}, {}};
  return timed;
}

template <typename Map>
std::set<typename Map::key_type> keys_of_either(const Map& first, const Map& second) {
  std::set<typename Map::key_type> keys;
  for (const Map* map : {&first, &second}) {
    for (const auto& [key, value] : *map) keys.insert(key);
  }
  return keys;
}

void note_shared_ratio(const std::vector<TimedPair>& pairs, const std::vector<Change>& changes,
                       Comparison& comparison) {
  std::vector<const Change*> controls;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (pairs[index].is_control() && changes[index].ratio) controls.push_back(&changes[index]);
  }
  if (controls.size() <= least_controls) return;
  sort_stably(controls, [](const Change* a, const Change* b) { return a->ratio < b->ratio; });
  const Change& middle = *controls[controls.size() / 2];
  comparison.shared_ratio = *middle.ratio;
  comparison.is_shared_firm = middle.verdict < Verdict::unsure;
}

void filter_and_order(std::vector<Change>& changes, const Filter& filter) {
  const auto is_left_out = [&](const Change& change) {
    return !filter.passes(change.label, change.name);
  };
  changes.erase(std::remove_if(changes.begin(), changes.end(), is_left_out), changes.end());
  const auto order = [](const Change& change) {
    return std::pair(!change.matters,
                     -std::abs(std::log(std::max(change.ratio.value_or(2), 1e-9))));
  };
  sort_stably(changes, [&](const Change& a, const Change& b) { return order(a) < order(b); });
}

// What a filter leaves out still helps to judge the machine.
void compare_times(const Results& base, const Results& next, const Filter& filter,
                   const Estimator& estimate, Comparison& comparison) {
  const Shares before(base);
  const Shares after(next);
  std::vector<TimedPair> pairs;
  std::vector<Change> changes;
  std::vector<Change>& all = comparison.changes;
  for (const Results::Key& key : keys_of_either(base.times, next.times)) {
    const Results::Timed* old = if_called(base, key);
    const Results::Timed* fresh = if_called(next, key);
    const Results::Timed* either = fresh != nullptr ? fresh : old;
    if (either == nullptr) continue;
    Change change;
    std::tie(change.kind, change.label, change.name) =
        std::tie(key.first, either->label, either->name);
    change.share = std::max(old != nullptr ? before.of(key.first, *old) : 0,
                            fresh != nullptr ? after.of(key.first, *fresh) : 0);
    change.is_rare = !base.is_of_benchmarks && either->calls_each() < few_calls;
    change.matters = base.is_of_benchmarks ||
                     change.share >= filter.min_share * (change.is_rare ? rare_share_factor : 1);
    if (old != nullptr && fresh != nullptr) {
      pairs.push_back({key, old, fresh, change.matters, change.is_rare});
      changes.push_back(std::move(change));
    } else if (key.first != Results::Kind::run) {
      change.verdict = old != nullptr ? Verdict::removed : Verdict::added;
      (old != nullptr ? change.base : change.next) = either->usual_call();
      all.push_back(std::move(change));
    }
  }

  std::deque<Results::Timed> totals;
  const Workload workload(pairs);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const std::optional<double> part = workload.if_fused(pairs[index]);
    if (!part || base.is_of_benchmarks) continue;
    changes[index].basis = Basis::total;
    pairs[index].base = &totals.emplace_back(as_totals(*pairs[index].base, 1));
    pairs[index].next = &totals.emplace_back(as_totals(*pairs[index].next, *part));
  }

  const LogRatios ratios = estimate(pairs);
  for (std::size_t index = 0; index < pairs.size(); ++index)
    judge_pair(changes[index], pairs[index], ratios[index]);
  note_shared_ratio(pairs, changes, comparison);
  std::move(changes.begin(), changes.end(), std::back_inserter(all));
  filter_and_order(all, filter);
}

// A case that cannot run on this machine reports an error on both sides.
void compare_failures(const Results& base, const Results& next, const Filter& filter,
                      Comparison& comparison) {
  std::size_t old_failures = 0;
  for (const auto& [label, message] : next.failed_cases) {
    if (!filter.passes(label, label)) continue;
    if (base.failed_cases.count(label) != 0) {
      ++old_failures;
    } else if (!comparison.newly_failed_case) {
      comparison.newly_failed_case = fmt::format("{}: {}", label, message);
    }
  }
  if (old_failures == 0) return;
  comparison.warnings.push_back({"cases-failed",
                                 old_failures,
                                 count_text(old_failures, "case reports|cases report") +
                                     " an error on both sides, and so cannot be compared.",
                                 {}});
}

// `whole` is the measure's sum over all subjects.
double noise_of(const Measure& measure, double before, double after, double whole) {
  if (measure.is_exact) return 1e-14 * before;
  const double negligible = 0.01 * whole;
  // A time has no samples to be judged by, so only half or twice as much is news.
  if (measure.column.unit == Unit::nanoseconds || measure.column.unit == Unit::seconds)
    return std::max(negligible, std::min(before, after));
  // Rare events vary by about the root of their number.
  return std::max(negligible, noise_of_counts * before + 4 * std::sqrt(std::max(before, after)));
}

void compare_counts(const Results& base, const Results& next, const Filter& filter,
                    Comparison& comparison) {
  const auto executions_of = [](const Results& side) {
    return static_cast<double>(std::max<std::size_t>(side.executions, 1));
  };
  std::vector<double> wholes(measures().size());
  for (const auto& [key, count] : base.counts) {
    if (filter.passes(key.second, key.second)) wholes[key.first] += count / executions_of(base);
  }
  std::vector<double> net_of_new_names(measures().size());
  for (const auto& key : keys_of_either(base.counts, next.counts)) {
    const auto count_in = [&](const Results& side) {
      const auto entry = side.counts.find(key);
      return entry != side.counts.end() ? entry->second / executions_of(side) : 0;
    };
    const double before = count_in(base);
    const double after = count_in(next);
    const Measure& measure = measures()[key.first];
    if (!measure.is_exact && base.counts.count(key) + next.counts.count(key) < 2) continue;
    const double noise = noise_of(measure, before, after, wholes[key.first]);
    if (std::abs(after - before) <= noise || !filter.passes(key.second, key.second)) continue;
    const double growth = measure.is_exact && before > 0 ? after / before - 1 : 0;
    comparison.counts.push_back({&measure.column, key.second, before, after, growth});
    if (before == 0 || after == 0) net_of_new_names[key.first] += after - before;
  }
  for (Comparison::CountChange& count : comparison.counts) {
    std::size_t place = 0;
    while (&measures()[place].column != count.measure) ++place;
    if (count.base == 0 && measures()[place].is_exact && net_of_new_names[place] > 0)
      count.growth = wholes[place] > 0 ? net_of_new_names[place] / wholes[place] : HUGE_VAL;
  }
}

void warn_about_settings(const Results& base, const Results& next, std::vector<Warning>& warnings) {
  for (const auto& [what, before] : base.setting) {
    const auto after = next.setting.find(what);
    if (after == next.setting.end() || before.empty() || after->second.empty() ||
        before == after->second)
      continue;
    const bool is_of_software = what == "back end" || format::starts_with(what, "Kokkos") ||
                                what == "number of threads" || what == "number of ranks";
    warnings.push_back(
        {is_of_software ? "backend-differs" : "machine-differs",
         1,
         fmt::format("The {} differs: {} in the base, and {} now.", what, before, after->second),
         {}});
  }
  for (const Results* side : {&base, &next}) {
    if (!side->is_filtered) continue;
    warnings.push_back({"filtered",
                        1,
                        fmt::format("{} holds only part of its run, so the rest looks added or "
                                    "removed. Save it with no filter, and filter the comparison.",
                                    side->source),
                        {}});
  }
  const auto is_timed_otherwise = [&](const auto& entry) {
    const auto other = next.times.find(entry.first);
    return other != next.times.end() && other->second.on_device != entry.second.on_device;
  };
  if (std::any_of(base.times.begin(), base.times.end(), is_timed_otherwise)) {
    warnings.push_back({"timing-differs",
                        1,
                        "Kernels were timed on a GPU on one side, and on the host on the other.",
                        {}});
  }
}

Comparison compare_with(const Results& base, const Results& next, const Filter& filter,
                        Design design, const Estimator& estimate) {
  if (base.is_of_benchmarks != next.is_of_benchmarks) {
    const auto [suite, run] = base.is_of_benchmarks ? std::tie(base, next) : std::tie(next, base);
    throw model::Error(
        fmt::format("{} is Google Benchmark's and {} is of a run. Name two of one kind.",
                    suite.source, run.source));
  }
  Comparison comparison;
  comparison.base = {base.source, base.executions, base.flaws};
  comparison.next = {next.source, next.executions, next.flaws};
  comparison.is_of_benchmarks = base.is_of_benchmarks;
  comparison.design = design;
  compare_times(base, next, filter, estimate, comparison);
  compare_failures(base, next, filter, comparison);
  compare_counts(base, next, filter, comparison);
  warn_about_settings(base, next, comparison.warnings);
  return comparison;
}

}  // namespace

Comparison compare(const Results& base, const Results& next, const Filter& filter, Design design) {
  return compare_with(base, next, filter, design,
                      design == Design::in_turns ? ratios_in_turns : ratios_of_stored);
}

Comparison compare(const RecentResults& recent, Results latest, const Results& next,
                   const Filter& filter) {
  for (const auto& [key, timed] : next.times) {
    const Point* point = if_called(latest, key) == nullptr ? recent.latest_of(key) : nullptr;
    if (point == nullptr) continue;
    const Results::Sample sample{
        point->calls, Seconds(point->calls * std::exp(point->log_time)), {}, {}};
    latest.times[key] = {timed.label, timed.name, timed.on_device, {sample}};
  }
  // Where hosts come and go, the history knows how they differ.
  const std::vector<History::Entry>& entries = recent.history->entries;
  if (host_of(entries[recent.entries.front()].setting) != host_of(latest.setting))
    latest.setting.erase("host");
  Comparison comparison = compare_with(
      latest, next, filter, Design::history,
      [&](const std::vector<TimedPair>& pairs) { return ratios_against(recent, pairs); });
  comparison.base.executions = recent.entries.size();
  return comparison;
}

}  // namespace quern::analysis

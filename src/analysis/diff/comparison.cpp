// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <tuple>

#include "analysis/stable_order.hpp"
#include "format/affixes.hpp"
#include "model/error.hpp"

namespace quern::analysis {
namespace {

using Change = Comparison::Change;

constexpr double as_good_as_same = 1.05;
constexpr double noise_of_counts = 0.1;
constexpr double fused_calls = 0.9;  // or fewer, of the base's

// A process's start, and a kernel's first touch of its pages, vary by amounts and not by ratios.
constexpr Seconds slack_of_a_start{0.01};
constexpr double slack_of_few_calls = 0.0025;  // of all kernels' time
constexpr double few_calls = 10;
constexpr double rare_share_factor = 10;  // below that, the slack would leave them unsure for ever

/// One side, with what its shares are of.
class Totals {
 public:
  explicit Totals(const Results& results) : results_(results) {
    for (const auto& [key, timed] : results.times) by_kind_[key.first] += timed.sum().total;
  }

  [[nodiscard]] const Results::Timed* find(const std::pair<Results::Kind, std::string>& key) const {
    const auto entry = results_.times.find(key);
    return entry != results_.times.end() && entry->second.sum().calls > 0 ? &entry->second
                                                                          : nullptr;
  }

  // A benchmark runs for as long as it is told to, so each counts alike.
  [[nodiscard]] double share_of(const Results::Timed* timed, Results::Kind kind) const {
    if (timed == nullptr) return 0;
    if (results_.is_of_benchmarks) return 1 / static_cast<double>(results_.times.size());
    const bool is_of_run = kind == Results::Kind::region && by_kind_.count(Results::Kind::run) != 0;
    const Seconds whole = by_kind_.at(is_of_run ? Results::Kind::run : kind);
    return whole > Seconds{} ? timed->sum().total / whole : 0;
  }

 private:
  const Results& results_;
  std::map<Results::Kind, Seconds> by_kind_;
};

// The mean is that of the median execution, since one stall should not set it.
Seconds call_time(const Results::Timed& timed, Basis basis) {
  std::vector<double> times;
  for (const Results::Sample& sample : timed.samples) {
    if (sample.calls == 0) continue;
    const bool is_fastest = basis == Basis::fastest && sample.min;
    times.push_back((is_fastest ? *sample.min : sample.total / sample.calls).count());
  }
  return Seconds(basis == Basis::fastest ? quantile(times, 0) : median(times));
}

bool is_rare(Results::Kind kind, const Results::Timed& timed) {
  return kind != Results::Kind::benchmark &&
         timed.sum().calls < few_calls * static_cast<double>(timed.samples.size());
}

double slack_for(const Change& change, const Results::Timed& timed) {
  const Results::Sample sum = timed.sum();
  const auto executions = static_cast<double>(timed.samples.size());
  if (change.kind == Results::Kind::run)
    return std::log1p(slack_of_a_start * executions / std::max(sum.total, Seconds(1e-6)));
  return change.is_rare ? std::log1p(slack_of_few_calls / std::max(change.share, 1e-6)) : 0;
}

Verdict verdict_of(const Comparison::Interval& interval) {
  if (interval.low > 1) return Verdict::slower;
  if (interval.high < 1) return Verdict::faster;
  const bool is_narrow = interval.high <= as_good_as_same && interval.low >= 1 / as_good_as_same;
  return is_narrow ? Verdict::same : Verdict::unsure;
}

void judge_pair(Change& change, const TimedPair& pair, const std::optional<Ratios::One>& ratio) {
  const auto finite_exp = [](double power) { return std::exp(std::clamp(power, -50.0, 50.0)); };
  if (ratio && change.basis != Basis::total) change.basis = ratio->basis;
  change.base = call_time(*pair.base, change.basis);
  change.next = call_time(*pair.next, change.basis);
  if (ratio) {
    change.ratio = finite_exp(ratio->value);
    change.interval = {finite_exp(ratio->low), finite_exp(ratio->high)};
    change.verdict = verdict_of(*change.interval);
  } else if (*change.base > Seconds{}) {
    change.ratio = *change.next / *change.base;
  }
}

double calls_each(const Results::Timed& timed) {
  return timed.sum().calls / static_cast<double>(std::max<std::size_t>(timed.samples.size(), 1));
}

double part_of_calls(const TimedPair& pair) {
  return calls_each(*pair.next) / calls_each(*pair.base);
}

/// Tells how much of the base's work the new side does, by the calls of whatever repeats.
class Workload {
 public:
  explicit Workload(const std::vector<TimedPair>& pairs) {
    for (const TimedPair& pair : pairs) {
      if (calls_each(*pair.base) >= few_calls) parts_.push_back(part_of_calls(pair));
    }
    std::sort(parts_.begin(), parts_.end());
  }

  /// That part, if the pair does it in fewer and longer calls. The median is of the others.
  [[nodiscard]] std::optional<double> if_fused(const TimedPair& pair) const {
    if (parts_.size() < 2) return std::nullopt;
    const double part = std::min(parts_[(parts_.size() + 1) / 2], 1.0);
    const bool is_longer = call_time(*pair.next, Basis::mean) >
                           (1 + drift_of_one) * call_time(*pair.base, Basis::mean);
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

// What a filter leaves out still helps to judge the machine.
void compare_times(const Results& base, const Results& next, const Filter& filter,
                   Comparison& comparison) {
  const Totals before(base);
  const Totals after(next);
  std::vector<TimedPair> pairs;
  std::vector<Change> changes;
  std::vector<Change>& all = comparison.changes;
  for (const auto& key : keys_of_either(base.times, next.times)) {
    const Results::Timed* old = before.find(key);
    const Results::Timed* fresh = after.find(key);
    const Results::Timed* either = fresh != nullptr ? fresh : old;
    if (either == nullptr) continue;
    Change change;
    std::tie(change.kind, change.label, change.name) =
        std::tie(key.first, either->label, either->name);
    change.share = std::max(before.share_of(old, key.first), after.share_of(fresh, key.first));
    change.is_rare = is_rare(change.kind, *either);
    change.matters = base.is_of_benchmarks ||
                     change.share >= filter.min_share * (change.is_rare ? rare_share_factor : 1);
    if (old != nullptr && fresh != nullptr) {
      pairs.push_back({old, fresh, change.is_leaf(), change.matters,
                       base.is_of_benchmarks ? 0 : slack_for(change, *fresh)});
      changes.push_back(std::move(change));
    } else if (key.first != Results::Kind::run) {
      change.verdict = old != nullptr ? Verdict::removed : Verdict::added;
      (old != nullptr ? change.base : change.next) = call_time(*either, Basis::mean);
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

  const Ratios ratios = estimate_ratios(pairs, comparison.interleaved);
  comparison.shared_ratio = std::exp(ratios.shared.value);
  comparison.is_shared_firm = ratios.is_shared_firm;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    judge_pair(changes[index], pairs[index], ratios.each[index]);
    all.push_back(std::move(changes[index]));
  }
  const auto is_left_out = [&](const Change& change) {
    return !filter.passes(change.label, change.name);
  };
  all.erase(std::remove_if(all.begin(), all.end(), is_left_out), all.end());
  const auto order = [](const Change& change) {
    const double cost = change.share * std::abs(std::log(change.ratio.value_or(2)));
    return std::tuple(!change.matters && change.verdict != Verdict::removed, change.verdict,
                      change.kind, change.verdict >= Verdict::unsure ? -change.share : -cost);
  };
  sort_stably(all, [&](const Change& a, const Change& b) { return order(a) < order(b); });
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
  for (const auto& [key, count] : base.counts) wholes[key.first] += count / executions_of(base);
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
    if (std::abs(after - before) > noise && filter.passes(key.second, key.second))
      comparison.counts.push_back({&measure.column, key.second, before, after});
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

}  // namespace

Comparison compare(const Results& base, const Results& next, const Filter& filter,
                   bool interleaved) {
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
  comparison.interleaved = interleaved;
  compare_times(base, next, filter, comparison);
  compare_counts(base, next, filter, comparison);
  warn_about_settings(base, next, comparison.warnings);
  return comparison;
}

}  // namespace quern::analysis

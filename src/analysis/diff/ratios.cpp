// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/ratios.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/diff/covariates.hpp"

namespace quern::analysis {
namespace {

constexpr double false_alarms = 0.01;  // in a whole comparison
constexpr double looks = 8;            // that an interleaved comparison takes at its data

// Of sides that take turns in random order, one has the ten best executions once in a thousand.
constexpr std::size_t witnesses_in_turns = 10;

// These three are differences of logarithms, and so nearly fractions. No number of executions can
// show the first two, since they change only between runs.
constexpr double drift_of_all = 0.05;          // in the pace of the whole machine
constexpr double greatest_disturbance = 0.35;  // that the machine's other users add to a mean
constexpr double resolution = 0.01;            // the least change that is told from none

/// One way to look at all pairs.
struct Reading {
  std::vector<std::optional<Estimate>> own;  ///< without what is shared
  std::optional<Estimate> shared;            ///< if there are enough leaves to tell
};

struct Best;

class Reader {
 public:
  Reader(const std::vector<TimedPair>& pairs, bool interleaved)
      : pairs_(pairs), interleaved_(interleaved) {
    const auto judged = std::count_if(pairs.begin(), pairs.end(),
                                      [](const TimedPair& pair) { return pair.matters; });
    tail_ = false_alarms / std::max(static_cast<double>(judged), 5.0) / (interleaved ? looks : 1);
  }

  [[nodiscard]] Reading by_best() const;
  [[nodiscard]] Reading by_average(Figure figure) const;
  void allow_for_disturbance(Reading& means) const;
  [[nodiscard]] double typical_change(const Reading& reading) const;

 private:
  template <typename Picked = double, typename Value, typename Pick>
  [[nodiscard]] std::vector<Picked> of_controls(const std::vector<std::optional<Value>>& values,
                                                Pick pick) const {
    std::vector<Picked> picked;
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (values[index] && pairs_[index].is_leaf && pairs_[index].matters)
        picked.push_back(pick(*values[index]));
    }
    return picked;
  }

  [[nodiscard]] double drift_of(const Best& best, const std::vector<std::optional<Best>>& all,
                                const Best& usual) const;
  [[nodiscard]] std::optional<Sides> pace_of(const std::vector<std::optional<Sides>>& all) const;
  [[nodiscard]] Estimate difference(const Sides& sides, double tail) const;
  [[nodiscard]] double allowance(double stored) const { return interleaved_ ? resolution : stored; }

  const std::vector<TimedPair>& pairs_;
  bool interleaved_;
  double tail_;
};

/// Noise only adds time, so a kernel's fastest call of all is the steadiest figure that it has.
/// That holds if other executions came close to it.
struct Best {
  double change = 0;
  std::array<double, 2> to_witness{};  ///< from each side's best execution to its last witness
  std::array<double, 2> to_median{};   ///< from its fastest call to its least median
  double spread = 0;  ///< from the best execution to the middle one, as the mean of the sides
};

std::optional<Best> best_of(const TimedPair& pair, std::size_t witnesses) {
  const auto fastest = series_of(pair, fastest_call);
  const auto medians = series_of(pair, median_call);
  if (!fastest || !medians) return std::nullopt;
  Best best;
  for (const std::size_t side : {0U, 1U}) {
    std::vector<double> times = values_of((*fastest)[side]);
    std::sort(times.begin(), times.end());
    best.change = times[0] - best.change;
    best.to_witness[side] = times[std::min(witnesses, times.size()) - 1] - times[0];
    best.to_median[side] = quantile(values_of((*medians)[side]), 0) - times[0];
    best.spread += (median(times) - times[0]) / 2;
  }
  return best;
}

// A kernel whose fastest call varies between executions has no firm floor. It depends on something
// that others use too, such as memory, and that may stay different for a whole run. Kernels like it
// then move the same way, and tell by how much.
double Reader::drift_of(const Best& best, const std::vector<std::optional<Best>>& all,
                        const Best& usual) const {
  const double spread = best.spread - usual.spread;
  if (interleaved_ || spread <= resolution) return 0;
  const double direction = best.change > usual.change ? 1 : -1;
  std::vector<double> moves;
  for (const Best* other : of_controls<const Best*>(all, [](const Best& each) { return &each; })) {
    if (other != &best && other->spread - usual.spread > std::max(resolution, 0.4 * spread))
      moves.push_back(direction * (other->change - usual.change));
  }
  return moves.size() < 2 ? 3 * spread : 2 * std::clamp(quantile(moves, 0.75), 0.0, 8 * spread);
}

Reading Reader::by_best() const {
  std::vector<std::optional<Best>> bests(pairs_.size());
  std::transform(pairs_.begin(), pairs_.end(), bests.begin(), [&](const TimedPair& pair) {
    return best_of(pair, interleaved_ ? witnesses_in_turns : least_executions);
  });
  const auto margin_of = [](const Best& best, const Best& usual,
                            std::array<double, 2> weights = {1, 1}) {
    return together(weights[0] * std::max(best.to_witness[0] - usual.to_witness[0], 0.0),
                    weights[1] * std::max(best.to_witness[1] - usual.to_witness[1], 0.0));
  };

  // What slowed even the steadiest leaves is the machine's pace, and cancels out.
  Reading reading;
  Best usual;
  double between_runs = allowance(drift_of_all);
  const std::vector<double> changes = of_controls(bests, [](const Best& b) { return b.change; });
  const bool has_controls = changes.size() >= least_controls;
  if (has_controls) {
    usual.change = median(changes);
    usual.spread = quantile(of_controls(bests, [](const Best& b) { return b.spread; }), 0.25);
    for (const std::size_t side : {0U, 1U}) {
      usual.to_witness[side] =
          quantile(of_controls(bests, [&](const Best& b) { return b.to_witness[side]; }), 0.25);
      usual.to_median[side] =
          quantile(of_controls(bests, [&](const Best& b) { return b.to_median[side]; }), 0.25);
    }
    const double noise =
        together(2 * margin_of(usual, {}), std::max(usual.to_median[0], usual.to_median[1]));
    reading.shared = {usual.change, together(noise, drift_of_all)};
    const double scatter = median(
        of_controls(bests, [&](const Best& b) { return std::abs(b.change - usual.change); }));
    between_runs = together(drift_of_one, std::min(5 * scatter, 3 * noise));
  }
  for (const std::optional<Best>& best : bests) {
    auto& own = reading.own.emplace_back();
    if (!best) continue;
    // If the faster side has not reached its floor, the change is only larger.
    std::array<double, 2> weights{1, 1};
    if (!interleaved_) weights[best->change > usual.change ? 0 : 1] = 0.5;
    own = {best->change - usual.change,
           together(margin_of(*best, usual, weights), between_runs, drift_of(*best, bests, usual))};
    // With nothing to tell the machine's pace by, a fastest call counts only if it is usual.
    if (!has_controls) {
      own->margin = together(2 * margin_of(*best, usual), between_runs,
                             1.5 * std::min(best->to_median[0], best->to_median[1]));
    }
  }
  return reading;
}

// How slow each execution was, by the median of its leaves.
std::optional<Sides> Reader::pace_of(const std::vector<std::optional<Sides>>& all) const {
  std::array<std::map<std::size_t, std::vector<double>>, 2> deviations;
  const auto add = [&](const Sides& sides) {
    const double centre = median(values_of(sides[0]));
    for (const std::size_t side : {0U, 1U}) {
      for (const auto& [execution, value] : sides[side])
        deviations[side][execution].push_back(value - centre);
    }
    return centre;
  };
  if (of_controls(all, add).size() < least_controls) return std::nullopt;
  Sides pace;
  for (const std::size_t side : {0U, 1U}) {
    for (const auto& [execution, values] : deviations[side]) pace[side][execution] = median(values);
  }
  return pace;
}

Estimate Reader::difference(const Sides& sides, double tail) const {
  std::vector<double> paired;
  for (const auto& [execution, value] : sides[1]) {
    const auto partner = sides[0].find(execution);
    if (interleaved_ && partner != sides[0].end()) paired.push_back(value - partner->second);
  }
  if (paired.size() >= least_executions) {
    const TrimmedMean change(paired);
    return {change.value, student_t(change.degrees_of_freedom, tail) * std::sqrt(change.variance)};
  }
  const TrimmedMean base(values_of(sides[0]));
  const TrimmedMean next(values_of(sides[1]));
  return {next.value - base.value,
          student_t(base.degrees_of_freedom + next.degrees_of_freedom, tail) *
              std::sqrt(base.variance + next.variance)};
}

Reading Reader::by_average(Figure figure) const {
  std::vector<std::optional<Sides>> all(pairs_.size());
  std::transform(pairs_.begin(), pairs_.end(), all.begin(),
                 [&](const TimedPair& pair) { return series_of(pair, figure); });
  Reading reading;
  std::optional<Sides> pace = pace_of(all);
  if (pace) {
    reading.shared = difference(*pace, false_alarms / 5 / (interleaved_ ? looks : 1));
    reading.shared->margin = together(reading.shared->margin, allowance(drift_of_all));
  }
  for (std::optional<Sides>& sides : all) {
    auto& own = reading.own.emplace_back();
    if (!sides) continue;
    for (std::size_t side = 0; pace && side < 2; ++side) {
      for (auto& [execution, value] : (*sides)[side]) value -= (*pace)[side][execution];
    }
    own = difference(*sides, tail_);
    own->margin = together(own->margin, allowance(pace ? drift_of_one : drift_of_all));
  }
  return reading;
}

// A busy neighbour slows some kernels by half and others not at all, and may stay for a whole run.
// It shows as calls that take longer than the fastest, and as leaves that move apart.
void Reader::allow_for_disturbance(Reading& means) const {
  if (interleaved_) return;
  std::vector<std::optional<double>> excesses;
  for (const TimedPair& pair : pairs_) {
    const auto mean = series_of(pair, mean_call);
    const auto fastest = series_of(pair, fastest_call);
    auto& excess = excesses.emplace_back();
    for (std::size_t side = 0; mean && fastest && side < 2; ++side)
      excess = std::max(excess.value_or(0), median(values_of((*mean)[side])) -
                                                quantile(values_of((*fastest)[side]), 0));
  }
  const std::vector<double> known = of_controls(excesses, [](double each) { return each; });
  double most = std::min(quantile(known, 0.75), greatest_disturbance);
  if (known.empty() && means.shared)
    most = 2 * median(of_controls(means.own,
                                  [](const Estimate& own) { return own.margin - drift_of_one; }));
  double disturbance = most;
  if (means.shared) {
    const auto distance = [](const Estimate& own) { return std::abs(own.value); };
    disturbance = std::min(2 * quantile(of_controls(means.own, distance), 0.75), 2 * most);
    means.shared->margin = together(means.shared->margin, known.empty() ? 0 : most);
  }
  for (std::optional<Estimate>& own : means.own) {
    if (own) own->margin = together(own->margin, disturbance);
  }
}

double Reader::typical_change(const Reading& reading) const {
  if (reading.shared) return reading.shared->value;
  return median(of_controls(reading.own, [](const Estimate& own) { return own.value; }));
}

bool is_firm(const Estimate& estimate) { return std::abs(estimate.value) > estimate.margin; }

// The narrower stands. But means are what a program pays, so they stand too if the fastest calls
// cannot explain them.
bool prefers_mean(const Estimate& mean, const std::optional<Estimate>& fastest) {
  return !fastest || mean.margin < fastest->margin ||
         std::abs(mean.value - fastest->value) > mean.margin + fastest->margin;
}

// Each counts by its precision. Their errors are not quite independent, and where the second moves
// the first, one of them is wrong by more than it knows.
Estimate blend(const Estimate& first, const Estimate& second) {
  const double both = together(first.margin, second.margin);
  const double shift = std::pow(first.margin / both, 2) * (second.value - first.value);
  return {first.value + shift, together(1.2 * first.margin * second.margin / both, 3 * shift)};
}

void keep_narrower(std::optional<Estimate>& kept, const std::optional<Estimate>& other) {
  if (other && (!kept || other->margin < kept->margin)) kept = other;
}

}  // namespace

Ratios estimate_ratios(const std::vector<TimedPair>& pairs, bool interleaved) {
  const Reader reader(pairs, interleaved);
  Reading fastest = reader.by_best();
  Reading means = reader.by_average(mean_call);
  reader.allow_for_disturbance(means);
  if (interleaved) {
    const Reading averaged = reader.by_average(fastest_call);
    keep_narrower(fastest.shared, averaged.shared);
    for (std::size_t index = 0; index < pairs.size(); ++index)
      keep_narrower(fastest.own[index], averaged.own[index]);
  }

  Ratios ratios;
  if (means.shared)
    ratios.shared = prefers_mean(*means.shared, fastest.shared) ? *means.shared : *fastest.shared;
  ratios.is_shared_firm = is_firm(ratios.shared);
  const Estimate counted = ratios.is_shared_firm ? ratios.shared : Estimate{};
  const auto whole = [&](const Reading& reading, std::size_t index) {
    std::optional<Estimate> own = reading.own[index];
    if (own && reading.shared)
      own = {own->value + counted.value, together(own->margin, counted.margin)};
    return own;
  };

  // What is shared may be the code's though it is not firm. If it is large, that leaves open which
  // leaves changed, so their intervals also cover what was measured.
  const double left_out = ratios.shared.value - counted.value;
  const double in_doubt = std::abs(left_out) > drift_of_all ? left_out : 0;
  const double of_machine = reader.typical_change(means) - counted.value;
  const auto beyond =
      interleaved ? std::vector<std::optional<Estimate>>(pairs.size()) : beyond_covariates(pairs);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    auto& ratio = ratios.each.emplace_back();
    const auto mean = whole(means, index);
    if (!mean) continue;
    const auto other = whole(fastest, index);
    const Basis basis = prefers_mean(*mean, other) ? Basis::mean : Basis::fastest;
    Estimate chosen = basis == Basis::mean ? *mean : *other;
    if (const std::optional<Estimate>& second = beyond[index])
      chosen =
          blend(chosen, {second->value + counted.value, together(second->margin, counted.margin)});
    const double margin = together(chosen.margin, pairs[index].slack);
    ratio = {basis, chosen.value, chosen.value - margin, chosen.value + margin};
    if (pairs[index].is_leaf) {
      (in_doubt > 0 ? ratio->high : ratio->low) += in_doubt;
      continue;
    }
    // Time outside the leaves may or may not follow the machine's pace, so both are allowed for.
    if (means.shared) ratio->value += of_machine;
    ratio->low = ratio->value - std::max(of_machine, 0.0) - margin;
    ratio->high = ratio->value - std::min(of_machine, 0.0) + margin;
  }
  return ratios;
}

}  // namespace quern::analysis

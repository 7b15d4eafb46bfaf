// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/reading_totals.hpp"

#include <algorithm>

#include "analysis/stable_order.hpp"

namespace quern::analysis::explain {
namespace {

constexpr std::size_t most_hot_lines = 8;
constexpr double least_line_share = 0.02;
constexpr std::size_t most_used_views = 32;

// A View that the loop accesses and no sample waited for is listed all the same.
constexpr double weight_of_a_sighting = 1e-12;

template <typename Key>
double sum_of(const std::map<Key, double>& weights) {
  double sum = 0;
  for (const auto& [key, weight] : weights) sum += weight;
  return sum;
}

template <typename Key>
Key heaviest_of(const std::map<Key, double>& weights) {
  const auto found =
      std::max_element(weights.begin(), weights.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return found != weights.end() ? found->first : Key{};
}

// One line may be inlined into several functions.
Code without_function(Code code) {
  if (code.line != 0) code.function = {};
  return code;
}

}  // namespace

std::string_view ReadingTotals::label_of(const Touch& touch) {
  return labels_.keep(touch.extent->label.value_or(folded_label));
}

void ReadingTotals::add(const Reading& reading, double weight) {
  const Blame& blame = reading.blame;
  const Code place = without_function(reading.place);
  const auto add_touch = [&](const Touch& touch, Cause cause, const Code& where, double part) {
    const Access& access = touch.access;
    const bool writes = access.instruction->memory && access.instruction->memory->is_written;
    views_[label_of(touch)][{access.pattern, cause, access.stride_bytes, writes, where}] += part;
  };
  total_ += weight;
  causes_[static_cast<std::size_t>(blame.cause)][place] += weight;
  if (!reading.math_function.empty()) math_functions_[reading.math_function] += weight;
  if (blame.vector_bits) vector_bits_[*blame.vector_bits] += weight;
  std::optional<std::string_view> view;
  if (blame.touch && blame.touch->extent != nullptr) {
    view = label_of(*blame.touch);
    add_touch(*blame.touch, blame.cause, place, weight);
  }
  for (const Touch& touch : blame.touches)
    add_touch(touch, cause_of(touch.access.pattern), {}, weight_of_a_sighting * weight);
  if (place.line != 0 || !place.function.empty()) lines_[place][{blame.cause, view}] += weight;
}

// Its costliest pattern, and then what is commonest among the accesses of that pattern.
ViewUse ReadingTotals::use_of(std::string_view label, const Weights<Manner>& manners) const {
  Weights<std::pair<Pattern, Cause>> kinds;
  for (const auto& [manner, weight] : manners)
    kinds[{std::get<Pattern>(manner), std::get<Cause>(manner)}] += weight;
  const auto kind = heaviest_of(kinds);
  Weights<std::uint64_t> strides;
  Weights<bool> writes;
  Weights<Code> places;
  for (const auto& [manner, weight] : manners) {
    const auto& [pattern, cause, stride, is_written, place] = manner;
    if (std::pair(pattern, cause) != kind) continue;
    if (stride != 0) strides[stride] += weight;
    writes[is_written] += weight;
    places[place] += weight;
  }
  const double share = sum_of(manners) / total_;
  return {label,
          share > 1e-6 ? std::min(share, 1.0) : 0,
          kind.first,
          heaviest_of(strides),
          kind.second,
          heaviest_of(writes),
          heaviest_of(places)};
}

void ReadingTotals::finish(KernelEvidence& evidence) const {
  if (total_ <= 0) return;
  for (std::size_t cause = 0; cause < cause_count; ++cause) {
    evidence.shares[cause] = sum_of(causes_[cause]) / total_;
    evidence.places[cause] = heaviest_of(causes_[cause]);
  }
  evidence.math_function = heaviest_of(math_functions_);
  if (Weights<std::uint32_t> widths = vector_bits_; !widths.empty()) {
    widths.erase(0);
    evidence.vectorised = sum_of(widths) / sum_of(vector_bits_);
    evidence.vector_bits = heaviest_of(widths);
  }

  for (const auto& [label, manners] : views_) evidence.views.push_back(use_of(label, manners));
  sort_stably(evidence.views, [](const ViewUse& a, const ViewUse& b) { return a.share > b.share; });
  evidence.views.resize(std::min(evidence.views.size(), most_used_views));

  for (const auto& [code, works] : lines_) {
    const auto [cause, view] = heaviest_of(works);
    if (const double share = sum_of(works) / total_; share >= least_line_share)
      evidence.lines.push_back({code, std::nullopt, share, cause, view});
  }
  sort_stably(evidence.lines,
              [](const SourceLine& a, const SourceLine& b) { return a.share > b.share; });
  evidence.lines.resize(std::min(evidence.lines.size(), most_hot_lines));
}

}  // namespace quern::analysis::explain

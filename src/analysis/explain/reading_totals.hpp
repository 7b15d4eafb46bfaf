// SPDX-License-Identifier: Apache-2.0
// Adds up what a kernel's working threads were found doing: by cause, by View and by line.
#pragma once

#include <map>
#include <tuple>

#include "analysis/explain/sample_reader.hpp"

namespace quern::analysis::explain {

class ReadingTotals {
 public:
  explicit ReadingTotals(Labels& labels) : labels_(labels) {}

  void add(const Reading& reading, double weight);

  /// Fills in the shares and places, the vectors, the Views and the hot lines.
  void finish(KernelEvidence& evidence) const;

 private:
  template <typename Key>
  using Weights = std::map<Key, double>;

  /// Its pattern, cause, stride, whether it writes, and its place.
  using Manner = std::tuple<Pattern, Cause, std::uint64_t, bool, Code>;
  using Work = std::pair<Cause, std::optional<std::string_view>>;

  std::string_view label_of(const Touch& touch);
  [[nodiscard]] ViewUse use_of(std::string_view label, const Weights<Manner>& manners) const;

  Labels& labels_;
  double total_ = 0;
  std::array<Weights<Code>, cause_count> causes_;
  Weights<std::string_view> math_functions_;
  Weights<std::uint32_t> vector_bits_;
  std::map<std::string_view, Weights<Manner>> views_;
  std::map<Code, Weights<Work>> lines_;
};

}  // namespace quern::analysis::explain

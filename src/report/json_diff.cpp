// SPDX-License-Identifier: Apache-2.0
// A comparison as the JSON object that docs/reference/regressions.md describes.
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"

namespace quern::report {
namespace {

using analysis::Comparison;
using analysis::Gate;

template <typename Enum, typename... Names>
std::string_view name_among(Enum value, Names... names) {
  return std::array{std::string_view(names)...}[static_cast<std::size_t>(value)];
}

Json describe_side(const Comparison::Side& side) {
  return {{"source", as_utf8(side.source)}, {"executions", side.executions}};
}

Json describe_change(const Comparison::Change& change) {
  return {{"label", as_utf8(change.label)},
          {"name", as_utf8(change.name)},
          {"kind", analysis::kind_names[static_cast<std::size_t>(change.kind)]},
          {"ratio", or_null(change.ratio)},
          {"low", change.interval ? Json(change.interval->low) : Json()},
          {"high", change.interval ? Json(change.interval->high) : Json()},
          {"verdict", analysis::verdict_names[static_cast<std::size_t>(change.verdict)]},
          {"basis", name_among(change.basis, "mean", "total")},
          {"base_s", change.base ? Json(change.base->count()) : Json()},
          {"new_s", change.next ? Json(change.next->count()) : Json()},
          {"share", change.share},
          {"judged", change.matters}};
}

Json describe_count(const Comparison::CountChange& count) {
  return {{"measure", count.measure->name},
          {"unit", name_of(count.measure->unit)},
          {"subject", as_utf8(count.subject)},
          {"base", count.base},
          {"new", count.next}};
}

Json describe_gate(const Gate& gate) {
  const auto label_of = [](const Comparison::Change* change) { return as_utf8(change->label); };
  return {
      {"fail_over", or_null(gate.limit.slowdown)},
      {"outcome", name_among(gate.outcome, "passed", "failed", "inconclusive")},
      {"too_slow", array_of(gate.too_slow, label_of)},
      {"vanished", array_of(gate.vanished, label_of)},
      {"in_doubt", array_of(gate.in_doubt, label_of)},
      {"obstacle", gate.obstacle ? Json(as_utf8(*gate.obstacle)) : Json()},
      {"counts_over", or_null(gate.limit.growth)},
      {"grown", array_of(gate.grown, [](const auto* count) { return describe_count(*count); })}};
}

}  // namespace

Json json_of(const Comparison& comparison, const std::optional<Gate>& gate) {
  return {
      {"schema", schema},
      {"base", describe_side(comparison.base)},
      {"new", describe_side(comparison.next)},
      {"interleaved", comparison.design == analysis::Design::in_turns},
      {"history", comparison.design == analysis::Design::history},
      {"shared", {{"ratio", comparison.shared_ratio}, {"firm", comparison.is_shared_firm}}},
      {"changes", array_of(comparison.changes, describe_change)},
      {"counts", array_of(comparison.counts, describe_count)},
      {"gate", gate ? describe_gate(*gate) : Json()},
      {"warnings", array_of(comparison.warnings, [](const auto& each) { return json_of(each); })}};
}

void write_json(std::ostream& stream, const Comparison& comparison,
                const std::optional<Gate>& gate) {
  write_json(stream, json_of(comparison, gate));
}

}  // namespace quern::report

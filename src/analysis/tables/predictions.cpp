// SPDX-License-Identifier: Apache-2.0
// The tables of what a change would pay: from experiments, and from replays of a trace.
#include "analysis/tables/declarations.hpp"
#include "analysis/waits/what_if.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column gain_of(std::string_view name, std::string_view key, std::string_view meaning) {
  return Column{name, Unit::share, Combine::pooled, More::neutral, meaning}.in_json(key);
}

void describe_estimate(Row& row, const std::optional<Estimate>& known, const Column& value,
                       const Column& low, const Column& high) {
  const Estimate& estimate = or_blank(known);
  row.add_if(known.has_value(), [&] {
    row.add(value, estimate.value);
    row.add(low, estimate.low());
    row.add(high, estimate.high());
  });
}

void describe_effect(Row& row, std::uint32_t percent, const Effect& effect) {
  constexpr std::string_view low = "The low end of its 95% interval";
  constexpr std::string_view high = "The high end";
  row.add(detail("percent", Unit::count, "By how much the target was made to seem faster"),
          percent);
  row.add(sum("experiments", Unit::count, "The experiments that tell of it"),
          effect.observations.size());
  row.add(flag("known", "Whether the interval is narrow enough to be an answer"),
          effect.is_known());
  describe_estimate(row, effect.gain,
                    gain_of("gain", "gain.value", "The part of a step's time that it saves"),
                    gain_of("gain_low", "gain.low", low), gain_of("gain_high", "gain.high", high));
  describe_estimate(row, effect.latency_gain,
                    gain_of("latency_gain", "latency_gain.value", "The same for the latency"),
                    gain_of("latency_gain_low", "latency_gain.low", low),
                    gain_of("latency_gain_high", "latency_gain.high", high));
}

void describe_prediction(Row& row, const Summary& /*summary*/, const Prediction& prediction) {
  constexpr Column name = text("name", "The target's short name");
  row.add(id("id", "The row's number").not_in_json(), row.number());
  row.add(text("kind", "The target's kind"), format::name_of(prediction.kind));
  row.add(text("label", "The target's label"), prediction.label);
  row.add(name, prediction.name);
  row.add(cost("share", Unit::share, "The part of a step that one rank spends in it",
               Combine::greatest),
          prediction.share);
  row.nest({"speedups", "What each speed-up of each target would pay"}, prediction.effects,
           [&](Row& inner, const auto& effect) {
             inner.add(id("prediction", "An `id` of `predictions`").not_in_json(), row.number());
             inner.add(name.not_in_json(), prediction.name);
             describe_effect(inner, effect.first, effect.second);
           });
}

void describe_point(Row& row, const Summary& /*summary*/, const model::ProgressPoint& point) {
  row.add(text("label", "The point's name").titled("point"), point.label);
  row.add(sum("visits", Unit::count, "How often it was passed"), point.visits);
  row.add(text("kind", "`throughput`, `begin` or `end`").titled("of"), format::name_of(point.kind));
}

void describe_answer(Row& row, const Summary& summary, const WhatIf::Answer& answer) {
  const WhatIf& what_if = or_blank(summary.what_if);
  row.add(time("own_s", "The time of the calls in question"), answer.own_time);
  row.add(time("took_s", "The run's time, without MPI's start and end"), what_if.took);
  row.add(time("would_take_s", "The same with the changes"), answer.would_take);
  row.add(derived("gain", Unit::share, More::neutral, "The part of the time that they save"),
          what_if.gain_of(answer));
  row.nest({"changes", "The changes of each replay", {}, "changes", Heading::Shape::json_only},
           answer.speedups, [](Row& inner, const Speedup& speedup) {
             inner.add(text("label", "The call's label or name"), speedup.name);
             inner.add(detail("percent", Unit::number, "How much of its time is saved"),
                       100 * speedup.part);
           });
}

}  // namespace

void describe_experiments(Row& row, const Summary& summary) {
  const Causal& causal = or_blank(summary.causal);
  row.add_if(summary.causal != nullptr, [&] {
    row.add(sum("experiments", Unit::count, "The experiments of `quern causal`")
                .in_json("causal.experiments"),
            causal.experiments);
    row.add_if(causal.point.has_value(), [&] {
      row.add(text("point_kind", "The kind of the point that counts steps")
                  .in_json("causal.point.kind"),
              format::name_of(or_blank(causal.point).first));
      row.add(text("point_label", "Its label").in_json("causal.point.label"),
              or_blank(causal.point).second);
    });
    row.add(time("step_s", "The time of one step", Combine::pooled).in_json("causal.step_s"),
            causal.step);
    row.add(detail("cycle_steps", Unit::count, "The steps in which all costly work comes round")
                .in_json("causal.cycle_steps"),
            causal.cycle);
    row.add(
        derived("coverage", Unit::share, More::better, "The part of the steps that was measured")
            .in_json("causal.coverage"),
        causal.coverage);
    row.add(text("latency_point", "The pair of points that gives a latency")
                .in_json("causal.latency_point"),
            causal.latency_point);
    row.add(time("latency_s", "That latency", Combine::pooled).in_json("causal.latency_s"),
            causal.latency_point ? causal.latency : Value());
    row.add(detail("ranked_by_percent", Unit::count, "The speed-up that predictions are ranked by")
                .in_json("causal.ranked_by_percent"),
            causal.percent);
    row.add(detail("lacking_s", Unit::seconds,
                   "About how much longer the program must run for all to be known")
                .in_json("causal.lacking_s"),
            causal.time_lacking);
    row.add(text("obstacle", "Why there can be no more experiments").in_json("causal.obstacle"),
            or_null(causal.obstacle));
  });
}

void add_prediction_tables(std::vector<Table>& tables) {
  tables.insert(
      tables.end(),
      {
          table_of({"progress", "The program's progress points"}, &Summary::progress,
                   describe_point),
          table_of(
              {"predictions", "The targets of `quern causal`, the greatest gain first"},
              [](const Summary& summary) -> auto& { return or_blank(summary.causal).predictions; },
              describe_prediction),
          table_of(
              {"what_if", "The answers to `--what-if`", {}, "what_if", Heading::Shape::json_only},
              [](const Summary& summary) -> auto& { return or_blank(summary.what_if).answers; },
              describe_answer),
      });
}

}  // namespace quern::analysis

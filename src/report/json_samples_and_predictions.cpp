// SPDX-License-Identifier: Apache-2.0
// The members of the JSON report that come from samples, experiments and replays.
#include "analysis/causal/causal.hpp"
#include "analysis/samples/hot_spots.hpp"
#include "analysis/waits/what_if.hpp"
#include "report/json_writer.hpp"
#include "text/text.hpp"

namespace quern::report {
namespace {

using namespace analysis;

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(as_utf8(text)); }

Json describe_code(const Code& code) {
  return {{"function", as_utf8(code.function)},
          {"file", text_or_null(code.file)},
          {"line", code.line != 0 ? Json(code.line) : Json()},
          {"module", text_or_null(code.module)}};
}

Json describe_spot(const HotSpot& spot) {
  Json entry = describe_code(spot.code);
  entry.update({{"samples", spot.count},
                {"cpu_s", spot.cpu.count()},
                {"callee", text_or_null(spot.callee)}});
  return entry;
}

Json describe_site(const SampleSite& site) {
  const std::string_view where = site.call != nullptr ? format::name_of(site.call->kind)
                                 : site.type == SampleSite::Type::idle_workers ? "idle-workers"
                                                                               : "outside-kokkos";
  return {{"kind", where},
          {"label", site.call != nullptr ? Json(as_utf8(site.call->label)) : Json()},
          {"samples", site.count},
          {"cpu_s", site.cpu.count()},
          {"functions", array_of(site.functions, describe_spot)},
          {"lines", array_of(site.lines, describe_spot)}};
}

Json describe_stack(const SampledStack& stack) {
  constexpr std::array<std::string_view, 3> threads{"calling", "worker", "other"};
  return {{"id", id_of(stack.path)},
          {"thread", threads[static_cast<std::size_t>(stack.thread)]},
          {"frames", stack.frames},
          {"samples", stack.count},
          {"cpu_s", stack.cpu.count()}};
}

Json describe_gain(const std::optional<Estimate>& gain) {
  return gain ? Json{{"value", gain->value}, {"low", gain->low()}, {"high", gain->high()}} : Json();
}

Json describe_method(const Causal& causal) {
  return {{"experiments", causal.experiments},
          {"point", causal.point ? Json{{"kind", format::name_of(causal.point->first)},
                                        {"label", as_utf8(causal.point->second)}}
                                 : Json()},
          {"step_s", causal.step.count()},
          {"cycle_steps", causal.cycle},
          {"coverage", causal.coverage ? Json(*causal.coverage) : Json()},
          {"latency_point", causal.latency_point ? Json(as_utf8(*causal.latency_point)) : Json()},
          {"latency_s", causal.latency_point ? Json(causal.latency.count()) : Json()},
          {"ranked_by_percent", causal.percent},
          {"lacking_s", causal.time_lacking ? Json(causal.time_lacking->count()) : Json()},
          {"obstacle", text_or_null(causal.obstacle)}};
}

}  // namespace

Json describe_prediction(const Prediction& prediction) {
  const auto describe_effect = [](const auto& entry) {
    const Effect& effect = entry.second;
    return Json{{"percent", entry.first},
                {"experiments", effect.observations.size()},
                {"known", effect.is_known()},
                {"gain", describe_gain(effect.gain)},
                {"latency_gain", describe_gain(effect.latency_gain)}};
  };
  return {{"kind", format::name_of(prediction.kind)},
          {"label", as_utf8(prediction.label)},
          {"name", as_utf8(prediction.name)},
          {"share", prediction.share},
          {"speedups", array_of(prediction.effects, describe_effect)}};
}

void write_samples(ObjectWriter& writer, const Summary& summary) {
  const Samples none;
  const Samples& samples = summary.samples ? *summary.samples : none;
  writer.member("sampling", !summary.samples
                                ? Json()
                                : Json{{"hz", samples.hz},
                                       {"samples", samples.count},
                                       {"partial", samples.partial_count},
                                       {"cpu_s", samples.cpu.count()},
                                       {"before_start_s", samples.before_start.count()}});
  writer.list("hot_spots", summary.samples ? find_hot_spots(summary) : std::vector<SampleSite>(),
              describe_site);
  writer.list("frames", samples.code, describe_code);
  writer.list("stacks", samples.stacks, describe_stack);
}

void write_predictions(ObjectWriter& writer, const Summary& summary) {
  writer.list("progress", summary.progress, [](const model::ProgressPoint& point) {
    return Json{{"kind", format::name_of(point.kind)},
                {"label", as_utf8(point.label)},
                {"visits", point.visits}};
  });
  const Causal no_experiments;
  writer.member("causal", summary.causal ? describe_method(*summary.causal) : Json());
  writer.list("predictions", (summary.causal ? *summary.causal : no_experiments).predictions,
              describe_prediction);

  const WhatIf not_asked;
  const WhatIf& what_if = summary.what_if ? *summary.what_if : not_asked;
  const auto describe_change = [](const Speedup& each) {
    return Json{{"label", as_utf8(each.name)}, {"percent", 100 * each.part}};
  };
  writer.list("what_if", what_if.answers, [&](const WhatIf::Answer& answer) {
    return Json{{"changes", array_of(answer.speedups, describe_change)},
                {"own_s", answer.own_time.count()},
                {"took_s", what_if.took.count()},
                {"would_take_s", answer.would_take.count()},
                {"gain", what_if.gain_of(answer)}};
  });
}

}  // namespace quern::report

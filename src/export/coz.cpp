// SPDX-License-Identifier: Apache-2.0
// Coz's text profile: a record on each line, with tabs between its fields, and no quoting. Its
// viewer compares a target's experiments with those at a speed-up of zero, so each is written with
// its control.
#include "analysis/causal/causal.hpp"
#include "analysis/totals/breakdown.hpp"
#include "export/formats.hpp"
#include "export/output.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

std::string field_text(std::string_view name) {
  return replace_all(printable(or_unnamed(name)), "=", "\\x3D");
}

void write_experiment(Output& output, const Causal& causal, const std::string& target,
                      std::uint32_t percent, const Effect::Observation& seen,
                      Seconds BeforeAndAfter::*side) {
  const Seconds duration = seen.step.*side * seen.steps;
  output.print("experiment\tselected={}\tspeedup={:.2f}\tduration={}\tselected-samples=0\n", target,
               percent / 100.0, nanoseconds(duration));
  output.print("throughput-point\tname={}\tdelta={:.0f}\n", field_text(causal.point->second),
               seen.steps);
  if (!seen.latency || duration <= Seconds{}) return;
  // The viewer finds the latency by Little's law, from a number in flight that must be whole.
  // Each request counts as a thousand, so that rounding loses little.
  const double requests = 1000 * seen.departures;
  output.print(
      "latency-point\tname={0}\tarrivals={1:.0f}\tdepartures={1:.0f}\tdifference={2:.0f}\n",
      field_text(*causal.latency_point) + " (latency)", requests,
      *seen.latency.*side * requests / duration);
}

}  // namespace

void write_coz(const Job& job) {
  const Causal& causal = *job.summary.causal;
  Output output(job.path);
  output.print("startup\ttime={}\n", origin_of(job.summary).count());
  for (const Prediction& prediction : causal.predictions) {
    const std::string target =
        field_text(prediction.kind == TargetKind::line
                       ? std::string(prediction.name)
                       : fmt::format("{} ({})", prediction.name, format::name_of(prediction.kind)));
    for (const auto& [percent, effect] : prediction.effects) {
      for (const Effect::Observation& seen : effect.observations) {
        write_experiment(output, causal, target, 0, seen, &BeforeAndAfter::before);
        write_experiment(output, causal, target, percent, seen, &BeforeAndAfter::after);
      }
    }
  }
  output.print("runtime\ttime={}\n", nanoseconds(job.summary.wall));
  output.close();
}

}  // namespace quern::exports

// SPDX-License-Identifier: Apache-2.0
// Runs of several sizes as the JSON object that docs/reference/report.md describes.
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"

namespace quern::report {

Json json_of(const analysis::Scaling& scaling) {
  Json object;
  object["schema"] = schema;
  object["scaling"] = scaling.is_weak ? "weak" : "strong";
  object["runs"] = array_of(scaling.runs, [](const analysis::Scaling::Run& run) {
    return Json{{"run", as_utf8(run.path)}, {"ranks", run.ranks},
                {"threads", run.threads},   {"time_s", run.time.count()},
                {"speedup", run.speedup},   {"efficiency", run.efficiency},
                {"pop", json_of(run.pop)},  {"complete", run.complete}};
  });
  object["parts"] = array_of(scaling.parts, [&](const analysis::Scaling::Part& part) {
    return Json{
        {"kind", part.kind},
        {"label", as_utf8(part.label)},
        {"name", as_utf8(part.name)},
        {"times_s", array_of(part.times, [](analysis::Seconds time) { return time.count(); })},
        {"efficiencies", array_of(part.efficiencies, or_null<double>)},
        {"lost_s", part.lost.count()},
        {"stops_at", part.stops_at ? Json(scaling.runs[*part.stops_at].workers()) : Json()}};
  });
  return object;
}

void write_json(std::ostream& stream, const analysis::Scaling& scaling) {
  write_json(stream, json_of(scaling));
}

}  // namespace quern::report

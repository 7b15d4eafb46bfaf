// SPDX-License-Identifier: Apache-2.0
// Runs of several sizes as the JSON object that docs/reference/report.md describes.
#include "report/json.hpp"
#include "report/json_writer.hpp"
#include "text/text.hpp"

namespace quern::report {

void write_json(std::ostream& stream, const analysis::Scaling& scaling) {
  ObjectWriter writer(stream);
  writer.member("schema", schema);
  writer.member("scaling", scaling.is_weak ? "weak" : "strong");
  writer.list("runs", scaling.runs, [](const analysis::Scaling::Run& run) {
    return Json{{"run", as_utf8(run.path)},
                {"ranks", run.ranks},
                {"threads", run.threads},
                {"time_s", run.time.count()},
                {"speedup", run.speedup},
                {"efficiency", run.efficiency},
                {"pop", describe_efficiency(run.pop)},
                {"complete", run.complete}};
  });
  writer.list("parts", scaling.parts, [&](const analysis::Scaling::Part& part) {
    return Json{
        {"kind", part.kind},
        {"label", as_utf8(part.label)},
        {"name", as_utf8(part.name)},
        {"times_s", array_of(part.times, [](analysis::Seconds time) { return time.count(); })},
        {"efficiencies", array_of(part.efficiencies, or_null<double>)},
        {"lost_s", part.lost.count()},
        {"stops_at", part.stops_at ? Json(scaling.runs[*part.stops_at].workers()) : Json()}};
  });
  writer.end();
}

}  // namespace quern::report

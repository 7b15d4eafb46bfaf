// SPDX-License-Identifier: Apache-2.0
// One look at a running job, as the JSON object of `quern top --json`.
#include <array>

#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"

namespace quern::report {

void write_json(std::ostream& stream, const analysis::Live& live) {
  const auto describe_call = [](const analysis::Live::Call& call) {
    return Json{{"kind", format::name_of(call.kind)}, {"name", as_utf8(call.name)}};
  };
  Json object;
  object["schema"] = schema;
  object["command"] = array_of(live.command, as_utf8);
  object["wall_s"] = live.wall.count();
  object["over"] = live.is_over;
  object["running"] = live.running;
  object["quiet_s"] = live.quiet.count();
  object["places"] = array_of(live.places, [&](const analysis::Live::Place& place) {
    constexpr std::array<std::string_view, 3> states{"running", "ended", "lost"};
    return Json{{"ranks", place.ranks},
                {"state", states[static_cast<std::size_t>(place.state)]},
                {"inside", array_of(place.inside, describe_call)},
                {"shortest_s", place.shortest.count()},
                {"longest_s", place.longest.count()}};
  });
  object["rates"] = array_of(live.rates, [&](const auto& entry) {
    Json rate = describe_call(entry.first);
    rate.update({{"calls_per_s", entry.second.calls},
                 {"bytes_per_s", entry.second.bytes},
                 {"share", entry.second.busy / static_cast<double>(live.running)}});
    return rate;
  });
  object["memory"] = array_of(live.memory, [](const auto& entry) {
    const auto& [space, memory] = entry;
    return Json{{"space", as_utf8(space)},
                {"live_bytes", memory.live_bytes},
                {"peak_bytes", memory.peak_bytes},
                {"growth_bytes_per_s", memory.growth}};
  });
  write_json(stream, object);
}

}  // namespace quern::report

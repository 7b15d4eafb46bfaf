// SPDX-License-Identifier: Apache-2.0
// A View that is copied off a device and back, again and again.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/names/copy_ends.hpp"

namespace quern::analysis::advice {

namespace {

// The call in which two paths take turns: there the way to each is taken again and again.
const Scope* loop_around(const AdviceInput& input, const Path* one, const Path* other) {
  const Summary& summary = input.summary();
  while (one->parent != other->parent) {
    // A parent comes before its children, so the later one is not an ancestor of both.
    const Path*& deeper = one->parent > other->parent ? one : other;
    deeper = &summary.at(*deeper->parent);
  }
  if (input.each(std::min(one->calls, other->calls)) < 10) return nullptr;
  return one->parent ? &input.scope_of(summary.at(*one->parent)) : &input.scopes().back();
}

bool calls_mpi(const Scope& scope) {
  return scope.path && std::any_of(scope.children.begin(), scope.children.end(),
                                   [](const Path* path) { return path->kind == Kind::mpi_call; });
}

}  // namespace

Findings round_trip(const AdviceInput& input) {
  struct Traffic {
    Suspects out;
    Suspects back;
    std::uint64_t bytes = 0;
    std::string_view other_space;
  };
  std::map<std::pair<std::string_view, std::string_view>, Traffic> by_view;  // space, then label
  for (const Path& path : input.summary().tree) {
    // The host must see a counter or a flag to go on, and a kernel in its place would cost as much.
    if (path.kind != Kind::copy || is_tiny_copy(path)) continue;
    const auto [from, to] = ends_of_copy(path.fields);
    const bool is_out =
        format::is_device_space(from.space) && from.space.find("Host") == std::string_view::npos;
    const CopyEnd& home = is_out ? from : to;
    const CopyEnd& away = is_out ? to : from;
    if (home.space == away.space || home.view.empty()) continue;
    Traffic& traffic = by_view[{home.space, home.view}];
    (is_out ? traffic.out : traffic.back).add(path, home.view, input.cost_of_copy(path));
    traffic.bytes += path.bytes;
    traffic.other_space = away.space;
  }

  Findings findings;
  for (const auto& [view, traffic] : by_view) {
    const std::uint64_t trips = std::min(traffic.out.calls, traffic.back.calls);
    if (input.each(trips) < 10) continue;
    const Scope* loop = loop_around(input, traffic.out.worst, traffic.back.worst);
    if (loop == nullptr) continue;
    const auto in_trips = [&](const Suspects& way) {
      return times(way.cost, trips) / static_cast<double>(way.calls);
    };
    findings.push_back(
        {view.second, input.index_of(*traffic.out.worst),
         fmt::format("View {} goes from {} to {} and back {} times{}, {} in all",
                     named(view.second), view.first, traffic.other_space,
                     count_text(input.each(trips)), input.in(loop->path),
                     size_text(input.each(traffic.bytes))),
         calls_mpi(*loop)
             ? "Keep the data on the device: work on it in a kernel, and give messages to a "
               "GPU-aware MPI."
             : "Do the work between the copies in a kernel, so that the data stays on the device.",
         in_trips(traffic.out) + in_trips(traffic.back)});
  }
  return findings;
}

}  // namespace quern::analysis::advice

// SPDX-License-Identifier: Apache-2.0
#include "analysis/time_steps.hpp"

#include <algorithm>
#include <map>

#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

constexpr std::uint64_t least_steps = 5;
constexpr std::uint64_t most_stages = 4;  // of one step, as with Runge and Kutta

/// A call path of one of the program's own kernels that was called more than once.
struct Repeated {
  const model::Node* node;
  const Subject* subject;
  Seconds first_end;
  Seconds second_end;

  [[nodiscard]] Seconds span() const { return node->last_end - second_end; }
};

std::vector<Repeated> repeated_kernels(const model::Process& process,
                                       const std::vector<Context>& contexts) {
  std::vector<Repeated> kernels;
  for (std::size_t index = 0; index < contexts.size(); ++index) {
    const model::Node& node = process.nodes[index];
    const Subject* subject = contexts[index].own;
    if (subject != nullptr && model::is_kernel(node.kind) && node.first_two_ends &&
        node.calls > 1 && subject->origin != Origin::kokkos && !node.folded)
      kernels.push_back({&node, subject, node.first_two_ends->first, node.first_two_ends->second});
  }
  return kernels;
}

/// A kernel by whose calls the steps are counted.
struct Marker {
  const Repeated* kernel = nullptr;
  std::uint64_t calls_in_a_step = 1;
};

// Set-up may have called a kernel once or twice more.
bool is_in_each_of(std::uint64_t steps, std::uint64_t calls) {
  constexpr std::uint64_t enough_to_tell = 20;
  return calls >= steps && calls % steps <= (steps >= enough_to_tell ? 2U : 0U);
}

// The step is the count that most of the long-lasting kernels have. Some kernels run only now and
// then, and some many times in a step.
Marker marker_among(const std::vector<Repeated>& kernels) {
  Seconds longest{};
  for (const Repeated& kernel : kernels) {
    if (kernel.node->calls >= least_steps) longest = std::max(longest, kernel.span());
  }
  std::map<std::uint64_t, std::vector<const Repeated*>> by_calls;
  for (const Repeated& kernel : kernels) {
    if (kernel.node->calls >= least_steps && kernel.span() > longest / 2)
      by_calls[kernel.node->calls].push_back(&kernel);
  }
  std::uint64_t count = 0;
  std::size_t most_votes = 0;
  for (const auto& [calls, group] : by_calls) {
    std::size_t votes = 0;
    for (auto near = by_calls.find(calls); near != by_calls.end() && near->first - calls <= 2;
         ++near)
      votes += near->second.size();
    if (votes > most_votes) std::tie(count, most_votes) = std::pair(calls, votes);
  }
  if (count == 0) return {};

  // That may be the count of a stage, of which a step has a few.
  Marker marker;
  std::ptrdiff_t most_regular = 0;
  for (std::uint64_t stages = 1; stages <= most_stages && count / stages >= least_steps; ++stages) {
    const std::uint64_t steps = count / stages;
    const auto regular = std::count_if(by_calls.begin(), by_calls.end(), [&](const auto& group) {
      return is_in_each_of(steps, group.first);
    });
    if (regular <= most_regular || !is_in_each_of(steps, count)) continue;
    most_regular = regular;
    const auto once = by_calls.find(steps);
    marker = once != by_calls.end() ? Marker{once->second.front(), 1}
                                    : Marker{by_calls[count].front(), stages};
  }
  return marker;
}

// A first step is slow by its own kernels' first calls. A longer wait after it was set-up.
bool was_first_called_in_setup(const Repeated& marker, const std::vector<Repeated>& kernels,
                               Seconds step) {
  Seconds unexplained = marker.second_end - marker.first_end - step;
  for (const Repeated& kernel : kernels) {
    if (kernel.first_end > marker.first_end && kernel.first_end < marker.second_end)
      unexplained -= kernel.node->first;
  }
  return unexplained > std::max(3 * step, marker.span() / 10);
}

Seconds time_set_aside(const model::Process& process) {
  Seconds time{};
  for (const model::Node& node : process.nodes) {
    if (node.kind == Kind::device_call && node.label == format::reading_counters)
      time += node.total;
  }
  return time;
}

}  // namespace

void StepFinder::add(const model::Process& process, const std::vector<Context>& contexts) {
  if (process.rank.value_or(0) != 0) return;
  std::vector<Repeated> kernels = repeated_kernels(process, contexts);
  sort_stably(kernels, [](const Repeated& a, const Repeated& b) {
    return a.node->last_end < b.node->last_end;
  });
  const auto [marker, stages] = marker_among(kernels);
  if (marker == nullptr) return;

  TimeSteps steps;
  steps.step = static_cast<double>(stages) *
               std::max(marker->span() - time_set_aside(process), Seconds{}) /
               static_cast<double>(marker->node->calls - 2);
  const bool is_late = was_first_called_in_setup(*marker, kernels, steps.step);
  steps.count = (marker->node->calls - (is_late ? 1 : 0)) / stages;
  const auto count = static_cast<double>(steps.count);
  if (steps_ && static_cast<double>(steps_->count) * steps_->step >= count * steps.step) return;

  const Seconds marked = is_late ? marker->second_end : marker->first_end;
  steps.setup = marked - (is_late ? marker->node->min : marker->node->first);
  Seconds end = marker->node->last_end;
  std::vector<const Subject*> subjects;
  Seconds in_steps{};
  Seconds elsewhere{};
  std::map<const Subject*, std::size_t> places;
  for (const Repeated& kernel : kernels) {
    const model::Node& node = *kernel.node;
    const bool is_apart =
        node.last_end < marker->second_end || kernel.first_end > marker->node->last_end;
    (is_apart ? elsewhere : in_steps) += node.total;
    if (is_apart) continue;
    if (kernel.first_end > marked - 2 * steps.step && node.calls >= steps.count)
      steps.setup = std::min(steps.setup, kernel.first_end - node.first);
    if (node.last_end < marker->node->last_end + steps.step) end = std::max(end, node.last_end);

    const auto [place, is_new] = places.try_emplace(kernel.subject, subjects.size());
    if (is_new) subjects.push_back(kernel.subject);
    steps.parts.resize(subjects.size());
    const std::uint64_t in_setup =
        is_in_each_of(steps.count, node.calls) ? node.calls % steps.count : 0;
    const double calls = static_cast<double>(node.calls - in_setup) / count;
    steps.parts[place->second].calls += calls;
    steps.parts[place->second].time +=
        calls * (node.total - node.first) / static_cast<double>(node.calls - 1);
  }
  // One loop of many, as in a suite of benchmarks, is not the program's step.
  if (elsewhere > in_steps) return;
  subjects_ = std::move(subjects);
  steps.setup = std::max(steps.setup, Seconds{});
  steps.after = std::max(process.duration - end, Seconds{});
  steps_ = std::move(steps);
}

void StepFinder::finish(Summary& summary) {
  if (!steps_) return;
  for (std::size_t index = 0; index < subjects_.size(); ++index) {
    steps_->parts[index].label = subjects_[index]->label;
    steps_->parts[index].name = subjects_[index]->name;
  }
  summary.steps = std::make_shared<TimeSteps>(std::move(*steps_));
}

}  // namespace quern::analysis

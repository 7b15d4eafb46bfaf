// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/counter_plan.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

namespace quern::recorder::device {
namespace {

constexpr std::size_t most_planned_kernels = 4096;
constexpr std::uint32_t most_repeats = 3;   // of one kernel's readings
constexpr Ticks least_share_of_time = 200;  // as one part in so many

std::uint64_t product_of(const std::array<std::uint32_t, 3>& extents) {
  return std::uint64_t{extents[0]} * extents[1] * extents[2];
}

}  // namespace

CounterPlan::Key CounterPlan::key_of(Label label, const char* symbol) {
  return {label.offset, std::hash<std::string_view>()(symbol)};
}

// Grids that agree in their first five bits differ by at most 6%.
CounterPlan::Size CounterPlan::size_of(std::uint64_t blocks, std::uint64_t block_threads) {
  const int dropped = std::max(64 - __builtin_clzll(blocks | 1U) - 5, 0);
  return {blocks >> dropped << dropped, block_threads};
}

void CounterPlan::note(const Activity& kernel, Label label, format::Ref<format::Node> node) {
  if (kernel.is_of_graph || kernel.name == nullptr) return;
  const Ticks duration = kernel.end - kernel.start;
  if (const auto found = pending_.find(kernel.correlation); found != pending_.end()) {
    format::GpuReading& reading = found->second.reading;
    reading.node = node;
    reading.duration = duration;
    reading.shape = kernel.shape;
    return store_if_whole(kernel.correlation);
  }
  total_ += duration;
  const Key key = key_of(label, kernel.name);
  if (kernels_.size() == most_planned_kernels && kernels_.count(key) == 0) return;
  Kernel& planned = kernels_[key];
  const Size size = size_of(product_of(kernel.shape.grid), product_of(kernel.shape.block));
  for (Launches* launches : {&planned.all, &planned.recent[size]}) {
    launches->time += duration;
    ++launches->count;
  }
}

void CounterPlan::end_round() {
  ++rounds_since_reading_;
  const Ticks least_time =
      std::max(total_ / least_share_of_time, profile_.ticks_per_second() / 1000);
  for (auto& [key, kernel] : kernels_) {
    const auto costliest = std::max_element(
        kernel.recent.begin(), kernel.recent.end(),
        [](const auto& a, const auto& b) { return a.second.time < b.second.time; });
    if (kernel.readings == 0 && kernel.all.time < least_time) {
      kernel.wanted.reset();
    } else if (kernel.readings == 0 && kernel.all.count > 1 && costliest != kernel.recent.end()) {
      kernel.wanted = costliest->first;
      kernel.usual = costliest->second.time / costliest->second.count;
    }
    kernel.recent.clear();
  }
}

std::optional<std::size_t> CounterPlan::wanted_set(const Submission& launch, Label label,
                                                   std::size_t sets) const {
  const auto found = kernels_.find(key_of(label, launch.symbol));
  if (found == kernels_.end() ||
      found->second.wanted != size_of(launch.blocks, launch.block_threads))
    return std::nullopt;
  const std::uint32_t unread = ((1U << sets) - 1) & ~found->second.sets_read;
  if (unread == 0) return std::nullopt;
  const auto first = static_cast<std::size_t>(__builtin_ctz(unread));
  // The second round is the first that holds only launches after the latest reading.
  return first == current_set_ || rounds_since_reading_ >= 2 ? std::optional(first) : std::nullopt;
}

CounterPlan::Choice CounterPlan::choose(const Submission& launch, Label label, std::size_t set) {
  Kernel& kernel = kernels_.at(key_of(label, launch.symbol));
  current_set_ = set;
  rounds_since_reading_ = 0;
  kernel.sets_read |= 1U << set;
  ++kernel.readings;
  Pending& pending = pending_[launch.correlation] = {&kernel, set, {}, false};
  pending.reading.usual = kernel.usual;
  return {set, kernel.usual};
}

void CounterPlan::complete(Correlation launch, const format::GpuCounts& counts) {
  Pending& pending = pending_.at(launch);
  pending.reading.counts = counts;
  pending.has_counts = true;
  store_if_whole(launch);
}

void CounterPlan::store_if_whole(Correlation launch) {
  const auto [kernel, set, reading, has_counts] = pending_.at(launch);
  if (!has_counts || !reading.node) return;
  profile_.append(reading, Priority::leaf);
  pending_.erase(launch);
  const Ticks slack = reading.usual / 5 + profile_.ticks_per_second() / 300'000;
  const bool is_usual =
      reading.duration <= reading.usual + slack && reading.duration + slack >= reading.usual;
  if (!is_usual && kernel->repeats++ < most_repeats) kernel->sets_read &= ~(1U << set);
}

}  // namespace quern::recorder::device

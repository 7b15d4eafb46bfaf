// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/gpu_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

using format::GpuCounter;
using model::GpuReading;

double volume_of(const std::array<std::uint32_t, 3>& extents) {
  return static_cast<double>(extents[0]) * extents[1] * extents[2];
}

double rounded_up(double value, double unit) { return unit * std::ceil(value / unit); }

bool are_alike(const GpuReading& reading, const GpuReading& model) {
  const double blocks = volume_of(model.shape.grid);
  const model::Seconds slack = model.duration / 5 + std::chrono::microseconds(3);
  return reading.shape.block == model.shape.block &&
         std::abs(volume_of(reading.shape.grid) - blocks) <= 0.07 * blocks &&
         abs(reading.duration - model.duration) <= slack;
}

// The counters also see what another process runs while the range is open. The processors have then
// been busy for longer than the kernel ran.
bool is_of_one_kernel(const GpuReading& reading, const format::DeviceLimits& card) {
  const auto count = [&](GpuCounter counter) {
    return reading.counts[static_cast<std::size_t>(counter)];
  };
  const model::Seconds busy(count(GpuCounter::busy_cycles) /
                            (card.processors * count(GpuCounter::processor_hz)));
  return std::isnan(busy.count()) || busy <= 1.05 * reading.duration + std::chrono::microseconds(5);
}

/// The counters of several launches, as if they were of one.
class CombinedCounts {
 public:
  CombinedCounts() { counts_.fill(NAN); }

  void add(const GpuReading& reading) {
    constexpr double beyond_any_count = 1e24;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      const double count = reading.counts[index];
      if (std::isnan(counts_[index]) && count >= 0 && count < beyond_any_count)
        counts_[index] = count;
    }
  }

  double operator[](GpuCounter counter) const { return counts_[static_cast<std::size_t>(counter)]; }

 private:
  format::GpuCounts counts_{};
};

// A counter that was not read spoils all that is computed from it.
std::optional<double> if_known(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> share_if_known(double value) {
  return std::isfinite(value) ? std::optional(std::min(value, 1.0)) : std::nullopt;
}

void add_counts(const CombinedCounts& count, GpuEvidence& evidence) {
  using C = GpuCounter;
  const format::DeviceLimits& card = evidence.card;
  evidence.memory_bytes = if_known(count[C::memory_read_bytes] + count[C::memory_written_bytes]);
  evidence.l2_bytes = if_known(format::sector_bytes * count[C::l2_sectors]);
  evidence.l2_bytes_per_s =
      if_known(format::sector_bytes * count[C::l2_most_sectors] * count[C::l2_hz]);
  evidence.double_operations = if_known(std::isnan(count[C::double_operations])
                                            ? count[C::double_instructions] * card.warp_threads
                                            : count[C::double_operations]);
  evidence.float_operations = if_known(count[C::float_instructions] * card.warp_threads);
  evidence.occupancy = share_if_known(count[C::warp_cycles] * card.warp_threads /
                                      (count[C::busy_cycles] * card.threads));

  const double global = count[C::loaded_sectors] + count[C::stored_sectors];
  // No counter has the bytes that threads want, so each is taken to want eight from each access. A
  // warp also uses that unit once as it starts.
  const double warps = evidence.blocks() * std::ceil(evidence.block_threads() / card.warp_threads);
  const double accesses =
      std::max(count[C::memory_instructions] - warps, count[C::memory_instructions] / 2);
  const double wanted = 8 * accesses * card.warp_threads;
  evidence.sector_use = share_if_known(wanted / (format::sector_bytes * global));
  evidence.global_bytes = if_known(format::sector_bytes * global);
  evidence.local_share = share_if_known(count[C::local_loads] / accesses);
  evidence.cycles_per_instruction = if_known(count[C::warp_cycles] / count[C::instructions]);

  // In a cycle a processor can issue four instructions, and its first cache can look up one line.
  const double seconds = evidence.duration.count();
  const double cycles = card.processors * count[C::processor_hz] * seconds;
  evidence.l1_load = share_if_known(global / (4 * cycles));
  evidence.issue_load = share_if_known(count[C::instructions] / (4 * cycles));
  evidence.double_load = share_if_known(2 * count[C::double_instructions] * card.warp_threads /
                                        (card.double_flops_per_s * seconds));
  evidence.atomic_load = share_if_known(count[C::atomic_cycles] / (count[C::l2_hz] * seconds));
}

}  // namespace

MostOccupancy most_occupancy_of(const format::Shape& shape, const format::DeviceLimits& card) {
  using Bound = MostOccupancy::Bound;
  constexpr double schedulers = 4;  // each has its own registers
  constexpr double register_unit = 256;
  constexpr double shared_unit = 128;
  const double warps = std::ceil(volume_of(shape.block) / card.warp_threads);
  const double most_warps = static_cast<double>(card.threads) / card.warp_threads;
  const double warp_registers = rounded_up(
      static_cast<double>(std::max(shape.registers, 1U)) * card.warp_threads, register_unit);
  const double block_shared =
      rounded_up(static_cast<double>(shape.shared_bytes) + card.reserved_shared_bytes, shared_unit);

  MostOccupancy most;
  for (const auto& [blocks, bound] :
       {std::pair(std::min<double>(most_warps / warps, card.blocks), Bound::block_size),
        std::pair(schedulers * std::floor(card.registers / schedulers / warp_registers) / warps,
                  Bound::registers),
        std::pair(card.shared_bytes / block_shared, Bound::shared_memory)}) {
    const double share = std::max(std::floor(blocks), 1.0) * warps / most_warps;
    if (share < most.share) most = {share, bound};
  }
  return most;
}

double GpuEvidence::blocks() const { return volume_of(shape.grid); }
double GpuEvidence::block_threads() const { return volume_of(shape.block); }

double GpuEvidence::filling() const {
  return blocks() * block_threads() / (static_cast<double>(card.processors) * card.threads);
}

std::optional<double> GpuEvidence::load_of(std::optional<double> amount,
                                           std::optional<double> per_s) const {
  return amount && per_s ? if_known(*amount / (*per_s * duration.count())) : std::nullopt;
}

void add_readings(const std::vector<GpuReading>& readings, GpuEvidence& evidence) {
  const auto has_traffic = [](const GpuReading& each) {
    return !std::isnan(each.counts[static_cast<std::size_t>(GpuCounter::memory_read_bytes)]);
  };
  const GpuReading* model = nullptr;
  for (const GpuReading& each : readings) {
    if (has_traffic(each) && is_of_one_kernel(each, evidence.card) &&
        each.duration > model::Seconds{} &&
        (model == nullptr || abs(each.duration - each.usual) < abs(model->duration - model->usual)))
      model = &each;
  }
  if (model == nullptr) return;
  CombinedCounts counts;
  counts.add(*model);
  for (const std::size_t index : stable_order(readings.size(), [&](std::size_t a, std::size_t b) {
         return abs(readings[a].duration - model->duration) <
                abs(readings[b].duration - model->duration);
       })) {
    if (are_alike(readings[index], *model) && is_of_one_kernel(readings[index], evidence.card))
      counts.add(readings[index]);
  }
  evidence.shape = model->shape;
  evidence.duration = model->duration;
  add_counts(counts, evidence);
}

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// What is known of a kernel on a GPU: how it was launched, and what the counters read.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/process.hpp"

namespace quern::analysis {

/// The most warps that a processor can hold of one kernel, as a share of all that it can hold.
struct MostOccupancy {
  enum class Bound : std::uint8_t { nothing, registers, shared_memory, block_size };

  double share = 1;
  Bound bound = Bound::nothing;
};

constexpr std::string_view name_of(MostOccupancy::Bound bound) {
  constexpr std::array names{"nothing", "registers", "shared memory", "block size"};
  return names[static_cast<std::size_t>(bound)];
}

MostOccupancy most_occupancy_of(const format::Shape& shape, const format::DeviceLimits& card);

/// All is of one launch. A figure is missing if its counters were not read.
struct GpuEvidence {
  format::DeviceLimits card{};
  format::Shape shape{};
  std::uint64_t shared_view_bytes = 0;  ///< of the process, in spaces that the host can touch too
  model::Seconds duration{};
  MostOccupancy most_occupancy{};

  std::optional<double> memory_bytes{};
  std::optional<double> global_bytes{};  ///< of the sectors of global memory that it asked for
  std::optional<double> l2_bytes{};
  std::optional<double> l2_bytes_per_s{};     ///< the most that it can serve
  std::optional<double> double_operations{};  ///< in this and the next, a multiply-add counts once
  std::optional<double> float_operations{};   ///< with multiplications of integers
  std::optional<double> occupancy{};

  std::optional<double> sector_use{};  ///< the part of the sectors of global memory that was wanted
  std::optional<double>
      local_share{};  ///< of its memory instructions, those that load local memory
  std::optional<double> cycles_per_instruction{};  ///< of one warp

  // Each is the part of the launch for which that unit would be busy at its greatest rate.
  std::optional<double> l1_load{};
  std::optional<double> double_load{};
  std::optional<double> issue_load{};
  std::optional<double> atomic_load{};

  [[nodiscard]] double blocks() const;
  [[nodiscard]] double block_threads() const;

  /// The part of the card's threads that the launch has work for, which may be more than all.
  [[nodiscard]] double filling() const;

  /// An amount in one launch, as a part of what can be had at `per_s`.
  [[nodiscard]] std::optional<double> load_of(std::optional<double> amount,
                                              std::optional<double> per_s) const;
  [[nodiscard]] std::optional<double> memory_load() const {
    return load_of(memory_bytes, card.memory_bytes_per_s);
  }
  [[nodiscard]] double double_operations_per_s() const { return card.double_flops_per_s / 2; }
  [[nodiscard]] double float_operations_per_s() const { return card.float_flops_per_s / 2; }
  [[nodiscard]] std::optional<double> l2_load() const { return load_of(l2_bytes, l2_bytes_per_s); }
};

/// Adds to what the launch records give. It combines only readings of launches that are alike, and
/// then takes its shape and duration from those.
void add_readings(const std::vector<model::GpuReading>& readings, GpuEvidence& evidence);

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// Chooses the launches whose counters are read, and stores each reading with its launch's record.
//
// A kernel is wanted once it has proved costly. Its launches may differ in size, so all its sets
// are read from launches of the size that takes most time. A set is read again if its launch took
// an unusual time. Changing the set is slow, so all kernels have one set read before the next
// begins. The caller provides the locking.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "recorder/clock.hpp"
#include "recorder/device/module.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder::device {

class CounterPlan {
 public:
  using Label = format::Ref<format::Text>;  ///< of the host's call that launches a kernel

  struct Choice {
    std::size_t set;
    Ticks usual;
  };

  explicit CounterPlan(Profile& profile) : profile_(profile) {}

  /// These two are from the collector.
  void note(const Activity& kernel, Label label, format::Ref<format::Node> node);
  void end_round();

  /// The set that is to be read from this launch, if any. `choose` must then follow, and `complete`
  /// after that, unless the reading fails.
  [[nodiscard]] std::optional<std::size_t> wanted_set(const Submission& launch, Label label,
                                                      std::size_t sets) const;
  Choice choose(const Submission& launch, Label label, std::size_t set);
  void complete(Correlation launch, const format::GpuCounts& counts);

 private:
  using Key = std::pair<std::uint32_t, std::size_t>;     ///< the label, and a hash of the symbol
  using Size = std::pair<std::uint64_t, std::uint64_t>;  ///< the grid's, rounded, and the block's

  struct Launches {
    Ticks time = 0;
    std::uint64_t count = 0;
  };

  struct Kernel {
    Launches all;
    std::map<Size, Launches> recent;
    std::optional<Size> wanted;
    Ticks usual = 0;
    std::uint32_t sets_read = 0;
    std::uint32_t readings = 0;
    std::uint32_t repeats = 0;
  };

  /// It has two halves, which come in either order.
  struct Pending {
    Kernel* kernel;
    std::size_t set;
    format::GpuReading reading;
    bool has_counts;
  };

  static Key key_of(Label label, const char* symbol);
  static Size size_of(std::uint64_t blocks, std::uint64_t block_threads);
  void store_if_whole(Correlation launch);

  Profile& profile_;
  std::map<Key, Kernel> kernels_;
  Ticks total_ = 0;
  std::size_t current_set_ = 0;
  std::uint32_t rounds_since_reading_ = 0;
  std::unordered_map<Correlation, Pending> pending_;
};

}  // namespace quern::recorder::device

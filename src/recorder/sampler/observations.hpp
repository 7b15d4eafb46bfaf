// SPDX-License-Identifier: Apache-2.0
// Keeps an even draw of the samples in host kernels, each with the Views that it may have touched.
//
// Samples reach the sampler's thread late, when a View may have gone and another have taken its
// place. So allocations are queued too, and both are replayed in the order of their times.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <random>
#include <tuple>
#include <vector>

#include "recorder/memory_tracker.hpp"
#include "recorder/sampler/ring.hpp"

namespace quern::recorder::sampler {

/// Fills in what an observation needs of a sample. It is safe in a signal handler.
void observe(Sample& sample, const ucontext_t& context, const Profile& profile);

class Observations {
 public:
  explicit Observations(Profile& profile) : profile_(profile) {}

  /// From any thread, inside an Entry.
  void note_allocation(const MemoryTracker::Change& change, const void* address, bool is_freed);

  /// These two are for the sampler's thread. `flush` follows each round of all threads' samples.
  void add(const Sample& sample, format::Ref<format::Frame> frame, std::int32_t thread);
  void flush(Ticks round_began);

 private:
  struct Allocation {
    Ticks at;
    format::Ref<format::View> view;  ///< nothing if it is being freed
    std::uint64_t address;
    std::uint64_t bytes;
  };
  struct Drawn {
    Ticks at;
    std::uint64_t place;  ///< among the blocks
    format::Observation observation;
  };

  void apply(const Allocation& allocation);
  void add_extent_at(std::uint64_t address, format::Observation& observation);
  void add_extents(format::Observation& observation);
  void write(const Drawn& drawn);

  Profile& profile_;
  std::mutex mutex_;
  std::vector<Allocation> queued_;  ///< this and the next are under the mutex
  bool has_overflowed_ = false;

  std::map<std::uint64_t, Allocation> live_;  ///< by address
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, format::Ref<format::Extent>>
      extents_;
  std::vector<Drawn> drawn_;
  std::vector<format::Observation*> blocks_;
  std::uint64_t seen_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(cert-*,bugprone-random-generator-seed): any draw serves
};

}  // namespace quern::recorder::sampler

// SPDX-License-Identifier: Apache-2.0
// Carries samples from one thread's signal handler to the sampler's own thread.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "format/observations.hpp"
#include "recorder/path_index.hpp"
#include "recorder/sampler/modules.hpp"

namespace quern::recorder::sampler {

struct Sample {
  format::Ticks at;
  std::uint64_t cpu_ns;
  NodeRef node;  ///< see format::StackRoot for these three
  NodeRef beside;
  format::Ticks since_launch;  ///< these four are only for an Observation
  NodeRef kernel;
  std::uint32_t is_in_system;
  format::Registers registers;
  std::uint32_t is_partial;
  std::uint32_t depth;
  std::array<Site, format::deepest_stack> sites;  ///< innermost first
};

class Ring {
 public:
  /// Memory that is never needed is never touched.
  explicit Ring(std::size_t bytes) : capacity_(bytes), bytes_(new char[bytes + sizeof(Sample)]) {}

  /// Returns whether there was room.
  bool push(const Sample& sample) {
    const std::uint64_t head = head_.load(std::memory_order_relaxed);
    if (head + 2 * sizeof(Sample) > tail_.load(std::memory_order_acquire) + capacity_) return false;
    std::memcpy(&bytes_[head % capacity_], &sample, size_of(sample));
    head_.store(after(head, sample), std::memory_order_release);
    return true;
  }

  template <typename Visit>
  void drain(Visit visit) {
    const std::uint64_t head = head_.load(std::memory_order_acquire);
    Sample sample;
    for (std::uint64_t tail = tail_.load(std::memory_order_relaxed); tail != head;) {
      std::memcpy(&sample, &bytes_[tail % capacity_], offsetof(Sample, sites));
      std::memcpy(&sample, &bytes_[tail % capacity_], size_of(sample));
      tail_.store(tail = after(tail, sample), std::memory_order_release);
      visit(sample);
    }
  }

 private:
  static std::size_t size_of(const Sample& sample) {
    return offsetof(Sample, sites) + sample.depth * sizeof(Site);
  }

  // A sample that passes the end stays in one piece, and the next one starts at the beginning.
  [[nodiscard]] std::uint64_t after(std::uint64_t position, const Sample& sample) const {
    return position + std::min<std::uint64_t>(size_of(sample), capacity_ - position % capacity_);
  }

  std::size_t capacity_;
  std::unique_ptr<char[]> bytes_;
  std::atomic<std::uint64_t> head_{0};
  std::atomic<std::uint64_t> tail_{0};
};

}  // namespace quern::recorder::sampler

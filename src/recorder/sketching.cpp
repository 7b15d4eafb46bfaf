// SPDX-License-Identifier: Apache-2.0
#include "recorder/sketching.hpp"

#include "recorder/profile.hpp"

namespace quern::recorder {
namespace {

// Stateless, so that the same calls are drawn in every run.
std::uint64_t draw(const format::Sketch& sketch, std::size_t position) {
  std::uint64_t bits = std::uint64_t{sketch.node.offset} << 32U |
                       std::uint64_t{sketch.stride_log2} << 16U | position;
  for (int round = 0; round < 2; ++round) {
    bits *= 0x9E3779B97F4A7C15U;
    bits ^= bits >> 32U;
  }
  return bits;
}

void halve(format::Sketch& sketch) {
  constexpr std::size_t half = format::sample_capacity / 2;
  for (std::size_t kept = 0; kept < half; ++kept) {
    store(sketch.samples[kept], sketch.samples[2 * kept + draw(sketch, kept) % 2]);
  }
  store(sketch.sample_count, half);
  store(sketch.stride_log2, static_cast<std::uint16_t>(sketch.stride_log2 + 1));
}

}  // namespace

void add_sample(format::Sketch& sketch, format::Ticks duration) {
  store(sketch.samples[sketch.sample_count], format::pack(duration));
  store(sketch.sample_count, static_cast<std::uint16_t>(sketch.sample_count + 1));
  if (sketch.sample_count == format::sample_capacity) halve(sketch);
}

std::uint64_t next_sampled_call(const format::Sketch& sketch) {
  const std::uint64_t stride = std::uint64_t{1} << sketch.stride_log2;
  return sketch.sample_count * stride + (draw(sketch, sketch.sample_count) & (stride - 1));
}

}  // namespace quern::recorder

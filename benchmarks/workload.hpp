// SPDX-License-Identifier: Apache-2.0
// The launches that every tool is given: labels that come round in a usual order, except that a
// fifth of the launches are of a label drawn at random.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace quern::benchmarks {

inline constexpr std::array regions{"time loop", "step", "phase"};

inline constexpr std::size_t launches_in_a_pass = 100'000;

struct Workload {
  std::vector<std::string> labels;
  std::vector<std::uint16_t> order;  ///< too long for a branch predictor to learn
};

inline Workload make_workload(std::size_t label_count, std::size_t shortest, std::size_t longest) {
  std::mt19937 random(1);
  Workload workload;
  for (std::size_t index = 0; index < label_count; ++index) {
    // Labels differ only in the middle, so that no tool gains by looking at one end.
    std::string label = std::to_string(index);
    const std::size_t length =
        std::max(shortest + random() % (longest - shortest + 1), label.size());
    label.insert(0, (length - label.size()) / 2, 'k').resize(length, 'x');
    workload.labels.push_back(label);
  }
  for (std::size_t launch = 0; launch < launches_in_a_pass; ++launch) {
    workload.order.push_back(
        static_cast<std::uint16_t>((random() % 5 == 0 ? random() : launch) % label_count));
  }
  return workload;
}

/// 40 labels of 20 characters.
inline Workload usual_workload() { return make_workload(40, 20, 20); }

/// Nanoseconds for each call of `launch(index of label)` in one pass over the workload.
template <typename Launch>
double time_pass(const Workload& workload, Launch launch) {
  const auto start = std::chrono::steady_clock::now();
  for (const std::uint16_t label : workload.order) launch(label);
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(workload.order.size());
}

/// The best of as many passes as fit in a third of a second, and at least three.
template <typename Launch>
double time_best_pass(const Workload& workload, Launch launch) {
  for (int pass = 0; pass < 2; ++pass) time_pass(workload, launch);  // first calls cost more
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(333);
  double best = std::numeric_limits<double>::infinity();
  for (int pass = 0; pass < 3 || std::chrono::steady_clock::now() < end; ++pass) {
    best = std::min(best, time_pass(workload, launch));
  }
  return best;
}

}  // namespace quern::benchmarks

// SPDX-License-Identifier: Apache-2.0
// The events that a real program sent to its Kokkos tool, to be sent again. stream_writer.cpp
// writes one on each line: a letter, a number, an address, and four quoted texts.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iomanip>
#include <limits>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "workload.hpp"

namespace quern::benchmarks {

enum class Letter : char {
  begin_for = 'F',
  end_for = 'f',
  begin_reduce = 'R',
  end_reduce = 'r',
  begin_scan = 'S',
  end_scan = 's',
  begin_fence = 'W',
  end_fence = 'w',
  push = 'P',
  pop = 'p',
  begin_copy = 'C',
  end_copy = 'c',
  allocate = 'A',
  deallocate = 'a',
};

/// As Kokkos passes it.
struct SpaceName {
  std::array<char, 64> text{};
};

struct Event {
  Letter letter;
  std::uint64_t number;  ///< a device's id, or bytes
  void* address;
  std::string label;  ///< of a copy, the target's
  std::string source;
  SpaceName space;
  SpaceName source_space;
};

struct Stream {
  std::vector<Event> events;  ///< each differs from all others
  std::vector<std::uint32_t> order;
};

/// Memory that is not both allocated and freed is left out, so that the stream can be repeated.
inline Stream read_stream(const std::string& path) {
  std::ifstream file(path);
  Stream stream;
  std::map<std::string, std::uint32_t> known;
  std::map<void*, std::size_t> allocated_at;
  constexpr auto left_out = std::numeric_limits<std::uint32_t>::max();
  for (std::string line; std::getline(file, line);) {
    const auto [entry, is_new] = known.emplace(line, stream.events.size());
    if (is_new) {
      Event& event = stream.events.emplace_back();
      char letter = 0;
      std::string space;
      std::string source_space;
      std::istringstream(line) >> letter >> event.number >> event.address >>
          std::quoted(event.label) >> std::quoted(space) >> std::quoted(event.source) >>
          std::quoted(source_space);
      event.letter = static_cast<Letter>(letter);
      space.copy(event.space.text.data(), event.space.text.size() - 1);
      source_space.copy(event.source_space.text.data(), event.space.text.size() - 1);
    }
    const Event& event = stream.events[entry->second];
    if (event.letter == Letter::allocate &&
        !allocated_at.emplace(event.address, stream.order.size()).second)
      continue;
    if (event.letter == Letter::deallocate && allocated_at.erase(event.address) == 0) continue;
    stream.order.push_back(entry->second);
  }
  for (const auto& [address, index] : allocated_at) stream.order[index] = left_out;
  stream.order.erase(std::remove(stream.order.begin(), stream.order.end(), left_out),
                     stream.order.end());
  if (stream.order.empty()) throw std::runtime_error(path + " has no events");
  return stream;
}

/// The stream's kernels alone, in their order, and repeated to a workload's usual length.
inline Workload kernels_of(const Stream& stream) {
  Workload workload;
  std::map<std::string, std::uint16_t> known;
  for (const std::uint32_t index : stream.order) {
    const Event& event = stream.events[index];
    if (event.letter != Letter::begin_for && event.letter != Letter::begin_reduce &&
        event.letter != Letter::begin_scan)
      continue;
    const auto [entry, is_new] = known.emplace(event.label, known.size());
    if (is_new) workload.labels.push_back(event.label);
    workload.order.push_back(entry->second);
  }
  if (workload.order.empty()) throw std::runtime_error("the stream has no kernels");
  for (std::size_t next = 0; workload.order.size() < launches_in_a_pass; ++next)
    workload.order.push_back(workload.order[next]);
  return workload;
}

/// Nanoseconds for each pair of events in the best of several passes. `send(event, id)` gets a
/// pointer into a stack of ids, and moves it as kernels and fences begin and end.
template <typename Send>
double time_stream(const Stream& stream, Send send) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::uint64_t> ids(stream.order.size() + 1);
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  const auto until = Clock::now() + std::chrono::milliseconds(200);
  for (int pass = 0; pass < 4 || Clock::now() < until; ++pass) {
    std::uint64_t* id = ids.data();
    const auto start = Clock::now();
    for (const std::uint32_t index : stream.order) send(stream.events[index], id);
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return 2 * best.count() / static_cast<double>(stream.order.size());
}

}  // namespace quern::benchmarks

// SPDX-License-Identifier: Apache-2.0
// Stable sorting for the lists of a summary and its views. One std::stable_sort serves them all,
// since a copy for each of them is a quarter of the time to compile these layers.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace quern::analysis {

/// The numbers from 0 to `size` - 1. Those of which neither precedes the other keep their order.
std::vector<std::size_t> stable_order(
    std::size_t size, const std::function<bool(std::size_t, std::size_t)>& precedes);

template <typename Entry, typename Precedes>
void sort_stably(std::vector<Entry>& list, const Precedes& precedes) {
  const auto by_entry = [&](std::size_t a, std::size_t b) { return precedes(list[a], list[b]); };
  std::vector<Entry> sorted;
  sorted.reserve(list.size());
  for (const std::size_t place : stable_order(list.size(), by_entry))
    sorted.push_back(std::move(list[place]));
  list = std::move(sorted);
}

}  // namespace quern::analysis

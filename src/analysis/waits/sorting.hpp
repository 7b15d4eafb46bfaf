// SPDX-License-Identifier: Apache-2.0
// Sorts a list by a key, and goes through the groups of entries that share one.
#pragma once

#include <algorithm>

namespace quern::analysis::waits {

/// Calls `visit(begin, end)` for each group of a sorted list whose entries have one key.
template <typename List, typename Key, typename Visit>
void for_each_group(List& list, Key key, Visit visit) {
  for (auto begin = list.begin(), end = begin; begin != list.end(); begin = end) {
    while (end != list.end() && key(*end) == key(*begin)) ++end;
    visit(begin, end);
  }
}

template <typename List, typename Key>
void sort_by(List& list, Key key) {
  std::stable_sort(list.begin(), list.end(),
                   [&](const auto& a, const auto& b) { return key(a) < key(b); });
}

}  // namespace quern::analysis::waits

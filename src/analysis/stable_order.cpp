// SPDX-License-Identifier: Apache-2.0
#include "analysis/stable_order.hpp"

#include <algorithm>
#include <numeric>

namespace quern::analysis {

std::vector<std::size_t> stable_order(
    std::size_t size, const std::function<bool(std::size_t, std::size_t)>& precedes) {
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), std::cref(precedes));
  return order;
}

}  // namespace quern::analysis

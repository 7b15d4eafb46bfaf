// SPDX-License-Identifier: Apache-2.0
#include "partition.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace sedov {
namespace {

int edge_for(const Options& options, int ranks) {
  constexpr int usual_edge_per_rank = 30;
  if (options.edge) return *options.edge;
  const double side = std::cbrt(ranks);
  const auto edge =
      static_cast<int>(std::lround(side * options.edge_per_rank.value_or(usual_edge_per_rank)));
  const long whole_side = std::lround(side);
  if (options.edge_per_rank && whole_side * whole_side * whole_side != ranks) {
    throw std::invalid_argument(
        "-s needs a cubic number of ranks, such as 1, 8 or 27, not " + std::to_string(ranks) +
        ". For as much work on each rank, use --edge " + std::to_string(edge) + ".");
  }
  return edge;
}

// The fewest cuts, and so the least to exchange. Most go across z, where layers are contiguous.
Point parts_along_axes(int ranks) {
  Point best{1, 1, ranks};
  for (int x = 1; x * x * x <= ranks; ++x) {
    for (int y = x; x * y * y <= ranks; ++y) {
      const int z = ranks / (x * y);
      if (x * y * z == ranks && x + y + z < best[0] + best[1] + best[2]) best = {x, y, z};
    }
  }
  return best;
}

}  // namespace

bool Box::holds(const Point& point) const {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (point[axis] < low[axis] || point[axis] >= high[axis]) return false;
  }
  return true;
}

Box overlap_of(const Box& a, const Box& b) {
  Box both;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    both.low[axis] = std::max(a.low[axis], b.low[axis]);
    both.high[axis] = std::max(std::min(a.high[axis], b.high[axis]), both.low[axis]);
  }
  return both;
}

Box nodes_of(const Box& elements) {
  return {elements.low, {elements.high[0] + 1, elements.high[1] + 1, elements.high[2] + 1}};
}

Partition partition_for(const Options& options, int rank, int ranks) {
  const int edge = edge_for(options, ranks);
  const Point parts = parts_along_axes(ranks);
  if (parts[2] > edge) {
    throw std::invalid_argument(std::to_string(ranks) + " ranks need an edge of at least " +
                                std::to_string(parts[2]) +
                                " elements. Use a larger --edge, or fewer ranks.");
  }
  const auto elements_of = [&](const Point& place) {
    Box box;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box.low[axis] = static_cast<int>(std::int64_t{edge} * place[axis] / parts[axis]);
      box.high[axis] = static_cast<int>(std::int64_t{edge} * (place[axis] + 1) / parts[axis]);
    }
    return box;
  };

  const Box places{{}, parts};
  const Point own{rank % parts[0], rank / parts[0] % parts[1], rank / (parts[0] * parts[1])};
  Partition partition{edge, elements_of(own), {}};
  const Box around{{own[0] - 1, own[1] - 1, own[2] - 1}, {own[0] + 2, own[1] + 2, own[2] + 2}};
  overlap_of(around, places).for_each([&](const Point& place) {
    if (place != own) partition.neighbours.push_back({places.index_of(place), elements_of(place)});
  });
  return partition;
}

}  // namespace sedov

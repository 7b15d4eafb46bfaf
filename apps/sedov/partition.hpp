// SPDX-License-Identifier: Apache-2.0
// Cuts the cube of elements into a box for each rank. Only the set-up knows that the mesh is a
// grid; the solver sees lists of neighbours.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "options.hpp"

namespace sedov {

using Point = std::array<int, 3>;

/// The grid points from `low` up to, but without, `high`.
struct Box {
  Point low{};
  Point high{};

  [[nodiscard]] int extent(std::size_t axis) const { return high[axis] - low[axis]; }
  [[nodiscard]] std::int64_t size() const {
    return std::int64_t{extent(0)} * extent(1) * extent(2);
  }
  [[nodiscard]] bool holds(const Point& point) const;

  /// The point's place in the order of `for_each`.
  [[nodiscard]] int index_of(const Point& point) const {
    return point[0] - low[0] + extent(0) * (point[1] - low[1] + extent(1) * (point[2] - low[2]));
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (int z = low[2]; z < high[2]; ++z) {
      for (int y = low[1]; y < high[1]; ++y) {
        for (int x = low[0]; x < high[0]; ++x) visit(Point{x, y, z});
      }
    }
  }
};

Box overlap_of(const Box& a, const Box& b);

/// The nodes of a box of elements.
Box nodes_of(const Box& elements);

struct Partition {
  struct Neighbour {
    int rank;
    Box elements;
  };

  int edge = 0;  ///< of the whole mesh, in elements
  Box elements;
  std::vector<Neighbour> neighbours;  ///< that share a node with this rank
};

/// Throws std::invalid_argument if the size does not suit the number of ranks.
Partition partition_for(const Options& options, int rank, int ranks);

}  // namespace sedov

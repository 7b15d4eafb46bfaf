// SPDX-License-Identifier: Apache-2.0
// One rank's part of the unstructured mesh: who touches whom.
//
// What an element hands to its nodes and neighbours lies in rows: one for each of its corners, and
// one for each of its axes. After those come a row that stays zero, and the ghost rows from other
// ranks. A node adds up its corners' rows in one order wherever they came from, so results do not
// depend, in any bit, on the number of threads or ranks.
#pragma once

#include "halo.hpp"
#include "partition.hpp"
#include "views.hpp"

namespace sedov {

struct Mesh {
  int elements = 0;
  int nodes = 0;
  Kokkos::View<int* [8]> nodes_of_element;  ///< in the order of hexahedron.hpp
  Kokkos::View<int* [8]> corner_rows_of_node;

  /// The lower and upper neighbour along each axis. That is the element itself at a plane of
  /// symmetry, and the row of zeros at a free surface.
  Kokkos::View<int* [3][2]> axis_rows_of_neighbours;

  /// A bit for each axis along which a plane of symmetry holds the node.
  Kokkos::View<unsigned char*> held_axes;

  /// A GPU wants neighbouring threads' rows together, and a CPU one thread's.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int corner_row(int element, int corner) const {
    constexpr bool is_gpu = std::is_same_v<Vectors::array_layout, Kokkos::LayoutLeft>;
    return is_gpu ? corner * elements + element : 8 * element + corner;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int axis_row(int element, int axis) const {
    return axis * elements + element;
  }
};

struct ConnectedMesh {
  Mesh mesh;
  HaloPlan corners;
  HaloPlan axes;
};

ConnectedMesh connect_mesh(const Partition& partition);

}  // namespace sedov

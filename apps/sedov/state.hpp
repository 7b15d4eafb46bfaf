// SPDX-License-Identifier: Apache-2.0
// One rank's part of the simulation, and the blast that it starts from.
#pragma once

#include <vector>

#include "halo.hpp"
#include "hexahedron.hpp"
#include "materials.hpp"
#include "mesh.hpp"

namespace sedov {

using Extremes = Kokkos::MinMax<double>::value_type;

struct Fields {
  // At nodes.
  Vectors position;
  Vectors velocity;
  Scalars inverse_mass;

  // In elements.
  Scalars mass;    ///< also the first volume, since the density starts at 1
  Scalars volume;  ///< relative to the first
  Scalars energy;
  Scalars pressure;
  Scalars viscosity;
  Scalars sound_speed;

  // From one kernel of a step to a later one.
  Vectors corner_force;             ///< by Mesh::corner_row
  Halo<1>::Rows velocity_gradient;  ///< along an axis, by Mesh::axis_row
  Vectors closing_speed;            ///< of the two faces across each axis, or zero if they part
  Scalars volume_change;
  Scalars divergence;
  Scalars thickness;  ///< the volume over the largest face
  Scalars linear_viscosity;
  Scalars quadratic_viscosity;
  Kokkos::View<Extremes, ResultSpace> extremes;
};

struct State {
  Partition partition;
  Mesh mesh;
  Fields fields;
  Halo<3> corner_halo;
  Halo<1> axis_halo;
  std::vector<Material> materials;
  std::vector<Material> material_batches;
  Indices material_elements;
};

/// Gas at rest, with all its energy in the element at the origin. Collective; throws SharedFailure.
State initial_state(const Options& options, const Partition& partition, const World& world);

/// The length of the first step on a mesh of this edge.
double first_step(int edge);

/// The modes of a nodal field over one element.
KOKKOS_FORCEINLINE_FUNCTION Octet modes_over(const Mesh& mesh, int element, const Vectors& field) {
  Octet corners;
  SEDOV_UNROLL
  for (int corner = 0; corner < 8; ++corner)
    corners[corner] = load(field, mesh.nodes_of_element(element, corner));
  return modes_of(corners);
}

/// The sum of the rows of the corners at a node.
KOKKOS_FORCEINLINE_FUNCTION Vector sum_at(const Mesh& mesh, int node, const Vectors& rows) {
  Vector sum;
  SEDOV_UNROLL
  for (int corner = 0; corner < 8; ++corner)
    sum += load(rows, mesh.corner_rows_of_node(node, corner));
  return sum;
}

}  // namespace sedov

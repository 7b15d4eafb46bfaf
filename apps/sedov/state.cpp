// SPDX-License-Identifier: Apache-2.0
#include "state.hpp"

#include "capacity.hpp"

namespace sedov {
namespace {

constexpr double cube_side = 1.125;

// The shock then reaches a radius of 1 at the end time, on any mesh.
double blast_energy(int edge) { return 3.948746e7 * std::pow(edge / 45.0, 3); }

Fields allocate_fields(const Partition& partition, const ConnectedMesh& connected) {
  const int elements = connected.mesh.elements;
  const int nodes = connected.mesh.nodes;
  const Box node_box = nodes_of(partition.elements);
  Fields fields;
  fields.position = filled<Vectors>("position", nodes, [&](const auto& position) {
    node_box.for_each([&](const Point& node) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        position(node_box.index_of(node), axis) = cube_side * node[axis] / partition.edge;
    });
  });
  fields.velocity = zeros<Vectors>("velocity", nodes);
  fields.inverse_mass = zeros<Scalars>("inverse nodal mass", nodes);
  fields.mass = zeros<Scalars>("element mass", elements);
  fields.volume = zeros<Scalars>("relative volume", elements);
  fields.energy = zeros<Scalars>("energy", elements);
  fields.pressure = zeros<Scalars>("pressure", elements);
  fields.viscosity = zeros<Scalars>("viscosity", elements);
  fields.sound_speed = zeros<Scalars>("sound speed", elements);
  fields.corner_force = zeros<Vectors>("corner forces", connected.corners.total_rows());
  fields.velocity_gradient =
      zeros<Halo<1>::Rows>("velocity gradients", connected.axes.total_rows());
  fields.closing_speed = zeros<Vectors>("closing speeds", elements);
  fields.volume_change = zeros<Scalars>("volume change", elements);
  fields.divergence = zeros<Scalars>("divergence", elements);
  fields.thickness = zeros<Scalars>("thickness", elements);
  fields.linear_viscosity = zeros<Scalars>("linear viscosity", elements);
  fields.quadratic_viscosity = zeros<Scalars>("quadratic viscosity", elements);
  fields.extremes = decltype(fields.extremes)("step limits");
  return fields;
}

State allocate_state(const Partition& partition, const Materials& materials) {
  const ConnectedMesh connected = connect_mesh(partition);
  return {partition,
          connected.mesh,
          allocate_fields(partition, connected),
          Halo<3>("corner forces", connected.corners),
          Halo<1>("velocity gradients", connected.axes),
          materials.regions,
          batches_of(materials.regions),
          indices_from("elements of each region", materials.elements)};
}

// Mass reaches the nodes by the way that force will.
void fill_with_gas(const State& state, const World& world) {
  const Mesh& mesh = state.mesh;
  const Fields& fields = state.fields;
  const double first_energy =
      state.partition.elements.low == Point{} ? blast_energy(state.partition.edge) : 0;
  Kokkos::parallel_for(
      "fill elements with gas", over(mesh.elements), KOKKOS_LAMBDA(int element) {
        const double mass = volume_of(modes_over(mesh, element, fields.position));
        fields.mass(element) = mass;
        fields.volume(element) = 1;
        fields.energy(element) = element == 0 ? first_energy : 0;
        for (int corner = 0; corner < 8; ++corner)
          fields.corner_force(mesh.corner_row(element, corner), 0) = mass / 8;
      });
  state.corner_halo.exchange(fields.corner_force, world);
  Kokkos::parallel_for(
      "weigh nodes", over(mesh.nodes), KOKKOS_LAMBDA(int node) {
        fields.inverse_mass(node) = 1 / sum_at(mesh, node, fields.corner_force).x;
      });
}

}  // namespace

State initial_state(const Options& options, const Partition& partition, const World& world) {
  const Phase phase("set-up");
  constexpr bool is_on_host = std::is_same_v<Scalars::memory_space, Kokkos::HostSpace>;
  check_capacity(partition, is_on_host, world);
  State state;
  world.together([&] {
    try {
      state = allocate_state(
          partition,
          draw_materials(options, static_cast<int>(partition.elements.size()), world.rank()));
    } catch (const std::exception& error) {
      // Kokkos throws one type or another, by its version.
      throw std::runtime_error(allocation_failure(partition, error.what()));
    }
  });
  fill_with_gas(state, world);
  return state;
}

double first_step(int edge) { return 0.5 * (cube_side / edge) / std::sqrt(2 * blast_energy(edge)); }

}  // namespace sedov

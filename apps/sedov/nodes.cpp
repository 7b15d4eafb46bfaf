// SPDX-License-Identifier: Apache-2.0
// The first half of a step: forces, and the motion of the nodes.
#include "hydro.hpp"

namespace sedov {
namespace {

/// The modes of the corner forces of a uniform stress. Each face hands a quarter to each corner.
KOKKOS_FORCEINLINE_FUNCTION Octet stress_force(const Octet& shape, double stress) {
  Octet force;
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Axes axes = axes_from(axis);
    force[axes.own] = stress * (central_area(shape, axes) + taper_area(shape, axes));
  }
  return force;
}

/// Flanagan and Belytschko's viscous control. One integration point cannot feel the four modes that
/// are not linear, so they are damped, less the part of each that a linear motion explains.
KOKKOS_FORCEINLINE_FUNCTION void add_hourglass_force(Octet& force, const Octet& shape,
                                                     const Octet& motion, double volume,
                                                     double damping) {
  const Octet gradient = volume_gradient(shape);
  const double scale = 8 / volume;
  SEDOV_UNROLL
  for (int hourglass = xi | eta; hourglass < 8; ++hourglass) {
    if (hourglass == zeta) continue;
    const Vector bend = scale * shape[hourglass];
    double share[7] = {};
    Vector rate = motion[hourglass];
    SEDOV_UNROLL
    for (int mode = 1; mode < 7; ++mode) {
      share[mode] = dot(gradient[mode], bend);
      rate -= share[mode] * motion[mode];
    }
    const Vector resistance = -8 * damping * rate;
    force[hourglass] += resistance;
    SEDOV_UNROLL
    for (int mode = 1; mode < 7; ++mode) force[mode] -= share[mode] * resistance;
  }
}

void find_corner_forces(const Mesh& mesh, const Fields& fields) {
  Kokkos::parallel_for(
      "stress and hourglass forces", over(mesh.elements), KOKKOS_LAMBDA(int element) {
        constexpr double hourglass_coefficient = 0.03;
        const double mass = fields.mass(element);
        const double volume = mass * fields.volume(element);
        const double damping =
            hourglass_coefficient * fields.sound_speed(element) * mass / std::cbrt(volume);

        const Octet shape = modes_over(mesh, element, fields.position);
        Octet force = stress_force(shape, fields.pressure(element) + fields.viscosity(element));
        add_hourglass_force(force, shape, modes_over(mesh, element, fields.velocity), volume,
                            damping);
        force = corners_of(force);
        SEDOV_UNROLL
        for (int corner = 0; corner < 8; ++corner)
          store(fields.corner_force, mesh.corner_row(element, corner), force[corner]);
      });
}

void accelerate_and_move(const Mesh& mesh, const Fields& fields, double step) {
  Kokkos::parallel_for(
      "accelerate and move nodes", over(mesh.nodes), KOKKOS_LAMBDA(int node) {
        const Vector pushed =
            load(fields.velocity, node) +
            step * fields.inverse_mass(node) * sum_at(mesh, node, fields.corner_force);
        const int held = mesh.held_axes(node);
        const Vector velocity{(held & xi) != 0 ? 0 : without_noise(pushed.x),
                              (held & eta) != 0 ? 0 : without_noise(pushed.y),
                              (held & zeta) != 0 ? 0 : without_noise(pushed.z)};
        store(fields.velocity, node, velocity);
        store(fields.position, node, load(fields.position, node) + step * velocity);
      });
}

}  // namespace

void move_nodes(const State& state, double step, const World& world) {
  const Phase phase("nodes");
  find_corner_forces(state.mesh, state.fields);
  state.corner_halo.exchange(state.fields.corner_force, world);
  accelerate_and_move(state.mesh, state.fields, step);
}

}  // namespace sedov

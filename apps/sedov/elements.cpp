// SPDX-License-Identifier: Apache-2.0
// The second half of a step: deformation, viscosity and gas, and the limit on the next step.
#include "gas.hpp"
#include "hydro.hpp"

namespace sedov {
namespace {

constexpr double tiny = 1e-36;  // keeps a quotient finite

void find_deformation(const Mesh& mesh, const Fields& fields, double step) {
  Kokkos::parallel_for(
      "deformation", over(mesh.elements), KOKKOS_LAMBDA(int element) {
        const Octet shape = modes_over(mesh, element, fields.position);
        const Octet motion = modes_over(mesh, element, fields.velocity);
        const double volume = volume_of(shape);
        const double relative_volume = volume / fields.mass(element);
        fields.volume_change(element) = relative_volume - fields.volume(element);
        fields.volume(element) = relative_volume;
        fields.thickness(element) = volume / largest_face_area(shape);
        fields.divergence(element) = divergence_of(motion, shape, 0.5 * step);

        const double per_volume = 8 / volume;
        SEDOV_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          const Vector area = central_area(shape, axes_from(axis));
          const double flux = dot(area, motion[axes_from(axis).own]);
          fields.velocity_gradient(mesh.axis_row(element, axis), 0) = flux * per_volume;
          fields.closing_speed(element, axis) =
              greater(-2 * flux, 0) / std::sqrt(dot(area, area) + tiny);
        }
      });
}

/// The monotonised central limiter: 1 where the velocity is smooth along an axis, 0 at a jump.
KOKKOS_FORCEINLINE_FUNCTION double smoothness(double below, double own, double above) {
  const double per_own = 1 / (own + tiny);
  const double lower = below * per_own;
  const double upper = above * per_own;
  return lesser(greater(lesser(0.5 * (lower + upper), 2 * lesser(lower, upper)), 0), 1);
}

void find_viscosity_laws(const Mesh& mesh, const Fields& fields) {
  Kokkos::parallel_for(
      "monotonic viscosity", over(mesh.elements), KOKKOS_LAMBDA(int element) {
        const auto& gradient = fields.velocity_gradient;
        double linear = 0;
        double quadratic = 0;
        SEDOV_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          const double smooth =
              smoothness(gradient(mesh.axis_rows_of_neighbours(element, axis, 0), 0),
                         gradient(mesh.axis_row(element, axis), 0),
                         gradient(mesh.axis_rows_of_neighbours(element, axis, 1), 0));
          const double speed = fields.closing_speed(element, axis);
          linear += speed * (1 - smooth);
          quadratic += speed * speed * (1 - smooth * smooth);
        }
        const double density_if_compressed =
            fields.divergence(element) > 0 ? 0 : 1 / fields.volume(element);
        fields.linear_viscosity(element) = 0.5 * density_if_compressed * linear;
        fields.quadratic_viscosity(element) = 2.0 / 3 * density_if_compressed * quadratic;
      });
}

void update_gas(const Material& material, const Indices& members, const Fields& fields) {
  const int passes = material.passes;
  Kokkos::parallel_for(
      material.kernel_label, over(material.begin, material.end), KOKKOS_LAMBDA(int member) {
        const int element = members(member);
        const double energy = fields.energy(element);
        const double stress = fields.pressure(element) + fields.viscosity(element);
        const ViscosityLaw law{fields.linear_viscosity(element),
                               fields.quadratic_viscosity(element)};

        // Every pass gives the same gas. Volatile makes the compiler work each one out nonetheless.
        const volatile double& volume = fields.volume(element);
        const volatile double& change = fields.volume_change(element);
        Gas gas{};
        for (int pass = 0; pass < passes; ++pass) {
          gas = after_compression(energy, stress, volume, change, law);
          static_cast<volatile double&>(fields.viscosity(element)) = gas.viscosity;
        }
        fields.energy(element) = gas.energy;
        fields.pressure(element) = gas.pressure;
        fields.sound_speed(element) = gas.sound_speed;
        if (std::fabs(volume - 1) < 1e-10) fields.volume(element) = 1;
      });
}

// A breakdown travels through the same reductions as the crossing time, as a time below zero.
constexpr double inverted_element = -2;
constexpr double runaway_viscosity = -1;

/// The least time that a signal takes to cross an element, and the fastest change of a volume.
Extremes find_extremes(const Mesh& mesh, const Fields& fields) {
  Kokkos::parallel_reduce(
      "Courant and volume limits", over(mesh.elements),
      KOKKOS_LAMBDA(int element, Extremes& found) {
        if (!(fields.viscosity(element) <= 1e12))
          found.min_val = lesser(found.min_val, runaway_viscosity);
        if (!(fields.volume(element) > 0)) found.min_val = inverted_element;
        const double divergence = fields.divergence(element);
        if (divergence == 0 || found.min_val < 0) return;

        const double thickness = fields.thickness(element);
        const double sound = fields.sound_speed(element);
        const double viscous = 16 * thickness * lesser(divergence, 0);
        found.min_val =
            lesser(found.min_val, thickness / std::sqrt(sound * sound + viscous * viscous));
        found.max_val = greater(found.max_val, std::fabs(divergence));
      },
      Kokkos::MinMax<double, ResultSpace>(fields.extremes));
  wait_for_kernels("wait for the step limit");
  return fields.extremes();
}

}  // namespace

void update_elements(const State& state, double step, const World& world) {
  const Phase phase("elements");
  find_deformation(state.mesh, state.fields, step);
  state.axis_halo.exchange(state.fields.velocity_gradient, world);
  find_viscosity_laws(state.mesh, state.fields);
  for (const Material& batch : state.material_batches) {
    update_gas(batch, state.material_elements, state.fields);
  }
}

double stable_step(const State& state, const World& world) {
  constexpr double most_volume_change = 0.1;  // in a step, as a part of the volume
  constexpr double courant_number = 0.5;
  const Phase phase("step limit");
  const Extremes here = find_extremes(state.mesh, state.fields);
  const auto [crossing_time, volume_limit] =
      world.least(std::array{here.min_val, most_volume_change / greater(here.max_val, tiny)});
  if (crossing_time == inverted_element) throw SharedFailure("an element has a negative volume");
  if (crossing_time == runaway_viscosity)
    throw SharedFailure("the artificial viscosity has passed 1e12");
  // The published answers apply the margin of 2/3 only once the volume limit itself is the lesser.
  const double courant_limit = courant_number * crossing_time;
  return volume_limit < courant_limit ? 2.0 / 3 * volume_limit : courant_limit;
}

}  // namespace sedov

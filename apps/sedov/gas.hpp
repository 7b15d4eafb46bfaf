// SPDX-License-Identifier: Apache-2.0
// The ideal gas, with γ = 5/3 and a density of 1 at rest, and how its energy follows a change of
// volume. Volumes here are relative to the element's first.
#pragma once

#include "vector.hpp"

namespace sedov {

struct Gas {
  double energy;
  double pressure;
  double viscosity;
  double sound_speed;
};

/// Artificial viscosity is `linear` times the speed of sound, plus `quadratic`.
struct ViscosityLaw {
  double linear;
  double quadratic;
};

KOKKOS_FORCEINLINE_FUNCTION Gas gas_at(double energy, double volume, ViscosityLaw law) {
  constexpr double gamma_less_one = 2.0 / 3;
  constexpr double least_sound_speed = 1e-18 / 3;
  const double pressure = greater(without_noise(gamma_less_one / volume * energy), 0);
  const double square = gamma_less_one * (energy + volume * pressure);
  const double sound_speed =
      square > least_sound_speed * least_sound_speed ? std::sqrt(square) : least_sound_speed;
  return {energy, pressure, law.linear * sound_speed + law.quadratic, sound_speed};
}

KOKKOS_FORCEINLINE_FUNCTION double stress_of(const Gas& gas) {
  return gas.pressure + gas.viscosity;
}

/// Integrates de = -(p + q) dv over a step that ends at `volume`, by Kutta's third-order rule.
KOKKOS_FORCEINLINE_FUNCTION Gas after_compression(double energy, double stress, double volume,
                                                  double change, ViscosityLaw law) {
  if (change > 0) law = {0, 0};
  const Gas middle = gas_at(energy - 0.5 * change * stress, volume - 0.5 * change, law);
  const Gas trial =
      gas_at(without_noise(energy - change * (2 * stress_of(middle) - stress)), volume, law);
  const double work = change * (1.0 / 6) * (stress + 4 * stress_of(middle) + stress_of(trial));
  Gas end = gas_at(without_noise(energy - work), volume, law);
  end.viscosity = without_noise(end.viscosity);
  return end;
}

}  // namespace sedov

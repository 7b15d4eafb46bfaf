// SPDX-License-Identifier: Apache-2.0
// One explicit step of Lagrangian hydrodynamics, in its phases. Velocities live at nodes and the
// gas in elements.
#pragma once

#include "state.hpp"
#include "world.hpp"

namespace sedov {

/// Pushes the nodes with the elements' stress and hourglass forces, and moves them.
void move_nodes(const State& state, double step, const World& world);

/// Follows the nodes with the elements' volume, artificial viscosity and energy.
void update_elements(const State& state, double step, const World& world);

/// The longest next step that the Courant and volume conditions allow on any rank. Throws
/// SharedFailure if the solution has broken down.
double stable_step(const State& state, const World& world);

}  // namespace sedov

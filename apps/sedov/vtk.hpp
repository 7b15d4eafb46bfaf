// SPDX-License-Identifier: Apache-2.0
// Writes the mesh and its fields in VTK's XML format for unstructured grids.
#pragma once

#include <string>

#include "state.hpp"

namespace sedov {

/// Writes NAME-RANK.vtu on each rank, and NAME.pvtu, which lists them. Collective; throws
/// SharedFailure.
void write_vtk(const State& state, const std::string& name, const World& world);

}  // namespace sedov

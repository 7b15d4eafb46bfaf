// SPDX-License-Identifier: Apache-2.0
// The World of a build without MPI.
#include <cstdlib>

#include "world.hpp"

namespace sedov {

World::World(int& /*argc*/, char**& /*argv*/) {}
World::~World() = default;

std::array<double, 2> World::least(std::array<double, 2> values) const { return values; }
double World::sum_on_this_host(double value, int /*group*/) const { return value; }
void World::swap(const std::vector<Swap>& /*swaps*/) const {}
std::string World::first_of(std::string text) const { return text; }
void World::abort(int status) { std::_Exit(status); }

}  // namespace sedov

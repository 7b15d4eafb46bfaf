// SPDX-License-Identifier: Apache-2.0
#include "results.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

namespace sedov {
namespace {

/// How the energy in the plane z = 0 differs from its mirror image in x = y.
struct Asymmetry {
  double greatest = 0;
  double total = 0;
  double greatest_relative = 0;
};

template <typename Energy>
Asymmetry asymmetry_of(const Energy& energy, const Box& elements) {
  Asymmetry asymmetry;
  for (int y = 0; y < std::min(elements.extent(0), elements.extent(1)); ++y) {
    for (int x = 0; x < y; ++x) {
      const double value = energy(elements.index_of({x, y, 0}));
      const double difference = std::fabs(value - energy(elements.index_of({y, x, 0})));
      asymmetry.greatest = std::max(asymmetry.greatest, difference);
      asymmetry.total += difference;
      if (value > 0)
        asymmetry.greatest_relative = std::max(asymmetry.greatest_relative, difference / value);
    }
  }
  return asymmetry;
}

/// Viscosity spreads the shock over two or three elements. These are its radii along the diagonal.
struct Shock {
  double crest = 0;  ///< the centre of the densest element
  double foot = 0;   ///< the far corner of the last element that is 1% denser than at rest
};

Shock find_shock(const State& state, const World& world) {
  const auto volumes = on_host(state.fields.volume);
  const auto position = on_host(state.fields.position);
  const Box& elements = state.partition.elements;
  const auto radius_of = [&](int node) {
    const Vector place = load(position, nodes_of(elements).index_of({node, node, node}));
    return std::sqrt(dot(place, place));
  };
  constexpr double shocked_volume = 0.99;
  Shock shock;
  double least_volume = std::numeric_limits<double>::infinity();
  for (int along = 0; along < state.partition.edge; ++along) {
    const Point element{along, along, along};
    if (!elements.holds(element)) continue;
    const double volume = volumes(elements.index_of(element));
    if (volume < shocked_volume) shock.foot = radius_of(along + 1);
    if (volume < std::min(least_volume, shocked_volume))
      shock.crest = 0.5 * (radius_of(along) + radius_of(along + 1));
    least_volume = std::min(least_volume, volume);
  }
  const bool holds_crest = least_volume == world.least(least_volume);
  return {world.greatest(holds_crest ? shock.crest : 0), world.greatest(shock.foot)};
}

}  // namespace

void print_results(const State& state, const Options& options, const Schedule& schedule,
                   double seconds, const World& world) {
  const Phase phase("results");
  seconds = world.greatest(seconds);
  const Shock shock = find_shock(state, world);
  if (world.rank() != 0) return;

  const int edge = state.partition.edge;
  const auto side = static_cast<int>(std::lround(std::cbrt(world.size())));
  const bool is_sized_by_rank = !options.edge && side * side * side == world.size();
  const auto energy = on_host(state.fields.energy);
  const Asymmetry asymmetry = asymmetry_of(energy, state.partition.elements);
  const double updates = std::pow(edge, 3) * schedule.steps();
  const double analytic_radius = std::pow(schedule.time() / end_time, 0.4);
  const double microseconds_per_update = updates > 0 ? 1e6 * seconds / updates : 0;
  // LULESH counts it in thousands of updates a second, whatever its label says.
  const double figure_of_merit = updates > 0 ? updates / seconds / 1000 : 0;
  std::printf(
      "Run completed:\n"
      "   Problem size        =  %d\n"
      "   MPI tasks           =  %d\n"
      "   Iteration count     =  %d\n"
      "   Final Origin Energy =  %.6e\n"
      "   Shock radius        =  %.4f to %.4f (analytic %.4f)\n"
      "   Symmetry of the energy in the first plane of rank 0:\n"
      "        MaxAbsDiff   = %.6e\n"
      "        TotalAbsDiff = %.6e\n"
      "        MaxRelDiff   = %.6e\n\n"
      "Elapsed time         = %10.4f (s)\n"
      "Grind time (us/z/c)  = %10.8g (per dom)  (%10.8g overall)\n"
      "FOM                  = %10.2f (z/s)\n",
      is_sized_by_rank ? edge / side : edge, world.size(), schedule.steps(), energy(0), shock.crest,
      shock.foot, analytic_radius, asymmetry.greatest, asymmetry.total, asymmetry.greatest_relative,
      seconds, microseconds_per_update * world.size(), microseconds_per_update, figure_of_merit);
}

}  // namespace sedov

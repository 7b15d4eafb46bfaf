// SPDX-License-Identifier: Apache-2.0
#include "results.hpp"

#include <cstdio>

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

// The shock is where the gas is densest. This looks along the diagonal, where the mesh reaches
// well past it.
double shock_radius(const State& state, const World& world) {
  const auto volume = on_host(state.fields.volume);
  const auto position = on_host(state.fields.position);
  const Box& elements = state.partition.elements;
  const Box nodes = nodes_of(elements);
  double least_volume = std::numeric_limits<double>::infinity();
  double radius = 0;
  for (int step = 0; step < state.partition.edge; ++step) {
    const Point element{step, step, step};
    if (!elements.holds(element) || volume(elements.index_of(element)) >= least_volume) continue;
    least_volume = volume(elements.index_of(element));
    const Vector centre = 0.5 * (load(position, nodes.index_of(element)) +
                                 load(position, nodes.index_of({step + 1, step + 1, step + 1})));
    radius = std::sqrt(dot(centre, centre));
  }
  return world.least(
      least_volume == world.least(least_volume) ? radius : std::numeric_limits<double>::infinity());
}

}  // namespace

void print_results(const State& state, const Options& options, const Schedule& schedule,
                   double seconds, const World& world) {
  const Phase phase("results");
  seconds = world.greatest(seconds);
  const double radius = shock_radius(state, world);
  if (world.rank() != 0) return;

  const int edge = state.partition.edge;
  const auto side = static_cast<int>(std::lround(std::cbrt(world.size())));
  const bool is_sized_by_rank = !options.edge && side * side * side == world.size();
  const auto energy = on_host(state.fields.energy);
  const Asymmetry asymmetry = asymmetry_of(energy, state.partition.elements);
  const double updates = std::pow(edge, 3) * schedule.steps();
  std::printf(
      "Run completed:\n"
      "   Problem size        =  %d\n"
      "   MPI tasks           =  %d\n"
      "   Iteration count     =  %d\n"
      "   Final Origin Energy =  %.6e\n"
      "   Shock radius        =  %.4f (analytic %.4f)\n"
      "   Symmetry of the energy in the first plane of rank 0:\n"
      "        MaxAbsDiff   = %.6e\n"
      "        TotalAbsDiff = %.6e\n"
      "        MaxRelDiff   = %.6e\n\n"
      "Elapsed time         = %10.4f (s)\n"
      "Grind time (us/z/c)  = %10.8g (per dom)  (%10.8g overall)\n"
      "FOM                  = %10.2f (z/s)\n",
      is_sized_by_rank ? edge / side : edge, world.size(), schedule.steps(), energy(0), radius,
      std::pow(schedule.time() / end_time, 0.4), asymmetry.greatest, asymmetry.total,
      asymmetry.greatest_relative, seconds,
      updates > 0 ? 1e6 * seconds / updates * world.size() : 0,
      updates > 0 ? 1e6 * seconds / updates : 0, updates > 0 ? updates / seconds / 1000 : 0);
}

}  // namespace sedov

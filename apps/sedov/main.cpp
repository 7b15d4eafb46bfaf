// SPDX-License-Identifier: Apache-2.0
// quern-sedov: a blast wave in one octant of a cube of gas. docs/reference/sedov.md describes it.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <quern/annotate.hpp>

#include "hydro.hpp"
#include "results.hpp"
#include "schedule.hpp"
#include "vtk.hpp"

namespace sedov {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

void take_step(const State& state, Schedule& schedule, const Options& options, const World& world) {
  const Phase phase("step");
  const double step = schedule.advance();
  move_nodes(state, step, world);
  update_elements(state, step, world);
  try {
    const double limit = stable_step(state, world);
    if (!options.fixed_step) schedule.adapt_to(limit);
  } catch (const SharedFailure& breakdown) {
    throw SharedFailure(std::string(breakdown.what()) + " after step " +
                        std::to_string(schedule.steps()) +
                        (options.fixed_step ? ". Use a shorter --step, or none." : "."));
  }
  QUERN_PROGRESS_NAMED("step");
  if (options.progress && !options.quiet && world.rank() == 0) {
    std::printf("cycle = %d, time = %e, dt=%e\n", schedule.steps(), schedule.time(), step);
  }
}

void simulate(const Options& options, const Partition& partition, const World& world) {
  const State state = initial_state(options, partition, world);
  if (!options.quiet && world.rank() == 0) {
    std::printf("Sedov blast wave: %d^3 elements, %d rank%s, Kokkos %s\n\n", partition.edge,
                world.size(), world.size() > 1 ? "s" : "", Kokkos::DefaultExecutionSpace::name());
  }
  Schedule schedule(options.fixed_step.value_or(first_step(partition.edge)));
  wait_for_kernels("wait for the set-up");
  const Kokkos::Timer timer;
  while (!schedule.has_ended() && schedule.steps() < options.most_steps)
    take_step(state, schedule, options, world);
  const double seconds = timer.seconds();

  if (!options.quiet) print_results(state, options, schedule, seconds, world);
  if (options.write_mesh) write_vtk(state, "sedov-" + std::to_string(schedule.steps()), world);
}

int run(int argc, char** argv, const World& world) {
  int status = usage_status;
  try {
    Options options;
    Partition partition;
    world.together([&] {
      options = parse_options(argc, argv);
      check_imbalance(options);
      if (!options.help) partition = partition_for(options, world.rank(), world.size());
    });
    status = failure_status;
    if (options.help && world.rank() == 0) std::fwrite(usage().data(), 1, usage().size(), stdout);
    if (!options.help) simulate(options, partition, world);
    return 0;
  } catch (const SharedFailure& failure) {
    if (world.rank() == 0) std::fprintf(stderr, "quern-sedov: %s\n", failure.what());
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "quern-sedov: rank %d: %s\n", world.rank(), error.what());
    World::abort(failure_status);
  }
}

}  // namespace
}  // namespace sedov

int main(int argc, char** argv) {
  const sedov::World world(argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return sedov::run(argc, argv, world);
}

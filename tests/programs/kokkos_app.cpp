// SPDX-License-Identifier: Apache-2.0
// A real Kokkos program whose counts, bytes and durations are known: see recorder/test_kokkos.py.
#include <Kokkos_Core.hpp>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>

#include "quern/annotate.hpp"

// Not in an anonymous namespace: the names of these functions and types are under test.
namespace physics {

using Clock = std::chrono::steady_clock;
using Host = Kokkos::DefaultHostExecutionSpace;
using Range = Kokkos::RangePolicy<Host>;
using Vector = Kokkos::View<double*, Kokkos::HostSpace>;
constexpr int length = 100'000;

struct Predict {};

template <typename Scalar>
struct Integrator {
  void operator()(Predict /*tag*/, int index) const { values(index) += Scalar{1}; }
  Vector values;
};

void relax(const Vector& values) {
  Kokkos::parallel_for(Range(0, length), [=](int index) { values(index) *= 0.5; });
}

double extremes(const Vector& values) {
  double sum = 0;
  double greatest = 0;
  Kokkos::parallel_reduce(
      Range(0, length),
      [=](int index, double& partial, double& top) {
        partial += values(index);
        top = std::max(top, values(index));
      },
      sum, Kokkos::Max<double>(greatest));
  return sum + greatest;
}

void known_counts() {
  const Vector x("x", length);
  const Vector y("y", length);
  Kokkos::deep_copy(x, 2.0);
  double total = 0;
  for (int step = 0; step < 7; ++step) {
    Kokkos::Profiling::pushRegion("step");
    for (int stage = 0; stage < 3; ++stage) {
      const quern::Region region("stage");
      Kokkos::parallel_for("axpy", Range(0, length), [=](int index) { y(index) += x(index); });
    }
    Kokkos::parallel_reduce(
        "dot", Range(0, length), [=](int index, double& sum) { sum += x(index) * y(index); },
        total);
    const Vector scratch("scratch", length / 2);
    Kokkos::parallel_scan("prefix", Range(0, length / 2),
                          [=](int index, double& sum, bool is_final) {
                            sum += 1;
                            if (is_final) scratch(index) = sum;
                          });
    Kokkos::deep_copy(x, y);
    Kokkos::Profiling::markEvent("stepped");
    Kokkos::Profiling::popRegion();
  }
#if KOKKOS_VERSION >= 30500
  for (int fence = 0; fence < 4; ++fence) Host().fence("halo");
#endif
  std::uint32_t section = 0;
  Kokkos::Profiling::createProfileSection("output", &section);
  Kokkos::Profiling::startSection(section);
  Kokkos::Profiling::stopSection(section);
  Kokkos::Profiling::destroyProfileSection(section);
  Kokkos::Tools::declareMetadata("mesh", "cube");
  static const void* const never_freed = Kokkos::kokkos_malloc<Kokkos::HostSpace>("table", 4096);
  std::printf("%.6e %d\n", total, static_cast<int>(never_freed != nullptr));
}

void unlabelled() {
  const Vector values("values", length);
  Kokkos::parallel_for(Kokkos::RangePolicy<Host, Predict>(0, length), Integrator<double>{values});
  relax(values);
  std::printf("%g\n", extremes(values));
}

// Prints the time that its own clock saw inside the kernels, and around them.
void known_durations() {
  for (const int milliseconds : {1, 10}) {
    std::chrono::duration<double> inside{};
    std::chrono::duration<double> around{};
    const std::string label = std::to_string(milliseconds) + " ms";
    for (int call = 0; call < 200 / milliseconds; ++call) {
      const auto launched = Clock::now();
      Kokkos::parallel_for(label, Range(0, 1), [&inside, milliseconds](int) {
        const auto start = Clock::now();
        while (Clock::now() < start + std::chrono::milliseconds(milliseconds)) {
        }
        inside += Clock::now() - start;
      });
      around += Clock::now() - launched;
    }
    std::printf("%.9f %.9f\n", inside.count(), around.count());
  }
}

void killed_in_a_kernel() {
  Kokkos::Profiling::pushRegion("solve");
  for (int call = 0; call < 5; ++call) {
    Kokkos::parallel_for("doomed", Range(0, 1), [call](int) {
      if (call == 4) std::raise(SIGKILL);
    });
  }
}

void regions_in_a_kernel() {
  Kokkos::parallel_for("outer", Range(0, 64), [](int) { const quern::Region region("item"); });
}

int timed_kernels = 0;
int timed_copies = 0;

// As a library's own timers do, it puts its functions in the place of the tool's.
void timers() {
  namespace tools = Kokkos::Tools::Experimental;
  const Vector x("x", length);
  const Vector y("y", length);
  tools::set_begin_parallel_for_callback([](const char*, std::uint32_t, std::uint64_t* id) {
    *id = static_cast<std::uint64_t>(timed_kernels);
  });
  tools::set_end_parallel_for_callback(
      [](std::uint64_t id) { timed_kernels = static_cast<int>(id) + 1; });
  static const auto earlier = tools::get_callbacks().end_deep_copy;
  tools::set_end_deep_copy_callback([] {
    ++timed_copies;
    Kokkos::Profiling::markEvent("timed");
    if (earlier != nullptr) earlier();
  });
  for (int step = 0; step < 10; ++step) {
    Kokkos::parallel_for("update", Range(0, length), [=](int index) { x(index) += 1; });
    Kokkos::deep_copy(y, x);
  }
  std::printf("%d %d\n", timed_kernels, timed_copies);
}

void paused() {
  const Vector x("x", length);
  Kokkos::Tools::Experimental::pause_tools();
  relax(x);
  Kokkos::Tools::Experimental::resume_tools();
  Kokkos::parallel_for("resumed", Range(0, 1), [](int) {});
}

struct Damping {
  void operator()(int index) const { values(index) *= 0.5; }
  Vector values;
};

// No region tells the two kernels called "update" apart.
void places() {
  Vector x("x", std::size_t{3} * length);
  Kokkos::resize(x, std::size_t{4} * length);
  for (int step = 0; step < 12; ++step) {
    Kokkos::parallel_for("update", Range(0, length), [=](int index) { x(index) += 1; });
    for (int stage = 0; stage < 2; ++stage)
      Kokkos::parallel_for("update", Range(0, length), [=](int index) { x(index) *= 2; });
    Kokkos::parallel_for(Range(0, length), Damping{x});
    Kokkos::parallel_for("physics::Written", Range(0, 1), [](int) {});
  }
}

}  // namespace physics

int main(int argc, char** argv) {
  quern_mark("before Kokkos");
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "counts") physics::known_counts();
  if (scenario == "unlabelled") physics::unlabelled();
  if (scenario == "durations") physics::known_durations();
  if (scenario == "killed") physics::killed_in_a_kernel();
  if (scenario == "workers") physics::regions_in_a_kernel();
  if (scenario == "timers") physics::timers();
  if (scenario == "places") physics::places();
  if (scenario == "paused") physics::paused();
}

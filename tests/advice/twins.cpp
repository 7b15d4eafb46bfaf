// SPDX-License-Identifier: Apache-2.0
// For each rule of advice, a program with the fault and the same program mended:
//
//   twins NAME faulty|mended STEPS
//
// It prints the seconds that its work took. benchmarks/estimates.py says what each needs to run.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#ifdef TWINS_MPI
#include <mpi.h>
#endif

// It has a name, since nvcc refuses a kernel in a function that lacks linkage.
namespace twins {

using Field = Kokkos::View<double*>;
using Range = Kokkos::RangePolicy<Kokkos::IndexType<int>>;

constexpr bool is_on_gpu =
    !Kokkos::SpaceAccessibility<Kokkos::HostSpace, Field::memory_space>::accessible;
constexpr int size = is_on_gpu ? 1 << 22 : 1 << 18;

struct Region {
  explicit Region(const char* name) { Kokkos::Profiling::pushRegion(name); }
  ~Region() { Kokkos::Profiling::popRegion(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

KOKKOS_INLINE_FUNCTION double relaxed(double value) { return 0.5 * value + 1 / (2 + value); }

struct Relax {
  Field from;
  Field to;
  KOKKOS_FUNCTION void operator()(int index) const { to(index) = relaxed(from(index)); }
};

void relax(const Field& field, int from = 0, int to = size) {
  Kokkos::parallel_for("relax", Range(from, to), Relax{field, field});
}

void sound(bool /*is_mended*/, int steps) {
  const Field field("field", size);
  for (int step = 0; step < steps; ++step) relax(field);
}

void allocation_in_loop(bool is_mended, int steps) {
  constexpr int count = 1 << 22;
  const Field field("field", count);
  const Field kept = is_mended ? Field("scratch", count) : Field();
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    const Field scratch = is_mended ? kept : Field("scratch", count);
    Kokkos::parallel_for("predict", count, Relax{field, scratch});
    Kokkos::parallel_for("correct", count, Relax{scratch, field});
  }
}

void needless_initialisation(bool is_mended, int steps) {
  constexpr int count = is_on_gpu ? 1 << 30 : 1 << 24;
  for (int step = 0; step < steps; ++step) {
    const Region region("output");
    const Field buffer =
        is_mended ? Field(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), count)
                  : Field("buffer", count);
    Kokkos::parallel_for(
        "pack", count, KOKKOS_LAMBDA(int index) { buffer(index) = index; });
  }
}

void round_trip(bool is_mended, int steps) {
  const Field field("field", size);
  const auto on_host = Kokkos::create_mirror_view(field);
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    relax(field);
    if (is_mended) {
      Kokkos::parallel_for(
          "boundary", 1, KOKKOS_LAMBDA(int index) { field(index) = 1; });
    } else {
      Kokkos::deep_copy(on_host, field);
      on_host(0) = 1;
      Kokkos::deep_copy(field, on_host);
    }
  }
}

void tiny_copies(bool is_mended, int steps) {
  constexpr int count = 1 << 13;
  const int piece = is_mended ? count : 8;
  const Field field("field", size);
  const Field halo("halo", count);
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    relax(field);
    for (int at = 0; at < count; at += piece) {
      const auto range = std::make_pair(at, at + piece);
      Kokkos::deep_copy(Kokkos::subview(halo, range), Kokkos::subview(field, range));
    }
  }
}

void launch_bound(bool is_mended, int steps) {
  constexpr int count = 1 << 13;
  const int row = is_mended ? count : 4;
  const Field field("field", count);
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    for (int at = 0; at < count; at += row) relax(field, at, at + row);
  }
}

void idle_fences(bool is_mended, int steps) {
  const Field field("field", size / 2);
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    relax(field, 0, size / 2);
    if (!is_mended) Kokkos::fence();
  }
}

void scalar_results(bool is_mended, int steps) {
  const Field field("field", size);
  const Kokkos::View<double> norm("norm");
  const auto add_square = KOKKOS_LAMBDA(int index, double& sum) {
    sum += field(index) * field(index);
  };
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    relax(field);
    if (double scalar = 0; is_mended) {
      Kokkos::parallel_reduce("norm", size, add_square, norm);
    } else {
      Kokkos::parallel_reduce("norm", size, add_square, scalar);
    }
  }
}

void serial_time(bool is_mended, int steps) {
  constexpr int count = is_on_gpu ? size / 8 : 2 * size;
  const Field field("field", size);
  const Field sources("sources", count);
  const auto on_host = Kokkos::create_mirror_view(sources);
  for (int step = 0; step < steps; ++step) {
    relax(field);
    const Region region("sources");
    if (is_mended) {
      Kokkos::parallel_for(
          "sources", count, KOKKOS_LAMBDA(int index) { sources(index) = relaxed(sources(index)); });
    } else {
      for (int index = 0; index < count; ++index) on_host(index) = relaxed(on_host(index));
    }
  }
}

#ifdef TWINS_MPI
void rank_imbalance(bool is_mended, int steps) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const Field field("field", 4 * size);
  const int own = is_mended ? 2 * size : rank == 0 ? size / 2 : 7 * size / 2;
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    relax(field, 0, own);
    Kokkos::fence();
    MPI_Barrier(MPI_COMM_WORLD);
  }
}
#endif

void never_freed(bool is_mended, int steps) {
  void* table = Kokkos::kokkos_malloc("table", 8 << 20);
  sound(is_mended, steps);
  if (is_mended) Kokkos::kokkos_free(table);
}

void growing_memory(bool is_mended, int steps) {
  const Field field("field", size);
  std::vector<Field> history;
  for (int step = 0; step < steps; ++step) {
    const Region region("step");
    if (!is_mended || history.empty()) history.emplace_back("state", size / 8);
    Kokkos::parallel_for("save", size / 8, Relax{field, history.back()});
    relax(field);
  }
}

void slowing_kernel(bool is_mended, int steps) {
  const int added = 16 * size / steps;
  const Field contacts("contacts", 16 * size);
  for (int step = 0, count = 0; step < steps; ++step) {
    count = (is_mended ? 0 : count) + added;
    relax(contacts, 0, count);
  }
}

void unlabelled_kernels(bool is_mended, int steps) {
  if (is_mended) return sound(is_mended, steps);
  const Field field("field", size);
  for (int step = 0; step < steps; ++step)
    Kokkos::parallel_for(
        size, KOKKOS_LAMBDA(int index) { field(index) = relaxed(field(index)); });
}

// The exchange is meant to end while the interior's work goes on.
void near_empty_region(bool is_mended, int steps) {
  namespace profiling = Kokkos::Profiling;
  const Field field("field", 8 * size);
  std::uint32_t exchange = 0;
  profiling::createProfileSection("exchange", &exchange);
  for (int step = 0; step < steps; ++step) {
    is_mended ? profiling::startSection(exchange) : profiling::pushRegion("exchange");
    const Region region("interior");
    is_mended ? profiling::stopSection(exchange) : profiling::popRegion();
    relax(field, 0, 8 * size);
    Kokkos::fence();
  }
  profiling::destroyProfileSection(exchange);
}

}  // namespace twins

int main(int argc, char** argv) {
  using namespace twins;
  const std::map<std::string, void (*)(bool, int)> programs{
      {"sound", sound},
      {"allocation-in-loop", allocation_in_loop},
      {"needless-initialisation", needless_initialisation},
      {"round-trip", round_trip},
      {"tiny-copies", tiny_copies},
      {"launch-bound", launch_bound},
      {"idle-fences", idle_fences},
      {"scalar-results", scalar_results},
      {"serial-time", serial_time},
      {"never-freed", never_freed},
      {"growing-memory", growing_memory},
      {"slowing-kernel", slowing_kernel},
      {"unlabelled-kernels", unlabelled_kernels},
      {"near-empty-region", near_empty_region},
#ifdef TWINS_MPI
      {"rank-imbalance", rank_imbalance},
#endif
  };
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3 || programs.count(words[0]) == 0) {
    std::fputs("usage: twins NAME faulty|mended STEPS\n", stderr);
    return 2;
  }
#ifdef TWINS_MPI
  const bool has_ranks = words[0] == "rank-imbalance";
  if (has_ranks) MPI_Init(&argc, &argv);
#endif
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const Kokkos::Timer timer;
    programs.at(words[0])(words[1] == "mended", std::stoi(words[2]));
    Kokkos::fence();
    std::printf("%.6f\n", timer.seconds());
  }
#ifdef TWINS_MPI
  if (has_ranks) MPI_Finalize();
#endif
}

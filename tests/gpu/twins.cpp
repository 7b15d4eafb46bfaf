// SPDX-License-Identifier: Apache-2.0
// For each limit of --explain on a GPU, a kernel that has it and a mended twin. See
// ../explain/cases.hpp.
#include "../explain/cases.hpp"

namespace twins {

using Name = const std::string&;
using Teams = Kokkos::TeamPolicy<>;
constexpr int large = 1 << 25;

template <typename Layout>
Round add_rows(Name name) {
  constexpr int rows = 1 << 20;
  constexpr int columns = 64;
  const auto a = filled<Kokkos::View<double**, Layout>>("A", rows, columns);
  const auto y = filled<Array>("y", rows);
  return [=] {
    Kokkos::parallel_for(
        name, rows, KOKKOS_LAMBDA(int row) {
          double sum = 0;
          for (int column = 0; column < columns; ++column) sum += a(row, column);
          y(row) = sum;
        });
  };
}

Round stride(Name name, bool is_mended) {
  return is_mended ? add_rows<Kokkos::LayoutLeft>(name) : add_rows<Kokkos::LayoutRight>(name);
}

Round atomics(Name name, bool is_mended) {
  constexpr int count = 1 << 20;
  const auto x = filled<Array>("x", count);
  const Kokkos::View<double> total("total");
  return [=] {
    if (is_mended) {
      Kokkos::parallel_reduce(
          name, count, KOKKOS_LAMBDA(int i, double& sum) { sum += x(i); }, total);
    } else {
      Kokkos::parallel_for(
          name, count, KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&total(), x(i)); });
    }
  };
}

// Its twin moves the same bytes, and so shows what tuning can gain.
Round bandwidth(Name name, bool is_mended) {
  const auto a = filled<Array>("a", large);
  const auto b = filled<Array>("b", large);
  const auto c = filled<Array>("c", large);
  const int parts = is_mended ? 2 : 1;
  return [=] {
    Kokkos::parallel_for(
        name, large / parts, KOKKOS_LAMBDA(int first) {
          for (int i = first; i < large; i += large / parts) a(i) = b(i) + 3 * c(i);
        });
  };
}

Round parallelism(Name name, bool is_mended) {
  constexpr int count = 1 << 22;
  const auto x = filled<Array>("x", count);
  const int threads = is_mended ? count : 512;
  return [=] {
    Kokkos::parallel_for(
        name, threads, KOKKOS_LAMBDA(int first) {
          for (int i = first; i < count; i += threads) x(i) += 1;
        });
  };
}

Round occupancy(Name name, bool is_mended) {
  constexpr int team_size = 64;
  const auto x = filled<Array>("x", large);
  const auto policy = Teams(large / (8 * team_size), team_size)
                          .set_scratch_size(0, Kokkos::PerTeam(is_mended ? 0 : 45'000));
  return [=] {
    Kokkos::parallel_for(
        name, policy, KOKKOS_LAMBDA(const Teams::member_type& team) {
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 8 * team_size),
                               [&](int i) { x(team.league_rank() * 8 * team_size + i) += 1; });
        });
  };
}

// An array with an index that is known only at run time cannot be kept in registers.
Round spills(Name name, bool is_mended) {
  constexpr int count = 1 << 21;
  const auto x = filled<Array>("x", count);
  const auto y = filled<Array>("y", count);
  const int step = static_cast<int>(name.size()) | 1;
  return [=] {
    if (is_mended) {
      return Kokkos::parallel_for(
          name, count, KOKKOS_LAMBDA(int i) {
            double sum = 0;
            for (int k = 0; k < 64; ++k) sum += k * (x(i) + k * step % 64);
            y(i) = sum;
          });
    }
    Kokkos::parallel_for(
        name, count, KOKKOS_LAMBDA(int i) {
          double table[64];
          for (int k = 0; k < 64; ++k) table[k] = x(i) + k;
          double sum = 0;
          for (int k = 0; k < 64; ++k) sum += k * table[k * step % 64];
          y(i) = sum;
        });
  };
}

Round migration(Name name, bool is_mended) {
  constexpr int count = 1 << 21;
  const auto x = filled<Kokkos::View<double*, Kokkos::SharedSpace>>("x", count);
  return [=] {
    for (int i = 0; i < count && !is_mended; i += 512) x(i) = 0;
    Kokkos::parallel_for(
        name, count, KOKKOS_LAMBDA(int i) { x(i) += 1; });
  };
}

// The 256th power, by multiplying or by squaring.
Round compute(Name name, bool is_mended) {
  const auto x = filled<Array>("x", large);
  return [=] {
    Kokkos::parallel_for(
        name, large, KOKKOS_LAMBDA(int i) {
          const double base = x(i) * 1e-3;
          double power = base;
          if (is_mended) {
            for (int k = 0; k < 8; ++k) power *= power;
          } else {
            for (int k = 1; k < 256; ++k) power *= base;
          }
          x(i) = power;
        });
  };
}

Round launch(Name name, bool is_mended) {
  constexpr int count = 1 << 16;
  const auto y = filled<Array>("y", count);
  const int width = is_mended ? count : 128;
  return [=] {
    for (int first = 0; first < count; first += width)
      Kokkos::parallel_for(
          name, width, KOKKOS_LAMBDA(int i) { y(first + i) += 1; });
  };
}

}  // namespace twins

int main(int argc, char** argv) {
  using namespace twins;
  return run_cases(argc, argv,
                   {{"stride", "stride", "-", stride},
                    {"atomics", "atomics", "-", atomics},
                    {"bandwidth", "bandwidth", "-", bandwidth},
                    {"parallelism", "parallelism", "-", parallelism},
                    {"occupancy", "occupancy", "-", occupancy},
                    {"spills", "spills", "-", spills},
                    {"migration", "migration", "-", migration},
                    {"compute", "compute", "-", compute},
                    {"launch", "launch", "-", launch}});
}

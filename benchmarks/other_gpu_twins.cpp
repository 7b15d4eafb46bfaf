// SPDX-License-Identifier: Apache-2.0
// Ten more kernels for a GPU whose limits are known, each with a mended twin. They were written
// once the verdicts were fixed. See tests/explain/cases.hpp.
#include "cases.hpp"

namespace other {

using Name = const std::string&;
using Teams = Kokkos::TeamPolicy<>;
using Columns = Kokkos::View<double**, Kokkos::LayoutLeft>;
constexpr int cells = 1 << 23;

template <typename Layout>
Round mix_species(Name name) {
  constexpr int species = 12;
  const auto fractions = filled<Kokkos::View<double**, Layout>>("fractions", cells / 2, species);
  return [=] {
    Kokkos::parallel_for(
        name, cells / 2, KOKKOS_LAMBDA(int cell) {
          for (int each = 0; each < species; ++each)
            fractions(cell, each) = 0.5 * fractions(cell, each) + 0.1;
        });
  };
}

Round species(Name name, bool is_mended) {
  return is_mended ? mix_species<Kokkos::LayoutLeft>(name) : mix_species<Kokkos::LayoutRight>(name);
}

template <typename Layout>
Round move_records(Name name) {
  const auto particles = filled<Kokkos::View<double* [16], Layout>>("particles", cells);
  return [=] {
    Kokkos::parallel_for(
        name, cells, KOKKOS_LAMBDA(int i) { particles(i, 0) += 1e-3 * particles(i, 8); });
  };
}

Round records(Name name, bool is_mended) {
  return is_mended ? move_records<Kokkos::LayoutLeft>(name)
                   : move_records<Kokkos::LayoutRight>(name);
}

Round histogram(Name name, bool is_mended) {
  constexpr int bins = 16;
  const int copies = is_mended ? 4096 : 1;
  const Indices keys = permutation("keys", cells, false);
  const auto weights = filled<Array>("weights", bins * copies);
  return [=] {
    Kokkos::parallel_for(
        name, cells, KOKKOS_LAMBDA(int i) {
          Kokkos::atomic_add(&weights(i / 32 % copies * bins + keys(i) % bins), 0.5);
        });
  };
}

Round stencil(Name name, bool is_mended) {
  constexpr int edge = 384;
  using Cube = Kokkos::View<double***>;
  const auto from = filled<Cube>("from", edge, edge, edge);
  const auto to = filled<Cube>("to", edge, edge, edge);
  const Kokkos::MDRangePolicy<Kokkos::Rank<3>> inside({1, 1, 1}, {edge - 1, edge - 1, edge - 1},
                                                      {is_mended ? 128 : 64, 2, 2});
  return [=] {
    Kokkos::parallel_for(
        name, inside, KOKKOS_LAMBDA(int i, int j, int k) {
          to(i, j, k) = from(i - 1, j, k) + from(i + 1, j, k) + from(i, j - 1, k) +
                        from(i, j + 1, k) + from(i, j, k - 1) + from(i, j, k + 1) -
                        6 * from(i, j, k);
        });
  };
}

Round dot(Name name, bool is_mended) {
  const auto x = filled<Array>("x", 4 * cells);
  const auto y = filled<Array>("y", 4 * cells);
  const Kokkos::View<double> product("product");
  const int parts = is_mended ? 4 : 1;
  return [=] {
    Kokkos::parallel_reduce(
        name, 4 * cells / parts,
        KOKKOS_LAMBDA(int first, double& sum) {
          for (int i = first; i < 4 * cells; i += 4 * cells / parts) sum += x(i) * y(i);
        },
        product);
  };
}

Round columns(Name name, bool is_mended) {
  constexpr int count = 3000;
  constexpr int levels = 2000;
  const auto air = filled<Columns>("air", count, levels);
  return [=] {
    if (is_mended) {
      return Kokkos::parallel_for(
          name, count * levels, KOKKOS_LAMBDA(int i) { air(i % count, i / count) *= 0.999; });
    }
    Kokkos::parallel_for(
        name, count, KOKKOS_LAMBDA(int column) {
          for (int level = 0; level < levels; ++level) air(column, level) *= 0.999;
        });
  };
}

Round small_teams(Name name, bool is_mended) {
  constexpr int patch = 512;
  const auto x = filled<Array>("x", 2 * cells);
  const Teams policy(2 * cells / patch, is_mended ? 256 : 8);
  return [=] {
    Kokkos::parallel_for(
        name, policy, KOKKOS_LAMBDA(const Teams::member_type& team) {
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, patch),
                               [&](int i) { x(team.league_rank() * patch + i) *= 0.999; });
        });
  };
}

template <typename Bounds>
Round relax_populations(Name name) {
  constexpr int directions = 40;
  const auto populations = filled<Columns>("populations", cells / 8, directions);
  return [=] {
    Kokkos::parallel_for(
        name, Kokkos::RangePolicy<Bounds>(0, cells / 8), KOKKOS_LAMBDA(int cell) {
          double own[directions];
#pragma unroll
          for (int k = 0; k < directions; ++k) own[k] = populations(cell, k);
          for (int sweep = 0; sweep < 6; ++sweep) {
#pragma unroll
            for (int k = 0; k < directions; ++k)
              own[k] = 0.5 * (own[k] + own[(k + 7) % directions]);
          }
#pragma unroll
          for (int k = 0; k < directions; ++k) populations(cell, k) = own[k];
        });
  };
}

Round tight_bounds(Name name, bool is_mended) {
  return is_mended ? relax_populations<Kokkos::LaunchBounds<256, 1>>(name)
                   : relax_populations<Kokkos::LaunchBounds<1024, 2>>(name);
}

Round rates(Name name, bool is_mended) {
  const auto temperature = filled<Array>("temperature", cells);
  const auto rate = filled<Array>("rate", cells);
  return [=] {
    Kokkos::parallel_for(
        name, cells, KOKKOS_LAMBDA(int i) {
          const double factor = exp(-1 / temperature(i));
          double sum = 0;
          double term = 1;
          for (int order = 1; order <= 24; ++order)
            sum += term = is_mended ? term * factor : exp(-order / temperature(i));
          rate(i) = sum;
        });
  };
}

Round host_fill(Name name, bool is_mended) {
  constexpr int count = 1 << 20;
  const auto forcing = filled<Kokkos::View<double*, Kokkos::SharedSpace>>("forcing", count);
  const auto velocity = filled<Array>("velocity", count);
  return [=] {
    if (!is_mended) std::fill_n(forcing.data(), count, 2.0);
    Kokkos::parallel_for(
        name, count, KOKKOS_LAMBDA(int i) { velocity(i) += 1e-3 * forcing(i); });
  };
}

}  // namespace other

int main(int argc, char** argv) {
  using namespace other;
  return run_cases(argc, argv,
                   {{"species", "stride", "-", species},
                    {"records", "stride", "-", records},
                    {"histogram", "atomics", "-", histogram},
                    {"stencil", "bandwidth", "-", stencil},
                    {"dot", "bandwidth", "-", dot},
                    {"columns", "parallelism", "-", columns},
                    {"small-teams", "occupancy", "-", small_teams},
                    {"tight-bounds", "spills", "-", tight_bounds},
                    {"rates", "compute", "-", rates},
                    {"host-fill", "migration", "-", host_fill}});
}

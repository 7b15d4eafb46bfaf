// SPDX-License-Identifier: Apache-2.0
// Twenty more kernels whose limits are known, for verdicts.py. The method of --explain was not
// developed on these. See tests/explain/cases.hpp.
#include <cmath>

#include "cases.hpp"

namespace {

using Name = const std::string&;
using Rows = Kokkos::View<double**, Kokkos::LayoutRight>;
using Team = Kokkos::TeamPolicy<>;

constexpr int large = 1 << 23;
constexpr int small = 1 << 15;

Round column_sums(Name name, bool is_mended) {
  constexpr int size = 2500;
  const auto grid = filled<Rows>("grid", size, size);
  const auto sums = filled<Array>("sums", size);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, 10, [=](int part) {
        for (int row = 0; row < size; ++row) {
          for (int column = 250 * part; column < 250 * (part + 1); ++column)
            sums(column) += grid(row, column);
        }
      });
    };
  }
  return [=] {
    Kokkos::parallel_for(name, size, [=](int column) {
      for (int row = 0; row < size; ++row) sums(column) += grid(row, column);
    });
  };
}

template <typename Layout>
Round smooth_cube(Name name) {
  constexpr int edge = 200;
  const auto cube = filled<Kokkos::View<double***, Layout>>("cube", edge, edge, edge);
  const auto smooth =
      filled<Kokkos::View<double***, Kokkos::LayoutRight>>("smooth", edge, edge, edge);
  return [=] {
    Kokkos::parallel_for(name, Range(1, edge - 1), [=](int i) {
      for (int j = 1; j < edge - 1; ++j) {
        for (int k = 1; k < edge - 1; ++k)
          smooth(i, j, k) =
              cube(i - 1, j, k) + cube(i + 1, j, k) + cube(i, j - 1, k) + cube(i, j + 1, k);
      }
    });
  };
}

Round stencil(Name name, bool is_mended) {
  return is_mended ? smooth_cube<Kokkos::LayoutRight>(name) : smooth_cube<Kokkos::LayoutLeft>(name);
}

Round one_field(Name name, bool is_mended) {
  constexpr int count = 1 << 20;
  const auto records = filled<Rows>("records", count, is_mended ? 1 : 16);
  return [=] { Kokkos::parallel_for(name, count, [=](int i) { records(i, 0) *= 0.999999; }); };
}

Round team_columns(Name name, bool is_mended) {
  constexpr int size = 2200;
  const auto field = filled<Rows>("field", size, size);
  return [=] {
    Kokkos::parallel_for(name, Team(size, 1), [=](const Team::member_type& team) {
      const int own = team.league_rank();
      if (is_mended) {
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, size),
                             [&](int k) { field(own, k) = k; });
      } else {
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, size),
                             [&](int k) { field(k, own) = k; });
      }
    });
  };
}

Round sparse_product(Name name, bool is_mended) {
  constexpr int in_a_row = 8;
  const Indices columns = permutation("columns", large, is_mended);
  const auto values = filled<Array>("values", large);
  const auto x = filled<Array>("x", large);
  const auto y = filled<Array>("y", large / in_a_row);
  return [=] {
    Kokkos::parallel_for(name, large / in_a_row, [=](int row) {
      double sum = 0;
      for (int k = in_a_row * row; k < in_a_row * (row + 1); ++k) sum += values(k) * x(columns(k));
      y(row) = sum;
    });
  };
}

Round scatter(Name name, bool is_mended) {
  const Indices to = permutation("to", large, is_mended);
  const auto from = filled<Array>("from", large);
  const auto sorted = filled<Array>("sorted", large);
  return [=] { Kokkos::parallel_for(name, large, [=](int i) { sorted(to(i)) = from(i); }); };
}

Round neighbours(Name name, bool is_mended) {
  constexpr int count = 1 << 21;
  const Indices other = permutation("other", count, is_mended);
  const auto position = filled<Rows>("position", count, 3);
  return [=] {
    double total = 0;
    Kokkos::parallel_reduce(
        name, count,
        [=](int i, double& sum) {
          for (std::size_t axis = 0; axis < position.extent(1); ++axis)
            sum += position(other(i), axis);
        },
        total);
  };
}

Round histogram(Name name, bool is_mended) {
  constexpr int bins = 64;
  const Indices keys = permutation("keys", 8 * small, false);
  const Indices counts("counts", 2 * bins);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, 2, [=](int half) {
        for (int i = 4 * small * half; i < 4 * small * (half + 1); ++i)
          ++counts(bins * half + keys(i) % bins);
      });
    };
  }
  return [=] {
    Kokkos::parallel_for(name, keys.size(),
                         [=](int i) { Kokkos::atomic_add(&counts(keys(i) % bins), 1); });
  };
}

Round assemble(Name name, bool is_mended) {
  const auto flux = filled<Array>("flux", small + 1);
  const auto nodes = filled<Array>("nodes", small + 1);
  if (is_mended)
    return [=] {
      Kokkos::parallel_for(name, Range(1, small),
                           [=](int i) { nodes(i) += flux(i) - flux(i - 1); });
    };
  return [=] {
    Kokkos::parallel_for(name, small, [=](int i) {
      Kokkos::atomic_add(&nodes(i), flux(i));
      Kokkos::atomic_add(&nodes(i + 1), -flux(i));
    });
  };
}

Round primitives(Name name, bool is_mended) {
  const auto density = filled<Array>("density", small);
  const auto momentum = filled<Kokkos::View<double**, Kokkos::LayoutLeft>>("momentum", small, 4);
  const auto energy = filled<Array>("energy", small);
  return [=] {
    Kokkos::parallel_for(name, small, [=](int i) {
      const double d = density(i);
      energy(i) =
          is_mended
              ? (momentum(i, 0) + momentum(i, 1) + momentum(i, 2) + momentum(i, 3)) / d
              : momentum(i, 0) / d + momentum(i, 1) / d + momentum(i, 2) / d + momentum(i, 3) / d;
    });
  };
}

Round distances(Name name, bool is_mended) {
  const auto x = filled<Array>("x", small);
  const auto force = filled<Array>("force", small);
  if (is_mended)
    return [=] {
      Kokkos::parallel_for(name, small, [=](int i) { force(i) = 1 / (x(i) * x(i) + 1); });
    };
  return [=] {
    Kokkos::parallel_for(name, small, [=](int i) {
      const double distance = std::sqrt(x(i) * x(i) + 1);
      force(i) = 1 / distance / distance;
    });
  };
}

Round rates(Name name, bool is_mended) {
  const auto heat = filled<Array>("heat", small);
  const auto rate = filled<Array>("rate", small);
  if (is_mended)
    return [=] { Kokkos::parallel_for(name, small, [=](int i) { rate(i) = heat(i) * heat(i); }); };
  return [=] {
    Kokkos::parallel_for(name, small, [=](int i) { rate(i) = std::exp(2 * std::log(heat(i))); });
  };
}

Round wave(Name name, bool is_mended) {
  const auto height = filled<Array>("height", small);
  const auto table = filled<Array>("table", small);
  if (is_mended)
    return [=] { Kokkos::parallel_for(name, small, [=](int i) { height(i) += table(i); }); };
  return
      [=] { Kokkos::parallel_for(name, small, [=](int i) { height(i) += std::sin(0.001 * i); }); };
}

Round logistic(Name name, bool is_mended) {
  const auto seeds = filled<Array>("seeds", small / 8);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, seeds.size() / 4, [=](int i) {
        Pack x = 0.25 * reinterpret_cast<const Pack*>(seeds.data())[i];
        for (int k = 0; k < 100 && x[0] > 0; ++k) x = 3.7 * x * (1 - x);
        reinterpret_cast<Pack*>(seeds.data())[i] = x;
      });
    };
  }
  return [=] {
    Kokkos::parallel_for(name, seeds.size(), [=](int i) {
      double x = 0.25 * seeds(i);
      for (int k = 0; k < 100 && x > 0; ++k) x = 3.7 * x * (1 - x);
      seeds(i) = x;
    });
  };
}

Round series(Name name, bool is_mended) {
  const auto x = filled<Array>("x", small);
  const auto y = filled<Array>("y", small);
  const int terms = is_mended ? 12 : 48;
  return [=] {
    Kokkos::parallel_for(name, small / 4, [=](int i) {
      const Pack own = 0.1 * reinterpret_cast<const Pack*>(x.data())[i];
      Pack sum{};
      for (int k = 0; k < terms; ++k) sum = sum * own + 1;
      reinterpret_cast<Pack*>(y.data())[i] = sum;
    });
  };
}

// Its twin moves the same bytes.
Round leapfrog(Name name, bool is_mended) {
  const auto force = filled<Array>("force", large);
  const auto speed = filled<Array>("speed", large);
  const auto place = filled<Array>("place", large);
  const int block = is_mended ? 1024 : 1;
  const auto advance = [=](int i) {
    speed(i) += 1e-9 * force(i);
    place(i) += 1e-9 * speed(i);
  };
  if (!is_mended) return [=] { Kokkos::parallel_for(name, large, advance); };
  return [=] {
    Kokkos::parallel_for(name, large / block, [=](int part) {
      for (int i = part * block; i < (part + 1) * block; ++i) advance(i);
    });
  };
}

// So does this one's.
Round heat_plate(Name name, bool is_mended) {
  constexpr int size = 3000;
  const auto now = filled<Rows>("now", size, size);
  const auto next = filled<Rows>("next", size, size);
  const auto update = [=](int i, int j) { next(i, j) = 0.5 * (now(i - 1, j) + now(i + 1, j)); };
  using Plate = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
  if (is_mended)
    return [=] { Kokkos::parallel_for(name, Plate({1, 0}, {size - 1, size}, {16, size}), update); };
  return [=] {
    Kokkos::parallel_for(name, Range(1, size - 1), [=](int i) {
      for (int j = 0; j < size; ++j) update(i, j);
    });
  };
}

double relax(double value, int sweeps) {
  for (int k = 0; k < sweeps; ++k) value = 0.9 * value + 0.1;
  return value;
}

// The burning cells are all at one end.
Round flame(Name name, bool is_mended) {
  constexpr int cells = 8192;
  const auto fuel = filled<Array>("fuel", cells);
  const Range policy(0, cells, Kokkos::ChunkSize(cells / 2));
  return [=] {
    Kokkos::parallel_for(name, policy, [=](int i) {
      const bool burns = is_mended ? i % 4 == 0 : i < cells / 4;
      fuel(i) = relax(fuel(i), burns ? 400 : 30);
    });
  };
}

Round one_team(Name name, bool is_mended) {
  constexpr int cells = 8192;
  const auto state = filled<Array>("state", cells);
  return [=] {
    Kokkos::parallel_for(name, Team(1, is_mended ? 2 : 1), [=](const Team::member_type& team) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, cells),
                           [&](int i) { state(i) = relax(state(i), 100); });
    });
  };
}

Round row_norms(Name name, bool is_mended) {
  constexpr int rows = 2048;
  constexpr int width = 6;
  const auto matrix = filled<Rows>("matrix", rows, width);
  const auto norms = filled<Array>("norms", rows);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, rows, [=](int row) {
        norms(row) = 0;
        for (int k = 0; k < width; ++k) norms(row) += matrix(row, k);
      });
    };
  }
  return [=] {
    for (int row = 0; row < rows; ++row)
      Kokkos::parallel_reduce(
          name, width, [=](int k, double& sum) { sum += matrix(row, k); }, norms(row));
  };
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"column-sums", "stride", "grid", column_sums},
                    {"stencil", "stride", "cube", stencil},
                    {"one-field", "stride", "records", one_field},
                    {"team-columns", "stride", "field", team_columns},
                    {"sparse-product", "gather", "x", sparse_product},
                    {"scatter", "gather", "sorted", scatter},
                    {"neighbours", "gather", "position", neighbours},
                    {"histogram", "atomics", "counts", histogram, true},
                    {"assemble", "atomics", "nodes", assemble, true},
                    {"primitives", "divides", "-", primitives},
                    {"distances", "divides", "-", distances},
                    {"rates", "library-math", "-", rates},
                    {"wave", "library-math", "-", wave},
                    {"logistic", "scalar", "-", logistic},
                    {"series", "compute", "-", series},
                    {"leapfrog", "bandwidth", "-", leapfrog},
                    {"heat-plate", "bandwidth", "-", heat_plate},
                    {"flame", "imbalance", "-", flame, true},
                    {"one-team", "parallelism", "-", one_team, true},
                    {"row-norms", "launch", "-", row_norms}});
}

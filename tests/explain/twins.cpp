// SPDX-License-Identifier: Apache-2.0
// For each limit of --explain, a kernel that has it and a mended twin. See cases.hpp.
#include <cmath>

#include "cases.hpp"

namespace {

constexpr int in_memory = 1 << 23;
constexpr int in_cache = 1 << 14;

template <typename Layout>
Round multiply(const std::string& name) {
  constexpr int size = 2000;
  const auto a = filled<Kokkos::View<double**, Layout>>("A", size, size);
  const auto x = filled<Array>("x", size);
  const auto y = filled<Array>("y", size);
  return [=] {
    Kokkos::parallel_for(name, size, [=](int row) {
      double sum = 0;
      for (int column = 0; column < size; ++column) sum += a(row, column) * x(column);
      y(row) = sum;
    });
  };
}

Round stride(const std::string& name, bool is_mended) {
  return is_mended ? multiply<Kokkos::LayoutRight>(name) : multiply<Kokkos::LayoutLeft>(name);
}

Round gather(const std::string& name, bool is_mended) {
  const Indices from = permutation("from", in_memory, is_mended);
  const auto table = filled<Array>("table", in_memory);
  const auto y = filled<Array>("y", in_memory);
  return [=] { Kokkos::parallel_for(name, in_memory, [=](int i) { y(i) += table(from(i)); }); };
}

Round atomics(const std::string& name, bool is_mended) {
  const auto x = filled<Array>("x", in_cache);
  const auto total = filled<Array>("total", 1);
  if (is_mended)
    return [=] {
      Kokkos::parallel_reduce(
          name, in_cache, [=](int i, double& sum) { sum += x(i); }, total(0));
    };
  return [=] {
    Kokkos::parallel_for(name, in_cache, [=](int i) { Kokkos::atomic_add(&total(0), x(i)); });
  };
}

Round divides(const std::string& name, bool is_mended) {
  const auto x = filled<Array>("x", 4 * in_cache);
  const auto y = filled<Array>("y", 4 * in_cache);
  const double a = x(0);
  const double b = a + 1;
  const double c = a + 2;
  if (is_mended) {
    const double factor = 1 / (a * b * c);
    return
        [=] { Kokkos::parallel_for(name, x.size(), [=](std::size_t i) { y(i) = x(i) * factor; }); };
  }
  return [=] {
    Kokkos::parallel_for(name, x.size(), [=](std::size_t i) { y(i) = x(i) / a / b / c; });
  };
}

Round library_math(const std::string& name, bool is_mended) {
  const auto x = filled<Array>("x", in_cache);
  const auto y = filled<Array>("y", in_cache);
  if (is_mended)
    return [=] { Kokkos::parallel_for(name, in_cache, [=](int i) { y(i) = x(i) * x(i) * x(i); }); };
  return [=] { Kokkos::parallel_for(name, in_cache, [=](int i) { y(i) = std::pow(x(i), 3.0); }); };
}

Round scalar(const std::string& name, bool is_mended) {
  constexpr int rows = 64;
  constexpr int length = 1024;
  const auto x = filled<Array>("x", rows * length);
  const auto y = filled<Array>("y", rows);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, rows, [=](int row) {
        const auto* packs = reinterpret_cast<const Pack*>(&x(row * length));
        Pack sums{};
        for (int k = 0; k < length / 4; ++k) sums = sums * 0.0625 + packs[k];
        y(row) = ((sums[0] * 0.5 + sums[1]) * 0.5 + sums[2]) * 0.5 + sums[3];
      });
    };
  }
  return [=] {
    Kokkos::parallel_for(name, rows, [=](int row) {
      double sum = 0;
      for (int k = 0; k < length; ++k) sum = sum * 0.5 + x(row * length + k);
      y(row) = sum;
    });
  };
}

// The 64th power, by multiplying or by squaring.
Round compute(const std::string& name, bool is_mended) {
  const auto x = filled<Array>("x", in_cache);
  const auto y = filled<Array>("y", in_cache);
  const auto* from = reinterpret_cast<const Pack*>(x.data());
  auto* to = reinterpret_cast<Pack*>(y.data());
  if (is_mended) {
    return [=, views = std::pair(x, y)] {
      Kokkos::parallel_for(name, in_cache / 4, [=](int i) {
        Pack power = from[i];
        for (int k = 0; k < 6; ++k) power *= power;
        to[i] = power;
      });
    };
  }
  return [=, views = std::pair(x, y)] {
    Kokkos::parallel_for(name, in_cache / 4, [=](int i) {
      Pack power = from[i];
      for (int k = 1; k < 64; ++k) power *= from[i];
      to[i] = power;
    });
  };
}

// Its twin moves the same bytes, and so shows what tuning can gain.
Round bandwidth(const std::string& name, bool is_mended) {
  const auto a = filled<Array>("a", in_memory);
  const auto b = filled<Array>("b", in_memory);
  const auto c = filled<Array>("c", in_memory);
  if (is_mended) {
    return [=] {
      Kokkos::parallel_for(name, in_memory / 4, [=](int i) {
        const auto pack = [i](const Array& view) -> Pack& {
          return reinterpret_cast<Pack*>(view.data())[i];
        };
        pack(a) = pack(b) + 3 * pack(c);
      });
    };
  }
  return [=] { Kokkos::parallel_for(name, in_memory, [=](int i) { a(i) = b(i) + 3 * c(i); }); };
}

double settle(double value, int rounds) {
  for (int k = 0; k < rounds; ++k) value = value * 0.5 + 1;
  return value;
}

Round imbalance(const std::string& name, bool is_mended) {
  constexpr int rows = 512;
  const auto y = filled<Array>("y", rows);
  const auto body = [=](int row) { y(row) = settle(y(row), row * row / 32); };
  using Dynamic = Kokkos::RangePolicy<Kokkos::Schedule<Kokkos::Dynamic>>;
  if (is_mended)
    return [=] { Kokkos::parallel_for(name, Dynamic(0, rows, Kokkos::ChunkSize(4)), body); };
  return [=] { Kokkos::parallel_for(name, Range(0, rows, Kokkos::ChunkSize(rows / 2)), body); };
}

Round parallelism(const std::string& name, bool is_mended) {
  constexpr int cells = 4096;
  const auto y = filled<Array>("y", cells);
  const int blocks = is_mended ? cells : 1;
  return [=] {
    Kokkos::parallel_for(name, blocks, [=](int block) {
      for (int cell = block; cell < block + cells / blocks; ++cell) y(cell) = settle(y(cell), 200);
    });
  };
}

Round launch(const std::string& name, bool is_mended) {
  constexpr int width = 4;
  const auto y = filled<Array>("y", in_cache);
  if (is_mended) return [=] { Kokkos::parallel_for(name, in_cache, [=](int i) { y(i) += 1; }); };
  return [=] {
    for (int first = 0; first < in_cache; first += width)
      Kokkos::parallel_for(name, width, [=](int i) { y(first + i) += 1; });
  };
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"stride", "stride", "A", stride},
                    {"gather", "gather", "table", gather},
                    {"atomics", "atomics", "total", atomics, true},
                    {"divides", "divides", "-", divides},
                    {"library-math", "library-math", "-", library_math},
                    {"scalar", "scalar", "-", scalar},
                    {"compute", "compute", "-", compute},
                    {"bandwidth", "bandwidth", "-", bandwidth},
                    {"imbalance", "imbalance", "-", imbalance, true},
                    {"parallelism", "parallelism", "-", parallelism, true},
                    {"launch", "launch", "-", launch}});
}

// SPDX-License-Identifier: Apache-2.0
// quern-fft-bench: how fast this machine's FFT library transforms Views.
#include <algorithm>
#include <cstdio>
#include <limits>
#include <quern/benchmark/main.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "plan.hpp"
#include "side.hpp"

namespace fft {
namespace {

bool tries_plans = false;

struct Shape {
  std::size_t lines;
  std::size_t length;  ///< of each line, which is contiguous
};

template <typename Value, typename Layout>
Side<Value, Layout> make_side(const std::string& label, Shape shape, bool is_real,
                              bool is_spectrum) {
  constexpr bool is_left = std::is_same_v<Layout, Kokkos::LayoutLeft>;
  const auto lines = static_cast<std::int64_t>(shape.lines);
  const auto length = static_cast<std::int64_t>(shape.length);
  const std::size_t stored = is_real && is_spectrum ? shape.length / 2 + 1 : shape.length;
  return {Kokkos::View<Value**, Layout>(label, is_left ? stored : shape.lines,
                                        is_left ? shape.lines : stored),
          Signal(is_left ? length : lines, is_left ? lines : length, is_real), is_spectrum, 1};
}

void* default_stream() {
#ifdef KOKKOS_ENABLE_CUDA
  return Kokkos::Cuda().cuda_stream();
#elif defined(KOKKOS_ENABLE_HIP)
  return Kokkos::HIP().hip_stream();
#else
  return nullptr;
#endif
}

template <Kind Which, typename Real, typename Layout>
void transform(quern::Case& bench, Shape shape) {
  using In = std::conditional_t<Which == Kind::real, Real, Kokkos::complex<Real>>;
  using Out = std::conditional_t<Which == Kind::inverse_real, Real, Kokkos::complex<Real>>;
  constexpr bool is_real = Which == Kind::real || Which == Kind::inverse_real;
  constexpr bool is_inverse = Which == Kind::inverse || Which == Kind::inverse_real;
  const auto in = make_side<In, Layout>("in", shape, is_real, is_inverse);
  auto out = make_side<Out, Layout>("out", shape, is_real, !is_inverse);
  if (is_inverse) out.scale = out.signal.size();

  Problem problem{Which,
                  std::is_same_v<Real, double>,
                  {static_cast<int>(shape.length)},
                  in.view.data(),
                  out.view.data(),
                  Kokkos::DefaultHostExecutionSpace().concurrency(),
                  default_stream(),
                  tries_plans};
  if (shape.lines > 1)
    problem.extents.insert(problem.extents.begin(), static_cast<int>(shape.lines));
  const Plan plan = bench.time_apart("plan", [&] { return make_plan(problem); });

  in.fill();
  bench.reads(in.view).writes(out.view);
  if constexpr (Which == Kind::inverse_real) {
    // It may overwrite its input, so an untimed step puts that back before each call.
    const Kokkos::View<In**, Layout> kept("kept input", in.view.layout());
    Kokkos::deep_copy(kept, in.view);
    bench.run([&] { Kokkos::deep_copy(in.view, kept); }, plan);
  } else {
    bench.run(plan);
  }

  // The error grows with the logarithm of the size, and stays below 5 epsilons at the largest.
  constexpr double most_epsilons = 16;
  const double error = out.relative_error();
  if (!(error < most_epsilons * std::numeric_limits<Real>::epsilon())) {
    std::ostringstream message;
    message << "the result differs from the known transform by " << error << " of its norm";
    bench.fail(message.str());
  }
}

template <Kind Which>
void add_cases(const std::string& kind, int rank) {
  const auto run = [rank](quern::Case& bench, auto real, auto layout) {
    transform<Which, typename decltype(real)::type, typename decltype(layout)::type>(
        bench, {rank == 1 ? 1 : bench.size(), bench.size()});
  };
  quern::sweep<quern::Types<float, double>, quern::Layouts>(kind + "_" + std::to_string(rank) + "d",
                                                            run)
      .range(rank == 1 ? 4096 : 256, rank == 1 ? 65536 : 4096)
      .apply([](auto* each) { each->Unit(benchmark::kMicrosecond); });
}

}  // namespace
}  // namespace fft

int main(int argc, char** argv) {
  using fft::Kind;
  for (const int rank : {1, 2}) {
    fft::add_cases<Kind::forward>("forward", rank);
    fft::add_cases<Kind::inverse>("inverse", rank);
    fft::add_cases<Kind::real>("real", rank);
    fft::add_cases<Kind::inverse_real>("inverse_real", rank);
  }
  char** const end = std::remove(argv + 1, argv + argc, std::string_view("--fft_try_plans"));
  fft::tries_plans = end != argv + argc;
  if (std::find(argv + 1, end, std::string_view("--help")) != end)
    std::puts("quern-fft-bench [--fft_try_plans]  Let FFTW time many plans, and not estimate\n");
  benchmark::AddCustomContext("fft_library",
                              fft::library_name() + (fft::tries_plans ? ", trying plans" : ""));
  return quern::run_benchmarks(static_cast<int>(end - argv), argv);
}

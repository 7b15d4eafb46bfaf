// SPDX-License-Identifier: Apache-2.0
#include <fftw3.h>

#include <memory>
#include <stdexcept>
#include <type_traits>

#include "plan.hpp"

namespace fft {
namespace {

// FFTW has a library for each precision, alike but for a prefix.
struct Doubles {
  using Real = double;
  static constexpr auto plan_complex = fftw_plan_dft;
  static constexpr auto plan_real = fftw_plan_dft_r2c;
  static constexpr auto plan_inverse_real = fftw_plan_dft_c2r;
  static constexpr auto execute = fftw_execute;
  static constexpr auto destroy = fftw_destroy_plan;
  using Complex = fftw_complex;
};

struct Floats {
  using Real = float;
  static constexpr auto plan_complex = fftwf_plan_dft;
  static constexpr auto plan_real = fftwf_plan_dft_r2c;
  static constexpr auto plan_inverse_real = fftwf_plan_dft_c2r;
  static constexpr auto execute = fftwf_execute;
  static constexpr auto destroy = fftwf_destroy_plan;
  using Complex = fftwf_complex;
};

template <typename Library>
auto* raw_plan(const Problem& problem) {
  using Real = typename Library::Real;
  using Complex = typename Library::Complex;
  const int rank = static_cast<int>(problem.extents.size());
  const int* extents = problem.extents.data();
  const unsigned effort = problem.tries_plans ? FFTW_MEASURE : FFTW_ESTIMATE;
  auto* in = static_cast<Complex*>(problem.in);
  auto* out = static_cast<Complex*>(problem.out);
  if (problem.kind == Kind::real)
    return Library::plan_real(rank, extents, static_cast<Real*>(problem.in), out, effort);
  if (problem.kind == Kind::inverse_real)
    return Library::plan_inverse_real(rank, extents, in, static_cast<Real*>(problem.out), effort);
  const int sign = problem.kind == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
  return Library::plan_complex(rank, extents, in, out, sign, effort);
}

template <typename Library>
Plan plan_with(const Problem& problem) {
  auto* raw = raw_plan<Library>(problem);
  if (raw == nullptr) throw std::runtime_error("FFTW has no plan for this transform");
  const std::shared_ptr<std::remove_pointer_t<decltype(raw)>> plan(raw, Library::destroy);
  return [plan] { Library::execute(plan.get()); };
}

}  // namespace

Plan make_plan(const Problem& problem) {
#ifdef FFT_THREADS
  static const bool has_threads = fftw_init_threads() != 0 && fftwf_init_threads() != 0;
  if (!has_threads) throw std::runtime_error("FFTW could not start its threads");
  fftw_plan_with_nthreads(problem.threads);
  fftwf_plan_with_nthreads(problem.threads);
#endif
  return problem.is_double ? plan_with<Doubles>(problem) : plan_with<Floats>(problem);
}

std::string library_name() {
#ifdef FFT_THREADS
  return std::string(fftw_version) + " on OpenMP";
#else
  return std::string(fftw_version) + " on one thread";
#endif
}

}  // namespace fft

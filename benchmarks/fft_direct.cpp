// SPDX-License-Identifier: Apache-2.0
// One transform through FFTW's or cuFFT's plain interface, with no Kokkos and no harness, for
// fft.py to hold quern-fft-bench against. Prints the seconds of the median call and the fastest.
//
//     fft_direct forward|inverse|real|inverse_real float|double 1|2 SIZE SECONDS
#ifdef FFT_ON_CUDA
#include <cuda_runtime.h>
#include <cufft.h>
#else
#include <fftw3.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

struct Job {
  std::string kind;
  bool is_double;
  int rank;
  int size;
  void* in;
  void* out;
};

#ifdef FFT_ON_CUDA

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess) std::abort();
  return memory;
}
void copy(void* to, const void* from, std::size_t bytes) {
  cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}
void wait() { cudaDeviceSynchronize(); }

template <typename In, typename Out, typename... Sign>
std::function<void()> planned(const Job& job, cufftType type,
                              cufftResult (*execute)(cufftHandle, In*, Out*, Sign...),
                              Sign... sign) {
  cufftHandle plan = 0;
  if ((job.rank == 1 ? cufftPlan1d(&plan, job.size, type, 1)
                     : cufftPlan2d(&plan, job.size, job.size, type)) != CUFFT_SUCCESS)
    std::abort();
  return [=] { execute(plan, static_cast<In*>(job.in), static_cast<Out*>(job.out), sign...); };
}

std::function<void()> transform_for(const Job& job) {
  if (job.kind == "real")
    return job.is_double ? planned(job, CUFFT_D2Z, cufftExecD2Z)
                         : planned(job, CUFFT_R2C, cufftExecR2C);
  if (job.kind == "inverse_real")
    return job.is_double ? planned(job, CUFFT_Z2D, cufftExecZ2D)
                         : planned(job, CUFFT_C2R, cufftExecC2R);
  const int sign = job.kind == "forward" ? CUFFT_FORWARD : CUFFT_INVERSE;
  return job.is_double ? planned(job, CUFFT_Z2Z, cufftExecZ2Z, sign)
                       : planned(job, CUFFT_C2C, cufftExecC2C, sign);
}

#else

void* allocate(std::size_t bytes) { return std::aligned_alloc(64, (bytes + 63) / 64 * 64); }
void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
void wait() {}

void execute(fftw_plan plan) { fftw_execute(plan); }
void execute(fftwf_plan plan) { fftwf_execute(plan); }

template <typename Plan, typename In, typename Out, typename... Flags>
std::function<void()> planned(const Job& job, Plan (*make)(int, const int*, In*, Out*, Flags...),
                              Flags... flags) {
  const std::vector<int> extents(2, job.size);
  const Plan plan = make(job.rank, extents.data(), static_cast<In*>(job.in),
                         static_cast<Out*>(job.out), flags...);
  return [plan] { execute(plan); };
}

std::function<void()> transform_for(const Job& job) {
  const unsigned effort = FFTW_ESTIMATE;
  if (job.kind == "real")
    return job.is_double ? planned(job, fftw_plan_dft_r2c, effort)
                         : planned(job, fftwf_plan_dft_r2c, effort);
  if (job.kind == "inverse_real")
    return job.is_double ? planned(job, fftw_plan_dft_c2r, effort)
                         : planned(job, fftwf_plan_dft_c2r, effort);
  const int sign = job.kind == "forward" ? FFTW_FORWARD : FFTW_BACKWARD;
  return job.is_double ? planned(job, fftw_plan_dft, sign, effort)
                       : planned(job, fftwf_plan_dft, sign, effort);
}

#endif

template <typename Real>
void fill(void* memory, std::size_t bytes) {
  std::vector<Real> values(bytes / sizeof(Real));
  std::minstd_rand random(static_cast<unsigned>(bytes));
  std::generate(values.begin(), values.end(),
                [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
  copy(memory, values.data(), bytes);
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() != 6) {
    std::fputs("usage: fft_direct KIND float|double RANK SIZE SECONDS\n", stderr);
    return 2;
  }
  Job job{words[1], words[2] == "double", std::stoi(words[3]), std::stoi(words[4]), nullptr,
          nullptr};
  const auto size = static_cast<std::size_t>(job.size);
  const std::size_t column_bytes = (job.rank == 1 ? 1 : size) * (job.is_double ? 8 : 4);
  const bool is_real = job.kind == "real" || job.kind == "inverse_real";
  std::size_t in_bytes = column_bytes * (is_real ? size : 2 * size);
  std::size_t out_bytes = column_bytes * (is_real ? size + 2 : 2 * size);
  if (job.kind == "inverse_real") std::swap(in_bytes, out_bytes);
  job.in = allocate(in_bytes);
  job.out = allocate(out_bytes);
  void* const kept = allocate(in_bytes);
  const auto transform = transform_for(job);
  (job.is_double ? fill<double> : fill<float>)(kept, in_bytes);

  std::vector<double> times;
  for (const double end = now() + std::stod(words[5]); times.size() < 2 || now() < end;) {
    if (times.empty() || job.kind == "inverse_real") {
      copy(job.in, kept, in_bytes);
      wait();
    }
    const double start = now();
    transform();
    wait();
    times.push_back(now() - start);
  }
  std::sort(times.begin() + 1, times.end());
  std::printf("%.9g %.9g\n", times[(times.size() + 1) / 2], times[1]);
}

// SPDX-License-Identifier: Apache-2.0
// A Kokkos CUDA program whose work on the GPU is known: see test_cuda.py and benchmarks/gpu.py.
#include <cufft.h>
#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Graph.hpp>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace physics {

using Cuda = Kokkos::Cuda;
using Range = Kokkos::RangePolicy<Cuda>;
using Vector = Kokkos::View<double*, Kokkos::CudaSpace>;
using Tally = Kokkos::View<unsigned long long, Kokkos::CudaSpace>;
using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// Spins, and adds the time that the GPU's own clock saw to `spent`, if it has one.
struct Spin {
  unsigned long long length_ns;
  unsigned long long* spent_ns = nullptr;

  __device__ void operator()(int /*index*/) const {
    const unsigned long long start = nanoseconds();
    unsigned long long now = start;
    while (now - start < length_ns) now = nanoseconds();
    if (spent_ns != nullptr) atomicAdd(spent_ns, now - start);
  }
};

void spin(const std::string& label, unsigned long long length_ns, const Cuda& stream = {}) {
  Kokkos::parallel_for(label, Range(stream, 0, 1), Spin{length_ns});
}

void known_durations() {
  for (const unsigned long long microseconds : {2, 20, 200, 2'000, 10'000}) {
    const Tally spent("spent");
    const int calls = microseconds > 200 ? 30 : 1000;
    for (int call = 0; call < calls; ++call) {
      Kokkos::parallel_for(std::to_string(microseconds) + " us", Range(0, 1),
                           Spin{1000 * microseconds, spent.data()});
    }
    unsigned long long total = 0;
    Kokkos::deep_copy(total, spent);
    std::printf("%llu %.9f\n", microseconds, 1e-9 * static_cast<double>(total) / calls);
  }
}

// Prints the microseconds for each launch, and the resident KiB early and late.
void launch_bound(long launches, unsigned long long length_ns) {
  const auto resident_kib = [] {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * (getpagesize() / 1024);
  };
  const std::vector<std::string> labels{"first", "second", "third", "fourth"};
  spin("warm up", 1000);
  Kokkos::fence();
  long early_kib = 0;
  const Kokkos::Timer timer;
  for (long launch = 0; launch < launches; ++launch) {
    spin(labels[launch % 4], length_ns);
    if (launch == launches / 5) early_kib = resident_kib();
  }
  Kokkos::fence();
  std::printf("result %.4f %ld %ld\n", 1e6 * timer.seconds() / static_cast<double>(launches),
              early_kib, resident_kib());
}

void two_streams() {
  const auto streams = Kokkos::Experimental::partition_space(Cuda(), 1, 1);
  for (int call = 0; call < 100; ++call) {
    spin("left", 2'000'000, streams[0]);
    spin("right", 2'000'000, streams[1]);
  }
  Kokkos::fence();
}

struct Relax {
  Vector values;
  KOKKOS_FUNCTION void operator()(int index) const { values(index) = 0.5 * values(index) + 1; }
};

struct Heavy {
  Vector values;
  double table[4500];  // more than a launch can carry
  KOKKOS_FUNCTION void operator()(int index) const { values(index) += table[index % 4500]; }
};

void every_kind() {
  constexpr int length = 1 << 20;
  const Vector x("x", length);
  const Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> pinned("pinned", length);
  Kokkos::deep_copy(x, 1.0);
  double sum = 0;
  double last = 0;
  for (int step = 0; step < 3; ++step) {
    pushRegion("step");
    Kokkos::parallel_for("large functor", Range(0, length), Heavy{x, {}});
    Kokkos::parallel_reduce(
        "sum", Range(0, length), KOKKOS_LAMBDA(int index, double& partial) { partial += x(index); },
        sum);
    Kokkos::parallel_scan(
        "prefix", Range(0, length),
        KOKKOS_LAMBDA(int index, double& partial, bool) { partial += x(index); }, last);
    Kokkos::deep_copy(Cuda(), pinned, x);
    Kokkos::deep_copy(Cuda(), x, pinned);
    popRegion();
  }

  pushRegion("A");
  spin("long", 50'000'000);
  popRegion();
  pushRegion("B");
  Kokkos::fence("wait");
  popRegion();
  pushRegion("think");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  popRegion();

  pushRegion("graph");
  const auto graph = Kokkos::Experimental::create_graph(Cuda(), [&](const auto& root) {
    root.then_parallel_for(Range(0, length), Relax{x})
        .then_parallel_for(Range(0, 1), Spin{100'000});
  });
  for (int submit = 0; submit < 5; ++submit) graph.submit();
  Kokkos::fence();
  popRegion();

  pushRegion("transform");
  cufftHandle plan{};
  cufftPlan1d(&plan, 4096, CUFFT_Z2Z, 16);
  auto* data = reinterpret_cast<cufftDoubleComplex*>(x.data());
  for (int call = 0; call < 4; ++call) cufftExecZ2Z(plan, data, data, CUFFT_FORWARD);
  Kokkos::fence();
  cufftDestroy(plan);
  popRegion();
  std::printf("%.1f %.1f\n", sum, last);
}

void several_threads() {
  const auto streams = Kokkos::Experimental::partition_space(Cuda(), std::vector<int>(4, 1));
  std::vector<std::thread> threads;
  for (std::size_t number = 0; number < streams.size(); ++number) {
    threads.emplace_back([&streams, number] {
      const std::string name = std::to_string(number);
      const Vector device("device " + name, 1000);
      const Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> host("host " + name, 1000);
      for (int call = 0; call < 2000; ++call) {
        spin("thread " + name, 10'000 * (number + 1), streams[number]);
        Kokkos::deep_copy(streams[number], host, device);
      }
      streams[number].fence();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// Queues 30 ms kernels far ahead of the GPU, and dies when about 100 have run.
void killed() {
  spin("warm up", 1000);
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::raise(SIGKILL);
  }).detach();
  for (int call = 0; call < 500; ++call) spin("queued", 30'000'000);
  Kokkos::fence();
}

void device_error() {
  for (int call = 0; call < 10; ++call) spin("sound", 1'000'000);
  Kokkos::fence();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  double* volatile nowhere = nullptr;
  double* const address = nowhere;
  Kokkos::parallel_for(
      "faulty", Range(0, 1), KOKKOS_LAMBDA(int) { *address = 1; });
  Kokkos::fence("after the fault");
}

void exit_early(unsigned long long length_ns) {
  for (int call = 0; call < 10; ++call) spin("sound", 1'000'000);
  Kokkos::fence();
  spin("in flight", length_ns);
  std::exit(3);
}

void take_cupti() {
  void* library = dlopen("libcupti.so.13", RTLD_NOW);
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  if (library != nullptr)
    reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(library, "cuptiSubscribe"))(&subscriber,
                                                                                  ignore, nullptr);
}

}  // namespace physics

int main(int argc, char** argv) {
  using namespace physics;
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "subscribed") take_cupti();
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (scenario == "durations" || scenario == "subscribed") known_durations();
  if (scenario == "launches") launch_bound(std::stol(argv[2]), std::stoull(argv[3]));
  if (scenario == "streams") two_streams();
  if (scenario == "kinds") every_kind();
  if (scenario == "threads") several_threads();
  if (scenario == "killed") killed();
  if (scenario == "error") device_error();
  if (scenario == "exit") exit_early(std::stoull(argv[2]));
}

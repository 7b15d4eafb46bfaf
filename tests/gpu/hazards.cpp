// SPDX-License-Identifier: Apache-2.0
// Kokkos CUDA programs that a careless fence or tracer would hang or spoil: see test_hazards.py.
#include <cupti.h>
#include <dlfcn.h>

#include <Kokkos_Core.hpp>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace hazards {

using Cuda = Kokkos::Cuda;
using Range = Kokkos::RangePolicy<Cuda>;
using Counter = Kokkos::View<int, Kokkos::CudaHostPinnedSpace>;

/// Counts its call, after it has spun for a while.
struct Count {
  int* calls;
  unsigned long long length_ns;

  __device__ void operator()(int /*index*/) const {
    unsigned long long start = 0;
    unsigned long long now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < length_ns);
    atomicAdd(calls, 1);
  }
};

struct AwaitCount {
  volatile int* calls;

  __device__ void operator()(int /*index*/) const {
    while (*calls == 0) {
    }
  }
};

void count(const char* label, const Counter& calls, const Cuda& stream = {}) {
  Kokkos::parallel_for(label, Range(stream, 0, 1), Count{calls.data(), 1'000'000});
}

void launch_from_workers() {
  const Counter calls("calls");
  const auto streams = Kokkos::Experimental::partition_space(Cuda(), std::vector<int>(4, 1));
  Kokkos::parallel_for("workers", Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 4),
                       [&](int worker) {
                         for (int call = 0; call < 10; ++call)
                           count("inner", calls, streams[worker]);
                       });
  Kokkos::fence();
  std::printf("%d calls\n", calls());
}

// Another thread launches on a stream of its own during the capture.
void capture(unsigned stream_flags, cudaStreamCaptureMode mode) {
  const Counter calls("calls");
  cudaStream_t captured = nullptr;
  cudaStream_t beside = nullptr;
  cudaStreamCreateWithFlags(&captured, stream_flags);
  cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking);
  const Cuda captured_space(captured);
  const Cuda other_space(beside);
  count("before", calls, captured_space);
  Kokkos::fence();

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  const cudaError_t began = cudaStreamBeginCapture(captured, mode);
  count("captured", calls, captured_space);
  std::thread([&] { count("beside", calls, other_space); }).join();
  const cudaError_t ended = cudaStreamEndCapture(captured, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int launch = 0; launch < 5; ++launch) cudaGraphLaunch(executable, captured);
  count("after", calls, captured_space);
  Kokkos::fence();
  std::printf("%d %d, %d calls\n", began, ended, calls());
}

// The first launch of a kernel loads it, which waits for the device. So each runs once before.
void wait_for_a_later_kernel() {
  const Counter calls("calls");
  const auto streams = Kokkos::Experimental::partition_space(Cuda(), std::vector<int>(2, 1));
  count("load", calls, streams[1]);
  Kokkos::parallel_for("load", Range(streams[0], 0, 1), AwaitCount{calls.data()});
  Kokkos::fence();
  calls() = 0;
  Kokkos::parallel_for("consumer", Range(streams[0], 0, 1), AwaitCount{calls.data()});
  count("producer", calls, streams[1]);
  Kokkos::fence();
  std::printf("%d calls\n", calls());
}

// For long enough that --explain reads the counters of each kernel.
void repeat(void (*scenario)()) {
  for (const Kokkos::Timer timer; timer.seconds() < 2.5;) scenario();
}

void* cupti = nullptr;
#define CUPTI(function) reinterpret_cast<decltype(&function)>(dlsym(cupti, #function))

std::atomic<int> callbacks{0};
std::atomic<int> records{0};
std::uint64_t tracing_since = 0;

void on_launch(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) { ++callbacks; }

void lend(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 1 << 20;
  *most_records = 0;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
}

// Only a record that is on CUPTI's own clock counts.
void take(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
  for (CUpti_Activity* record = nullptr;
       CUPTI(cuptiActivityGetNextRecord)(buffer, bytes, &record) == CUPTI_SUCCESS;) {
    const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    const bool is_timely = kernel->start + 1'000'000 - tracing_since < 10'000'000'000;
    records += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && is_timely ? 1 : 1000;
  }
  std::free(buffer);
}

// As a framework's profiler does, it starts to use CUPTI in the middle of the run.
void use_cupti_later() {
  const Counter calls("calls");
  for (int call = 0; call < 10; ++call) count("early", calls);
  Kokkos::fence();
  cupti = dlopen("libcupti.so.13", RTLD_NOW);
  CUpti_SubscriberHandle subscriber = nullptr;
  int errors = CUPTI(cuptiSubscribe)(&subscriber, on_launch, nullptr);
  errors += CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                       CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  errors += CUPTI(cuptiActivityRegisterCallbacks)(lend, take);
  errors += CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  errors += CUPTI(cuptiGetTimestamp)(&tracing_since);
  for (int call = 0; call < 7; ++call) count("late", calls);
  Kokkos::fence();
  errors += CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::printf("%d errors, %d callbacks, %d records\n", errors, callbacks.load(), records.load());
}

}  // namespace hazards

int main(int argc, char** argv) {
  using namespace hazards;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "workers") launch_from_workers();
  if (scenario == "capture")
    capture(std::stoul(argv[2]), static_cast<cudaStreamCaptureMode>(std::stoi(argv[3])));
  if (scenario == "dependent") wait_for_a_later_kernel();
  if (scenario == "long-workers") repeat(launch_from_workers);
  if (scenario == "long-capture")
    repeat([] { capture(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal); });
  if (scenario == "long-dependent") repeat(wait_for_a_later_kernel);
  if (scenario == "long-cupti")
    repeat([] {
      const Counter calls("calls");
      count("first", calls);
      Kokkos::fence();
    });
  if (scenario == "cupti" || scenario == "long-cupti") use_cupti_later();
}

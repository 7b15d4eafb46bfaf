// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/circumstances.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>

#include <climits>
#include <set>
#include <string>
#include <vector>

#include "interop/executable.hpp"
#include "recorder/io.hpp"

namespace quern::recorder::kokkos {
namespace {

template <typename... Arguments>
int ask_openmp(const char* function, Arguments... arguments) {
  void* symbol = dlsym(RTLD_DEFAULT, function);
  return symbol != nullptr ? reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...) : 0;
}

std::set<int> cpus_of_this_thread() {
  std::set<int> cpus;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cpus;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.insert(static_cast<int>(cpu));
  }
  return cpus;
}

std::set<int> cpus_of_openmp_places() {
  std::set<int> cpus;
  const auto list =
      reinterpret_cast<void (*)(int, int*)>(dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids"));
  const int places = list != nullptr ? ask_openmp("omp_get_num_places") : 0;
  for (int place = 0; place < places; ++place) {
    std::vector<int> own(static_cast<std::size_t>(ask_openmp("omp_get_place_num_procs", place)));
    list(place, own.data());
    cpus.insert(own.begin(), own.end());
  }
  return cpus;
}

std::string as_ranges(const std::set<int>& cpus) {
  std::string text;
  for (const int cpu : cpus) {
    if (cpus.count(cpu - 1) == 0)
      text.append(text.empty() ? "" : ",").append(std::to_string(cpu)).append("..");
    if (cpus.count(cpu + 1) == 0) text += std::to_string(cpu);
  }
  return text;
}

}  // namespace

void declare_threads(Profile& profile, bool uses_openmp) {
  std::set<int> cpus = cpus_of_this_thread();
  if (const int threads = uses_openmp ? ask_openmp("omp_get_max_threads") : 0; threads > 0) {
    const bool is_bound = ask_openmp("omp_get_proc_bind") != 0;
    profile.declare(format::key::openmp_threads, std::to_string(threads));
    profile.declare(format::key::openmp_bound, is_bound ? "1" : "0");
    // A bound thread has only its own place left. Without /sys, OpenMP knows of no places.
    if (is_bound) cpus.merge(cpus_of_openmp_places());
  }
  if (cpus.empty()) return;
  profile.declare(format::key::cpus, as_ranges(cpus));
  profile.declare(format::key::host_cpus, std::to_string(sysconf(_SC_NPROCESSORS_ONLN)));
}

// The file has the time on a CPU, then the time in its queue, in nanoseconds.
void declare_cpu_wait(Profile& profile) {
  const auto waited_ns = number_after(read_small_file("/proc/self/schedstat"), " ");
  if (const std::uint64_t waited_ms = waited_ns.value_or(0) / 1'000'000; waited_ms > 0)
    profile.declare(format::key::cpu_wait_ms, std::to_string(waited_ms));
}

void declare_build(Profile& profile) {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  if (length <= 0) return;
  path.resize(static_cast<std::size_t>(length));
  if (interop::has_unoptimised_kernels(File(path, O_RDONLY).number()))
    profile.declare(format::key::unoptimised, "1");
}

}  // namespace quern::recorder::kokkos

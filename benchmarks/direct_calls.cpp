// SPDX-License-Identifier: Apache-2.0
// Calls a Kokkos tool library as Kokkos would, and prints one figure. overhead.py and streams.py
// run it.
//
//   direct_calls kernel TOOL LABELS SHORTEST LONGEST THREADS   ns for a begin and an end
//   direct_calls settled TOOL LABELS PASSES                    the same, after so many passes
//   direct_calls stream TOOL FILE                              ns for a pair of its events
//   direct_calls kernels TOOL FILE                             ns for one of its kernels
//   direct_calls crowded TOOL FILE KIB                         the same, if each reads that much
//   direct_calls start TOOL                                    ms to load, start and finalise
//   direct_calls memory TOOL PASSES                            KiB that the tool adds
//   direct_calls counter                                       ns for two cycle-counter reads
//   direct_calls annotation                                    ns for an annotation, unrecorded
#include <dlfcn.h>
#include <sched.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <future>
#include <stdexcept>
#include <thread>

#include "quern/annotate.h"
#include "recorder/clock.hpp"
#include "stream.hpp"
#include "workload.hpp"

namespace quern::benchmarks {
namespace {

constexpr std::array callback_names{
    std::pair(Letter::begin_for, "kokkosp_begin_parallel_for"),
    std::pair(Letter::end_for, "kokkosp_end_parallel_for"),
    std::pair(Letter::begin_reduce, "kokkosp_begin_parallel_reduce"),
    std::pair(Letter::end_reduce, "kokkosp_end_parallel_reduce"),
    std::pair(Letter::begin_scan, "kokkosp_begin_parallel_scan"),
    std::pair(Letter::end_scan, "kokkosp_end_parallel_scan"),
    std::pair(Letter::begin_fence, "kokkosp_begin_fence"),
    std::pair(Letter::end_fence, "kokkosp_end_fence"),
    std::pair(Letter::begin_copy, "kokkosp_begin_deep_copy"),
    std::pair(Letter::end_copy, "kokkosp_end_deep_copy"),
    std::pair(Letter::push, "kokkosp_push_profile_region"),
    std::pair(Letter::pop, "kokkosp_pop_profile_region"),
    std::pair(Letter::allocate, "kokkosp_allocate_data"),
    std::pair(Letter::deallocate, "kokkosp_deallocate_data"),
};

class Tool {
 public:
  explicit Tool(const std::string& path) : library_(dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    begin_ = find<const char*, std::uint32_t, std::uint64_t*>("kokkosp_begin_parallel_for");
    end_ = find<std::uint64_t>("kokkosp_end_parallel_for");
    if (begin_ == nullptr || end_ == nullptr)
      throw std::runtime_error(path + " does not time kernels");
    call("kokkosp_init_library", 0, std::uint64_t{20211015}, std::uint32_t{0},
         static_cast<void*>(nullptr));
    call("kokkosp_declare_metadata", "Kokkos Version", "4.6.1");
  }

  template <typename Body>
  void launch(const char* label, Body body) const {
    std::uint64_t id = 0;
    begin_(label, 1, &id);
    body();
    end_(id);
  }

  void launch(const char* label) const {
    launch(label, [] {});
  }

  /// Runs `body` inside the workload's regions.
  template <typename Body>
  [[nodiscard]] double in_regions(Body body) const {
    for (const char* region : regions) call("kokkosp_push_profile_region", region);
    const double result = body();
    for (std::size_t depth = 0; depth < regions.size(); ++depth) call("kokkosp_pop_profile_region");
    return result;
  }

  [[nodiscard]] double replay(const Stream& stream) const {
    // An event that the tool does not take goes to a function that ignores its arguments.
    std::array<void (*)(), 128> callbacks{};
    for (const auto& [letter, name] : callback_names) {
      const auto callback = find<>(name);
      callbacks[static_cast<std::size_t>(letter)] = callback != nullptr ? callback : [] {};
    }
    return time_stream(stream, [&callbacks](const Event& event, std::uint64_t*& id) {
      const auto send = [&](auto... arguments) {
        reinterpret_cast<void (*)(decltype(arguments)...)>(
            callbacks[static_cast<std::size_t>(event.letter)])(arguments...);
      };
      const char* label = event.label.c_str();
      if (event.letter == Letter::begin_copy)
        return send(event.space, label, event.address, event.source_space, event.source.c_str(),
                    event.address, event.number);
      if (event.letter == Letter::allocate || event.letter == Letter::deallocate)
        return send(event.space, label, event.address, event.number);
      if (static_cast<char>(event.letter) < 'a')
        return send(label, static_cast<std::uint32_t>(event.number), id++);
      send(event.letter == Letter::end_copy ? *id : *--id);
    });
  }

  void finalise() const { call("kokkosp_finalize_library"); }

 private:
  template <typename... Parameters>
  auto find(const char* name) const -> void (*)(Parameters...) {
    return reinterpret_cast<void (*)(Parameters...)>(dlsym(library_, name));
  }
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const auto function = find<Arguments...>(name)) function(arguments...);
  }

  void* library_;
  void (*begin_)(const char*, std::uint32_t, std::uint64_t*) = nullptr;
  void (*end_)(std::uint64_t) = nullptr;
};

// Left alone, the scheduler may keep a new thread on its parent's core for a second or so.
void move_to_core(const cpu_set_t& allowed, std::size_t position) {
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed) || position-- > 0) continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
    return;
  }
}

// The slowest thread's figure. One thread means the main one, which some tools insist on.
template <typename Measure>
double on_threads(std::size_t threads, Measure measure) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::atomic<std::size_t> ready{0};
  const auto run = [&](std::size_t thread) {
    if (threads > 1) move_to_core(allowed, thread);
    // Starting together interleaves the threads' first allocations, which is the worst case.
    for (++ready; ready < threads;) std::this_thread::yield();
    return measure();
  };
  std::vector<std::future<double>> others;
  for (std::size_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, run, thread));
  double slowest = run(0);
  for (auto& other : others) slowest = std::max(slowest, other.get());
  return slowest;
}

double kernel_ns(const Tool& tool, const Workload& workload, std::size_t untimed_passes = 0) {
  return tool.in_regions([&] {
    const auto launch = [&](std::size_t label) { tool.launch(workload.labels[label].c_str()); };
    for (std::size_t pass = 0; pass < untimed_passes; ++pass) time_pass(workload, launch);
    return time_best_pass(workload, launch);
  });
}

// The kernels sweep one array. If that just fits a cache, each line that the tool uses pushes one
// of the program's out, and is pushed out in turn.
double crowded_kernel_ns(const Tool& tool, Workload workload, std::size_t kib) {
  constexpr std::size_t words_in_a_line = 8;
  const std::vector<std::uint64_t> array(kib * 1024 / sizeof(std::uint64_t), 1);
  const auto sweep = [&array] {
    const volatile std::uint64_t* words = array.data();
#pragma GCC unroll 8
    for (std::size_t word = 0; word < array.size(); word += words_in_a_line)
      [[maybe_unused]] const std::uint64_t read = words[word];
  };
  workload.order.resize(workload.order.size() / 50);
  return tool.in_regions([&] {
    return time_best_pass(
        workload, [&](std::size_t label) { tool.launch(workload.labels[label].c_str(), sweep); });
  });
}

double start_ms(const std::string& path) {
  const auto start = std::chrono::steady_clock::now();
  const Tool tool(path);
  tool.launch("first");
  tool.finalise();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double resident_kib() {
  std::ifstream status("/proc/self/smaps_rollup");
  std::string word;
  while (status >> word && word != "Rss:") {
  }
  double kib = 0;
  status >> kib;
  return kib;
}

double memory_kib(const std::string& path, std::size_t passes) {
  const Workload workload = usual_workload();
  const double before = resident_kib();
  const Tool tool(path);
  const double added = tool.in_regions([&] {
    for (std::size_t pass = 0; pass < passes; ++pass) {
      time_pass(workload, [&](std::size_t label) { tool.launch(workload.labels[label].c_str()); });
    }
    return resident_kib() - before;
  });
  tool.finalise();
  return added;
}

double measure(const std::vector<std::string>& arguments) {
  const std::string& what = arguments.at(0);
  const auto number = [&](std::size_t index) { return std::stoul(arguments.at(index)); };
  if (what == "start") return start_ms(arguments.at(1));
  if (what == "stream") return Tool(arguments.at(1)).replay(read_stream(arguments.at(2)));
  if (what == "kernels")
    return kernel_ns(Tool(arguments.at(1)), kernels_of(read_stream(arguments.at(2))));
  if (what == "crowded")
    return crowded_kernel_ns(Tool(arguments.at(1)), kernels_of(read_stream(arguments.at(2))),
                             number(3));
  if (what == "settled")
    return kernel_ns(Tool(arguments.at(1)), make_workload(number(2), 20, 20), number(3));
  if (what == "memory") return memory_kib(arguments.at(1), number(2));
  if (what == "kernel") {
    const Tool tool(arguments.at(1));
    const Workload workload = make_workload(number(2), number(3), number(4));
    return on_threads(number(5), [&] { return kernel_ns(tool, workload); });
  }
  const Workload workload = usual_workload();
  if (what == "annotation")
    return time_best_pass(workload, [](std::size_t) { quern_mark("mark"); });
  if (what != "counter") throw std::runtime_error("unknown measurement " + what);
  return time_best_pass(workload, [](std::size_t) {
    const auto begin = recorder::read_cycle_counter();
    asm volatile("" : : "r"(recorder::read_cycle_counter() - begin));
  });
}

}  // namespace
}  // namespace quern::benchmarks

int main(int argc, char** argv) try {
  std::printf("\nresult %.3f\n", quern::benchmarks::measure({argv + 1, argv + argc}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "direct_calls: %s\n", error.what());
  return 2;
}

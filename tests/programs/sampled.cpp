// SPDX-License-Identifier: Apache-2.0
// Optimised code with no frame pointers, to be sampled.
//
//   sampled split MILLISECONDS   splits its time among functions, and prints what each really took
//   sampled stress SECONDS       does all that a signal could upset, and prints what went wrong
//   sampled stress-kernels SECONDS   does the same inside kernels
//   sampled own-signal | blocked | deep
//   sampled clock | stubs | handler | vectors   works where a caller is hard to find
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__aarch64__)
#include <arm_sve.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "quern/annotate.hpp"

// A macro, so that the time belongs to the function and the line that use it.
#define CHURN(rounds)                                                   \
  double x = 1.0 / __LINE__;                                            \
  for (long left = (rounds); left > 0; --left) x = 3.9 * x * (1.0 - x); \
  asm volatile("" : : "g"(x))

namespace split {

[[gnu::noinline]] void large(long rounds) { CHURN(rounds); }
[[gnu::always_inline]] inline void inlined(long rounds) { CHURN(rounds); }
[[gnu::noinline]] void host(long rounds) { inlined(rounds); }
[[gnu::noinline]] static void small(long rounds) { CHURN(rounds); }

[[gnu::noinline]] void in_library(long rounds) {
  static std::array<char, 1U << 16U> bytes;
  for (long left = rounds / 400; left > 0; --left) {
    std::memset(bytes.data(), static_cast<int>(left), bytes.size());
    asm volatile("" : : "r"(bytes.data()) : "memory");
  }
}

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// The lengths vary, so that the turns cannot fall in step with the samples.
void run(double seconds) {
  std::mt19937 random(1);
  std::map<std::string, double> times;
  const auto take_turn = [&](const char* name, void (*function)(long), long parts) {
    const double start = cpu_seconds();
    function(parts * std::uniform_int_distribution<long>(20'000, 60'000)(random));
    times[name] += cpu_seconds() - start;
  };
  const quern::Region region("work");
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    take_turn("split::large", large, 5);
    take_turn("split::inlined", host, 3);
    take_turn("split::small", small, 1);
    take_turn("split::in_library", in_library, 1);
  }
  for (const auto& [name, time] : times) std::printf("%s %f\n", name.c_str(), time);
}

}  // namespace split

namespace awkward {

// Most of this is in the kernel's own library, the vDSO.
[[gnu::noinline]] void read_clock() {
  timespec time{};
  for (int left = 10'000; left > 0; --left) clock_gettime(CLOCK_MONOTONIC, &time);
}

// The function is so short that the linker's stub for it takes much of the time.
[[gnu::noinline]] void call_through_stubs() {
  for (int left = 100'000; left > 0; --left) pthread_testcancel();
}

[[gnu::noinline]] void handle_signal() {
  std::signal(SIGUSR1, [](int /*signal*/) { split::large(1'000'000); });
  std::raise(SIGUSR1);
  asm volatile("");
}

#if defined(__aarch64__)
// The size of its frame depends on the width of the processor's vectors.
[[gnu::noinline, gnu::target("+sve")]] void keep_vectors() {
  svfloat64_t vector = svdup_f64(1);
  asm volatile("" : : "r"(&vector) : "memory");
  split::large(1'000'000);
  asm volatile("" : : "r"(&vector) : "memory");
}
#endif

[[gnu::noinline]] void repeat(void (*work)()) {
  for (const double end = split::cpu_seconds() + 0.15; split::cpu_seconds() < end;) work();
}

}  // namespace awkward

namespace {

void expect(bool holds, const char* what) {
  if (!holds) std::printf("%s failed: errno %d\n", what, errno);
}

void allocate() {
  std::array<void*, 64> blocks{};
  for (std::size_t index = 0; index < blocks.size(); ++index)
    blocks[index] = std::malloc(std::size_t{16} << index % 15);
  asm volatile("" : : "r"(blocks.data()) : "memory");
  expect(std::count(blocks.begin(), blocks.end(), nullptr) == 0, "malloc");
  for (void* block : blocks) std::free(block);
}

// The call runs code that is about to be unmapped.
void load() {
  void* library = dlopen("libresolv.so.2", RTLD_NOW);
  expect(library != nullptr, "dlopen");
  if (library == nullptr) return;
  auto* get = reinterpret_cast<unsigned (*)(const char*)>(dlsym(library, "ns_get16"));
  for (int call = 0; get != nullptr && call < 10'000; ++call) expect(get("\1\2") == 258, "a call");
  expect(dlclose(library) == 0, "dlclose");
}

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] void descend(int depth, void (*at_bottom)()) {
  depth == 0 ? at_bottom() : descend(depth - 1, at_bottom);
  asm volatile("");
}

void throw_and_catch() {
  try {
    descend(20, [] { throw std::runtime_error("thrown"); });
    expect(false, "throw");
  } catch (const std::runtime_error& error) {
    expect(error.what() == std::string("thrown"), "catch");
  }
}

// The signal of a sample must not reach a new program, which has no handler for it.
void start_process() {
  static int count = 0;
  const pid_t child = fork();
  if (child == 0) {
    split::large(20'000);
    if (count % 2 == 0) execl("/bin/true", "true", nullptr);
    _exit(0);
  }
  int status = -1;
  expect(child > 0 && waitpid(child, &status, 0) == child && status == 0, "fork");
  ++count;
}

void start_thread() { std::thread(split::large, 20'000).join(); }

// None of these is restarted after a handler, whatever its flags. Work comes before each, so that
// a sample is due.
void block() {
  const auto after_work = [](bool (*call)(), const char* what) {
    split::large(30'000);
    errno = 0;
    expect(call(), what);
  };
  static constexpr timespec moment{0, 50'000};
  after_work([] { return nanosleep(&moment, nullptr) == 0; }, "nanosleep");
  after_work([] { return ppoll(nullptr, 0, &moment, nullptr) == 0; }, "ppoll");
  after_work([] { return pselect(0, nullptr, nullptr, nullptr, &moment, nullptr) == 0; },
             "pselect");
  after_work(
      [] {
        static const int descriptor = epoll_create1(EPOLL_CLOEXEC);
        epoll_event event{};
        return epoll_wait(descriptor, &event, 1, 1) == 0;
      },
      "epoll_wait");
  after_work(
      [] {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, SIGUSR2);
        return sigtimedwait(&wanted, nullptr, &moment) < 0 && errno == EAGAIN;
      },
      "sigtimedwait");
  after_work(
      [] {
        std::array<int, 2> ends{};
        const timeval patience{0, 50};
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        char byte = 0;
        const bool timed_out = read(ends[0], &byte, 1) < 0 && errno == EAGAIN;
        for (const int end : ends) close(end);
        return timed_out;
      },
      "read");
}

template <typename... Arguments>
void tell_tool(const char* event, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(dlsym(RTLD_DEFAULT, event))(arguments...);
}

// As a kernel that has a View of its own.
void in_kernel(void (*deed)()) {
  const std::array<char, 64> space{"Host"};
  const std::vector<char> view(4096);
  std::uint64_t id = 0;
  tell_tool("kokkosp_allocate_data", space, "View", view.data(), view.size());
  tell_tool("kokkosp_begin_parallel_for", "kernel", 0U, &id);
  deed();
  tell_tool("kokkosp_end_parallel_for", id);
  tell_tool("kokkosp_deallocate_data", space, "View", view.data(), view.size());
}

void stress(double seconds, bool uses_kernels) {
  if (uses_kernels) tell_tool("kokkosp_init_library", 0, std::uint64_t{20240906}, 0U, nullptr);
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::vector<std::thread> threads;
  for (void (*deed)() : {allocate, load, throw_and_catch, start_process, start_thread, block}) {
    threads.emplace_back([=] {
      while (std::chrono::steady_clock::now() < end) uses_kernels ? in_kernel(deed) : deed();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void work_a_while() { split::large(50'000'000); }

std::atomic<int> own_signals{0};

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  const double amount = argc > 2 ? std::strtod(argv[2], nullptr) : 0;
  if (mode == "own-signal") std::signal(SIGURG, [](int /*signal*/) { ++own_signals; });
  if (mode == "blocked") {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
  }
  quern::mark("start");
  if (mode == "split") split::run(amount / 1000);
  if (mode == "stress" || mode == "stress-kernels") stress(amount, mode != "stress");
  if (mode == "deep") descend(1000, work_a_while);
  if (mode == "clock") awkward::repeat(awkward::read_clock);
  if (mode == "stubs") awkward::repeat(awkward::call_through_stubs);
  if (mode == "handler") awkward::repeat(awkward::handle_signal);
#if defined(__aarch64__)
  if (mode == "vectors") awkward::repeat(awkward::keep_vectors);
#endif
  if (mode == "own-signal" || mode == "blocked") {
    while (split::cpu_seconds() < 0.4) work_a_while();
  }
  expect(own_signals == 0, "keeping SIGURG from the program");
  std::puts("done");
}

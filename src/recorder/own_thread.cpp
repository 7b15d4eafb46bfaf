// SPDX-License-Identifier: Apache-2.0
#include "recorder/own_thread.hpp"

#include <link.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>

#include "recorder/io.hpp"

namespace quern::recorder {
namespace {

using namespace std::chrono_literals;

constexpr auto short_while = 100us;

std::atomic<int> working{0};
std::atomic<int> forking{0};

cpu_set_t starting_cpus;  // none, if they are not known

void wait_for_own_threads() {
  const int saved_errno = errno;
  const HarmlessIo is_not_cancelled;
  ++forking;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (working > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(short_while);
  errno = saved_errno;
}

struct Start {
  const char* name;
  void (*body)(void*);
  void* argument;
  bool is_detached;
  NoFork until_running;
};

void* run(void* parcel) {
  std::unique_ptr<Start> start(static_cast<Start*>(parcel));
  pthread_setname_np(pthread_self(), start->name);
  if (CPU_COUNT(&starting_cpus) > 0) sched_setaffinity(0, sizeof starting_cpus, &starting_cpus);
  if (start->is_detached) pthread_detach(pthread_self());
  const auto [body, argument] = std::pair(start->body, start->argument);
  start.reset();
  body(argument);
  return nullptr;
}

int create(pthread_t& thread, const char* name, void (*body)(void*), void* argument,
           bool is_detached) {
  if (is_in_static_program()) return ENOTSUP;
  static std::atomic<bool> has_hooks{false};
  if (!has_hooks.exchange(true))
    pthread_atfork(
        wait_for_own_threads, [] { --forking; }, [] { working = forking = 0; });
  auto* start = new Start{name, body, argument, is_detached, {}};
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int error = pthread_create(&thread, nullptr, run, start);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error != 0) delete start;
  return error;
}

}  // namespace

void note_starting_cpus() { sched_getaffinity(0, sizeof starting_cpus, &starting_cpus); }

NoFork::NoFork() {
  while (++working, forking > 0) {
    --working;
    std::this_thread::sleep_for(short_while);
  }
}

NoFork::~NoFork() { --working; }

bool is_in_static_program() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* headers = reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR));
  return std::none_of(headers, headers + getauxval(AT_PHNUM),
                      [](const auto& header) { return header.p_type == PT_INTERP; });
}

int start_own_thread(pthread_t& thread, const char* name, void (*body)(void*), void* argument) {
  return create(thread, name, body, argument, false);
}

// The thread is not joined. If the program forked just before the join, ThreadSanitizer would stop
// the child as soon as that started a thread.
int run_on_own_thread(const char* name, void (*body)(void*), void* argument) {
  struct Call {
    void (*body)(void*);
    void* argument;
    std::mutex mutex{};
    std::condition_variable ended{};
    long ended_id = 0;
  } call{body, argument};
  const auto call_and_tell = [](void* parcel) {
    Call& own = *static_cast<Call*>(parcel);
    own.body(own.argument);
    const std::lock_guard lock(own.mutex);
    own.ended_id = syscall(SYS_gettid);
    own.ended.notify_one();
  };
  pthread_t thread{};
  if (const int error = create(thread, name, call_and_tell, &call, true)) return error;
  std::unique_lock lock(call.mutex);
  call.ended.wait(lock, [&] { return call.ended_id != 0; });
  while (syscall(SYS_tgkill, getpid(), call.ended_id, 0) == 0)
    std::this_thread::sleep_for(short_while);
  return 0;
}

}  // namespace quern::recorder

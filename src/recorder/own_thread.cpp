// SPDX-License-Identifier: Apache-2.0
#include "recorder/own_thread.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <memory>
#include <thread>

#include "recorder/io.hpp"

namespace quern::recorder {
namespace {

using namespace std::chrono_literals;

constexpr auto short_while = 100us;

std::atomic<int> working{0};
std::atomic<int> forking{0};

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
  NoFork until_running;
};

void* run(void* parcel) {
  std::unique_ptr<Start> start(static_cast<Start*>(parcel));
  pthread_setname_np(pthread_self(), start->name);
  const auto [body, argument] = std::pair(start->body, start->argument);
  start.reset();
  body(argument);
  return nullptr;
}

}  // namespace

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
  if (is_in_static_program()) return ENOTSUP;
  static std::atomic<bool> has_hooks{false};
  if (!has_hooks.exchange(true))
    pthread_atfork(
        wait_for_own_threads, [] { --forking; }, [] { working = forking = 0; });
  auto* start = new Start{name, body, argument, {}};
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int error = pthread_create(&thread, nullptr, run, start);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error != 0) delete start;
  return error;
}

}  // namespace quern::recorder

// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/pacer.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "recorder/clock.hpp"

namespace quern::recorder::sampler {
namespace {

using std::chrono::nanoseconds;

/// Linux has three clocks for each thread. The first two count the ticks that found it running,
/// which is a fair estimate even for a thread that lives less than a tick.
enum class CpuClock : unsigned { ticks, ticks_in_program, exact };

clockid_t clock_of(pid_t thread, CpuClock clock) {
  constexpr unsigned of_a_thread = 4;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | of_a_thread |
                                static_cast<unsigned>(clock));
}

// Older kernels send a timer's signal from the tick itself, which may find the thread about to
// block. There the timer must go by ticks that found it in the program.
bool signals_on_return_only() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  const std::pair version(major, *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0);
#if defined(__x86_64__)
  return version >= std::pair(5L, 10L);
#else
  return version >= std::pair(5L, 16L);
#endif
}

perf::HeldEvent open_clock_event(pid_t thread, nanoseconds period) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period.count());
  attributes.exclude_kernel = 1;
  const int descriptor = perf::open_event(attributes, thread);
  if (descriptor < 0) return {};
  const f_owner_ex owner{F_OWNER_TID, thread};
  const bool signals = fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
                       fcntl(descriptor, F_SETSIG, sample_signal) == 0 &&
                       fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
  perf::HeldEvent event(descriptor);
  return signals ? std::move(event) : perf::HeldEvent();
}

}  // namespace

nanoseconds kernel_tick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return nanoseconds(std::clamp<long>(resolution.tv_nsec, 1'000'000, 10'000'000));
}

std::optional<nanoseconds> cpu_time_of(pid_t thread) {
  timespec time{};
  if (clock_gettime(clock_of(thread, CpuClock::exact), &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// The timer is made by system calls, since older C libraries keep these functions in librt.
Pacer::Pacer(pid_t thread, nanoseconds period) : thread_(thread), period_(period) {
  static const CpuClock clock =
      signals_on_return_only() ? CpuClock::ticks : CpuClock::ticks_in_program;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event._sigev_un._tid = thread;
  if (syscall(SYS_timer_create, clock_of(thread, clock), &event, &timer_) != 0) {
    timer_error_ = errno;
    return;
  }
  const timespec interval{period.count() / 1'000'000'000, period.count() % 1'000'000'000};
  const itimerspec times{interval, {0, 1}};
  syscall(SYS_timer_settime, timer_, 0, &times, nullptr);
  if (period >= kernel_tick()) return;
  event_ = open_clock_event(thread, period);
  if (!event_) event_error_ = errno;
}

Pacer::~Pacer() {
  if (timer_error_ == 0) syscall(SYS_timer_delete, timer_);
}

Pacer::Scale Pacer::scale() const {
  Scale scale;
  scale.thread_ = thread_;
  if (event_) scale.event_period_ = period_;
  scale.timed_ns_ = scale.read_timed_ns();
  return scale;
}

std::int64_t Pacer::Scale::read_timed_ns() const {
  const std::int64_t all = read_nanoseconds(clock_of(thread_, CpuClock::ticks));
  if (event_period_ == nanoseconds{}) return all;
  return all - read_nanoseconds(clock_of(thread_, CpuClock::ticks_in_program));
}

nanoseconds Pacer::Scale::weigh(const siginfo_t& signal) {
  if (signal.si_code == POLL_IN) return event_period_;
  if (signal.si_code != SI_TIMER) return {};
  const std::int64_t before = std::exchange(timed_ns_, std::max(timed_ns_, read_timed_ns()));
  return nanoseconds(timed_ns_ - before);
}

bool Pacer::Scale::was_in_system(const siginfo_t& signal, nanoseconds weight) {
  if (event_period_ != nanoseconds{}) return signal.si_code == SI_TIMER;
  const std::int64_t before = std::exchange(
      in_program_ns_, read_nanoseconds(clock_of(thread_, CpuClock::ticks_in_program)));
  return nanoseconds(in_program_ns_ - before) < weight / 2;
}

}  // namespace quern::recorder::sampler

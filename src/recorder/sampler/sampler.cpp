// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/sampler.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "recorder/causal/thread_delays.hpp"
#include "recorder/io.hpp"
#include "recorder/own_thread.hpp"
#include "recorder/threads/census.hpp"
#include "recorder/threads/watch.hpp"

namespace quern::recorder::sampler {
namespace {

using namespace std::chrono_literals;
using format::Anomaly;
using std::chrono::nanoseconds;

/// What a killed process loses.
constexpr auto tending_period = 50ms;

nanoseconds period_for(const Settings& settings) {
  return settings.sample_hz ? nanoseconds(1s) / *settings.sample_hz
                            : std::max<nanoseconds>(4ms, kernel_tick());
}

// A thread that waits for signals does not seem to block them, and would be handed this one.
bool takes_the_signal(pid_t thread) {
  const auto blocked = number_after(threads::read_file_of(thread, "status"), "SigBlk:", 16);
  return blocked && (*blocked >> (sample_signal - 1) & 1U) == 0 &&
         std::strtol(threads::read_file_of(thread, "syscall").c_str(), nullptr, 10) !=
             SYS_rt_sigtimedwait;
}

struct sigaction current_action() {
  struct sigaction action {};
  sigaction(sample_signal, nullptr, &action);
  return action;
}

// Another handler might never come back to the sampler's, so that blocks signals. But Linux keeps a
// blocked signal that it would have dropped, and ends another thread's wait for its sake.
sigset_t signals_not_ignored() {
  constexpr int first_real_time = 32;
  sigset_t signals;
  sigfillset(&signals);
  for (int number = 1; number < first_real_time; ++number) {
    struct sigaction action {};
    const bool is_by_default = number == SIGCHLD || number == SIGWINCH || number == SIGCONT;
    if (sigaction(number, nullptr, &action) == 0 &&
        (action.sa_handler == SIG_IGN || (is_by_default && action.sa_handler == SIG_DFL)))
      sigdelset(&signals, number);
  }
  return signals;
}

}  // namespace

Sampler::Sampler(Recording& recording)
    : recording_(recording),
      period_(period_for(recording.settings())),
      stacks_(recording.profile(), modules_),
      process_(getpid()),
      first_thread_(threads::own_id()) {
  if (recording.settings().explains) observations_.emplace(recording.profile());
}

void Sampler::on_signal(int /*signal*/, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  Recording* recording = running_recording();
  Sampler* sampler = recording != nullptr ? recording->sampler() : nullptr;
  if (Thread* thread = sampler != nullptr ? sampler->signalled_thread() : nullptr) {
    thread->was_signalled = true;
    if (const nanoseconds weight = thread->scale.weigh(*info); weight > 0ns)
      sampler->take_sample(*thread, *static_cast<const ucontext_t*>(context), weight,
                           sampler->observations_ && thread->scale.was_in_system(*info, weight));
  }
  errno = saved_errno;
}

Sampler::Thread* Sampler::signalled_thread() {
  struct Own {
    const Sampler* sampler;  ///< a forked child has another
    pid_t id;
    Thread* thread;
  };
  [[gnu::tls_model("initial-exec")]] static thread_local Own own{};
  if (own.sampler != this) own = {this, threads::own_id(), nullptr};
  if (own.thread == nullptr || own.thread->id != own.id) own.thread = find(own.id);
  return own.thread != nullptr && own.thread->state == Thread::State::paced ? own.thread : nullptr;
}

NodeRef Sampler::place_of_creator(Thread& thread) {
  const pid_t id = threads::own_birth().creator != 0 ? threads::own_birth().creator : first_thread_;
  if (thread.creator == nullptr || thread.creator->id != id) thread.creator = find(id);
  const CallTree* tree = thread.creator != nullptr && thread.creator != &thread
                             ? thread.creator->tree.load()
                             : nullptr;
  return tree != nullptr ? tree->current_from_afar() : NodeRef{};
}

void Sampler::take_sample(Thread& thread, const ucontext_t& context, nanoseconds weight,
                          bool is_in_system) {
  // It may be in a pause, whose time is not the program's. The next sample stands for the rest.
  if (recording_.scheduler() != nullptr && is_inside_recorder()) return;
  Sample sample;
  sample.at = recording_.now();
  sample.cpu_ns = static_cast<std::uint64_t>(weight.count());
  const CallTree* tree = thread.tree;
  sample.node = tree != nullptr ? tree->current_from_afar() : NodeRef{};
  const bool is_in_call = sample.node && recording_.profile().at(sample.node).parent;
  sample.beside = is_in_call ? NodeRef{} : place_of_creator(thread);
  sample.kernel = {};
  sample.is_in_system = is_in_system ? 1 : 0;
  if (observations_) observe(sample, context, recording_.profile());
  sample.depth = 0;
  {
    const Modules::Reading modules(modules_);
    Unwinder unwinder(context);
    Unwinder::Step step = Unwinder::Step::moved;
    while (step == Unwinder::Step::moved && sample.depth < sample.sites.size()) {
      const Placement* place = modules.find(unwinder.address());
      sample.sites[sample.depth++] =
          place != nullptr ? site_in(*place, unwinder.address()) : site_of(0, unwinder.address());
      step = place != nullptr ? unwinder.step(place->module->tables, place->bias)
                              : Unwinder::Step::lost;
    }
    sample.is_partial = step != Unwinder::Step::outermost ? 1 : 0;
  }
  causal::ThreadDelays::with_own(recording_,
                                 [&](causal::ThreadDelays& delays) { delays.sampled(sample); });
  if (!thread.ring.push(sample)) recording_.profile().count(Anomaly::sample_dropped);
}

Sampler::Thread* Sampler::find(pid_t id) const {
  for (Thread* thread : threads_) {
    if (thread == nullptr || (thread->id == id && thread->state != Thread::State::ended))
      return thread;
  }
  return nullptr;
}

Sampler::Thread* Sampler::find_or_add(pid_t id) {
  if (Thread* known = find(id)) return known;
  auto* slot = std::find_if(threads_.begin(), threads_.end(), [](const Thread* thread) {
    return thread == nullptr || thread->state == Thread::State::free;
  });
  if (slot == threads_.end()) return nullptr;
  // Room for stacks of a usual depth, though this thread were kept waiting for a while.
  constexpr std::size_t usual_bytes = 640;
  if (*slot == nullptr)
    *slot = new Thread(16 * sizeof(Sample) +
                       usual_bytes * static_cast<std::size_t>(8 * tending_period / period_));
  Thread& thread = **slot;
  thread.tree = nullptr;
  thread.checked_at_cpu = nanoseconds::min();
  thread.is_reported = false;
  thread.id = id;
  thread.state = Thread::State::unpaced;
  return &thread;
}

void Sampler::pace(Thread& thread) {
  if (!owns_signal_ || is_stopping_ || thread.state != Thread::State::unpaced) return;
  const Pacer& pacer = thread.pacer.emplace(thread.id, period_);
  if (pacer.timer_error() != 0) return thread.pacer.reset();
  if (pacer.event_error() != 0 && pacer.event_error() != ESRCH &&
      !std::exchange(has_explained_, true)) {
    recording_.profile().declare(format::key::sample_fallback,
                                 perf::explain_refusal(pacer.event_error()));
    recording_.profile().declare(format::key::sample_hz, std::to_string(1s / kernel_tick()));
  }
  thread.scale = pacer.scale();
  thread.state = Thread::State::paced;
}

// Asking takes descriptors, so it is done again only once the thread has done some work.
void Sampler::pace_if_willing(Thread& thread) {
  const nanoseconds cpu = cpu_time_of(thread.id).value_or(0ns);
  if (cpu < thread.checked_at_cpu + (thread.is_reported ? 1000ms : 20ms)) return;
  thread.checked_at_cpu = cpu;
  if (takes_the_signal(thread.id)) pace(thread);
  if (thread.pacer || cpu < 100ms || std::exchange(thread.is_reported, true)) return;
  if (!threads::is_recorders(thread.id)) recording_.profile().count(Anomaly::thread_not_sampled);
}

// A thread may begin to block the signal at any time.
void Sampler::check_for_silence(Thread& thread) {
  const nanoseconds cpu = cpu_time_of(thread.id).value_or(0ns);
  const bool was_signalled = thread.was_signalled.exchange(false);
  if (was_signalled || thread.checked_at_cpu < 0ns) thread.checked_at_cpu = cpu;
  if (cpu > thread.checked_at_cpu + 100ms + 2 * period_ && !std::exchange(thread.is_reported, true))
    recording_.profile().count(Anomaly::thread_not_sampled);
}

void Sampler::retire(Thread& thread) {
  thread.state = Thread::State::ended;
  thread.pacer.reset();
}

void Sampler::lose_signal() {
  owns_signal_ = false;
  threads::set_sampling(false);
  recording_.profile().count(Anomaly::sample_signal_taken);
}

// The caller may be a child of vfork, whose parent goes on being sampled.
void Sampler::hand_signal_over() noexcept {
  if (getpid() != process_ || tender_id_ == threads::own_id()) return;
  const std::lock_guard lock(mutex_);
  if (!owns_signal_) return;
  for_each_thread([this](Thread& thread) {
    if (thread.state != Thread::State::free) retire(thread);
  });
  // This also discards those that are pending.
  if (current_action().sa_sigaction == on_signal) std::signal(sample_signal, SIG_DFL);
  lose_signal();
}

void Sampler::install_handler() {
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | (threads::has_signal_stacks() ? SA_ONSTACK : 0);
  action.sa_mask = signals_not_ignored();
  if (std::memcmp(&action.sa_mask, &blocked_in_handler_, sizeof(std::uint64_t)) == 0) return;
  blocked_in_handler_ = action.sa_mask;
  sigaction(sample_signal, &action, nullptr);
}

void Sampler::start() {
  if (is_in_static_program()) return recording_.profile().count(Anomaly::thread_not_sampled);
  const std::lock_guard lock(mutex_);
  // A forked child has the handler already.
  const struct sigaction inherited = current_action();
  owns_signal_ = inherited.sa_handler == SIG_DFL || inherited.sa_sigaction == on_signal;
  if (owns_signal_) install_handler();

  Profile& profile = recording_.profile();
  owns_signal_ ? threads::set_sampling(true) : lose_signal();
  profile.declare(format::key::sample_hz, std::to_string(1s / period_));
  const nanoseconds since_start(read_nanoseconds(CLOCK_MONOTONIC) -
                                profile.header().started_monotonic_ns);
  profile.declare(format::key::sampled_from_ms, std::to_string(since_start / 1ms));
  for (const pid_t id : threads::list()) {
    if (Thread* thread = find_or_add(id)) pace_if_willing(*thread);
  }
  if (causal::Scheduler* scheduler = recording_.scheduler()) scheduler->tend(modules_);
  start_tending();
}

void Sampler::start_tending() {
  if (tender_ || is_stopping_) return;
  const auto body = [](void* self) { static_cast<Sampler*>(self)->tend_until_stopped(); };
  if (pthread_t thread{}; start_own_thread(thread, "quern-sampler", body, this) == 0)
    tender_ = thread;
}

void Sampler::stop() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  const std::optional<pthread_t> tender = std::exchange(tender_, std::nullopt);
  lock.unlock();
  wake_.notify_one();
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 2;
  if (tender) pthread_timedjoin_np(*tender, nullptr, &deadline);
}

void Sampler::add_this_thread() noexcept try {
  const std::lock_guard lock(mutex_);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  Thread* thread = find_or_add(threads::own_id());
  if (thread == nullptr) return recording_.profile().count(Anomaly::thread_not_sampled);
  if (sigismember(&blocked, sample_signal) == 0) pace(*thread);
  start_tending();
} catch (const std::bad_alloc&) {
  // It is found later.
}

void Sampler::remove_this_thread() noexcept {
  const std::lock_guard lock(mutex_);
  if (Thread* thread = find(threads::own_id())) retire(*thread);
}

void Sampler::set_own_tree(const CallTree* tree) {
  if (tender_id_ == threads::own_id()) return;
  const std::lock_guard lock(mutex_);
  Thread* thread = tree != nullptr ? find_or_add(threads::own_id()) : find(threads::own_id());
  if (thread != nullptr) thread->tree = tree;
}

// It must not keep alive a process whose last thread has called pthread_exit.
void Sampler::tend_until_stopped() {
  tender_id_ = threads::own_id();
  const Entry entry;
  const auto is_paced = [](const Thread* thread) {
    return thread != nullptr && thread->pacer && thread->id != getpid();
  };
  std::unique_lock lock(mutex_);
  for (bool is_last = false; !is_last;) {
    wake_.wait_for(lock, tending_period, [this] { return is_stopping_; });
    is_last = is_stopping_ || (threads::has_main_ended() &&
                               std::none_of(threads_.begin(), threads_.end(), is_paced));
    try {
      lock.unlock();
      const NoFork no_fork;
      modules_.refresh();
      if (causal::Scheduler* scheduler = recording_.scheduler()) scheduler->tend(modules_);
      const Ticks round_began = recording_.now();
      for_each_thread([&](Thread& thread) { drain(thread, entry); });
      if (observations_) observations_->flush(round_began);
      lock.lock();
      take_census();
    } catch (const std::bad_alloc&) {
      if (!lock) lock.lock();
    }
  }
  if (tender_) pthread_detach(*std::exchange(tender_, std::nullopt));
}

void Sampler::take_census() {
  if (owns_signal_ && current_action().sa_sigaction != on_signal) lose_signal();
  if (owns_signal_) install_handler();
  std::size_t alive = 0;
  for_each_thread([&](Thread& thread) {
    if (thread.state == Thread::State::free) return;
    if (is_stopping_ || !owns_signal_ || !cpu_time_of(thread.id)) retire(thread);
    if (thread.state == Thread::State::paced) check_for_silence(thread);
    if (thread.state == Thread::State::unpaced) pace_if_willing(thread);
    alive += thread.state != Thread::State::ended ? 1U : 0U;
  });
  if (is_stopping_ || !owns_signal_ || alive == threads::count()) return;
  for (const pid_t id : threads::list()) {
    Thread* thread = find_or_add(id);
    if (thread != nullptr && !thread->pacer) pace_if_willing(*thread);
  }
}

void Sampler::drain(Thread& thread, const Entry& entry) {
  const bool has_ended = thread.state == Thread::State::ended;
  thread.ring.drain([&](const Sample& sample) {
    recording_.unseal();
    const format::Ref<format::Frame> frame = stacks_.add(sample);
    if (observations_) observations_->add(sample, frame, thread.id);
    if (ThreadState* own = frame && recording_.settings().trace ? entry.thread() : nullptr)
      own->trace->sample(frame, sample.at, thread.id);
  });
  if (!has_ended) return;
  thread.id = 0;
  thread.state = Thread::State::free;
}

}  // namespace quern::recorder::sampler

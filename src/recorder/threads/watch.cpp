// SPDX-License-Identifier: Apache-2.0
#include "recorder/threads/watch.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include "recorder/causal/thread_delays.hpp"
#include "recorder/entry.hpp"
#include "recorder/sampler/sampler.hpp"

namespace quern::recorder::threads {
namespace {

using causal::ThreadDelays;
using format::Record;

std::atomic<Module*> module{nullptr};
[[gnu::tls_model("initial-exec")]] thread_local Ticks waiting_since = 0;

// Null for what the recorder itself does.
Recording* listener() {
  return is_inside_recorder() || own_birth().role == Role::recorder ? nullptr : running_recording();
}

bool traces_threads(const Recording& recording) {
  return recording.settings().trace && recording.settings().trace->follows_threads;
}

// It makes no state, since this may be the allocator's own lock.
void trace(const Recording& recording, Record kind, Object object, Ticks since = 0) {
  if (!traces_threads(recording) || object == 0 || own_thread_state() == nullptr) return;
  record([&](Recording& own, ThreadState& thread) {
    const Ticks now = own.now();
    thread.trace->tie(kind, now, object, since != 0 ? now - std::min(since, now) : 0);
  });
}

void creating(const Birth& birth) noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.catch_up(); });
  if (birth.role == Role::program) trace(*recording, Record::release, birth.serial);
}

void began() noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  if (sampler::Sampler* sampler = recording->sampler()) {
    const Entry entry;
    sampler->add_this_thread();
  }
  ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.begin(); });
  if (!traces_threads(*recording) || own_birth().role != Role::program) return;
  record([](Recording& /*recording*/, ThreadState& /*thread*/) {});
  trace(*recording, Record::start, own_birth().serial);
}

void ending() noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.end(); });
  if (sampler::Sampler* sampler = recording->sampler()) {
    const Entry entry;
    sampler->remove_this_thread();
  }
}

void releasing(Object object) noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.catch_up(); });
  trace(*recording, Record::release, object);
}

void claiming_signal() noexcept {
  Recording* recording = listener();
  if (sampler::Sampler* sampler = recording != nullptr ? recording->sampler() : nullptr) {
    const Entry entry;
    sampler->hand_signal_over();
  }
}

constexpr Hooks hooks{is_inside_recorder, creating,   began,    ending,
                      releasing,          begin_wait, end_wait, claiming_signal};

}  // namespace

void trace_end() noexcept {
  if (const Recording* recording = listener()) trace(*recording, Record::release, pthread_self());
}

void begin_wait() noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.begin_wait(); });
  if (traces_threads(*recording)) waiting_since = recording->now();
}

void end_wait(Object object, bool was_released) noexcept {
  Recording* recording = listener();
  if (recording == nullptr) return;
  ThreadDelays::with_own(*recording, [=](ThreadDelays& delays) { delays.end_wait(was_released); });
  if (was_released) trace(*recording, Record::acquire, object, waiting_since);
}

void watch() {
  void* symbol = dlsym(RTLD_DEFAULT, module_symbol);
  if (symbol == nullptr) {
    dlerror();  // which the program must not find
    return;
  }
  module = reinterpret_cast<Module* (*)()>(symbol)();
  module.load()->hooks = &hooks;
}

bool has_signal_stacks() noexcept { return module != nullptr; }

void set_sampling(bool is_sampling) noexcept {
  if (Module* known = module) known->is_sampling = is_sampling;
}

Birth own_birth() noexcept {
  const Module* known = module.load(std::memory_order_relaxed);
  return known != nullptr ? known->birth() : Birth{};
}

std::uint64_t birth_count() noexcept {
  const Module* known = module;
  return known != nullptr ? known->births.load() : 0;
}

}  // namespace quern::recorder::threads

// SPDX-License-Identifier: Apache-2.0
#include "recorder/entry.hpp"

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <optional>

#include "recorder/causal/thread_delays.hpp"
#include "recorder/kokkos/callback_table.hpp"
#include "recorder/mpi/attach.hpp"
#include "recorder/own_thread.hpp"
#include "recorder/threads/watch.hpp"

namespace quern::recorder {
namespace {

// All of this is constant-initialised and has nothing to destroy, so it is valid before the
// library's constructor and after its destructor.
struct ThreadLocals {
  ThreadState* state = nullptr;
  bool inside = false;
};
[[gnu::tls_model("initial-exec")]] thread_local ThreadLocals this_thread;

struct ProcessState {
  pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
  std::atomic<bool> tried{false};
  std::atomic<Recording*> recording{nullptr};
  const Recording* parent = nullptr;
  Moment origin;
  bool hooks_installed = false;
  std::optional<pthread_key_t> thread_exit_key;
};
ProcessState process;

void leave_hot_paths() {
  this_threads_direct_tree = nullptr;
  own_watched_state = nullptr;
}

void set_in_shared_callback(bool is_in) {
  this_thread.inside = is_in_shared_callback = is_in;
  leave_hot_paths();
}

void on_thread_exit(void* /*thread*/) {
  // A thread that ends inside the recorder, from a signal handler, may hold its locks.
  if (this_thread.inside || this_thread.state == nullptr) return;
  threads::trace_end();
  record([](Recording& recording, ThreadState& thread) {
    this_thread.state = nullptr;
    recording.release_thread_state(thread);
  });
}

// The child shares the parent's mapping and must never write to it. It forgets all about it, and
// starts a profile of its own if it sends an event.
void on_fork_in_child() {
  if (Recording* inherited = process.recording.exchange(nullptr)) {
    process.parent = inherited;
    inherited->note_fork();
  }
  pthread_mutex_init(&process.start_mutex, nullptr);
  process.tried = process.tried && process.parent == nullptr;
  process.origin = Moment::now();
  this_thread.state = nullptr;
  leave_hot_paths();
}

void tell_watchers(ThreadState& thread) noexcept try {
  kokkos::glance_at_callbacks(Entry::recording());
  if (thread.host_log)
    thread.host_log->note_place(thread.tree.current(), Entry::recording().clock());
  if (thread.forwarder) thread.forwarder->follow(thread.tree.current());
  causal::ThreadDelays::with_own(Entry::recording(),
                                 [&](causal::ThreadDelays& delays) { delays.follow(thread); });
} catch (const std::bad_alloc&) {
  // They catch up at the next event.
}

void note_in_host_log(ThreadState& thread, const device::HostLog::Entry& entry) {
  if (!thread.host_log->try_note(entry))
    record([&](Recording& /*recording*/, ThreadState& own) { own.host_log->note(entry); });
}

bool install_hooks() {
  if (!is_in_static_program() &&
      pthread_key_create(&process.thread_exit_key.emplace(), on_thread_exit) != 0)
    return false;
  return pthread_atfork(nullptr, nullptr, on_fork_in_child) == 0;
}

void start_once() {
  pthread_mutex_lock(&process.start_mutex);
  if (!process.tried) {
    process.hooks_installed = process.hooks_installed || install_hooks();
    if (process.origin.monotonic_ns == 0) process.origin = Moment::now();
    try {
      if (process.hooks_installed)
        process.recording = Recording::start(process.origin, process.parent);
      if (process.recording != nullptr) Entry::recording().attach_to_threads();
    } catch (const std::bad_alloc&) {
      // Stand down.
    }
    process.tried = true;
  }
  pthread_mutex_unlock(&process.start_mutex);
}

// A bystander such as a shell runs this and the next function too, so they must do next to nothing.
[[gnu::constructor]] void on_load() {
  if (process.origin.monotonic_ns == 0) process.origin = Moment::now();
  if (records_bystanders()) record([](Recording& /*recording*/, ThreadState& /*thread*/) {});
}

[[gnu::destructor]] void on_process_exit() {
  Recording* recording = process.recording;
  if (recording == nullptr) return;
  if (this_thread.inside) {
    // A signal handler called exit() over the recorder's head: its locks may be held.
    store(recording->profile().header().exited_at, recording->now());
    return;
  }
  {
    const Entry entry;
    try {
      kokkos::stop_watching_callbacks(*recording);
      mpi::declare_unseen_mpi(*recording);
      mpi::declare_silent_kokkos(*recording);
      recording->note_exit(this_thread.state != nullptr ? 1 : 0);
    } catch (const std::bad_alloc&) {
      // The profile is valid as it stands.
    }
  }
  // Later events, from other libraries' destructors, take the way that lifts the seal.
  leave_hot_paths();
}

}  // namespace

SharedCallback::SharedCallback() noexcept : was_outside_(!this_thread.inside) {
  if (was_outside_) set_in_shared_callback(true);
}

SharedCallback::~SharedCallback() {
  if (was_outside_) set_in_shared_callback(false);
}

NewEvent::NewEvent() noexcept : was_in_callback_(is_in_shared_callback) {
  if (was_in_callback_) set_in_shared_callback(false);
}

NewEvent::~NewEvent() {
  if (was_in_callback_) set_in_shared_callback(true);
}

Entry::Entry() noexcept : errno_(errno), nested_(this_thread.inside) {
  this_thread.inside = true;
  leave_hot_paths();
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

Entry::~Entry() {
  ThreadState* state = this_thread.state;
  if (state != nullptr && !nested_) tell_watchers(*state);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  errno = errno_;
  if (nested_) return;
  this_thread.inside = false;
  if (state == nullptr || state->forwarder || state->meter || recording().scheduler() != nullptr ||
      !state->tree.is_tidy() || !recording().clock().counts_cycles())
    return;
  if (state->host_log || (state->trace && !state->trace->is_over())) {
    own_watched_state = state;
  } else {
    this_threads_direct_tree = &state->tree;
  }
}

ThreadState* Entry::thread() const {
  if (nested_) return nullptr;
  if (!process.tried) start_once();
  Recording* recording = process.recording;
  if (recording == nullptr) return nullptr;
  if (this_thread.state == nullptr) {
    this_thread.state = recording->acquire_thread_state();
    if (process.thread_exit_key) pthread_setspecific(*process.thread_exit_key, this_thread.state);
  }
  recording->unseal();
  if (this_thread.state == nullptr) recording->profile().count(format::Anomaly::event_dropped);
  return this_thread.state;
}

ThreadState* own_thread_state() { return this_thread.state; }

Recording* running_recording() noexcept { return process.recording; }
bool is_inside_recorder() noexcept { return this_thread.inside; }

Recording& Entry::recording() { return *process.recording; }

void tell_all_of_begin(ThreadState& thread, device::Correlation launch) noexcept {
  const NodeRef node = thread.tree.current();
  const Ticks at = thread.tree.current_opened_at();
  if (thread.host_log) note_in_host_log(thread, {at, node, launch});
  if (!thread.trace || (launch == 0 && thread.trace->try_begin(node, at))) return;
  record([=](Recording& /*recording*/, ThreadState& own) { own.trace->begin(node, at, launch); });
}

void tell_all_of_end(ThreadState& thread, NodeRef node, Ticks now) noexcept {
  if (thread.host_log) note_in_host_log(thread, {now, thread.tree.current(), 0});
  if (!thread.trace || thread.trace->try_end(node, now)) return;
  record([=](Recording& /*recording*/, ThreadState& own) { own.trace->end(node, now, node); });
}

NodeRef try_open_watched(Step step, const char* label, device::Correlation launch) noexcept {
  ThreadState* thread = watched_state();
  if (thread == nullptr || label == nullptr ||
      !(thread->tree.try_open_short(step, label) || thread->tree.try_open(step, label)))
    return {};
  tell_all_of_begin(*thread, launch);
  return thread->tree.current();
}

bool try_close_watched(std::uint64_t id, Ticks now) noexcept {
  ThreadState* thread = watched_state();
  if (thread == nullptr) return false;
  const NodeRef node = thread->tree.current();
  if (!thread->tree.try_close(id, now) && !thread->tree.try_close_notable(id, now)) return false;
  tell_of_end(*thread, node, now);
  return true;
}

}  // namespace quern::recorder

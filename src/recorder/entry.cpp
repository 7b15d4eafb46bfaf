// SPDX-License-Identifier: Apache-2.0
#include "recorder/entry.hpp"

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <optional>

#include "recorder/causal/actor.hpp"
#include "recorder/kokkos/callback_table.hpp"
#include "recorder/mpi/attach.hpp"
#include "recorder/own_thread.hpp"
#include "recorder/threads/watch.hpp"

namespace quern::recorder {
namespace {

// All of this is constant-initialised and has nothing to destroy, so it is valid before the
// library's constructor and after its destructor.
struct ThreadState {
  Lane* lane = nullptr;
  bool inside = false;
};
[[gnu::tls_model("initial-exec")]] thread_local ThreadState this_thread;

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
  this_threads_watched_lane = nullptr;
}

void set_in_shared_callback(bool is_in) {
  this_thread.inside = is_in_shared_callback = is_in;
  leave_hot_paths();
}

void on_thread_exit(void* /*lane*/) {
  // A thread that ends inside the recorder, from a signal handler, may hold its locks.
  if (this_thread.inside || this_thread.lane == nullptr) return;
  threads::trace_end();
  record([](Recording& recording, Lane& lane) {
    this_thread.lane = nullptr;
    recording.release_lane(lane);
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
  this_thread.lane = nullptr;
  leave_hot_paths();
}

void tell_watchers(Lane& lane) noexcept try {
  kokkos::glance_at_callbacks(Entry::recording());
  if (lane.journal) lane.journal->note_place(lane.tree.current(), Entry::recording().clock());
  if (lane.forwarder) lane.forwarder->follow(lane.tree.current());
  causal::Actor::act(Entry::recording(), [&](causal::Actor& actor) { actor.follow(lane); });
} catch (const std::bad_alloc&) {
  // They catch up at the next event.
}

void note_in_journal(Lane& lane, const device::Journal::Entry& entry) {
  if (!lane.journal->try_note(entry))
    record([&](Recording& /*recording*/, Lane& own) { own.journal->note(entry); });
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
  if (records_bystanders()) record([](Recording& /*recording*/, Lane& /*lane*/) {});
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
      recording->note_exit(this_thread.lane != nullptr ? 1 : 0);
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
  Lane* lane = this_thread.lane;
  if (lane != nullptr && !nested_) tell_watchers(*lane);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  errno = errno_;
  if (nested_) return;
  this_thread.inside = false;
  if (lane == nullptr || lane->forwarder || lane->meter || recording().conductor() != nullptr ||
      !lane->tree.is_tidy() || !recording().clock().counts_cycles())
    return;
  if (lane->journal || (lane->trace && !lane->trace->is_over())) {
    this_threads_watched_lane = lane;
  } else {
    this_threads_direct_tree = &lane->tree;
  }
}

Lane* Entry::lane() const {
  if (nested_) return nullptr;
  if (!process.tried) start_once();
  Recording* recording = process.recording;
  if (recording == nullptr) return nullptr;
  if (this_thread.lane == nullptr) {
    this_thread.lane = recording->acquire_lane();
    if (process.thread_exit_key) pthread_setspecific(*process.thread_exit_key, this_thread.lane);
  }
  recording->unseal();
  if (this_thread.lane == nullptr) recording->profile().count(format::Oddity::event_dropped);
  return this_thread.lane;
}

Lane* this_threads_lane() { return this_thread.lane; }

Recording* running_recording() noexcept { return process.recording; }
bool is_inside_recorder() noexcept { return this_thread.inside; }

Recording& Entry::recording() { return *process.recording; }

void tell_all_of_begin(Lane& lane, device::Correlation launch) noexcept {
  const NodeRef node = lane.tree.current();
  const Ticks at = lane.tree.current_opened_at();
  if (lane.journal) note_in_journal(lane, {at, node, launch});
  if (!lane.trace || (launch == 0 && lane.trace->try_begin(node, at))) return;
  record([=](Recording& /*recording*/, Lane& own) { own.trace->begin(node, at, launch); });
}

void tell_all_of_end(Lane& lane, NodeRef node, Ticks now) noexcept {
  if (lane.journal) note_in_journal(lane, {now, lane.tree.current(), 0});
  if (!lane.trace || lane.trace->try_end(node, now)) return;
  record([=](Recording& /*recording*/, Lane& own) { own.trace->end(node, now, node); });
}

NodeRef try_open_watched(Step step, const char* label, device::Correlation launch) noexcept {
  Lane* lane = watched_lane();
  if (lane == nullptr || label == nullptr ||
      !(lane->tree.try_open_short(step, label) || lane->tree.try_open(step, label)))
    return {};
  tell_all_of_begin(*lane, launch);
  return lane->tree.current();
}

bool try_close_watched(std::uint64_t id, Ticks now) noexcept {
  Lane* lane = watched_lane();
  if (lane == nullptr) return false;
  const NodeRef node = lane->tree.current();
  if (!lane->tree.try_close(id, now) && !lane->tree.try_close_notable(id, now)) return false;
  tell_of_end(*lane, node, now);
  return true;
}

}  // namespace quern::recorder

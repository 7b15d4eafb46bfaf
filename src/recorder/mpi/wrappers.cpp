// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/wrappers.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include "recorder/entry.hpp"
#include "recorder/loader/children.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/mpi/calls.hpp"
#include "recorder/mpi/session.hpp"

namespace quern::recorder::mpi {
namespace {

using loader::Address;

// Each function has two, in case MPI_Send and PMPI_Send are not one function.
constexpr std::size_t wrapper_count = 2 * functions.size();

// Constant-initialised and never destroyed, as in entry.cpp.
std::array<std::atomic<void*>, wrapper_count> originals{};
std::atomic<Address> library_begin{0};
std::atomic<Address> library_bytes{0};
std::atomic<Session*> session{nullptr};
std::atomic<bool> has_looked{false};
[[gnu::tls_model("initial-exec")]] thread_local bool is_inside = false;

// Kokkos may have loaded the recorder after MPI_Init, so any call may be the first.
[[gnu::noinline]] void start_session(bool has_just_started) {
  record([has_just_started](Recording& recording, ThreadState& /*thread*/) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (session != nullptr || (has_looked && !has_just_started)) return;
    const auto object = loader::object_at(library_begin);
    if (const auto library = object ? Library::of(*object) : std::nullopt; !library) {
      recording.profile().count(format::Anomaly::mpi_unknown);
    } else if (library->is_running()) {
      session = new Session(recording, *library);
      if (!has_just_started && !loader::is_preloaded())
        recording.profile().declare(format::key::mpi_joined, "1");
    }
    recording.refresh_clock_rate();
    if (session != nullptr) recording.save();  // so that the run knows its rank
    has_looked = true;
  });
}

/// A call's node, open for as long as this lives. An error handler may throw through it.
class OpenCall {
 public:
  [[gnu::always_inline]] explicit OpenCall(const char* name) {
    constexpr Step step{format::Kind::mpi_call};
    is_inside = true;
    CallTree* tree = direct_tree();
    node_ = tree != nullptr && tree->try_open_short(step, name) ? tree->current()
                                                                : open_generally(name);
    scratch_ = node_ ? &own_thread_state()->mpi_scratch : nullptr;
  }

  [[gnu::always_inline]] ~OpenCall() {
    CallTree* tree = direct_tree();
    const Ticks now = read_cycle_counter();
    if (node_ && (tree == nullptr || !tree->try_close(node_.offset, now)))
      close_generally(node_, now);
    is_inside = false;
  }
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;

  /// Nothing if the call is not recorded.
  [[nodiscard]] NodeRef node() const { return node_; }
  [[nodiscard]] Scratch& scratch() const { return *scratch_; }

 private:
  [[gnu::noinline]] static NodeRef open_generally(const char* name) {
    constexpr Step step{format::Kind::mpi_call};
    if (CallTree* tree = direct_tree(); tree != nullptr && tree->try_open(step, name))
      return tree->current();
    NodeRef node = try_open_watched(step, name);
    if (node) return node;
    record([&](Recording& recording, ThreadState& thread) {
      node = thread.tree.child(step, name);
      if (node) thread.tree.open(node, recording.now());
    });
    return node;
  }

  [[gnu::noinline]] static void close_generally(NodeRef node, Ticks now) {
    if (CallTree* tree = direct_tree();
        tree != nullptr && tree->try_close_notable(node.offset, now))
      return;
    if (try_close_watched(node.offset, now)) return;
    record([node](Recording& recording, ThreadState& thread) {
      thread.tree.close(node.offset, recording.now());
    });
  }

  NodeRef node_{};
  Scratch* scratch_ = nullptr;
};

// Returns whether it had the memory.
template <typename Note>
bool attempt(Note note) try {
  note();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

using Forward = int (*)(void* next, const Word* words);

[[gnu::always_inline]] inline int record_call(std::size_t index, Forward forward, Word* words,
                                              const void* caller) {
  const Function& function = functions[index / 2];
  void* next = originals[index].load(std::memory_order_relaxed);
  // MPI calls itself, and the program's callbacks.
  if (is_inside || loader::address_of(caller) - library_begin.load(std::memory_order_relaxed) <
                       library_bytes.load(std::memory_order_relaxed))
    return forward(next, words);

  const OpenCall call(function.name());
  if (!has_looked.load(std::memory_order_acquire) && function.action != Action::init)
    start_session(false);
  if (function.action == Action::abort)
    record([](Recording& recording, ThreadState& /*thread*/) { recording.save(true); });
  const Arguments arguments(function, words);
  Session* following = function.action == Action::finalize
                           ? session.exchange(nullptr)
                           : session.load(std::memory_order_acquire);
  // A forked child has a recording of its own.
  const bool follows = following != nullptr && call.node() &&
                       &following->recording() == &Entry::recording() &&
                       attempt([&] { following->before(arguments, call.scratch()); });
  const int result = forward(next, words);
  if (result == 0 && follows)
    attempt([&] { following->after(arguments, call.node(), call.scratch()); });
  if (result == 0 && function.action == Action::init) start_session(true);
  return result;
}

[[gnu::noinline]] int record_call_from_callback(std::size_t index, Forward forward, Word* words,
                                                const void* caller) {
  const NewEvent event;
  return record_call(index, forward, words, caller);
}

[[gnu::noinline]] int intercept(std::size_t index, Forward forward, Word* words,
                                const void* caller) {
  return QUERN_UNLIKELY(is_in_shared_callback)
             ? record_call_from_callback(index, forward, words, caller)
             : record_call(index, forward, words, caller);
}

template <std::size_t>
using WordAt = Word;

template <typename Places>
struct Signature;

template <std::size_t... Place>
struct Signature<std::index_sequence<Place...>> {
  static int forward(void* next, [[maybe_unused]] const Word* words) {
    return interop::call_with_words(next, words[Place]...);
  }

  template <std::size_t index>
  static int wrapper(WordAt<Place>... arguments) {
    std::array<Word, sizeof...(Place)> words{arguments...};
    return intercept(index, forward, words.data(), __builtin_return_address(0));
  }
};

template <std::size_t... Index>
std::array<void*, wrapper_count> list_wrappers(std::index_sequence<Index...> /*indices*/) {
  return {loader::code_of(
      &Signature<std::make_index_sequence<functions[Index / 2].arity>>::template wrapper<
          Index>)...};
}

}  // namespace

bool wrap_functions_of(const loader::Object& library) {
  session = nullptr;  // of one that was unloaded before it was finalised
  has_looked = false;
  library_begin = library.begin();
  library_bytes = library.end() - library.begin();
  const auto wrappers = list_wrappers(std::make_index_sequence<wrapper_count>());
  loader::Redirection redirection(library);
  for (std::size_t index = 0; index < wrapper_count; index += 2) {
    const Function& function = functions[index / 2];
    const bool are_one = library.find(function.name()) == library.find(function.profiling_name());
    const std::size_t second = are_one ? index : index + 1;
    redirection.add(function.name(), wrappers[index], originals[index]);
    redirection.add(function.profiling_name(), wrappers[second], originals[second]);
  }
  return redirection.finish();
}

bool is_wrapped(const loader::Object& library) {
  return !library.holds(loader::address_of(library.find("PMPI_Init")));
}

}  // namespace quern::recorder::mpi

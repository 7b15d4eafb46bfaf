// SPDX-License-Identifier: Apache-2.0
// The functions that the program calls in place of MPI's. Each passes its call on to the next
// definition, so other tools in front of MPI go on working.
#include <atomic>
#include <mutex>
#include <utility>

#include "recorder/entry.hpp"
#include "recorder/mpi/session.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder::mpi {
namespace {

// Constant-initialised and never destroyed, as in entry.cpp.
std::atomic<Session*> session{nullptr};
std::atomic<bool> has_looked{false};
[[gnu::tls_model("initial-exec")]] thread_local bool is_inside = false;

// MPI may have been started out of sight, from Fortran, so any call may be the first.
[[gnu::noinline]] void start_session(bool has_just_started) {
  record([has_just_started](Recording& recording, Lane& /*lane*/) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (session != nullptr || (has_looked && !has_just_started)) return;
    if (const std::optional<Library> library = Library::find(); !library) {
      recording.profile().count(format::Oddity::mpi_unknown);
    } else if (library->is_running()) {
      session = new Session(recording, *library);
    }
    recording.refresh_clock_rate();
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
    scratch_ = node_ ? &this_threads_lane()->mpi_scratch : nullptr;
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
    record([&](Recording& recording, Lane& lane) {
      node = lane.tree.child(step, name);
      if (node) lane.tree.open(node, recording.now());
    });
    return node;
  }

  [[gnu::noinline]] static void close_generally(NodeRef node, Ticks now) {
    if (CallTree* tree = direct_tree();
        tree != nullptr && tree->try_close_notable(node.offset, now))
      return;
    if (try_close_watched(node.offset, now)) return;
    record([node](Recording& recording, Lane& lane) {
      lane.tree.close(node.offset, recording.now());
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

[[gnu::noinline]] void* find_or_complain(const char* name) {
  void* next = nullptr;
  attempt([&] {
    next = find_next(name);
    if (next == nullptr)
      warn(std::string("the program called ")
               .append(name)
               .append(", but has loaded no MPI. The call fails; link the program with its MPI."));
  });
  return next;
}

using Forward = int (*)(void* next, const Word* words);

int intercept(const Function& function, std::atomic<void*>& known_next, Forward forward,
              Word* words) {
  void* next = known_next.load(std::memory_order_relaxed);
  if (next == nullptr) known_next = next = find_or_complain(function.name);
  constexpr int some_error = 16;  // MPI_ERR_OTHER in Open MPI, MPI_ERR_INTERN in MPICH
  if (next == nullptr) return some_error;
  // MPI calls itself, and the program's callbacks.
  if (is_inside) return forward(next, words);

  const OpenCall call(function.name);
  if (!has_looked.load(std::memory_order_acquire) && function.action != Action::init)
    start_session(false);
  if (function.action == Action::abort)
    record([](Recording& recording, Lane& /*lane*/) { recording.save(); });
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

template <std::size_t... Index>
int forward_words(void* next, [[maybe_unused]] const Word* words) {
  return format::call_mpi(next, words[Index]...);
}

template <std::size_t... Index>
constexpr Forward forward_for(std::index_sequence<Index...> /*indices*/) {
  return forward_words<Index...>;
}

}  // namespace

// clang-format off
#define QUERN_WORDS_0(EACH)
#define QUERN_WORDS_1(EACH) EACH(a)
#define QUERN_WORDS_2(EACH) QUERN_WORDS_1(EACH), EACH(b)
#define QUERN_WORDS_3(EACH) QUERN_WORDS_2(EACH), EACH(c)
#define QUERN_WORDS_4(EACH) QUERN_WORDS_3(EACH), EACH(d)
#define QUERN_WORDS_5(EACH) QUERN_WORDS_4(EACH), EACH(e)
#define QUERN_WORDS_6(EACH) QUERN_WORDS_5(EACH), EACH(f)
#define QUERN_WORDS_7(EACH) QUERN_WORDS_6(EACH), EACH(g)
#define QUERN_WORDS_8(EACH) QUERN_WORDS_7(EACH), EACH(h)
#define QUERN_WORDS_9(EACH) QUERN_WORDS_8(EACH), EACH(i)
#define QUERN_WORDS_10(EACH) QUERN_WORDS_9(EACH), EACH(j)
#define QUERN_WORDS_11(EACH) QUERN_WORDS_10(EACH), EACH(k)
#define QUERN_WORDS_12(EACH) QUERN_WORDS_11(EACH), EACH(l)
#define QUERN_WORDS_13(EACH) QUERN_WORDS_12(EACH), EACH(m)
// clang-format on
#define QUERN_PARAMETER(name) Word name
#define QUERN_ARGUMENT(name) name

#define QUERN_WRAPPER(name, arity, letters, action, which)                           \
  QUERN_EXPORT int MPI_##name(QUERN_WORDS_##arity(QUERN_PARAMETER)) {                \
    static_assert(sizeof(letters) == (arity) + 1);                                   \
    static constexpr Function function("MPI_" #name, letters, Action::action,        \
                                       format::Collective::which);                   \
    static std::atomic<void*> next{nullptr};                                         \
    std::array<Word, arity> words{QUERN_WORDS_##arity(QUERN_ARGUMENT)};              \
    return intercept(function, next, forward_for(std::make_index_sequence<arity>()), \
                     words.data());                                                  \
  }

QUERN_MPI_CALLS(QUERN_WRAPPER)

}  // namespace quern::recorder::mpi

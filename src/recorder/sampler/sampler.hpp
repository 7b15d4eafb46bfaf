// SPDX-License-Identifier: Apache-2.0
// Samples the call stacks of all threads.
//
// A signal handler unwinds the thread's stack into that thread's ring, and does nothing that could
// block. The rest is for the sampler's own thread: finding threads and libraries, and adding
// samples to the profile.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "recorder/entry.hpp"
#include "recorder/sampler/observations.hpp"
#include "recorder/sampler/pacer.hpp"
#include "recorder/sampler/stacks.hpp"

namespace quern::recorder::sampler {

class Sampler {
 public:
  /// A sampler is never destroyed.
  explicit Sampler(Recording& recording);

  /// For a recording that is running. These five are called inside an Entry.
  void start();
  void stop();
  void add_this_thread() noexcept;
  void remove_this_thread() noexcept;
  void hand_signal_over() noexcept;

  /// Says where the calling thread's calls are, or with null that it has none.
  void set_own_tree(const CallTree* tree);

  /// Null without --explain.
  Observations* observations() { return observations_ ? &*observations_ : nullptr; }

 private:
  struct Thread {
    enum class State : std::uint8_t { free, unpaced, paced, ended };

    explicit Thread(std::size_t ring_bytes) : ring(ring_bytes) {}

    std::atomic<State> state{State::free};
    std::atomic<pid_t> id{0};
    std::atomic<const CallTree*> tree{nullptr};
    std::atomic<bool> was_signalled{false};
    Ring ring;
    Pacer::Scale scale;
    const Thread* creator = nullptr;  ///< for the handler, which finds it

    // Under the mutex.
    std::optional<Pacer> pacer;
    std::chrono::nanoseconds checked_at_cpu{};
    bool is_reported = false;
  };

  static void on_signal(int signal, siginfo_t* info, void* context);
  Thread* signalled_thread();
  void take_sample(Thread& thread, const ucontext_t& context, std::chrono::nanoseconds weight,
                   bool is_in_system);
  NodeRef place_of_creator(Thread& thread);

  /// Free ones too, which are there to be used again.
  template <typename Visit>
  void for_each_thread(Visit visit) {
    for (Thread* thread : threads_) {
      if (thread == nullptr) return;
      visit(*thread);
    }
  }

  [[nodiscard]] Thread* find(pid_t id) const;
  Thread* find_or_add(pid_t id);
  void pace(Thread& thread);
  void pace_if_willing(Thread& thread);
  void check_for_silence(Thread& thread);
  void retire(Thread& thread);
  void install_handler();
  void lose_signal();
  void start_tending();
  void tend_until_stopped();
  void take_census();
  void drain(Thread& thread, const Entry& entry);

  Recording& recording_;
  std::chrono::nanoseconds period_;
  Modules modules_;
  Stacks stacks_;
  std::optional<Observations> observations_;
  pid_t process_;
  pid_t first_thread_;

  std::array<std::atomic<Thread*>, 4096> threads_{};  ///< they are reused, and never freed
  std::mutex mutex_;
  std::condition_variable wake_;
  bool owns_signal_ = false;
  sigset_t blocked_in_handler_{};
  bool has_explained_ = false;
  bool is_stopping_ = false;
  std::optional<pthread_t> tender_;
  std::atomic<pid_t> tender_id_{0};
};

}  // namespace quern::recorder::sampler

// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/fence.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "recorder/device/runtimes.hpp"
#include "recorder/own_thread.hpp"

namespace quern::recorder::device {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

// Waking a thread takes longer than a short kernel, so both sides spin for a while first.
constexpr auto spin_time = 1ms;
constexpr auto nap_time = 50us;

// The thread then ends, since it would keep alive a process whose own threads have all ended.
constexpr auto idle_time = 1s;

std::atomic<bool> has_given_up{false};

class Waiter {
 public:
  explicit Waiter(Recording& recording) : recording_(recording) {}

  [[nodiscard]] const Recording& recording() const { return recording_; }

  /// Returns nothing if it had to give up.
  std::optional<Ticks> wait_for(const CurrentDevice& device) {
    const std::lock_guard turn(turn_);
    if (has_given_up) return recording_.now();
    if (!ask(device)) return std::nullopt;
    for (const auto began = SteadyClock::now(); is_asked_;) {
      const auto waited = SteadyClock::now() - began;
      if (waited > recording_.settings().fence_limit) return give_up();
      waited < spin_time ? std::this_thread::yield() : std::this_thread::sleep_for(nap_time);
    }
    return finished_at_;
  }

 private:
  static std::optional<Ticks> give_up() {
    has_given_up = true;
    return std::nullopt;
  }

  bool ask(const CurrentDevice& device) {
    const std::lock_guard lock(mutex_);
    device_ = device;
    is_asked_ = true;
    asked_.notify_one();
    if (is_running_) return true;
    pthread_t thread{};
    const auto body = [](void* self) { static_cast<Waiter*>(self)->serve(); };
    is_running_ = start_own_thread(thread, "quern-fence", body, this) == 0;
    if (is_running_) pthread_detach(thread);
    has_given_up = !is_running_;
    return is_running_;
  }

  void serve() {
    while (true) {
      for (const auto until = SteadyClock::now() + spin_time;
           !is_asked_ && SteadyClock::now() < until;)
        std::this_thread::yield();
      if (!is_asked_) {
        std::unique_lock lock(mutex_);
        is_running_ = asked_.wait_for(lock, idle_time, [this] { return is_asked_.load(); });
        if (!is_running_) return;
      }
      device_.wait();
      finished_at_ = recording_.now();
      is_asked_ = false;
    }
  }

  Recording& recording_;
  std::mutex turn_;  ///< of the program's threads
  std::mutex mutex_;
  std::condition_variable asked_;
  bool is_running_ = false;
  std::atomic<bool> is_asked_{false};  ///< it also says which thread owns the two below
  CurrentDevice device_{};
  Ticks finished_at_ = 0;
};

}  // namespace

bool can_fence() { return !has_given_up && !may_be_capturing(); }

Ticks fence(format::Backend backend, Recording& recording) {
  static Waiter& waiter = *new Waiter(recording);
  const NoNewCapture no_new_capture;
  // A forked child has another Recording, and no use of the device.
  const auto device =
      &waiter.recording() == &recording && can_fence() ? current_device(backend) : std::nullopt;
  if (!device) return recording.now();
  if (const std::optional<Ticks> finished_at = waiter.wait_for(*device)) return *finished_at;
  recording.profile().declare(format::key::fences_stopped,
                              std::to_string(recording.settings().fence_limit.count()));
  return recording.now();
}

}  // namespace quern::recorder::device

// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/self_check.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <utility>

#include "recorder/own_thread.hpp"

namespace quern::recorder::device {
namespace {

// A fill of this size takes longer than its launch on any card, so the device is never left idle.
constexpr std::size_t fill_bytes = std::size_t{256} << 20U;
constexpr std::size_t fills_in_a_round = 32;

// The first round also loads code, and other processes may be using the card or the core.
constexpr int most_rounds = 6;
constexpr std::chrono::seconds wait_for_records{1};
constexpr std::chrono::seconds wait_for_check{10};

[[gnu::tls_model("initial-exec")]] thread_local bool is_checks_thread = false;

}  // namespace

template <typename... Arguments>
void SelfCheck::call(const char* function, Arguments... arguments) const {
  void* address = find_in_runtime(vendor_.backend, function);
  const int error = address != nullptr ? interop::call_with_words(address, arguments...) : 0;
  if (address != nullptr && error == 0) return;
  throw std::runtime_error(
      std::string(vendor_.tracer.name) + " could not be checked: " + function +
      (address == nullptr ? " is missing" : " gave error " + std::to_string(error)));
}

bool SelfCheck::takes_call(Correlation correlation) {
  if (is_checks_thread && correlation != 0 && launches_.size() < launches_.capacity())
    launches_.push_back(correlation);
  return is_checks_thread;
}

bool SelfCheck::takes_work(const Activity* activities, std::size_t count) {
  if (has_passed_) return false;
  const std::lock_guard lock(mutex_);
  if (!result_) delivered_.insert(delivered_.end(), activities, activities + count);
  return true;
}

// A record may come some time after its work has ended.
std::vector<Activity> SelfCheck::await_work() {
  std::vector<Activity> work;
  const auto has_work = [&](Correlation launch) {
    return std::any_of(work.begin(), work.end(),
                       [&](const Activity& each) { return each.correlation == launch; });
  };
  const auto until = std::chrono::steady_clock::now() + wait_for_records;
  for (bool is_last_try = false; !is_last_try;
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    is_last_try = std::chrono::steady_clock::now() > until;
    const bool is_quiet = module_.flush(false);
    const std::lock_guard lock(mutex_);
    for (const Activity& each : std::exchange(delivered_, {})) {
      if (std::count(launches_.begin(), launches_.end(), each.correlation) != 0)
        work.push_back(each);
    }
    if (is_quiet && std::all_of(launches_.begin(), launches_.end(), has_work)) break;
  }
  const auto arrived =
      static_cast<std::size_t>(std::count_if(launches_.begin(), launches_.end(), has_work));
  if (arrived < fills_in_a_round)
    throw std::runtime_error(std::string(vendor_.tracer.name) + " gave records for " +
                             std::to_string(arrived) + " of the " +
                             std::to_string(fills_in_a_round) + " launches in quern's check");
  return work;
}

std::string SelfCheck::disagreement(const Round& round, const std::vector<Activity>& work) const {
  const auto microseconds = [this](Ticks from, Ticks to) {
    return static_cast<std::int64_t>(__int128_t{static_cast<std::int64_t>(to - from)} * 1'000'000 /
                                     recording_.profile().ticks_per_second());
  };
  Ticks busy = 0;
  std::int64_t outside_us = 0;
  for (const Activity& each : work) {
    busy += each.end - each.start;
    outside_us = std::max(
        {outside_us, microseconds(each.start, round.began), microseconds(round.ended, each.end)});
  }
  const std::int64_t traced_us = microseconds(0, busy);
  const std::int64_t fenced_us = microseconds(round.began, round.ended);
  const std::string name(vendor_.tracer.name);
  if (traced_us < fenced_us * 2 / 3 || traced_us > fenced_us + fenced_us / 20)
    return name + " reported " + std::to_string(traced_us) + " µs for work that took " +
           std::to_string(fenced_us) + " µs between fences in quern's check";
  constexpr std::int64_t most_outside_us = 1000;
  if (outside_us > most_outside_us)
    return name + " put work " + std::to_string(outside_us) +
           " µs outside its fences in quern's check";
  return {};
}

std::string SelfCheck::try_rounds(interop::Word memory, interop::Word stream) {
  std::string failure;
  launches_.reserve(fills_in_a_round);
  for (int count = 0; count < most_rounds; ++count) {
    launches_.clear();
    const Ticks began = recording_.now();
    for (std::size_t fill = 0; fill < fills_in_a_round; ++fill)
      call(vendor_.fills.fill, memory, 0, fill_bytes, stream);
    call(vendor_.fills.wait_for_stream, stream);
    const Round round{began, recording_.now()};
    failure = disagreement(round, await_work());
    if (failure.empty()) break;
  }
  return failure;
}

// The runtime keeps its last error for each thread, so the program sees none of these.
void SelfCheck::check_on_this_thread() {
  is_checks_thread = true;
  interop::Word memory = 0;
  interop::Word stream = 0;
  std::string failure;
  try {
    constexpr unsigned waits_for_no_other = 1;
    if (!device_.make_current())
      throw std::runtime_error("the GPU could not be chosen for a check");
    call(vendor_.fills.create_stream, &stream, waits_for_no_other);
    call(vendor_.fills.allocate, &memory, fill_bytes);
    failure = try_rounds(memory, stream);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  for (const auto& [function, handle] :
       {std::pair(vendor_.fills.free, memory), std::pair(vendor_.fills.destroy_stream, stream)}) {
    if (void* address = handle != 0 ? find_in_runtime(vendor_.backend, function) : nullptr)
      interop::call_with_words(address, handle);
  }
  const std::lock_guard lock(mutex_);
  if (!result_) result_ = std::move(failure);
  finished_.notify_one();
}

std::string SelfCheck::run() {
  const std::string unchecked = std::string(vendor_.tracer.name) + " could not be checked";
  const NoNewCapture no_new_capture;
  const auto device = may_be_capturing() ? std::nullopt : current_device(vendor_.backend);
  device_ = device.value_or(CurrentDevice{});
  const auto body = [](void* self) {
    try {
      static_cast<SelfCheck*>(self)->check_on_this_thread();
    } catch (const std::bad_alloc&) {
      // The time runs out.
    }
  };
  pthread_t thread{};
  const bool has_begun = device && start_own_thread(thread, "quern-check", body, this) == 0;
  if (has_begun) pthread_detach(thread);

  std::unique_lock lock(mutex_);
  if (!has_begun)
    result_ =
        unchecked + (device ? " for lack of a thread"
                            : ", since the GPU is not in use or a graph may be being captured");
  // Detaching might get stuck in the same way.
  if (!finished_.wait_for(lock, wait_for_check, [this] { return result_.has_value(); }))
    return result_.emplace(unchecked + " within " + std::to_string(wait_for_check.count()) + " s");
  std::string failure = result_.value_or("");
  lock.unlock();
  has_passed_ = failure.empty();
  if (!failure.empty()) module_.detach();
  return failure;
}

}  // namespace quern::recorder::device

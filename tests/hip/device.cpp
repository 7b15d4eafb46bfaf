// SPDX-License-Identifier: Apache-2.0
#include "device.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

extern "C" [[gnu::weak]] int rocprofiler_register_library_api_table(const char*, void*,
                                                                    std::uint32_t, void**,
                                                                    std::uint64_t, void*);

namespace stand_in {
namespace {

constexpr Nanoseconds second = 1'000'000'000;
constexpr Nanoseconds latency = 5'000;

struct Gpus {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, std::uint64_t>, Nanoseconds> free_from;
  std::map<std::string, std::uint64_t> kernels;
  std::multimap<Nanoseconds, std::function<void()>> due;
  std::vector<std::function<void()>> held;
  std::string fault =
      std::getenv("FAKE_HIP_RECORDS") != nullptr ? std::getenv("FAKE_HIP_RECORDS") : "";
  Nanoseconds delay = 300'000;
  std::uint64_t dispatches = 0;
  bool is_reporting = false;
};

Gpus& gpus() {
  static Gpus& all = *new Gpus;
  return all;
}

void report_for_ever() {
  for (std::unique_lock lock(gpus().mutex);;) {
    auto& due = gpus().due;
    if (due.empty()) {
      gpus().changed.wait(lock);
    } else if (const Nanoseconds moment = now(); due.begin()->first > moment) {
      gpus().changed.wait_for(lock, std::chrono::nanoseconds(due.begin()->first - moment));
    } else {
      due.extract(due.begin()).mapped()();
    }
  }
}

void tell(Event& event, sdk::Operation operation, sdk::Phase phase, const void* payload) {
  if (hooks().tell != nullptr) hooks().tell(event, operation, phase, payload);
}

std::uint64_t id_of_kernel(const std::string& name) {
  const auto [entry, is_new] = gpus().kernels.emplace(name, 100 + gpus().kernels.size());
  const std::string symbol = name + ".kd";
  const sdk::Kernel kernel{sizeof kernel, entry->second, 1, symbol.c_str(), {}, 28, 4};
  if (Event event{sdk::Domain::code_objects}; is_new)
    tell(event, sdk::kernel_is_loaded, sdk::Phase::enter, &kernel);
  return entry->second;
}

// Each returns what tells of the end. The work's correlation is not that of HIP's call, as when
// another tool traces HSA.
std::function<void()> begin_dispatch(const Work& work, Nanoseconds start, Nanoseconds end) {
  sdk::Dispatch dispatch{sizeof dispatch,
                         0,
                         0,
                         0,
                         agent_of(current_gpu),
                         work.queue,
                         id_of_kernel(work.kernel),
                         ++gpus().dispatches,
                         0,
                         work.shared_bytes,
                         work.block,
                         work.threads};
  Event event{sdk::Domain::dispatches, 1};
  tell(event, sdk::dispatch_is_queued, sdk::Phase::enter, &dispatch);
  tell(event, sdk::dispatch_is_queued, sdk::Phase::exit, &dispatch);
  dispatch.start = start;
  dispatch.end = end;
  return [=]() mutable { tell(event, sdk::dispatch_has_ended, sdk::Phase::none, &dispatch); };
}

std::function<void()> begin_copy(const Work& work, Nanoseconds start, Nanoseconds end) {
  sdk::Copy copy{sizeof copy, 0, 0, agent_of(current_gpu), host_agent, work.bytes};
  if (!work.is_to_device) std::swap(copy.to_agent, copy.from_agent);
  const sdk::Operation direction = work.is_to_device ? sdk::copy_to_device : sdk::copy_to_host;
  Event event{sdk::Domain::copies, 1};
  tell(event, direction, sdk::Phase::enter, &copy);
  copy.start = start;
  copy.end = end;
  return [=]() mutable { tell(event, direction, sdk::Phase::exit, &copy); };
}

}  // namespace

Nanoseconds now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<Nanoseconds>(time.tv_sec) * second + static_cast<Nanoseconds>(time.tv_nsec);
}

void sleep_until(Nanoseconds moment) {
  for (Nanoseconds at = now(); at < moment; at = now()) {
    if (moment - at > 200'000)
      std::this_thread::sleep_for(std::chrono::nanoseconds(moment - at - 150'000));
  }
}

const Hooks& hooks() {
  static const Hooks given = [] {
    Hooks table{};
    void* tables = &table;
    std::uint64_t id = 0;
    if (rocprofiler_register_library_api_table != nullptr)
      rocprofiler_register_library_api_table("hip", nullptr, 60400, &tables, 1, &id);
    return table;
  }();
  return given;
}

// Correlations differ only above their 32nd bit.
Call::Call(const char* function, std::uint64_t bytes) : details_{sizeof details_, {0, 0, bytes}} {
  static std::atomic<std::uint64_t> calls{0};
  event_.correlation = ++calls << 32U | 7U;
  if (hooks().number_of != nullptr) operation_ = hooks().number_of(function);
  tell(event_, operation_, sdk::Phase::enter, &details_);
}

Call::~Call() { tell(event_, operation_, sdk::Phase::exit, &details_); }

void submit(const Work& work) {
  Gpus& all = gpus();
  const std::lock_guard lock(all.mutex);
  Nanoseconds& free_from = all.free_from[{current_gpu, work.queue}];
  const Nanoseconds start = work.start.value_or(std::max(free_from, now() + latency));
  if (!work.start) free_from = start + work.length;
  if (hooks().tell == nullptr) return;
  const Nanoseconds told_start = start - (all.fault == "shifted" ? second : 0);
  const Nanoseconds told_end = told_start + (all.fault == "short"  ? work.length / 10
                                             : all.fault == "long" ? work.length * 10
                                                                   : work.length);
  auto report = (work.kernel.empty() ? begin_copy : begin_dispatch)(work, told_start, told_end);
  if (work.start) return all.held.push_back(std::move(report));
  if (all.fault != "withheld") all.due.emplace(free_from + all.delay, std::move(report));
  if (!std::exchange(all.is_reporting, true)) std::thread(report_for_ever).detach();
  all.changed.notify_one();
}

// HIP gives an engine only the copies that are worth one, and those in pieces.
void copy(const char* function, std::uint64_t bytes, bool is_to_device) {
  constexpr std::uint64_t piece_bytes = 4 << 20;
  const Call call(function, bytes);
  if (bytes <= 16384) return submit({"__amd_rocclr_copyBuffer", 4'000});
  for (std::uint64_t done = 0; done < bytes; done += piece_bytes) {
    Work piece;
    piece.bytes = std::min(piece_bytes, bytes - done);
    piece.length = piece.bytes / 25;
    piece.is_to_device = is_to_device;
    submit(piece);
  }
}

// It is slow for a GPU, so that a busy host can still wait for it on time.
void fill(const char* function, std::uint64_t bytes) {
  const Call call(function, bytes);
  submit({"__amd_rocclr_fillBufferAligned", 3'000 + bytes / 256});
}

void wait_for_gpu() {
  Nanoseconds end = 0;
  std::unique_lock lock(gpus().mutex);
  for (const auto& [queue, free_from] : gpus().free_from)
    end = queue.first == current_gpu ? std::max(end, free_from) : end;
  lock.unlock();
  sleep_until(end);
}

void release(std::size_t index) {
  const std::lock_guard lock(gpus().mutex);
  gpus().held.at(index)();
}

void spoil_records(const std::string& how) {
  const std::lock_guard lock(gpus().mutex);
  gpus().fault = how;
}

void delay_records(Nanoseconds delay) {
  const std::lock_guard lock(gpus().mutex);
  gpus().delay = delay;
}

}  // namespace stand_in

// SPDX-License-Identifier: Apache-2.0
// What a benchmark function gets. Google Benchmark calls that function in rounds, with more
// iterations each time, until one is long enough; the last round is the one reported.
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "quern/benchmark/kernel_clock.hpp"
#include "quern/benchmark/memory.hpp"
#include "quern/benchmark/names.hpp"
#include "quern/benchmark/settings.hpp"
#include "quern/benchmark/timing.hpp"

namespace quern {

class Case {
 public:
  /// What a registered function keeps from its first round of each size: later ones are warm.
  struct Record {
    std::string name;
    std::size_t arguments = 0;
    std::map<std::pair<std::string, std::string>, double> firsts;  ///< by case and counter
  };

  Case(benchmark::State& state, Record& record) : state_(state), record_(record) {}

  /// From Sweep::range or Sweep::sizes.
  [[nodiscard]] std::size_t size() const {
    if (record_.arguments == 0)
      throw std::logic_error("size() needs .range() or .sizes() where the case is registered");
    return static_cast<std::size_t>(state_.range(0));
  }

  /// For counters, labels and further arguments. Its loop is `run`'s to drive.
  [[nodiscard]] benchmark::State& state() { return state_; }

  /// What one call moves. Each argument is a View, or a number of bytes.
  template <typename... Data>
  Case& reads(const Data&... data) {
    bytes_in_ += (0.0 + ... + bytes_of(data));
    return *this;
  }
  template <typename... Data>
  Case& writes(const Data&... data) {
    bytes_out_ += (0.0 + ... + bytes_of(data));
    return *this;
  }

  /// Before each call, as --quern_flush_caches does for all cases.
  Case& flush_caches() {
    flushes_ = true;
    return *this;
  }

  /// Times a one-off step, such as planning, as the counter NAME_s. Returns what `step` returns.
  template <typename Step>
  auto time_apart(const std::string& name, Step step) {
    struct Stopwatch {
      Case& bench;
      const std::string& name;
      Kokkos::Timer timer;
      ~Stopwatch() {
        detail::fence_all();
        bench.report_first(name + "_s", timer.seconds());
      }
    };
    detail::fence_all();
    const Stopwatch stopwatch{*this, name, {}};
    return step();
  }

  /// Warms up, then times each call of `body` and the work that it starts.
  template <typename Body>
  void run(Body body) {
    measure(
        body, [] {}, false);
  }

  /// `set_up` goes before each call. Neither it nor the work that it starts is timed.
  template <typename SetUp, typename Body>
  void run(SetUp set_up, Body body) {
    measure(body, set_up, true);
  }

  /// Reports an error in place of a time, and makes the program's exit status 1.
  void fail(const std::string& reason) {
    detail::settings.has_failed = true;
    is_over_ = true;
    // NOLINTNEXTLINE(readability-redundant-string-cstr): Google Benchmark 1.7 needs it
    state_.SkipWithError(detail::as_plain_text(reason).c_str());
  }

  /// Whether it has run or failed.
  [[nodiscard]] bool is_over() const { return is_over_; }

 private:
  template <typename Data>
  static double bytes_of(const Data& data) {
    if constexpr (std::is_arithmetic_v<Data>) {
      return static_cast<double>(data);
    } else {
      return static_cast<double>(data.size() * sizeof(typename Data::value_type));
    }
  }

  [[nodiscard]] std::string full_name() const {
    std::string name = record_.name;
    for (std::size_t index = 0; index < record_.arguments; ++index)
      name.append("/").append(std::to_string(state_.range(index)));
    return name;
  }

  void report_first(const std::string& counter, double value) {
    state_.counters[counter] =
        record_.firsts.try_emplace({full_name(), counter}, value).first->second;
  }

  template <typename Body, typename SetUp>
  void measure(Body& body, SetUp set_up, bool has_set_up) {
    if (std::exchange(is_over_, true)) throw std::logic_error("a case may call run() only once");
    std::optional<detail::CacheFlusher> flusher;
    if (flushes_ || detail::settings.flushes_caches) flusher.emplace();
    const auto prepare = [&] {
      set_up();
      if (flusher) flusher->flush();
      detail::fence_all();
    };
    const detail::WarmUp warm_up = detail::warm_up(
        [&] {
          prepare();
          return detail::seconds_of(body);
        },
        detail::settings.most_warm_up_s);
    report_first("first_s", warm_up.first_s);

    const detail::CallTimes times = time_calls(body, prepare, has_set_up || flusher);
    report(times);
    if (detail::settings.shows_kernels) report_kernels(body, prepare, times.calls());
  }

  template <typename Body, typename Prepare>
  detail::CallTimes time_calls(Body& body, const Prepare& prepare, bool needs_preparing) {
    struct Region {
      explicit Region(const std::string& name) { Kokkos::Profiling::pushRegion(name); }
      ~Region() { Kokkos::Profiling::popRegion(); }
    };
    const Region region(full_name());
    const auto wanted = static_cast<std::int64_t>(state_.max_iterations);
    detail::CallTimes times;
    const Kokkos::Timer wall;
    while (state_.KeepRunningBatch(state_.max_iterations)) {
      do {
        if (needs_preparing) {
          state_.PauseTiming();
          prepare();
          state_.ResumeTiming();
        }
        times.add(detail::seconds_of(body));
      } while (times.calls() < wanted && (!needs_preparing || wall.seconds() - times.total() <=
                                                                  detail::settings.most_untimed_s));
      // Google Benchmark divides by the iterations that it asked for.
      state_.SetIterationTime(times.mean() * static_cast<double>(wanted));
    }
    if (times.calls() < wanted) {
      state_.SetLabel("target not reached: --quern_max_untimed stopped it after " +
                      std::to_string(times.calls()) + " of " + std::to_string(wanted) + " calls");
    }
    return times;
  }

  void report(const detail::CallTimes& times) {
    auto& counters = state_.counters;
    counters["calls"] = static_cast<double>(times.calls());
    counters["min_s"] = times.min();
    counters["median_s"] = times.median();
    if (bytes_in_ + bytes_out_ == 0) return;
    const double gb_s = 1e-9 * (bytes_in_ + bytes_out_) / std::max(times.mean(), 1e-12);
    counters["MB_in"] = 1e-6 * bytes_in_;
    counters["MB_out"] = 1e-6 * bytes_out_;
    counters["GB/s"] = gb_s;
    if (const double copy = detail::settings.copy_gb_s; copy > 0)
      counters["%copy"] = 100 * gb_s / copy;
  }

  // In calls of its own, since its fences would change the case's time.
  template <typename Body, typename Prepare>
  void report_kernels(Body& body, const Prepare& prepare, std::int64_t timed_calls) {
    const std::int64_t calls = std::max<std::int64_t>(timed_calls / 4, 1);
    std::map<std::string, double> seconds;
    for (std::int64_t call = 0; call < calls; ++call) {
      prepare();
      const detail::KernelClock clock(seconds);
      detail::seconds_of(body);
    }
    for (const auto& [label, total] : seconds)
      state_.counters["kernel:" + detail::as_plain_text(label)] =
          total / static_cast<double>(calls);
  }

  benchmark::State& state_;
  Record& record_;
  double bytes_in_ = 0;
  double bytes_out_ = 0;
  bool flushes_ = false;
  bool is_over_ = false;
};

}  // namespace quern

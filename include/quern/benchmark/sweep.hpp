// SPDX-License-Identifier: Apache-2.0
// Registers one function with Google Benchmark for many types and sizes.
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "quern/benchmark/case.hpp"

namespace quern {

template <typename... Each>
struct Types {};

using Layouts = Types<Kokkos::LayoutLeft, Kokkos::LayoutRight>;

/// Stands for a type in a call.
template <typename Type>
struct Tag {
  using type = Type;
};

/// The benchmarks that one function became.
class Sweep {
 public:
  Sweep& sizes(const std::vector<std::int64_t>& list) {
    return apply([&](Registered each) {
      for (const std::int64_t size : list) each->Arg(size);
    });
  }

  /// `least`, each multiple of it by `factor` below `most`, and `most`.
  Sweep& range(std::int64_t least, std::int64_t most, std::int64_t factor = 2) {
    if (least < 1 || most < least || factor < 2)
      throw std::invalid_argument(
          "quern: range() needs 1 <= least <= most, and a factor of 2 or more");
    std::vector<std::int64_t> list;
    for (std::int64_t size = least; size < most;) {
      list.push_back(size);
      size = size > most / factor ? most : size * factor;
    }
    list.push_back(most);
    return sizes(list);
  }

  /// For Google Benchmark's own settings: `.apply([](auto* each) { each->Repetitions(5); })`.
  template <typename Setting>
  Sweep& apply(Setting setting) {
    for (const Entry& entry : entries_) {
      setting(entry.registered);
      entry.record->arguments = Arguments::count(entry.registered);
    }
    return *this;
  }

  /// For `sweep` below. The second takes each type of the next list in turn, and the first
  /// registers the function once a type has been chosen from every list.
  template <typename Function, typename... Chosen>
  void add(const std::string& name, Function function, Types<Chosen...> /*chosen*/) {
    std::string types;
    ((types += (types.empty() ? "<" : ",") + detail::short_name_of<Chosen>()), ...);
    const auto record = std::make_shared<Case::Record>();
    record->name = name + types + (types.empty() ? "" : ">");
    const auto run = [function, record](benchmark::State& state) {
      Case bench(state, *record);
      try {
        function(bench, Tag<Chosen>{}...);
        if (!bench.is_over() && !was_skipped(state, 0)) bench.fail("the case did not call run()");
      } catch (const std::exception& error) {
        bench.fail(error.what());
      }
    };
    const char* title = record->name.c_str();
    entries_.push_back({benchmark::RegisterBenchmark(title, run)->UseManualTime(), record});
    detail::settings.has_cases = true;
  }

  template <typename Function, typename... Chosen, typename... Next, typename... Later>
  void add(const std::string& name, Function function, Types<Chosen...> /*chosen*/,
           Types<Next...> /*next*/, Later... later) {
    const auto choose = [&](auto chosen) { this->add(name, function, chosen, later...); };
    (choose(Types<Chosen..., Next>{}), ...);
  }

 private:
  using Registered =
      decltype(benchmark::RegisterBenchmark("", static_cast<void (*)(benchmark::State&)>(nullptr)));
  struct Entry {
    Registered registered;
    std::shared_ptr<Case::Record> record;
  };

  // Google Benchmark 1.7 tells only its own subclasses how many arguments a benchmark has.
  struct Arguments : std::remove_pointer_t<Registered> {
    static std::size_t count(Registered each) {
      return static_cast<std::size_t>(std::max((each->*&Arguments::ArgsCnt)(), 0));
    }
  };

  // Google Benchmark renamed this in 1.8.
  template <typename State>
  static auto was_skipped(const State& state, int /*preferred*/) -> decltype(state.skipped()) {
    return state.skipped();
  }
  template <typename State>
  static bool was_skipped(const State& state, long /*otherwise*/) {
    return state.error_occurred();
  }

  std::vector<Entry> entries_;
};

/// `function` is called with a Case, and a Tag for one type from each of the `Lists` of Types.
template <typename... Lists, typename Function>
Sweep sweep(const std::string& name, Function function) {
  Sweep all;
  all.add(name, function, Types<>{}, Lists{}...);
  return all;
}

}  // namespace quern

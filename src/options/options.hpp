// SPDX-License-Identifier: Apache-2.0
// The recording options. This table gives the flags of `quern run`, the variables that the
// recorder reads and the list in docs/reference/options.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "options/values.hpp"

namespace quern::options {

struct Option {
  enum class Type : std::uint8_t {
    path,
    choice,
    number,
    toggle,  ///< a flag with no value, whose variable is 0 or 1
    texts,   ///< a flag that may be repeated, whose variable has a line for each
    time,
    time_window,
    region_window,
  };

  std::string_view flag;  ///< with its short form, if any, before a comma
  const char* variable;
  Type type;
  std::string_view values;    ///< choices as "a|b", a range as "1..9", or a word for the help
  std::string_view fallback;  ///< the default
  std::string_view help;
};

inline constexpr Option output{
    "-o,--output",
    "QUERN_OUTPUT",
    Option::Type::path,
    "DIR",
    "",
    "Where the run goes; without it, a new quern-YYYYMMDD-HHMMSS in the current folder"};
inline constexpr Option trace{
    "--trace",
    "QUERN_TRACE",
    Option::Type::toggle,
    "0|1",
    "",
    "Also keep each event with its time, for a timeline; every --trace-* option implies this"};
inline constexpr Option trace_mib{
    "--trace-mib",
    "QUERN_TRACE_MIB",
    Option::Type::number,
    "1..65536",
    "256",
    "Size limit of each process's trace; there the trace stops, and the profile goes on"};
inline constexpr Option trace_last{"--trace-last",
                                   "QUERN_TRACE_LAST",
                                   Option::Type::time,
                                   "TIME",
                                   "",
                                   "Overwrite what is older than this, or the oldest at the size "
                                   "limit, to see how a long run ends"};
inline constexpr Option trace_time{"--trace-time",
                                   "QUERN_TRACE_TIME",
                                   Option::Type::time_window,
                                   "FROM..UNTIL",
                                   "",
                                   "Trace only between these times from the start of each process"};
inline constexpr Option trace_region{
    "--trace-region",
    "QUERN_TRACE_REGION",
    Option::Type::region_window,
    "NAME:FIRST..LAST",
    "",
    "Trace only from the start of one instance of a region to the end of another"};
inline constexpr Option trace_filter{"--trace-filter",
                                     "QUERN_TRACE_FILTER",
                                     Option::Type::texts,
                                     "TEXT",
                                     "",
                                     "Trace only calls whose label contains TEXT, in any case, and "
                                     "what is inside them; may be repeated"};
inline constexpr Option trace_exclude{"--trace-exclude",
                                      "QUERN_TRACE_EXCLUDE",
                                      Option::Type::texts,
                                      "TEXT",
                                      "",
                                      "Leave such calls out of the trace; may be repeated"};
inline constexpr Option trace_threads{"--trace-threads",
                                      "QUERN_TRACE_THREADS",
                                      Option::Type::toggle,
                                      "0|1",
                                      "",
                                      "Also trace how threads wait for each other, for --what-if"};
inline constexpr Option sample{
    "--sample",
    "QUERN_SAMPLE",
    Option::Type::toggle,
    "0|1",
    "",
    "Also sample the call stacks of all threads; every --sample-* option implies this"};
inline constexpr Option sample_hz{
    "--sample-hz",
    "QUERN_SAMPLE_HZ",
    Option::Type::number,
    "1..20000",
    "",
    "Samples for each second that a thread runs; without it, the kernel's tick rate up to 250"};
inline constexpr Option sample_from{
    "--sample-from",
    "QUERN_SAMPLE_FROM",
    Option::Type::choice,
    "event|start",
    "event",
    "Sample a process from its first event, or every process of the command from its start"};
inline constexpr Option explain{
    "--explain",
    "QUERN_EXPLAIN",
    Option::Type::toggle,
    "0|1",
    "",
    "Also find out why each costly kernel is slow; this implies --sample"};
inline constexpr Option counters{
    "--counters",
    "QUERN_COUNTERS",
    Option::Type::toggle,
    "0|1",
    "",
    "Read the processor's and the system's counters around each host kernel"};
inline constexpr Option gpu{
    "--gpu",
    "QUERN_GPU",
    Option::Type::choice,
    "auto|trace|fence|launch",
    "auto",
    "How GPU work is timed: on NVIDIA's devices and else by fences (auto), on "
    "AMD's too after a check (trace), by fences, or only its launch"};
inline constexpr Option fence_limit_s{
    "--fence-limit-s",
    "QUERN_FENCE_LIMIT_S",
    Option::Type::number,
    "1..86400",
    "30",
    "How long a fence of quern's may wait for the GPU; after that, only launches are timed"};
inline constexpr Option cupti{"--cupti",
                              "QUERN_CUPTI",
                              Option::Type::path,
                              "FILE",
                              "",
                              "The libcupti.so to use; without it, quern looks for one"};
inline constexpr Option forward{
    "--forward",
    "QUERN_FORWARD",
    Option::Type::choice,
    "none|nvtx|roctx",
    "none",
    "Pass labels on to NVIDIA's or AMD's profiler, and leave the GPU's timing to it"};
inline constexpr Option storage{
    "--storage",
    "QUERN_STORAGE",
    Option::Type::choice,
    "auto|mapped|snapshot",
    "auto",
    "Write straight into the run, or publish snapshots; auto goes by the file system"};
inline constexpr Option snapshot_ms{
    "--snapshot-ms", "QUERN_SNAPSHOT_MS",         Option::Type::number, "1..3600000",
    "3000",          "How old a snapshot may get"};
inline constexpr Option max_profile_mib{
    "--max-profile-mib",
    "QUERN_MAX_PROFILE_MIB",
    Option::Type::number,
    "1..1024",
    "24",
    "Size limit of each process's profile; near it, new labels are counted together"};
inline constexpr Option clock{
    "--clock",
    "QUERN_CLOCK",
    Option::Type::choice,
    "auto|monotonic",
    "auto",
    "The cycle counter where it is invariant (auto), or always the monotonic clock"};

inline constexpr std::array all{&output,          &trace,        &trace_mib,    &trace_last,
                                &trace_time,      &trace_region, &trace_filter, &trace_exclude,
                                &trace_threads,   &sample,       &sample_hz,    &sample_from,
                                &explain,         &counters,     &gpu,          &fence_limit_s,
                                &cupti,           &forward,      &storage,      &snapshot_ms,
                                &max_profile_mib, &clock};

/// Whether `option` only means something with `toggle`, and so turns it on.
constexpr bool implies(const Option& option, const Option& toggle) {
  if (option.flag == explain.flag) return toggle.flag == sample.flag;
  return option.flag.size() > toggle.flag.size() && option.flag[toggle.flag.size()] == '-' &&
         option.flag.substr(0, toggle.flag.size()) == toggle.flag;
}

/// `value_of` gives a variable's value, or an empty one.
template <typename ValueOf>
bool is_on(const Option& toggle, ValueOf value_of) {
  const auto says = [&](const Option& each, std::string_view value) {
    return value_of(each.variable) == value;
  };
  bool is_implied = false;
  for (const Option* each : all) {
    const bool is_set =
        !says(*each, "") && !(each->type == Option::Type::toggle && says(*each, "0"));
    is_implied = is_implied || (implies(*each, toggle) && is_set);
  }
  return says(toggle, "1") || (is_implied && !says(toggle, "0"));
}

constexpr bool accepts(const Option& option, std::string_view value) {
  std::string_view values = option.values;
  switch (option.type) {
    case Option::Type::path:
    case Option::Type::texts: return !value.empty();
    case Option::Type::time: return parse_time(value) > std::chrono::microseconds{};
    case Option::Type::time_window: return parse_range(value, parse_time).has_value();
    case Option::Type::region_window: return parse_region_window(value).has_value();
    case Option::Type::number: {
      const auto range = parse_range(values, parse_number);
      const auto number = parse_number(value);
      return number >= range->first && number <= range->last;
    }
    case Option::Type::toggle:
    case Option::Type::choice:
      for (std::size_t bar = values.find('|'); bar != std::string_view::npos;
           bar = values.find('|')) {
        if (values.substr(0, bar) == value) return true;
        values.remove_prefix(bar + 1);
      }
      return values == value;
  }
  return false;
}

/// What to tell someone whose value was not accepted.
constexpr std::string_view expectation_of(const Option& option) {
  switch (option.type) {
    case Option::Type::time: return "a time such as 5s, 300ms or 2m";
    case Option::Type::time_window: return "a window such as 10s..12s, 5m.. or ..500ms";
    case Option::Type::region_window:
      return "a region and its instances from 1 up, such as step:100..110, step:100.. or step:7";
    default: return option.values;
  }
}

}  // namespace quern::options

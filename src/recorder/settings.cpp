// SPDX-License-Identifier: Apache-2.0
#include "recorder/settings.hpp"

#include <algorithm>

#include "format/options.hpp"
#include "format/run.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

using format::read_variable;

std::string_view value_of(const format::Option& option) {
  const std::string_view value = read_variable(option.variable);
  if (value.empty()) return option.fallback;
  if (format::accepts(option, value)) return value;
  warn(std::string(option.variable)
           .append("=")
           .append(value)
           .append(" should be ")
           .append(format::expectation_of(option))
           .append(option.fallback.empty() ? "; ignoring it" : "; using ")
           .append(option.fallback)
           .append("."));
  return option.fallback;
}

std::uint32_t number_of(const format::Option& option) {
  return format::parse_number(value_of(option)).value_or(0);
}

std::vector<std::string> lines_of(const format::Option& option) {
  std::vector<std::string> lines;
  for (std::string_view rest = value_of(option); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (!line.empty()) lines.emplace_back(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return lines;
}

bool is_on(const format::Option& toggle) {
  value_of(toggle);  // for its warning
  return format::is_on(toggle, read_variable);
}

std::optional<TraceSettings> read_trace_settings() {
  namespace option = format::option;
  if (!is_on(option::trace)) return std::nullopt;

  TraceSettings trace;
  trace.max_bytes = std::size_t{number_of(option::trace_mib)} << 20U;
  trace.ring = format::parse_time(value_of(option::trace_last));
  trace.time =
      format::parse_range(value_of(option::trace_time), format::parse_time).value_or(trace.time);
  if (const auto window = format::parse_region_window(value_of(option::trace_region))) {
    trace.region = window->name;
    trace.instances = window->instances;
  }
  trace.include = lines_of(option::trace_filter);
  trace.exclude = lines_of(option::trace_exclude);
  trace.follows_threads = is_on(option::trace_threads);
  return trace;
}

}  // namespace

bool records_bystanders() {
  return read_variable(format::option::sample_from.variable) == "start" &&
         format::is_on(format::option::sample, read_variable);
}

Settings read_settings() {
  namespace option = format::option;
  Settings settings;
  settings.output = value_of(option::output);
  settings.spool = read_variable(format::variable::spool);
  if (const std::string_view storage = value_of(option::storage); storage != "auto") {
    settings.storage = storage == "mapped" ? format::Storage::mapped : format::Storage::snapshot;
  }
  settings.snapshot_window = std::chrono::milliseconds(number_of(option::snapshot_ms));
  settings.max_profile_bytes = std::size_t{number_of(option::max_profile_mib)} << 20U;
  settings.trace = read_trace_settings();
  settings.is_causal = !read_variable(format::variable::causal).empty();
  settings.samples = is_on(option::sample) || settings.is_causal;
  settings.sample_hz = format::parse_number(value_of(option::sample_hz));
  value_of(option::sample_from);  // for its warning
  settings.reads_counters = is_on(option::counters);
  settings.prefer_cycle_counter = value_of(option::clock) == "auto";
  if (const std::string_view forward = value_of(option::forward); forward != "none")
    settings.forward_to = forward;
  // The other profiler needs the device's tracer for itself, and should not see fences of ours.
  const std::string_view gpu = value_of(option::gpu);
  settings.trace_devices = gpu == "auto" && settings.forward_to.empty();
  settings.fence_devices = gpu == "fence" || settings.trace_devices;
  settings.fence_limit = std::chrono::seconds(number_of(option::fence_limit_s));
  settings.tracer_path = value_of(option::cupti);
  settings.execution = format::parse_number(read_variable(format::variable::execution));
  settings.job = format::find_job_place();
  return settings;
}

}  // namespace quern::recorder

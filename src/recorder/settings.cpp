// SPDX-License-Identifier: Apache-2.0
#include "recorder/settings.hpp"

#include <algorithm>

#include "format/run.hpp"
#include "options/options.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

using format::read_variable;

std::string_view value_of(const options::Option& option) {
  const std::string_view value = read_variable(option.variable);
  if (value.empty()) return option.fallback;
  if (options::accepts(option, value)) return value;
  warn(std::string(option.variable)
           .append("=")
           .append(value)
           .append(" should be ")
           .append(options::expectation_of(option))
           .append(option.fallback.empty() ? "; ignoring it" : "; using ")
           .append(option.fallback)
           .append("."));
  return option.fallback;
}

std::uint32_t number_of(const options::Option& option) {
  return options::parse_number(value_of(option)).value_or(0);
}

std::vector<std::string> lines_of(const options::Option& option) {
  std::vector<std::string> lines;
  for (std::string_view rest = value_of(option); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (!line.empty()) lines.emplace_back(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return lines;
}

bool is_on(const options::Option& toggle) {
  value_of(toggle);  // for its warning
  return options::is_on(toggle, read_variable);
}

std::optional<TraceSettings> read_trace_settings() {
  if (!is_on(options::trace)) return std::nullopt;

  TraceSettings trace;
  trace.max_bytes = std::size_t{number_of(options::trace_mib)} << 20U;
  trace.ring = options::parse_time(value_of(options::trace_last));
  trace.time =
      options::parse_range(value_of(options::trace_time), options::parse_time).value_or(trace.time);
  if (const auto window = options::parse_region_window(value_of(options::trace_region))) {
    trace.region = window->name;
    trace.instances = window->instances;
  }
  trace.include = lines_of(options::trace_filter);
  trace.exclude = lines_of(options::trace_exclude);
  trace.follows_threads = is_on(options::trace_threads);
  return trace;
}

}  // namespace

bool records_bystanders() {
  return read_variable(options::sample_from.variable) == "start" &&
         options::is_on(options::sample, read_variable);
}

GpuTiming read_gpu_timing() {
  const std::string_view gpu = read_variable(options::gpu.variable);
  const std::string_view forward = read_variable(options::forward.variable);
  if (gpu == "fence") return GpuTiming::fence;
  // The other profiler needs the device's tracer for itself, and should not see fences of ours.
  if (gpu == "launch" || (forward != "none" && options::accepts(options::forward, forward)))
    return GpuTiming::launch;
  return gpu == "trace" ? GpuTiming::trace : GpuTiming::automatic;
}

Settings read_settings() {
  Settings settings;
  settings.output = value_of(options::output);
  settings.spool = read_variable(format::variable::spool);
  settings.run_id = read_variable(format::variable::run_id);
  if (const std::string_view storage = value_of(options::storage); storage != "auto") {
    settings.storage = storage == "mapped" ? format::Storage::mapped : format::Storage::snapshot;
  }
  settings.snapshot_window = std::chrono::milliseconds(number_of(options::snapshot_ms));
  settings.is_window_chosen = !read_variable(options::snapshot_ms.variable).empty();
  settings.max_profile_bytes = std::size_t{number_of(options::max_profile_mib)} << 20U;
  settings.trace = read_trace_settings();
  settings.is_causal = !read_variable(format::variable::causal).empty();
  settings.samples = is_on(options::sample) || settings.is_causal;
  settings.sample_hz = options::parse_number(value_of(options::sample_hz));
  settings.explains = settings.samples && !settings.is_causal && is_on(options::explain);
  value_of(options::sample_from);  // for its warning
  settings.reads_counters = is_on(options::counters);
  settings.prefer_cycle_counter = value_of(options::clock) == "auto";
  if (const std::string_view forward = value_of(options::forward); forward != "none")
    settings.forward_to = forward;
  value_of(options::gpu);  // for its warning
  settings.gpu = read_gpu_timing();
  settings.fence_limit = std::chrono::seconds(number_of(options::fence_limit_s));
  settings.tracer_path = value_of(options::cupti);
  settings.execution = options::parse_number(read_variable(format::variable::execution));
  settings.job = host::find_job_place();
  return settings;
}

}  // namespace quern::recorder

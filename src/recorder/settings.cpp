// SPDX-License-Identifier: Apache-2.0
#include "recorder/settings.hpp"

#include <cstdlib>

#include "format/options.hpp"
#include "format/run.hpp"
#include "recorder/io.hpp"

namespace quern::recorder {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string_view value_of(const format::Option& option) {
  const std::string_view value = variable(option.variable);
  if (value.empty()) return option.fallback;
  if (format::accepts(option, value)) return value;
  warn(std::string(option.variable)
           .append("=")
           .append(value)
           .append(" is not one of ")
           .append(option.values)
           .append("; using ")
           .append(option.fallback)
           .append("."));
  return option.fallback;
}

std::uint32_t number_of(const format::Option& option) {
  return format::parse_number(value_of(option)).value_or(0);
}

std::int32_t rank() {
  for (const char* name : format::rank_variables) {
    if (const auto number = format::parse_number(variable(name))) {
      return static_cast<std::int32_t>(*number);
    }
  }
  return -1;
}

}  // namespace

Settings read_settings() {
  namespace option = format::option;
  Settings settings;
  settings.output = value_of(option::output);
  settings.spool = variable(format::variable::spool);
  if (const std::string_view storage = value_of(option::storage); storage != "auto") {
    settings.storage = storage == "mapped" ? format::Storage::mapped : format::Storage::snapshot;
  }
  settings.snapshot_interval = std::chrono::milliseconds(number_of(option::snapshot_ms));
  settings.max_profile_bytes = std::size_t{number_of(option::max_profile_mib)} << 20U;
  settings.prefer_cycle_counter = value_of(option::clock) == "auto";
  if (const std::string_view forward = value_of(option::forward); forward != "none")
    settings.forward_to = forward;
  // The other profiler needs the device's tracer for itself, and should not see fences of ours.
  const std::string_view gpu = value_of(option::gpu);
  settings.trace_devices = gpu == "auto" && settings.forward_to.empty();
  settings.fence_devices = gpu == "fence" || settings.trace_devices;
  settings.cupti = value_of(option::cupti);
  settings.execution = format::parse_number(variable(format::variable::execution));
  settings.rank = rank();
  return settings;
}

}  // namespace quern::recorder

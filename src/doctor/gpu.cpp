// SPDX-License-Identifier: Apache-2.0
// Records the probe with each way of timing a GPU, and compares the reports with what it ran.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "analysis/summarise.hpp"
#include "doctor/checks.hpp"
#include "doctor/gpu_probe.hpp"
#include "format/build.hpp"
#include "interop/libraries.hpp"
#include "launch/scratch.hpp"
#include "options/options.hpp"
#include "text/units.hpp"

namespace quern::doctor {
namespace {

using analysis::Seconds;
using analysis::Summary;
using namespace std::chrono_literals;

constexpr const char* report_it = "Use --gpu=fence, and send all this output in a bug report.";

/// One recording of the probe.
struct Trial {
  std::optional<Summary> summary;
  std::string failure;

  [[nodiscard]] std::string_view metadata(std::string_view key) const {
    const auto found = summary->metadata.find(key);
    return found != summary->metadata.end() ? found->second : std::string_view();
  }

  [[nodiscard]] const analysis::Kernel* kernel(std::string_view label) const {
    const auto found =
        std::find_if(summary->kernels.begin(), summary->kernels.end(),
                     [label](const analysis::Kernel& each) { return each.label == label; });
    return found != summary->kernels.end() ? &*found : nullptr;
  }
};

std::string last_line_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string last;
  for (std::string line; std::getline(stream, line);) last = line.empty() ? last : line;
  return last;
}

Trial record_probe(const char* timing, const Patient& patient,
                   const std::optional<Executable>& program) {
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), probe::flag};
  for (const Library& library : program ? program->libraries : std::vector<Library>{}) {
    if (library.path &&
        (interop::is_library(library.name, "libcudart") || interop::is_hip_runtime(library.name)))
      command.push_back(*library.path);
  }
  launch::Environment variables;
  for (const options::Option* option : options::all) variables[option->variable] = "";
  variables[options::cupti.variable] =
      launch::value_of(patient.environment, options::cupti.variable);
  variables[options::gpu.variable] = timing;
  const launch::Scratch scratch;
  const launch::Outcome outcome = scratch.record(command, variables, [](const std::string&) {});
  if (outcome.interrupted_by != 0) throw std::runtime_error("the check of the GPU was interrupted");

  const launch::Fate fate = outcome.fate;
  if (fate.signal == SIGALRM)
    return {{}, fmt::format("it did not end within {} s", probe::limit_s)};
  if (!fate.is_success() || !outcome.run) {
    return {{},
            fmt::format("it ended with {} ({})",
                        fate.signal != 0 ? fmt::format("signal {}", fate.signal)
                                         : fmt::format("status {}", fate.exit_status),
                        last_line_of(scratch.output()))};
  }
  Trial trial{analysis::summarise(model::open_run(*outcome.run)), ""};
  trial.failure = trial.metadata(probe::failure_key);
  return trial;
}

// A fence can only add to a kernel's time, and adds more on a busy host.
Finding judge_fences(const Trial& trial) {
  bool is_right = true;
  std::vector<std::string> parts;
  for (const probe::Spin& spin : probe::spins) {
    const analysis::Kernel* kernel = trial.kernel(spin.label);
    const Seconds least = kernel != nullptr && kernel->fenced ? kernel->timing.min : Seconds{};
    is_right = is_right && least > 0.98 * spin.length && least < 1.1 * spin.length + 1ms;
    parts.push_back(fmt::format("{} as {}", spin.label, time_text(least)));
  }
  return {is_right ? Level::fine : Level::problem, "gpu-fences",
          fmt::format("Fences time kernels of {}.", fmt::join(parts, ", ")),
          is_right ? ""
                   : "Try again on a GPU that nothing else uses. If that does not help, send all "
                     "this output in a bug report."};
}

Finding judge_records(const Trial& trial) {
  bool is_right = true;
  std::vector<std::string> parts;
  std::uint64_t launches = 0;
  for (const probe::Spin& spin : probe::spins) {
    const analysis::Kernel* kernel = trial.kernel(spin.label);
    const Seconds median = kernel != nullptr && kernel->device ? kernel->device->median : Seconds{};
    is_right = is_right && abs(median - spin.length) < 0.02 * spin.length + 10us;
    parts.push_back(fmt::format("{} as {}", spin.label, time_text(median)));
    for (const analysis::DeviceWork& work : trial.summary->device.work)
      launches +=
          work.owner_label == spin.label && work.name == "quern_spin" ? work.timing.calls : 0;
  }
  std::uint64_t bytes = 0;
  for (const analysis::DeviceWork& work : trial.summary->device.work)
    bytes += work.owner_kind == model::Kind::copy ? work.bytes : 0;
  const std::uint64_t launched = probe::spins.size() * probe::calls_of_a_spin;
  is_right = is_right && launches == launched && bytes == probe::copy_bytes;
  return {
      is_right ? Level::fine : Level::problem, "gpu-records",
      fmt::format("The tracer times them {}. It finds {} of {} launches, and {} of a copy of {}.",
                  fmt::join(parts, ", "), launches, launched, size_text(bytes),
                  size_text(probe::copy_bytes)),
      is_right ? "" : report_it};
}

void judge_tracer(const Trial& trial, Findings& findings) {
  if (!trial.failure.empty()) {
    findings.push_back({Level::problem, "gpu-tracer",
                        fmt::format("The probe failed with --gpu=trace: {}.", trial.failure),
                        report_it});
    return;
  }
  for (const analysis::Warning& warning : trial.summary->warnings) {
    if (format::starts_with(warning.code, "device-"))
      findings.push_back({Level::problem, "gpu-tracer", warning.message,
                          "Unless that names a remedy, send all this output in a bug report."});
  }
  if (trial.summary->device.tracer.empty()) return;
  findings.push_back(
      {Level::fine, "gpu-tracer",
       fmt::format("The tracer passes its check. It is {}", trial.summary->device.tracer)});
  findings.push_back(judge_records(trial));
}

std::string launch_text(const Trial& trial) {
  return time_text(
      Seconds(std::strtod(std::string(trial.metadata(probe::launch_key)).c_str(), nullptr)));
}

}  // namespace

Findings examine_gpu(const Patient& patient, const std::optional<Executable>& program) {
  utsname system{};
  uname(&system);
  Findings findings{
      {Level::fine, "gpu-host",
       fmt::format("quern {} on Linux {}, {}", QUERN_VERSION, system.release, system.machine)}};
  const Trial untimed = record_probe("launch", patient, program);
  if (!untimed.failure.empty()) {
    findings.push_back(
        {Level::problem, "gpu-runtime",
         fmt::format("No kernel could be run on a GPU: {}.", untimed.failure),
         "Run this on a node that has a GPU, with the module of CUDA or ROCm loaded."});
    return findings;
  }
  findings.push_back({Level::fine, "gpu-runtime", std::string(untimed.metadata(probe::gpu_key))});
  std::string costs = fmt::format("An empty kernel takes {} untimed", launch_text(untimed));

  const Trial fenced = record_probe("fence", patient, program);
  if (fenced.failure.empty()) {
    findings.push_back(judge_fences(fenced));
    costs += fmt::format(", {} with fences", launch_text(fenced));
  } else {
    findings.push_back({Level::problem, "gpu-fences",
                        fmt::format("The probe failed with --gpu=fence: {}.", fenced.failure),
                        "Use --gpu=launch, and send all this output in a bug report."});
  }
  const Trial traced = record_probe("trace", patient, program);
  judge_tracer(traced, findings);
  if (traced.failure.empty() && !traced.summary->device.tracer.empty())
    costs += fmt::format(", {} with the tracer", launch_text(traced));
  findings.push_back({Level::fine, "gpu-cost", costs + "."});
  return findings;
}

}  // namespace quern::doctor

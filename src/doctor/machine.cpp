// SPDX-License-Identifier: Apache-2.0
// What the host offers: its variables, a place for the run, perf events, and the tracing of GPUs.
#include <dlfcn.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "doctor/checks.hpp"
#include "host/host.hpp"
#include "interop/libraries.hpp"
#include "launch/run_directory.hpp"
#include "options/options.hpp"
#include "text/units.hpp"

namespace quern::doctor {
namespace {

namespace fs = std::filesystem;

// What quern run would refuse.
Findings check_settings(const launch::Environment& environment) {
  Findings findings;
  for (launch::BadSetting& bad : launch::find_bad_settings(environment))
    findings.push_back({Level::problem, "bad-setting", std::move(bad.problem), std::move(bad.fix)});
  const std::string output = launch::value_of(environment, options::output.variable);
  if (std::error_code error; fs::is_directory(output, error) && access(output.c_str(), R_OK) == 0 &&
                             !launch::files_of_run(output).empty()) {
    findings.push_back({Level::limit, "output-taken",
                        fmt::format("{} already holds a run.", output),
                        "Name another directory with -o, or give quern run --force."});
  }
  return findings;
}

Finding check_storage(const launch::Environment& environment) {
  constexpr std::uintmax_t least_room_bytes = std::uintmax_t{32} << 20U;
  const char* elsewhere = "Name another place with -o or QUERN_OUTPUT.";
  const std::string output = launch::value_of(environment, options::output.variable);
  std::error_code error;
  fs::path folder =
      output.empty() ? fs::current_path(error) : fs::absolute(output, error).lexically_normal();
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  const std::string name = folder.string();

  if (!fs::is_directory(folder, error) || access(folder.c_str(), W_OK | X_OK) != 0)
    return {Level::problem, "storage", fmt::format("No run can be made in {}", name), elsewhere};
  // A file system with no limit has no capacity either.
  if (const fs::space_info room = fs::space(folder, error);
      room.capacity > 0 && room.available < least_room_bytes)
    return {Level::problem, "storage",
            fmt::format("Only {} are free in {}", size_text(room.available), name), elsewhere};
  if (host::is_safe_to_map_in(name))
    return {Level::fine, "storage", fmt::format("A crash loses nothing of a run in {}", name)};
  if (launch::value_of(environment, options::storage.variable) == "mapped")
    return {Level::problem, "storage",
            fmt::format("The file system of {} is not safe to map, and might stall the program or "
                        "raise SIGBUS.",
                        name),
            "Unset QUERN_STORAGE."};
  return {Level::limit, "storage",
          fmt::format("The file system of {} is not safe to map, so a run there is saved in "
                      "snapshots. If a host dies, its last few seconds are lost.",
                      name),
          "Lower --snapshot-ms, or put the run of a single host on its own disk with -o."};
}

// Returns an errno or zero.
int try_event(std::uint32_t type, std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = type;
  attributes.config = config;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  const long event = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  return event < 0 ? errno : close(static_cast<int>(event));
}

Finding check_counters() {
  if (try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) == 0)
    return {Level::fine, "counters", "--counters can read the processor's counters."};
  if (try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) == 0)
    return {Level::limit, "counters",
            "--counters gets the system's counts, but not the processor's.",
            "Run on the hardware itself, or have the virtual machine pass its counters on."};
  return {Level::limit, "counters",
          "perf_event_open is refused, so --counters gets nothing. --sample still works.",
          "Have kernel.perf_event_paranoid lowered to 2, or the container's policy eased."};
}

Finding check_gpu(const Patient& patient, const std::optional<Executable>& program) {
  const auto is_hip = [](const Library& library) { return interop::is_hip_runtime(library.name); };
  if (program ? std::any_of(program->libraries.begin(), program->libraries.end(), is_hip)
              : access("/dev/kfd", F_OK) == 0)
    return {Level::limit, "gpu",
            "HIP kernels are timed by fences, which slows them and hides overlap, unless you ask "
            "for --gpu=trace.",
            patient.tries_gpu ? "" : "See with quern doctor --gpu whether that works here."};
  const bool is_needed = program && program->kokkos && program->kokkos->has_cuda;
  const Level if_lacking = is_needed ? Level::problem : Level::limit;
  const char* fenced = "CUDA kernels would be timed by fences, which slows them and hides overlap";

  void* module = nullptr;
  try {
    module =
        dlopen(launch::find_recorder().replace_filename("libquern-cuda.so").c_str(), RTLD_LAZY);
  } catch (const std::runtime_error&) {
    return {Level::limit, "gpu", "Without the recorder, no GPU is traced."};
  }
  void* find_tracer = module != nullptr ? dlsym(module, "quern_find_tracer") : nullptr;
  if (find_tracer == nullptr)
    return {if_lacking, "gpu", fmt::format("This quern has no CUDA module, so {}.", fenced),
            "Build quern where CUDA's toolkit and CUPTI are installed."};
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr)
    return {Level::limit, "gpu", "There is no CUDA driver here, so tracing a GPU was not checked.",
            is_needed ? "Run quern doctor on a node that has the GPU." : ""};

  // The recorder looks for CUPTI beside the program's own runtime first.
  for (const Library& library : program ? program->libraries : std::vector<Library>{}) {
    if (library.path && interop::is_library(library.name, "libcudart"))
      dlopen(library.path->c_str(), RTLD_LAZY | RTLD_GLOBAL);
  }
  bool is_found = false;
  const std::string chosen = launch::value_of(patient.environment, options::cupti.variable);
  const std::string answer =
      reinterpret_cast<const char* (*)(const char*, bool*)>(find_tracer)(chosen.c_str(), &is_found);
  if (is_found) return {Level::fine, "gpu", "CUDA is traced without fences, by " + answer};
  return {program && !is_needed ? Level::limit : Level::problem, "gpu",
          fmt::format("{}: {}.", fenced, answer),
          "Load the module of CUDA 12 or 13, or set CUDA_HOME to its toolkit."};
}

}  // namespace

Findings examine_machine(const Patient& patient, const std::optional<Executable>& program) {
  Findings findings = check_settings(patient.environment);
  findings.insert(findings.end(), {check_storage(patient.environment), check_counters(),
                                   check_gpu(patient, program)});
  return findings;
}

}  // namespace quern::doctor

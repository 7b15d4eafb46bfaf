// SPDX-License-Identifier: Apache-2.0
#include "model/lifetime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "format/host_file.hpp"

namespace quern::model {
namespace {

Seconds since_boot(std::int64_t monotonic_ns) { return std::chrono::nanoseconds(monotonic_ns); }

// Its clock must be the process's, so it must be on the same host.
const Execution* launcher_of(const Process& process, const Manifest& manifest) {
  if (!manifest.ranks.empty()) {
    const std::size_t rank =
        process.number_of(format::key::task).value_or(process.rank.value_or(-1));
    return rank < manifest.ranks.size() && manifest.ranks[rank] ? &*manifest.ranks[rank] : nullptr;
  }
  if (process.execution - 1U >= manifest.executions.size() || manifest.host != process.host)
    return nullptr;
  return &manifest.executions[process.execution - 1U];
}

// A script or mpirun that failed most likely ended with the process. One that succeeded went on.
std::optional<Seconds> end_seen_by_launcher(const Process& process, const Manifest& manifest) {
  const Execution* launcher = launcher_of(process, manifest);
  if (launcher == nullptr) return std::nullopt;
  const Execution& execution = *launcher;
  const bool ended_together =
      execution.pid == process.pid ||
      (execution.exit_status != 0 && !process.finalised && !process.forked_from);
  if (!execution.wall || !ended_together) return std::nullopt;
  return since_boot(execution.started_monotonic_ns) + *execution.wall;
}

}  // namespace

// The file's name holds its host, so a stranger with the same pid does not pass.
bool is_running_here(std::int32_t pid, const std::filesystem::path& profile) {
  const std::string name = "/" + profile.filename().string();
  std::ifstream mappings(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(mappings, line);) {
    if (line.find(name) != std::string::npos) return true;
  }
  return false;
}

void extend_to_its_end(Process& process, std::int64_t started_monotonic_ns,
                       const std::optional<Manifest>& manifest) {
  process.has_known_end = process.exited;
  if (process.exited) return;
  if (std::error_code error; process.snapshot) {
    const std::optional<File> holder = process.source.holder();
    if (const auto bytes = holder ? file_size(holder->path, error) : 0; !error)
      process.snapshot_pause = format::pause_after_snapshot(bytes);
    const auto written = last_write_time(holder ? holder->path : process.file, error);
    process.written_ago = error ? Seconds::max() : decltype(written)::clock::now() - written;
  }
  process.running = !process.source.pack && is_running_here(process.pid, process.file);
  std::optional<Seconds> end;
  if (manifest) end = end_seen_by_launcher(process, *manifest);
  if (process.running) end = std::chrono::steady_clock::now().time_since_epoch();
  if (!end) return;
  process.has_known_end = true;
  process.duration = std::max(process.duration, *end - since_boot(started_monotonic_ns));
}

}  // namespace quern::model

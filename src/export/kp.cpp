// SPDX-License-Identifier: Apache-2.0
// The file of kokkos-tools' simple-kernel-timer, which kp_reader reads.
#include <map>

#include "analysis/totals/breakdown.hpp"
#include "export/formats.hpp"
#include "export/output.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

enum class EntryKind : std::uint32_t { parallel_for, parallel_reduce, parallel_scan, region };

EntryKind entry_kind(Kind kind) {
  if (kind == Kind::parallel_reduce) return EntryKind::parallel_reduce;
  return kind == Kind::parallel_scan ? EntryKind::parallel_scan : EntryKind::parallel_for;
}

void write_entry(Output& output, std::string_view label, EntryKind kind, Share share) {
  // The reader divides by the calls.
  if (share.calls == 0) return;
  const std::string name = printable(or_unnamed(label));
  const double total = share.total.count();
  constexpr std::size_t other_bytes = 32;  // of the fields that follow, but for the name
  output.write_binary(static_cast<std::uint32_t>(other_bytes + name.size()));
  output.write_binary(static_cast<std::uint32_t>(name.size()));
  output.write(name);
  output.write_binary(share.calls);
  output.write_binary(total);
  // The sum of squares is not recorded. This is that of equal calls.
  output.write_binary(total * total / static_cast<double>(share.calls));
  output.write_binary(static_cast<std::uint32_t>(kind));
}

}  // namespace

void write_kp(const Job& job) {
  const Summary& summary = job.summary;
  Output output(job.path);
  // As when kp_reader is given a file for each process.
  Seconds run_time{};
  for (const Process& process : summary.processes) run_time += process.duration;
  output.write_binary(run_time.count());

  for (const Kernel& kernel : summary.kernels) {
    write_entry(output, kernel.label, entry_kind(kernel.kind),
                {kernel.timing.calls, kernel.device ? kernel.device->total : kernel.timing.total});
  }
  std::map<std::string_view, Share> regions;
  for (const Path& path : summary.tree) {
    if (path.kind != Kind::region) continue;
    regions[path.label].calls += path.calls + path.unfinished;
    regions[path.label].total += path.total;
  }
  for (const auto& [label, share] : regions) write_entry(output, label, EntryKind::region, share);
  output.close();
}

}  // namespace quern::exports

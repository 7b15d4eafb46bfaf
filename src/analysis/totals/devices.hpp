// SPDX-License-Identifier: Apache-2.0
// Adds the work of traced devices to a summary, and charges it to the kernel or copy that launched
// it.
#pragma once

#include <map>
#include <tuple>

#include "analysis/explain/gpu_evidence.hpp"
#include "analysis/summary.hpp"
#include "analysis/totals/subject.hpp"

namespace quern::analysis {

/// What the process's tracer reads for a kernel that does nothing.
Seconds empty_kernel_of(const model::Process& process);

/// What is taken off each duration of a device's work, to give what its own clock would read.
inline Seconds start_up_of(const model::Node& work, Seconds empty_kernel) {
  return work.kind == Kind::device_kernel ? std::min(empty_kernel, work.min) : Seconds{};
}

/// The total of a device's work without those start-ups, or zero for any other node.
inline Seconds device_time_of(const model::Node& node, Seconds empty_kernel) {
  if (!format::is_on_device(node.kind) || node.kind == Kind::device_idle) return {};
  return std::max(node.total - start_up_of(node, empty_kernel) * static_cast<double>(node.calls),
                  Seconds{});
}

class DeviceTotals {
 public:
  explicit DeviceTotals(Summary& summary) : summary_(summary) {}

  void add_devices(const model::Process& process);

  [[nodiscard]] model::Node net_of_start_up(model::Node work) const;

  /// Of a node of the latest process.
  [[nodiscard]] model::NodeIndex index_of(const model::Node& node) const {
    return static_cast<model::NodeIndex>(&node - process_->nodes.data());
  }

  void add_idle(const model::Node& node, const Context& context);

  /// Returns whether a kernel or copy of Kokkos' owns the work. If none does, it stands for itself.
  bool add_work(const model::Node& node, model::NodeIndex index, Subject& subject,
                const Context& context, std::size_t process, std::uint32_t execution);

  /// A process that lost its tracer to the program has fenced work too. That counts as its last
  /// GPU's. Returns whether this is such a process.
  bool add_fenced(const model::Node& node, Subject& subject, std::uint32_t execution);

  /// Needs the finished tree and the subjects' final names. Gives the subjects their medians.
  void finish();

 private:
  struct Piece {
    const Subject* subject = nullptr;
    const Subject* owner = nullptr;
    std::vector<Subject*> timed;  ///< those whose DeviceTime holds it
    Tally tally;
    DeviceWork work;
    Seconds longest{};
    std::optional<GpuEvidence> evidence{};
    std::vector<model::GpuReading> readings{};
  };

  void add_evidence(const model::Node& node, model::NodeIndex index, Piece& piece);
  void finish_idle_causes();
  void finish_verdicts();

  Summary& summary_;
  Seconds empty_kernel_{};  ///< of the latest process, as are the next two
  bool has_gpu_ = false;
  const model::Process* process_ = nullptr;
  bool is_explained_ = false;
  std::map<Subject*, std::uint64_t> launches_;
  std::map<std::tuple<const Subject*, const Subject*, const Subject*>, std::size_t> indices_;
  std::vector<Piece> pieces_;
  std::map<std::pair<std::optional<PathIndex>, std::string_view>, Seconds> idle_;
};

}  // namespace quern::analysis

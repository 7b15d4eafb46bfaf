// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/devices.hpp"

#include <algorithm>
#include <cstring>

#include "analysis/explain/explanation.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/totals/cards.hpp"

namespace quern::analysis {
namespace {

std::uint64_t shared_view_bytes_of(const model::Process& process) {
  std::uint64_t bytes = 0;
  for (const model::Space& space : process.spaces)
    bytes += space.name == "CudaUVM" || space.name == "CudaHostPinned" ? space.peak_bytes : 0;
  return bytes;
}

}  // namespace

Seconds empty_kernel_of(const model::Process& process) {
  return model::Nanoseconds(process.number_of(format::key::empty_kernel_ns).value_or(0));
}

void DeviceTotals::add_devices(const model::Process& process) {
  DeviceSummary& summary = summary_.device;
  if (const auto tracer = process.value_of(format::key::device_tracer)) {
    summary.tracer = summary_.labels->keep(*tracer);
    summary.backend = process.traced_backend;
  }
  empty_kernel_ = empty_kernel_of(process);
  summary.empty_kernel = std::max(summary.empty_kernel, empty_kernel_);
  process_ = &process;
  is_explained_ = is_explained_ || process.value_of(format::key::explain);
  has_gpu_ = !process.devices.empty();
  const auto uuids = model::split_fields(process.value_of(format::key::gpus).value_or(""));
  for (model::Device device : process.devices) {
    device.name = summary_.labels->keep(device.name);
    device.busy = std::min(device.busy, process.duration);
    summary.busy += device.busy;
    const std::string_view uuid = device.number < uuids.size() ? uuids[device.number] : "";
    summary.gpus.push_back({summary_.labels->keep(process.host), process.pid, process.rank,
                            std::move(device), process.duration, summary_.labels->keep(uuid),
                            process.execution, process.started_unix});
  }
}

model::Node DeviceTotals::net_of_start_up(model::Node work) const {
  const Seconds start_up = start_up_of(work, empty_kernel_);
  if (work.kind != Kind::device_idle) work.total = device_time_of(work, empty_kernel_);
  for (Seconds* time : {&work.first, &work.min, &work.max}) *time -= start_up;
  for (Seconds& sample : work.sketch.samples) sample -= start_up;
  for (model::Sketch::Bucket& bucket : work.sketch.histogram) {
    bucket.from -= start_up;
    bucket.to -= start_up;
  }
  return work;
}

void DeviceTotals::add_idle(const model::Node& node, const Context& context) {
  idle_[{context.path, context.device_call}] += node.total;
}

bool DeviceTotals::add_work(const model::Node& node, model::NodeIndex index, Subject& subject,
                            const Context& context, std::size_t process, std::uint32_t execution) {
  const bool is_owned = context.charged != nullptr && (model::is_kernel(context.charged->kind) ||
                                                       context.charged->kind == Kind::copy);
  const Subject* owner = is_owned ? context.charged : context.region;
  Subject* charged = is_owned ? context.charged : &subject;
  // As on the host, Kokkos' own kernel shows its time, but the share goes to the call around it.
  Subject* inner = is_owned && context.kernel != nullptr && context.kernel->origin == Origin::kokkos
                       ? context.kernel
                       : charged;
  const auto [entry, is_new] = indices_.try_emplace({owner, inner, &subject}, pieces_.size());
  if (is_new)
    pieces_.push_back({&subject,
                       owner,
                       inner != charged ? std::vector{charged, inner} : std::vector{charged},
                       {},
                       {},
                       {}});

  Piece& piece = pieces_[entry->second];
  const model::DeviceWork details = node.device_work.value_or(model::DeviceWork{});
  piece.tally.add(node, process, execution);
  piece.tally.charge(details.charged);
  piece.work.bytes += node.bytes;
  piece.work.overlapped += details.overlapped;
  const bool has_new_shape =
      !is_new && std::memcmp(&piece.work.shape, &details.shape, sizeof details.shape) != 0;
  piece.work.shapes_differ = piece.work.shapes_differ || details.shapes_differ || has_new_shape;
  if (node.max >= piece.longest)
    std::tie(piece.longest, piece.work.shape) = std::pair(node.max, details.shape);
  add_evidence(node, index, piece);

  for (Subject* timed : piece.timed) {
    DeviceTime& time = timed->device ? *timed->device : timed->device.emplace();
    time.total += node.total;
    time.by_execution[execution] += node.total;
  }
  charged->device->charged += details.charged;
  if (!is_owned && subject.kind == Kind::device_kernel) {
    subject.listed = true;
    subject.tally.count(node.calls, execution);
  }
  return is_owned;
}

void DeviceTotals::add_evidence(const model::Node& node, model::NodeIndex index, Piece& piece) {
  if (node.kind != Kind::device_kernel || !node.device_work || !has_gpu_) return;
  const format::DeviceLimits& card = process_->devices.front().limits;
  if (card.processors == 0 || card.threads == 0 || card.warp_threads == 0) return;
  if (!piece.evidence) piece.evidence = GpuEvidence{card, {}, shared_view_bytes_of(*process_)};
  constexpr std::size_t most_readings = 64;
  const auto [begin, end] = process_->gpu_readings.equal_range(index);
  for (auto each = begin; each != end && piece.readings.size() < most_readings; ++each)
    piece.readings.push_back(each->second);
}

// A Kokkos kernel gets the verdict on the device's kernel that takes most of its time.
void DeviceTotals::finish_verdicts() {
  for (Piece& piece : pieces_) {
    if (!piece.evidence) continue;
    GpuEvidence& gpu = *piece.evidence;
    const Timing& timing = piece.work.timing;
    gpu.shape = piece.work.shape;
    gpu.duration = piece.work.shapes_differ ? timing.max : timing.median;
    // Another process may have interrupted the kernel, and its work would pass for the kernel's.
    if (summary_.device.most_sharers <= 1) add_readings(piece.readings, gpu);
    gpu.most_occupancy = most_occupancy_of(gpu.shape, gpu.card);
    const KernelVerdict verdict = judge(gpu);
    if (verdict.limit == KernelLimit::unknown && !is_explained_) continue;
    for (Subject* timed : piece.timed) {
      if (timed->device && timing.total > timed->device->total / 2)
        timed->explanation = std::make_shared<Explanation>(Explanation{{}, verdict, gpu});
    }
  }
}

bool DeviceTotals::add_fenced(const model::Node& node, Subject& subject, std::uint32_t execution) {
  if (!has_gpu_) return false;
  DeviceTime& time = subject.device ? *subject.device : subject.device.emplace();
  for (Seconds* sum : {&time.total, &time.charged, &time.median, &time.by_execution[execution]})
    *sum += node.total;
  launches_[&subject] += node.calls;
  Gpu& gpu = summary_.device.gpus.back();
  const Seconds busy = std::min(node.total, gpu.wall - gpu.device.busy);
  gpu.device.busy += busy;
  summary_.device.busy += busy;
  summary_.device.is_partly_fenced = true;
  return true;
}

// A gap was blamed when it was first seen. If late work then filled it, all causes give way alike.
void DeviceTotals::finish_idle_causes() {
  DeviceSummary& summary = summary_.device;
  Seconds blamed{};
  for (const auto& [place, time] : idle_) blamed += time;
  Seconds wall{};
  for (const Gpu& gpu : summary.gpus) wall += gpu.wall;
  const Seconds idle = wall - summary.busy;
  // Each process has explained its own idle time, of which a shared card had less.
  const double of_cards =
      summary.most_sharers > 1 && idle > Seconds{} ? (summary.wall - summary.busy) / idle : 1;
  const double scale = of_cards * (blamed > idle ? idle / blamed : 1);
  for (const auto& [place, time] : idle_)
    summary.idle.push_back({place.first, place.second, time * scale});
  sort_stably(summary.idle, [](const IdleCause& a, const IdleCause& b) { return a.time > b.time; });
  if (!summary_.only_region)
    summary.idle_unexplained = of_cards * std::max(idle - blamed, Seconds{});
}

void DeviceTotals::finish() {
  for (Piece& piece : pieces_) {
    DeviceWork& work = piece.work;
    work.kind = piece.subject->kind;
    work.symbol = piece.subject->label;
    work.name = piece.subject->name;
    work.timing = piece.tally.finish();
    if (piece.owner != nullptr) {
      work.owner_kind = piece.owner->kind;
      work.owner_name = piece.owner->name;
      work.owner_label = piece.owner->kind == Kind::copy ? piece.owner->name : piece.owner->label;
    }
    for (Subject* timed : piece.timed) {
      timed->device->median += work.timing.median * static_cast<double>(work.timing.calls);
      launches_[timed] += work.timing.calls;
    }
    summary_.device.work.push_back(std::move(work));
  }
  // A call that is still open has launched its work, but a killed process has calls whose work
  // never ran.
  for (const auto& [timed, count] : launches_) {
    const std::uint64_t calls = timed->tally.begun_calls();
    timed->device->median /=
        static_cast<double>(std::max<std::uint64_t>(calls > 0 ? std::min(calls, count) : count, 1));
  }
  for (auto path = summary_.tree.rbegin(); path != summary_.tree.rend(); ++path) {
    if (path->parent) summary_.tree[static_cast<std::size_t>(*path->parent)].device += path->device;
  }
  count_cards(summary_);
  finish_idle_causes();
  finish_verdicts();
}

}  // namespace quern::analysis

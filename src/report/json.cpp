// SPDX-License-Identifier: Apache-2.0
// A summary as the JSON object that docs/reference/report.md describes.
#include "report/json.hpp"

#include "analysis/waits/waits.hpp"
#include "report/json_writer.hpp"
#include "text/text.hpp"

namespace quern::report {
namespace {

using namespace analysis;

std::string_view name_of(Origin origin) {
  constexpr std::array<std::string_view, 5> names{"user", "unlabelled", "kokkos", "folded",
                                                  "device"};
  return names[static_cast<std::size_t>(origin)];
}

Json describe(const Spread& spread) {
  return {{"min_s", spread.min.count()},
          {"mean_s", spread.mean.count()},
          {"max_s", spread.max.count()},
          {"slowest_rank", spread.slowest_rank},
          {"imbalance_s", spread.imbalance().count()}};
}

Json with_timing(Json entry, const Timing& timing) {
  entry.update({{"calls", timing.calls},
                {"total_s", timing.total.count()},
                {"charged_s", timing.charged.count()}});
  entry.update(describe_durations(timing));
  entry.update({{"unfinished", timing.unfinished}, {"ranks", describe(timing.ranks)}});
  return entry;
}

void add_device_time(Json& entry, const std::optional<DeviceTime>& device) {
  entry["device_s"] = device ? Json(device->total.count()) : Json();
  entry["device_charged_s"] = device ? Json(device->charged.count()) : Json();
  entry["device_median_s"] = device ? Json(device->median.count()) : Json();
}

Json per_execution(const Summary& summary, const std::map<std::uint32_t, Share>& shares) {
  return array_of(summary.executions, [&](const Execution& execution) {
    const auto found = shares.find(execution.number);
    if (found == shares.end()) return Json{{"calls", 0}, {"total_s", 0.0}};
    const Share& share = found->second;
    Json entry{{"calls", share.calls}, {"total_s", share.total.count()}};
    if (share.min) entry["min_s"] = share.min->count();
    if (share.median) entry["median_s"] = share.median->count();
    return entry;
  });
}

Json describe(const Execution& execution) {
  return {{"number", execution.number},
          {"wall_s", execution.wall.count()},
          {"exit_status", or_null(execution.exit_status)},
          {"signal", or_null(execution.signal)}};
}

Json describe(const Process& process) {
  return {{"rank", process.rank.value_or(0)},
          {"host", as_utf8(process.host)},
          {"pid", process.pid},
          {"complete", process.complete},
          {"open",
           array_of(process.open, [](const Process::Open& open) { return as_utf8(open.label); })},
          {"execution", process.execution},
          {"command", array_of(process.command, as_utf8)},
          {"forked_from", or_null(process.forked_from)},
          {"started_unix_s", Seconds(process.started_unix).count()},
          {"wall_s", process.duration.count()},
          {"peak_resident_bytes", or_null(process.peak_resident_bytes)},
          {"traced", process.traced},
          {"storage", process.snapshot ? "snapshot" : "mapped"},
          {"clock", process.counts_cycles ? "cycle-counter" : "monotonic"}};
}

Json describe(const Summary& summary, const Kernel& kernel) {
  Json entry = with_timing({{"label", as_utf8(kernel.label)},
                            {"name", as_utf8(kernel.name)},
                            {"origin", name_of(kernel.origin)},
                            {"view", kernel.view ? Json(as_utf8(*kernel.view)) : Json()},
                            {"kind", format::name_of(kernel.kind)},
                            {"backend", format::name_of(kernel.backend)},
                            {"fenced", kernel.fenced}},
                           kernel.timing);
  add_device_time(entry, kernel.device);
  for (std::size_t index = 0; summary.has_counts && index < kernel.counts.size(); ++index)
    entry["counters"][std::string(format::countables[index].name)] = or_null(kernel.counts[index]);
  entry["executions"] = per_execution(summary, kernel.timing.by_execution);
  for (std::size_t index = 0; kernel.device && index < summary.executions.size(); ++index) {
    const auto found = kernel.device->by_execution.find(summary.executions[index].number);
    entry["executions"][index]["device_s"] =
        found != kernel.device->by_execution.end() ? found->second.count() : 0;
  }
  return entry;
}

Json describe(const analysis::View& view) {
  return {{"label", as_utf8(view.label)},
          {"allocations", view.allocations},
          {"allocated_bytes", view.allocated_bytes},
          {"at_peak_bytes", view.at_peak_bytes},
          {"live_bytes", view.live_bytes},
          {"setup_s", view.setup.count()},
          {"written_s", view.written.count()}};
}

Json describe(const Space& space) {
  const auto views_with = [&](std::uint64_t analysis::View::*bytes) {
    Json views = Json::array();
    for (const analysis::View& view : space.views) {
      if (view.*bytes > 0)
        views.push_back({{"label", as_utf8(view.label)}, {"bytes", view.*bytes}});
    }
    return views;
  };
  return {
      {"space", as_utf8(space.name)},
      {"peak_bytes", space.peak_bytes},
      {"live_bytes", space.live_bytes},
      {"allocations", space.allocations},
      {"at_peak", views_with(&analysis::View::at_peak_bytes)},
      {"never_freed", views_with(&analysis::View::never_freed_bytes)},
      {"views", array_of(space.views, [](const analysis::View& view) { return describe(view); })},
      {"largest_process",
       {{"peak_bytes", space.largest_peak_bytes},
        {"peak_at_s", space.peak_at.count()},
        {"period_s", space.period.count()},
        {"series_bytes", space.series_bytes}}}};
}

Json describe(const Copy& copy) {
  Json entry = with_timing({{"from", as_utf8(copy.from)},
                            {"from_space", as_utf8(copy.from_space)},
                            {"to", as_utf8(copy.to)},
                            {"to_space", as_utf8(copy.to_space)},
                            {"to_itself", copy.to_itself},
                            {"bytes", copy.bytes}},
                           copy.timing);
  add_device_time(entry, copy.device);

  entry["regions"] = array_of(copy.places, [](const Place& place) {
    return Json{{"id", id_of(place.region)},
                {"calls", place.calls},
                {"bytes", place.bytes},
                {"total_s", place.total.count()}};
  });
  return entry;
}

Json describe(const Interval& interval) {
  return with_timing({{"label", as_utf8(interval.label)}}, interval.timing);
}

Json describe(const DualView& view) {
  return {{"label", as_utf8(view.label)},
          {"syncs_to_device", view.syncs_to_device},
          {"syncs_to_host", view.syncs_to_host},
          {"modified_on_device", view.modified_on_device},
          {"modified_on_host", view.modified_on_host}};
}

Json describe(const Gpu& gpu) {
  const auto describe_stream = [](const model::Stream& stream) {
    return Json{{"id", or_null(stream.id)},
                {"launches", stream.launches},
                {"total_s", stream.total.count()},
                {"overlapped_s", stream.overlapped.count()}};
  };
  return {{"rank", gpu.rank.value_or(0)},
          {"host", as_utf8(gpu.host)},
          {"pid", gpu.pid},
          {"number", gpu.device.number},
          {"name", as_utf8(gpu.device.name)},
          {"wall_s", gpu.wall.count()},
          {"busy_s", gpu.device.busy.count()},
          {"overlapped_s", gpu.device.overlapped.count()},
          {"streams", array_of(gpu.device.streams, describe_stream)}};
}

Json describe(const DeviceWork& work) {
  Json entry = with_timing(
      {{"kind", format::name_of(work.kind)},
       {"label", as_utf8(work.symbol)},
       {"name", as_utf8(work.name)},
       {"owner", work.owner_kind ? Json(as_utf8(work.owner_label)) : Json()},
       {"owner_kind", work.owner_kind ? Json(format::name_of(*work.owner_kind)) : Json()},
       {"bytes", work.bytes},
       {"overlapped_s", work.overlapped.count()}},
      work.timing);
  if (work.kind != Kind::device_kernel) return entry;
  entry.update({{"grid", work.shape.grid},
                {"block", work.shape.block},
                {"registers", work.shape.registers},
                {"shared_bytes", work.shape.shared_bytes},
                {"shapes_differ", work.shapes_differ}});
  return entry;
}

Json describe(const IdleCause& cause) {
  return {{"id", id_of(cause.path)},
          {"device_call", cause.device_call.empty() ? Json() : Json(as_utf8(cause.device_call))},
          {"total_s", cause.time.count()}};
}

Json describe(const MpiCall& call) {
  return with_timing({{"call", as_utf8(call.label)}, {"bytes", call.bytes}}, call.timing);
}

Json describe(const Link& link) {
  return {{"from", link.from},         {"to", link.to},
          {"messages", link.messages}, {"bytes", link.bytes},
          {"accesses", link.accesses}, {"accessed_bytes", link.accessed_bytes}};
}

Json describe(const Rank& rank) {
  Json peaks = Json::object();
  for (const auto& [space, bytes] : rank.peak_bytes) peaks[as_utf8(space)] = bytes;
  return {{"rank", rank.number},
          {"host", as_utf8(rank.host)},
          {"span_s", rank.span.count()},
          {"useful_s", rank.useful().count()},
          {"mpi_s", rank.mpi.count()},
          {"sent_messages", rank.sent_messages},
          {"sent_bytes", rank.sent_bytes},
          {"received_messages", rank.received_messages},
          {"received_bytes", rank.received_bytes},
          {"peak_bytes", peaks},
          {"peak_resident_bytes", or_null(rank.peak_resident_bytes)}};
}

Json at_site(const Site& site, const Json& figures) {
  Json entry{{"rank", site.rank},
             {"kind", site.kind ? Json(format::name_of(*site.kind)) : Json()},
             {"label", as_utf8(site.label)},
             {"name", as_utf8(site.name)},
             {"within", array_of(site.within, as_utf8)}};
  entry.update(figures);
  return entry;
}

Json describe(const Waits::Wait& wait) {
  constexpr std::array<std::string_view, 3> reasons{"late-sender", "late-receiver", "collective"};
  return at_site(wait.site, {{"reason", reasons[static_cast<std::size_t>(wait.kind)]},
                             {"total_s", wait.time.count()}});
}

Json describe(const Waits::Cause& cause) {
  return at_site(cause.site,
                 {{"waiting_s", cause.waiting.count()}, {"delay_s", cause.delay.count()}});
}

Json describe(const Waits::Step& step) {
  return at_site(step.site, {{"on_gpu", step.on_gpu}, {"total_s", step.time.count()}});
}

Json describe(const Waits::Clock& clock) {
  return {{"host", as_utf8(clock.host)}, {"shift_s", clock.shift.count()}, {"drift", clock.drift}};
}

Json describe(const Mark& mark) { return {{"label", as_utf8(mark.label)}, {"calls", mark.calls}}; }

Json describe(const UserCounter& counter) {
  return {{"label", as_utf8(counter.label)},
          {"count", counter.count},
          {"last", counter.last},
          {"min", counter.min},
          {"mean", counter.sum / static_cast<double>(counter.count)},
          {"max", counter.max}};
}

const auto describe_any = [](const auto& entry) { return describe(entry); };

void write_tree(ObjectWriter& writer, const Summary& summary) {
  const auto id = [&](const Path& path) {
    return id_of(static_cast<PathIndex>(&path - summary.tree.data()));
  };
  writer.list("regions", summary.tree, [&](const Path& path) -> Json {
    if (path.hidden || path.kind != Kind::region) return {};
    return {{"id", id(path)},
            {"parent", id_of(path.region)},
            {"name", as_utf8(path.label)},
            {"calls", path.calls},
            {"total_s", path.total.count()},
            {"self_s", path.self.count()},
            {"device_s", path.device.count()},
            {"unfinished", path.unfinished},
            {"ranks", describe(path.ranks)},
            {"executions", per_execution(summary, path.by_execution)}};
  });
  writer.list("tree", summary.tree, [&](const Path& path) -> Json {
    if (path.hidden) return {};
    return {{"id", id(path)},
            {"parent", id_of(path.parent)},
            {"kind", format::name_of(path.kind)},
            {"label", as_utf8(path.label)},
            {"calls", path.calls},
            {"total_s", path.total.count()},
            {"self_s", path.self.count()},
            {"device_s", path.device.count()},
            {"bytes", path.bytes},
            {"unfinished", path.unfinished}};
  });
}

void write_job(ObjectWriter& writer, const Summary& summary) {
  const JobSummary& job = summary.job;
  writer.list("mpi", job.calls, describe_any);
  writer.list("ranks", job.ranks, describe_any);
  writer.member("missing_ranks", job.missing_ranks);
  writer.member("efficiency", describe_efficiency(job.efficiency));
  writer.list("messages", job.links, describe_any);
  const Waits none;
  const Waits& waits = summary.waits ? *summary.waits : none;
  writer.list("waits", waits.waits, describe_any);
  writer.list("wait_causes", waits.causes, describe_any);
  writer.list("critical_path", waits.critical_path, describe_any);
  writer.list("clocks", waits.clocks, describe_any);
  writer.member("matching", !summary.waits ? Json()
                                           : Json{{"matched", waits.messages.matched},
                                                  {"unmatched", waits.messages.unmatched},
                                                  {"out_of_order", waits.messages.out_of_order}});
}

}  // namespace

Json describe_efficiency(const std::optional<Efficiency>& efficiency) {
  if (!efficiency) return {};
  return {{"load_balance", efficiency->load_balance},
          {"communication", efficiency->communication},
          {"parallel", efficiency->parallel()}};
}

Json describe_split(const Split& split) {
  return {{"threads", split.threads},           {"total_s", split.whole.count()},
          {"kernels_s", split.kernels.count()}, {"copies_s", split.copies.count()},
          {"fences_s", split.fences.count()},   {"device_calls_s", split.device_calls.count()},
          {"mpi_s", split.mpi.count()},         {"outside_s", split.outside.count()}};
}

Json describe_durations(const Timing& timing) {
  return {{"first_s", timing.first.count()},   {"min_s", timing.min.count()},
          {"median_s", timing.median.count()}, {"p90_s", timing.p90.count()},
          {"p99_s", timing.p99.count()},       {"max_s", timing.max.count()},
          {"drift", or_null(timing.drift)}};
}

Json describe_advice(const Advice& advice) {
  return {{"code", advice.code},
          {"subject", as_utf8(advice.subject)},
          {"id", id_of(advice.path)},
          {"place", as_utf8(advice.place)},
          {"saves_s", advice.saves.count()},
          {"saves_bytes", advice.saves_bytes},
          {"evidence", as_utf8(advice.evidence) + "."},
          {"change", as_utf8(advice.change)},
          {"message", as_utf8(advice.message())}};
}

Json describe_warning(const Warning& warning) {
  std::string message = warning.message;
  for (const std::string& detail : warning.details) message.append("\n- ").append(detail);
  return {{"code", warning.code}, {"count", warning.count}, {"message", as_utf8(message)}};
}

void write_json(std::ostream& stream, const Summary& summary) {
  ObjectWriter writer(stream);
  writer.member("schema", schema);
  writer.member("command", array_of(summary.command, as_utf8));
  writer.member("complete", summary.complete);
  writer.member("filtered", summary.is_filtered || summary.only_region || summary.only_some_ranks);
  writer.member("wall_s", summary.wall.count());
  writer.member("time", describe_split(summary.split));
  writer.member("kokkos", {{"version", as_utf8(summary.kokkos_version)},
                           {"backend", as_utf8(summary.default_backend)},
                           {"openmp_threads", or_null(summary.openmp_threads)}});
  writer.member("processor", summary.processor.empty() ? Json() : Json(as_utf8(summary.processor)));
  writer.list("executions", summary.executions, describe_any);
  writer.list("processes", summary.processes, describe_any);
  writer.list("kernels", summary.kernels,
              [&](const Kernel& kernel) { return describe(summary, kernel); });
  write_tree(writer, summary);
  writer.list("memory", summary.memory, describe_any);
  writer.list("copies", summary.copies, describe_any);
  writer.list("fences", summary.fences, describe_any);
  writer.member("empty_kernel_s", summary.device.empty_kernel.count());
  writer.list("gpus", summary.device.gpus, describe_any);
  writer.list("device_work", summary.device.work, describe_any);
  writer.list("device_idle", summary.device.idle, describe_any);
  writer.list("device_calls", summary.device.calls, describe_any);
  write_job(writer, summary);
  write_samples(writer, summary);
  write_predictions(writer, summary);
  writer.list("dual_views", summary.dual_views, describe_any);
  writer.list("sections", summary.sections, describe_any);
  writer.list("marks", summary.marks, describe_any);
  writer.list("counters", summary.counters, describe_any);
  // Not Json: its search for each new key would take quadratic time.
  std::map<std::string, std::string> metadata;
  for (const auto& [key, value] : summary.metadata) metadata[as_utf8(key)] = as_utf8(value);
  writer.member("metadata", Json::object_t(metadata.begin(), metadata.end()));
  writer.list("advice", summary.advice, describe_advice);
  writer.list("warnings", summary.warnings, describe_warning);
  writer.end();
}

}  // namespace quern::report

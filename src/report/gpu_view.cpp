// SPDX-License-Identifier: Apache-2.0
// Traced GPUs: how busy they were and why not, their streams and work, and the driver's cost.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::DeviceWork;
using analysis::Kind;
using analysis::Seconds;

std::string share_of(Seconds part, Seconds whole) {
  return share_text(whole.count() > 0 ? std::min(part / whole, 1.0) : 0);
}

std::string gpu_name(const Summary& summary, const analysis::Gpu& gpu) {
  std::string name = fmt::format("GPU {}", gpu.device.number);
  if (summary.processes.size() > 1)
    name +=
        gpu.rank ? fmt::format(" of rank {}", *gpu.rank) : fmt::format(" of process {}", gpu.pid);
  return name;
}

void draw_gpus(Printer& out, const Summary& summary, const ViewOptions& options) {
  Table gpus{{{"busy"}, {"share"}, {"overlapping"}, {"GPU"}}, {}};
  Table streams{{{"time"}, {"launches"}, {"beside other work"}, {"stream"}}, {}};
  for (const analysis::Gpu& gpu : summary.device.gpus) {
    const model::Device& device = gpu.device;
    gpus.rows.push_back({time_text(device.busy), share_of(device.busy, gpu.wall),
                         time_text(device.overlapped),
                         fmt::format("{}, {}{}", gpu_name(summary, gpu), device.name,
                                     gpu.sharers > 1 ? ", shared" : "")});
    for (const model::Stream& stream : device.streams) {
      streams.rows.push_back(
          {time_text(stream.total), count_text(stream.launches),
           share_of(stream.overlapped, stream.total),
           fmt::format("{} on {}", stream.id ? std::to_string(*stream.id) : "all others",
                       gpu_name(summary, gpu))});
    }
  }
  draw_top(out, std::move(gpus), options);
  out.paragraph(fmt::format("Shares of GPUs are of wall time. Timed by {}.", summary.device.tracer),
                Ink::faint);
  out.heading("Streams");
  draw_top(out, std::move(streams), options);
}

void draw_idle_causes(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("While a GPU was idle");
  Table table{{{"time"}, {"share"}, {"the host was in"}}, {}};
  for (const auto& [name, time] : idle_causes(summary, true)) {
    table.rows.push_back({time_text(time), share_text(summary.share_of_gpus(time)), name});
  }
  draw_top(out, std::move(table), options, 12);
}

std::string extents_text(const std::array<std::uint32_t, 3>& extents) {
  const std::ptrdiff_t used = extents[2] != 1 ? 3 : extents[1] != 1 ? 2 : 1;
  return fmt::to_string(fmt::join(extents.begin(), extents.begin() + used, "×"));
}

void draw_work(Printer& out, const Summary& summary, const ViewOptions& options) {
  Table kernels{{{"time"},
                 {"share"},
                 {"launches"},
                 {"median"},
                 {"grid "},
                 {"block"},
                 {"registers"},
                 {"shared"},
                 {"kernel"}},
                {}};
  Table transfers{{{"time"},
                   {"share"},
                   {"count"},
                   {"bytes"},
                   {"bandwidth"},
                   {"direction", Column::Align::left},
                   {"for"}},
                  {}};
  for (const DeviceWork& work : summary.device.work) {
    const analysis::Timing& timing = work.timing;
    const std::string time = time_text(timing.total);
    const std::string share = share_text(summary.share_of_gpus(timing.charged));
    if (work.kind != Kind::device_kernel) {
      transfers.rows.push_back({time, share, count_text(timing.calls), size_text(work.bytes),
                                bandwidth_text(work.bytes, timing.total), std::string(work.name),
                                owner_text(work, options)});
      continue;
    }
    std::string name = owner_text(work, options);
    if (options.full_names || !is_owned(work))
      name = fmt::format("{} ({})", shown_name(work.symbol, work.name, options), name);
    kernels.rows.push_back({time, share, count_text(timing.calls), time_text(timing.median),
                            extents_text(work.shape.grid) + (work.shapes_differ ? "*" : " "),
                            extents_text(work.shape.block), count_text(work.shape.registers),
                            size_text(work.shape.shared_bytes), name});
  }
  out.heading("Kernels on the GPU");
  draw_top(out, std::move(kernels), options);
  out.paragraph(
      "A Kokkos kernel that launches several has a row for each. * The longest of several shapes.",
      Ink::faint);
  if (summary.device.empty_kernel > Seconds{}) {
    out.paragraph(fmt::format("An empty kernel takes {} here. Kernels' times leave that out; "
                              "their shares include it.",
                              time_text(summary.device.empty_kernel)),
                  Ink::faint);
  } else if (summary.device.backend == analysis::Backend::hip) {
    out.paragraph("Each time includes the launch's start on the GPU.", Ink::faint);
  } else {
    out.paragraph(
        "Each time includes the launch's start on the GPU, about a microsecond. quern measures "
        "that in Kokkos::finalize.",
        Ink::faint);
  }
  out.heading("Transfers");
  draw_top(out, std::move(transfers), options);
}

void draw_driver_calls(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading(fmt::format("{} calls on the host", summary.device.runtime_name()));
  Table table{{{"time"}, {"of host"}, {"calls"}, {"median"}, {"max"}, {"driver function"}}, {}};
  for (const auto& [function, timing] : summary.device.calls) {
    table.rows.push_back({time_text(timing.total), share_text(summary.share_of_run(timing.total)),
                          count_text(timing.calls), time_text(timing.median), time_text(timing.max),
                          shown_name(function)});
  }
  draw_top(out, std::move(table), options);
}

}  // namespace

std::string cards_text(const Summary& summary) {
  const analysis::DeviceSummary& device = summary.device;
  const bool is_one = device.cards == 1;
  std::string text =
      is_one ? std::string(device.gpus.front().device.name) : count_text(device.cards, "GPU");
  if (device.most_sharers > 1)
    text += fmt::format(", shared by {}{} processes", is_one ? "" : "up to ", device.most_sharers);
  return text;
}

bool is_owned(const DeviceWork& work) { return work.owner_kind && work.owner_kind != Kind::region; }

std::string owner_text(const DeviceWork& work, const ViewOptions& options) {
  if (!work.owner_kind) return "outside all regions";
  return (is_owned(work) ? "" : "in ") + shown_name(work.owner_label, work.owner_name, options);
}

std::vector<std::pair<std::string, Seconds>> idle_causes(const Summary& summary, bool in_detail) {
  std::map<std::string, Seconds> times;
  for (const analysis::IdleCause& cause : summary.device.idle) {
    std::string name = "code outside all regions";
    if (cause.path) {
      const analysis::Path& path = summary.at(*cause.path);
      const char* tag = path.kind == Kind::region                                ? "the code of "
                        : path.kind == Kind::fence                               ? "fence "
                        : path.device > Seconds{} && model::is_kernel(path.kind) ? "launching "
                                                                                 : "";
      name = tag + shown_name(path.name);
      if (in_detail && !cause.device_call.empty()) name += fmt::format(": {}", cause.device_call);
      if (in_detail && path.region)
        name += fmt::format(" (in {})", shown_name(summary.at(*path.region).name));
    }
    times[name] += cause.time;
  }
  const char* untraced = !summary.complete                 ? "start-up, or not recorded"
                         : summary.device.is_partly_fenced ? "start-up, exit, and between fences"
                                                           : "start-up and exit";
  if (summary.device.idle_unexplained > Seconds{})
    times[untraced] = summary.device.idle_unexplained;
  std::vector<std::pair<std::string, Seconds>> causes(times.begin(), times.end());
  analysis::sort_stably(causes, [](const auto& a, const auto& b) { return a.second > b.second; });
  return causes;
}

void draw_gpu(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("GPUs");
  if (summary.device.gpus.empty())
    return out.paragraph(
        summary.device.tracer.empty()
            ? "No GPU was traced. That needs a Kokkos with CUDA, or one with HIP and --gpu=trace."
            : "The GPU was traced, and did no work.");
  draw_gpus(out, summary, options);
  draw_idle_causes(out, summary, options);
  draw_work(out, summary, options);
  draw_driver_calls(out, summary, options);
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
#include "analysis/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/stable_order.hpp"
#include "analysis/totals/ranks.hpp"
#include "format/run.hpp"
#include "options/values.hpp"

namespace quern::analysis {
namespace {

using model::Anomaly;

struct AnomalyRule {
  Anomaly anomaly;
  std::string_view code;
  std::string_view what;
  std::string_view subject;  ///< the words before the label, when there is one
  std::string_view then;
  bool natural_after_fork = false;  ///< a child may end what its parent began
};

constexpr std::array anomaly_rules{
    AnomalyRule{Anomaly::unbalanced_pop, "unbalanced-pop",
                "popRegion was called with no region open", ", first after the end of",
                "Remove the extra pop.", true},
    AnomalyRule{Anomaly::unmatched_end, "unmatched-end",
                "A kernel, fence or copy ended that had not begun on that thread", "",
                "The end was ignored.", true},
    AnomalyRule{Anomaly::out_of_order_end, "out-of-order-end",
                "A call ended while a later one was still open", ", first around",
                "Each keeps its own duration; use sections for intervals that overlap."},
    AnomalyRule{Anomaly::unmatched_free, "unmatched-free",
                "Memory was freed that was not seen allocated", ", first as",
                "Totals leave it out.", true},
    AnomalyRule{Anomaly::reused_address, "reused-address",
                "An address was allocated again without a free", ", first that of",
                "The earlier allocation counts as freed."},
    AnomalyRule{Anomaly::section_misuse, "section-misuse",
                "A section was started twice, stopped while idle, or used without existing",
                ", first", "Pair each start with one stop.", true},
    AnomalyRule{Anomaly::label_cut, "label-cut", "A label was longer than 1 MiB", "",
                "It was cut there."},
    AnomalyRule{Anomaly::label_folded, "too-many-labels",
                "The profile had no room for more labels or call paths", "",
                "Their calls and time are under \"(other labels)\". Keep step numbers out of "
                "labels, or raise --max-profile-mib."},
    AnomalyRule{Anomaly::event_dropped, "events-dropped",
                "Some events found no room in the profile and were not recorded", "",
                "Look for regions that are pushed and never popped, or raise --max-profile-mib."},
    AnomalyRule{
        Anomaly::write_failed, "write-failed",
        "The profile could not grow: the disk was nearly full, or the run had been moved", "",
        "Labels that were new meanwhile are under \"(other labels)\" or missing; the rest is "
        "exact."},
    AnomalyRule{Anomaly::sketch_missing, "no-percentiles",
                "The profile had no room for a call path's histogram", ", first that of",
                "There the mean stands in for the median and the tail. Raise --max-profile-mib."},
    AnomalyRule{Anomaly::device_record_dropped, "device-records-dropped",
                "The GPU's tracer dropped records", "", "GPU times are too low by that work."},
    AnomalyRule{Anomaly::device_work_unfinished, "device-work-unfinished",
                "GPU work had not finished when the process ended, or its times were lost in a "
                "device error",
                "", "GPU times leave it out."},
    AnomalyRule{Anomaly::thread_not_traced, "threads-not-traced",
                "Some threads found no room for their part of the trace", "",
                "They are in the profile, but not in the timeline."},
    AnomalyRule{Anomaly::mpi_unknown, "mpi-unknown",
                "The program's MPI is neither Open MPI nor of MPICH's family", "",
                "Its calls are timed, but have no bytes or peers."},
    AnomalyRule{Anomaly::sample_dropped, "samples-dropped",
                "Samples came faster than they could be stored", "",
                "The busiest moments lack them. Lower --sample-hz."},
    AnomalyRule{Anomaly::stack_cut, "stacks-cut", "The profile had no room for more sampled stacks",
                "",
                "New ones are counted in their callers, or not at all. Raise --max-profile-mib."},
    AnomalyRule{Anomaly::thread_not_sampled, "threads-not-sampled",
                "A busy thread could not be sampled", "",
                "It blocks SIGURG, or the program is linked statically, or there are more threads "
                "than 4,096 or than ulimit -i allows timers."},
    AnomalyRule{Anomaly::sample_signal_taken, "sampling-displaced",
                "The program handles or ignores SIGURG, which the sampler needs", "",
                "From then on there are no samples."},
    AnomalyRule{Anomaly::counters_closed, "counters-closed",
                "The program closed or had used up the descriptors through which counters are read",
                "", "Some kernels lack those counts."},
    AnomalyRule{Anomaly::experiments_stopped, "experiments-stopped",
                "The profile had no room for more experiments", "", "Raise --max-profile-mib."},
    AnomalyRule{Anomaly::counter_not_finite, "counter-not-finite",
                "A counter was set to infinity or NaN", ", first", "Such values were left out."},
};

std::string quoted(std::string_view label) {
  constexpr std::size_t longest = 80;
  if (label.size() <= longest) return fmt::format("\"{}\"", label);
  std::size_t cut = longest;
  while (cut > longest - 3 && (static_cast<unsigned char>(label[cut]) & 0xC0U) == 0x80U)
    --cut;  // UTF-8
  return fmt::format("\"{}…\"", label.substr(0, cut));
}

std::string who(const Process& process) {
  return process.rank ? fmt::format("Rank {}", *process.rank)
                      : fmt::format("Process {}", process.pid);
}

std::string_view word_for(Kind kind) {
  if (model::is_kernel(kind)) return "kernel ";
  if (kind == Kind::fence) return "fence ";
  return kind == Kind::section ? "section " : "region ";
}

// Innermost first, since that is where to look.
std::string whereabouts(const std::vector<Process::Open>& open) {
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t step = 0; step < std::min(open.size(), most); ++step) {
    const Process::Open& call = open[open.size() - 1 - step];
    if (step > 0) text += ", ";
    text += call.kind == Kind::copy || call.kind == Kind::device_call || call.kind == Kind::mpi_call
                ? std::string(call.name.substr(0, 160))
                : std::string(word_for(call.kind)) + quoted(call.name);
  }
  return open.size() > most ? fmt::format("{} and {} more", text, open.size() - most) : text;
}

bool may_lack_last_calls(const model::Process& process) {
  const auto host_copy = process.value_of(format::key::host_copy);
  return process.snapshot && !process.exited && (!host_copy || !host_copy->empty());
}

void warn_about_host_copy(const model::Process& process, const Process& summarised,
                          std::vector<Warning>& warnings) {
  const std::string_view path = process.value_of(format::key::host_copy).value_or("");
  if (path.empty() || process.running) return;
  add_warning(warnings, "host-copy", 1,
              fmt::format("{} kept the calls after its last snapshot in {}:{}. Once it has ended, "
                          "copy that file into the run, or read the run on that host.",
                          who(summarised), process.host, path));
}

void warn_about_ending(const model::Process& process, const Process& summarised,
                       std::vector<Warning>& warnings) {
  const std::string inside =
      summarised.open.empty() ? "" : " It was inside " + whereabouts(summarised.open) + ".";
  if (process.damage) {
    add_warning(warnings, "damaged-profile", 1,
                fmt::format("{} is damaged: {}. The report holds what could be read.",
                            process.file.string(), *process.damage));
  } else if (!summarised.complete) {
    const char* fate = process.exited && process.finalised ? "exited"
                       : process.exited  ? "exited without calling Kokkos::finalize"
                       : process.running ? "is still running"
                       : process.has_known_end
                           ? "was killed, crashed or called _exit"
                           : "was killed, crashed, called _exit or is still running";
    add_warning(warnings, "incomplete", 1,
                fmt::format("{} {}.{} Its finished calls are counted{}.{}", who(summarised), fate,
                            inside, may_lack_last_calls(process) ? " up to its last snapshot" : "",
                            process.has_known_end
                                ? ""
                                : " Its end was not seen, so all times stop at its last event."));
  } else if (!summarised.open.empty()) {
    add_warning(warnings, "left-open", summarised.open.size(),
                fmt::format("{} ended with {} still open. Unfinished calls run to the end and are "
                            "not counted as calls; add the missing pop or stop.",
                            who(summarised), whereabouts(summarised.open)));
  }
}

void warn_if_untimely(const model::Process& process, const model::Untimely& untimely,
                      std::string_view code, std::string_view when,
                      std::vector<Warning>& warnings) {
  if (!untimely.example) return;
  add_warning(warnings, code, untimely.paths,
              fmt::format("Kokkos events arrived {}, such as {}. They are counted.", when,
                          quoted(model::split_fields(process.at(*untimely.example).label).back())));
}

void warn_about_trace(const model::Trace& trace, const Process& summarised,
                      std::vector<Warning>& warnings) {
  constexpr std::array<std::string_view, 4> reasons{
      "",
      "it reached its size limit. Raise --trace-mib, or choose a part with --trace-region, "
      "--trace-time or --trace-last",
      "the disk was nearly full", "it could not be written"};
  const format::Trace& extent = trace.extent;
  const auto seconds_at = [&](format::Ticks moment) {
    return static_cast<double>(moment - trace.process_started_at) /
           static_cast<double>(trace.ticks_per_second);
  };
  if (extent.stop != format::TraceStop::none) {
    add_warning(
        warnings, "trace-stopped", trace.calls_after_stop,
        fmt::format("The profile is whole, but the trace stops at {:.3g} s of {:.3g} s, {} calls "
                    "before the end, because {}.",
                    seconds_at(extent.until), summarised.duration.count(), trace.calls_after_stop,
                    reasons[static_cast<std::size_t>(extent.stop)]));
  }
  if (extent.ring_is_short != 0) {
    add_warning(warnings, "trace-ring-short", 1,
                "The trace holds less than --trace-last asks for. Raise --trace-mib, or leave "
                "calls out with --trace-exclude.");
  }
  const auto warn_unmatched = [&](std::string_view what) {
    add_warning(warnings, "trace-unmatched", 1, fmt::format("{}: {}", who(summarised), what));
  };
  if (extent.awaits_region != 0 || extent.from == format::never) {
    warn_unmatched(
        "the instance that --trace-region names never began. quern report --tree lists the regions "
        "and their calls.");
  } else if (extent.awaits_match != 0) {
    warn_unmatched(
        "no call passed the trace's filters. They match labels, which quern report --full-names "
        "shows.");
  } else if (trace.threads.empty() && summarised.open.empty()) {
    warn_unmatched("no event was in the trace's window.");
  }
}

void warn_if_messages_are_unmatched(Summary& summary) {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  for (const Rank& rank : summary.job.ranks) {
    sent += rank.sent_messages;
    received += rank.received_messages;
  }
  if (sent == received) return;
  add_warning(summary.warnings, "mpi-partly-seen", 1,
              fmt::format("Of {} messages seen sent, {} were seen received. The others were "
                          "cancelled, left unreceived, or received by a request that was freed or "
                          "came from MPICH's MPI_Isendrecv.",
                          sent, received));
}

void warn_about_callbacks(std::string_view value, std::vector<Warning>& warnings) {
  const auto fields = model::split_fields(value);
  const auto until_ms = fields.size() > 1 ? options::parse_number(fields[1]) : std::nullopt;
  add_warning(warnings, "callbacks-taken", 1,
              fmt::format("The program replaced or paused Kokkos' callbacks, as Trilinos' timers "
                          "do, so events may be missing{} ({}). Their time counts as outside "
                          "Kokkos. Turn those timers off{}.",
                          until_ms ? fmt::format(" from its first {} ms", *until_ms) : "",
                          fields.front().substr(0, 160),
                          until_ms ? ", or link Kokkos as a shared library" : ""));
}

// Ranks that were in the same place are named together, the fewest first: the odd one out is
// usually the cause.
void warn_about_ranks(Summary& summary) {
  for (const Job& job : summary.jobs) {
    const std::vector<std::int32_t>& missing = job.missing_ranks;
    if (missing.empty()) continue;
    const std::string ranks =
        ranks_text(missing) +
        (summary.jobs.size() > 1 ? fmt::format(" of job {}", job.number) : "");
    const char* they = missing.size() > 1 ? "they" : "it";
    add_warning(
        summary.warnings, "missing-ranks", missing.size(),
        summary.job.is_partly_profiled
            ? fmt::format("This run leaves out {}: {} ran without quern, or wrote to another run.",
                          ranks, they)
            : fmt::format("There is no profile of {}: {} ran without quern, died before a first "
                          "event, or could not write to the run.",
                          ranks, they));
  }
  std::map<std::string, std::vector<std::int32_t>> by_place;
  for (const Process& process : summary.processes) {
    if (!process.complete && process.rank)
      by_place[process.open.empty() ? "outside all regions" : "inside " + whereabouts(process.open)]
          .push_back(*process.rank);
  }
  const auto warning = std::find_if(summary.warnings.begin(), summary.warnings.end(),
                                    [](const Warning& each) { return each.code == "incomplete"; });
  if (by_place.empty() || warning == summary.warnings.end() || warning->count < 2) return;
  std::vector<std::pair<std::string, std::vector<std::int32_t>>> places(by_place.begin(),
                                                                        by_place.end());
  sort_stably(places,
              [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  const bool lacks_calls =
      std::any_of(summary.warnings.begin(), summary.warnings.end(),
                  [](const Warning& each) { return each.code == "host-copy"; });
  warning->message = fmt::format(
      "These ranks were killed, crashed or exited early, or are still running. Their finished "
      "calls are counted{}.",
      lacks_calls ? ", for some only up to their last snapshot" : "");
  constexpr std::size_t most_places = 12;
  for (std::size_t place = 0; place < std::min(places.size(), most_places); ++place)
    warning->details.push_back(
        fmt::format("{}: {}", ranks_text(places[place].second), places[place].first));
  if (places.size() > most_places)
    warning->details.push_back(
        fmt::format("others in {} more places; --rank N shows one", places.size() - most_places));
}

}  // namespace

void add_warning(std::vector<Warning>& warnings, std::string_view code, std::uint64_t count,
                 std::string message) {
  const auto known = std::find_if(warnings.begin(), warnings.end(),
                                  [code](const Warning& warning) { return warning.code == code; });
  if (known != warnings.end()) {
    known->count += count;
  } else {
    warnings.push_back({std::string(code), count, std::move(message), {}});
  }
}

void warn_about_process(const model::Process& process, const Process& summarised,
                        std::vector<Warning>& warnings) {
  warn_about_ending(process, summarised, warnings);
  warn_about_host_copy(process, summarised, warnings);
  if (process.trace) warn_about_trace(*process.trace, summarised, warnings);
  for (const model::AnomalyCount& entry : process.anomalies) {
    const auto* rule = std::find_if(
        anomaly_rules.begin(), anomaly_rules.end(),
        [&](const AnomalyRule& candidate) { return candidate.anomaly == entry.anomaly; });
    if (rule == anomaly_rules.end() || (rule->natural_after_fork && process.forked_from)) continue;
    const std::string subject =
        entry.subject ? fmt::format("{} {}", rule->subject,
                                    quoted(model::split_fields(*entry.subject).back()))
                      : "";
    add_warning(warnings, rule->code, entry.count,
                fmt::format("{}{}. {}", rule->what, subject, rule->then));
  }
  warn_if_untimely(process, process.before_initialising, "before-initialize",
                   "before Kokkos::initialize", warnings);
  warn_if_untimely(process, process.after_finalising, "after-finalize", "after Kokkos::finalize",
                   warnings);
  if (const auto reason = process.value_of(format::key::device_fallback)) {
    add_warning(warnings, "device-fallback", 1,
                fmt::format("GPU work was timed by fences, which slow short kernels and keep "
                            "streams from overlapping, because {}.",
                            *reason));
  }
  if (const auto reason = process.value_of(format::key::no_gpu_counters)) {
    add_warning(
        warnings, "no-gpu-counters", 1,
        fmt::format("Verdicts that need the GPU's counters may be missing, because {}.", *reason));
  }
  if (const auto limit = process.number_of(format::key::fences_stopped)) {
    add_warning(warnings, "fences-stopped", 1,
                fmt::format("A fence waited {} s for the GPU, so from then on only launches were "
                            "timed. Either a kernel waits for later work, or it is that long; for "
                            "the second, raise --fence-limit-s.",
                            *limit));
  }
  if (const auto taken = process.value_of(format::key::callbacks_taken))
    warn_about_callbacks(*taken, warnings);
  if (const auto reason = process.value_of(format::key::sample_fallback)) {
    add_warning(warnings, "sample-rate", 1,
                fmt::format("Samples were paced by a timer, {} a second. A higher rate needs perf "
                            "events, which were refused because {}.",
                            process.value_of(format::key::sample_hz).value_or("?"), *reason));
  }
  if (const auto reason = process.value_of(format::key::no_software_counters)) {
    add_warning(warnings, "no-counters", 1,
                fmt::format("No counters could be read, because {}.", *reason));
  } else if (const auto lack = process.value_of(format::key::no_hardware_counters)) {
    add_warning(
        warnings, "no-hardware-counters", 1,
        fmt::format("There are no counts of cycles, instructions or misses, because {}.", *lack));
  }
  if (const auto tool = process.value_of(format::key::displaced_tool)) {
    add_warning(
        warnings, "tool-displaced", 1,
        fmt::format(
            "The command chose the Kokkos tool {}. Kokkos loads one tool, so quern took its place.",
            quoted(*tool)));
  }
}

void warn_about_run(Summary& summary, bool kokkos_was_heard) {
  if (summary.complete && summary.job.missing_ranks.empty() && !summary.only_some_ranks &&
      !summary.only_region && summary.path.extension() != format::profile_extension)
    warn_if_messages_are_unmatched(summary);
  warn_about_ranks(summary);
  const auto unfenced =
      std::count_if(summary.kernels.begin(), summary.kernels.end(), [](const Kernel& kernel) {
        return !format::is_synchronous(kernel.backend) && !kernel.fenced && !kernel.device;
      });
  if (unfenced > 0) {
    add_warning(summary.warnings, "launch-time-only", static_cast<std::uint64_t>(unfenced),
                "Some device kernels were not waited for, so their times are those of the launch. "
                "That is so with --gpu=launch or --forward, and where a fence could harm the "
                "program, as during stream capture.");
  }
  if (summary.processes.empty()) {
    summary.warnings.push_back(
        {"no-events",
         1,
         "The command sent no Kokkos event. Likely causes:",
         {"it does not use Kokkos, or ended before Kokkos::initialize "
          "(--sample-from=start samples any program);",
          "its Kokkos was built without libdl (Kokkos_ENABLE_LIBDL, or "
          "TPL_ENABLE_DLlib in Trilinos), or it is linked fully statically;",
          "it picks another tool, by --kokkos-tools-libs or in its source;",
          "it runs where quern's environment or files do not reach: under "
          "sudo, env -i or srun --export=NONE, in a container, or on another host;",
          "the recorder could not write to the run, and said so above."}});
  } else if (!kokkos_was_heard) {
    add_warning(summary.warnings, "no-events", 1,
                "Annotations or MPI calls arrived, but no Kokkos event. If the program uses "
                "Kokkos, it ended before Kokkos::initialize, it picked another tool, or its "
                "Kokkos was built without libdl. Without quern run, a Kokkos before 3.7 needs "
                "KOKKOS_PROFILE_LIBRARY in place of KOKKOS_TOOLS_LIBS.");
  }
}

}  // namespace quern::analysis

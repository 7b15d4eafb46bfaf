// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/explainer.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/explain/footprint.hpp"
#include "analysis/explain/reading_totals.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {

/// What one process has on one kernel.
struct Explainer::Calls {
  std::vector<const model::Observation*> observations;
  Seconds total{};
  Seconds costliest_path{};
  std::vector<double> durations_s;  ///< a sample of that path's calls
  Seconds cpu{};                    ///< of all samples, of which the observations are a part
  bool has_all_threads = true;      ///< it is launched by the main thread, and not inside a kernel
  Backend backend = Backend::serial;
  model::EventCounts counts{};
};

namespace {

constexpr std::size_t least_observations = 10;
constexpr std::size_t most_decoded = 600;  // give a share to within 2 points

// A sample's time may be this much later than the moment that it shows.
constexpr auto signal_delay = std::chrono::microseconds(100);

struct ThreadTime {
  Seconds working{};
  Seconds waiting{};
  Seconds held_up{};   ///< late in the few longest calls, as when one thread has lost its CPU
  double samples = 0;  ///< of work
};

// Threads may spin while they wait, and be sampled there. If they sleep, or share their CPUs with
// others, the difference between their work remains.
void add_waiting(const std::map<std::int32_t, ThreadTime>& threads, Seconds wall, double scale,
                 KernelEvidence& evidence) {
  ThreadTime all;
  ThreadTime busiest;
  for (const auto& [id, thread] : threads) {
    all.working += thread.working;
    all.waiting += thread.waiting;
    all.held_up += thread.held_up;
    if (thread.working > busiest.working) busiest = thread;
  }
  if (evidence.threads < 2 || busiest.samples == 0) return;
  const auto count = static_cast<double>(evidence.threads);
  const bool were_on_cpus = scale * (all.working + all.waiting + all.held_up) > 0.8 * count * wall;
  const double spinning = were_on_cpus ? all.waiting / (all.working + all.waiting) : 0;
  // The greatest of several counts is above their mean by chance alone.
  const double chance = std::sqrt(2 * std::log(count) / busiest.samples);
  const double uneven = 1 - all.working / (count * busiest.working);
  evidence.waiting = std::max(spinning, uneven > 1.5 * chance ? uneven : 0);

  if (busiest.samples < 2 * least_observations) return;
  // A thread without work may yet be sampled once, as it learns that.
  const auto at_work = std::count_if(threads.begin(), threads.end(), [&](const auto& entry) {
    return entry.second.samples > 1 && entry.second.working > 0.005 * busiest.working;
  });
  evidence.threads_without_work =
      evidence.threads - std::min(static_cast<std::uint32_t>(at_work), evidence.threads);
}

// Where calls differ in size, the samples and so the footprint are mostly of the large ones.
Seconds usual_call(const std::vector<double>& durations_s,
                   const std::vector<const model::Observation*>& observations) {
  std::vector<double> moments;
  moments.reserve(observations.size());
  for (const model::Observation* each : observations) moments.push_back(each->since_launch.count());
  const Seconds middle(median(durations_s));
  const Seconds sampled(std::min(2 * median(std::move(moments)), quantile(durations_s, 1)));
  return sampled > 1.5 * middle + signal_delay ? sampled : middle;
}

void add_counts(const model::EventCounts& counts, KernelEvidence& evidence) {
  const auto count_of = [&](std::size_t index) {
    return static_cast<double>(counts[index].value_or(0));
  };
  static_assert(format::countables[0].name == "cycles" &&
                format::countables[1].name == "instructions" &&
                format::countables[2].name == "cache_misses");
  if (count_of(0) == 0 || count_of(1) == 0) return;
  evidence.instructions_per_cycle = count_of(1) / count_of(0);
  if (counts[2]) evidence.misses_per_thousand = 1000 * count_of(2) / count_of(1);
}

double host_view_bytes_of(const model::Process& process) {
  double bytes = 0;
  for (const model::Space& space : process.spaces)
    bytes += format::is_device_space(space.name) ? 0 : static_cast<double>(space.peak_bytes);
  return bytes;
}

}  // namespace

void Explainer::add_text(std::vector<SourceLine>& lines) {
  constexpr std::uint32_t surroundings = 2;
  std::map<std::tuple<std::string_view, std::uint32_t, std::string_view>, SourceLine> shown;
  for (const SourceLine& line : lines)
    shown[{line.code.file, line.code.line, line.code.function}] = line;
  for (const SourceLine& hot : lines) {
    if (hot.code.line == 0 || hot.code.line > UINT32_MAX - 2 * surroundings) continue;
    for (std::uint32_t number = std::max(hot.code.line, surroundings + 1) - surroundings;
         number <= hot.code.line + surroundings; ++number) {
      const std::string* text = inputs_.text_of(std::string(hot.code.file), number);
      if (text == nullptr) continue;
      SourceLine& line = shown[{hot.code.file, number, {}}];
      line.code = hot.code;
      line.code.line = number;
      line.text = labels_.keep(*text);
    }
  }
  lines.clear();
  for (const auto& [place, line] : shown) lines.push_back(line);
}

KernelEvidence Explainer::evidence_of(const model::Process& process, const Calls& calls) {
  KernelEvidence evidence;
  evidence.rank = process.rank;
  explain::ReadingTotals totals(labels_);
  explain::FootprintEstimator footprint;
  std::map<std::int32_t, ThreadTime> threads;
  Seconds observed{};
  evidence.call = usual_call(calls.durations_s, calls.observations);
  const Seconds longest_ordinary =
      std::max(Seconds(quantile(calls.durations_s, 0.9)), evidence.call) + signal_delay;
  const std::size_t count = calls.observations.size();
  for (std::size_t index = 0; index < count; ++index) {
    const model::Observation& observation = *calls.observations[index];
    const bool decodes = index * most_decoded % count < most_decoded;
    const explain::Reading reading = reader_.read(process, observation, decodes);
    observed += observation.cpu;
    if (reading.state == explain::Reading::State::elsewhere) continue;
    ThreadTime& thread = threads[observation.thread];
    const bool is_waiting = reading.state == explain::Reading::State::waiting;
    if (observation.since_launch > longest_ordinary) {
      thread.held_up += observation.cpu;
    } else if (is_waiting) {
      thread.waiting += observation.cpu;
    } else {
      thread.working += observation.cpu;
      ++thread.samples;
    }
    if (is_waiting || !decodes) continue;
    ++evidence.samples;
    totals.add(reading, observation.cpu.count());
    footprint.add(observation, reading.blame.touches);
  }
  totals.finish(evidence);
  add_text(evidence.lines);

  const std::optional<std::uint32_t> available = process.number_of(format::key::openmp_threads);
  if (calls.has_all_threads) {
    evidence.threads = std::max(available.value_or(static_cast<std::uint32_t>(threads.size())), 1U);
    evidence.is_on_serial_backend = calls.backend == Backend::serial;
    if (evidence.is_on_serial_backend && !available) evidence.threads = 1;
    add_waiting(threads, calls.total, calls.cpu / observed, evidence);
  }
  evidence.footprint = footprint.finish();
  if (evidence.call < signal_delay / 10) evidence.footprint.bytes = 0;
  const auto bandwidth_for = [&](double bytes) {
    return explain::bandwidth_for(inputs_.bandwidths(), bytes, evidence.footprint.written,
                                  evidence.threads);
  };
  evidence.bandwidth = bandwidth_for(evidence.footprint.bytes > 0 ? evidence.footprint.bytes
                                                                  : evidence.footprint.most_bytes);
  evidence.cold_bandwidth = bandwidth_for(host_view_bytes_of(process));
  add_counts(calls.counts, evidence);
  return evidence;
}

std::map<Subject*, Explainer::Calls> Explainer::kernels_of(const model::Process& process,
                                                           const std::vector<Context>& contexts) {
  std::map<Subject*, Calls> kernels;
  std::vector<bool> is_main_threads;  // and in no kernel
  for (const model::Node& node : process.nodes) {
    Subject* subject = contexts[is_main_threads.size()].own;
    const bool is_outermost =
        node.parent ? is_main_threads[static_cast<std::size_t>(*node.parent)] : node.main_thread;
    is_main_threads.push_back(is_outermost && !model::is_kernel(node.kind));
    if (subject == nullptr || !model::is_kernel(node.kind) || node.calls == 0) continue;
    Calls& calls = kernels[subject];
    calls.total += node.total;
    if (node.total > calls.costliest_path) {
      calls.costliest_path = node.total;
      calls.durations_s.clear();
      for (const Seconds duration : node.sketch.samples)
        calls.durations_s.push_back(duration.count());
      if (calls.durations_s.empty())
        calls.durations_s = {node.total.count() / static_cast<double>(node.calls)};
    }
    calls.has_all_threads = calls.has_all_threads && is_outermost;
    calls.backend = node.backend;
  }
  return kernels;
}

void Explainer::add(const model::Process& process, const std::vector<Context>& contexts) {
  if (process.observations.empty()) return;
  std::map<Subject*, Calls> kernels = kernels_of(process, contexts);
  const auto calls_at = [&](model::NodeIndex node) {
    const auto found = kernels.find(contexts[static_cast<std::size_t>(node)].kernel);
    return found != kernels.end() ? &found->second : nullptr;
  };
  for (const model::Observation& observation : process.observations) {
    if (Calls* calls = calls_at(observation.kernel)) calls->observations.push_back(&observation);
  }
  for (const model::Stacks::Frame& frame : process.stacks.frames) {
    const auto node = frame.root.beside ? frame.root.beside : frame.root.node;
    if (Calls* calls = node ? calls_at(*node) : nullptr) calls->cpu += frame.cpu;
  }
  for (const auto& [node, counts] :
       process.event_counts.empty() ? process.spot_counts : process.event_counts) {
    Calls* calls = calls_at(node);
    for (std::size_t index = 0; calls != nullptr && index < counts.size(); ++index) {
      if (const auto count = counts[index])
        calls->counts[index] = calls->counts[index].value_or(0) + *count;
    }
  }

  for (const auto& [subject, calls] : kernels) {
    if (calls.observations.size() < least_observations || calls.total <= explained_[subject])
      continue;
    explained_[subject] = calls.total;
    KernelEvidence evidence = evidence_of(process, calls);
    KernelVerdict verdict = judge(evidence);
    subject->explanation =
        std::make_shared<Explanation>(Explanation{std::move(evidence), std::move(verdict)});
  }
}

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
#include "analysis/samples/sample_totals.hpp"

#include <fmt/format.h>

#include "analysis/warnings.hpp"

namespace quern::analysis {

void SampleTotals::add_stack(const FoldedStack& folded, std::optional<PathIndex> path,
                             const model::Stacks::Frame& frame) {
  Samples& samples = *summary_.samples;
  std::vector<CodeIndex> frames;

  for (const Code& code : folded.frames) {
    const auto [entry, is_new] =
        indices_.try_emplace(code, static_cast<CodeIndex>(indices_.size()));
    if (is_new) samples.code.push_back(code);

    frames.push_back(entry->second);
  }
  samples.addresses.resize(samples.code.size());
  for (std::size_t index = 0; summary_.causal && index < folded.sources.size(); ++index) {
    const model::Stacks::Frame* own = folded.sources[index];
    if (!own->module) continue;
    Labels& labels = *summary_.labels;
    samples.addresses[static_cast<std::size_t>(frames[index])].insert(
        {{labels.keep(own->module->path), labels.keep(own->module->build_id)}, own->address});
  }
  auto& [count, cpu] = stacks_[{path, std::move(frames), folded.thread}];
  count += frame.samples;
  cpu += frame.cpu;
  samples.count += frame.samples;
  samples.partial_count += frame.root.is_partial ? frame.samples : 0;
  samples.cpu += frame.cpu;
}

void SampleTotals::add(const model::Process& process, const Process& entry) {
  if (!process.value_of(format::key::sample_hz)) return;
  if (!summary_.samples) summary_.samples = std::make_shared<Samples>();
  summary_.samples->hz =
      std::max(summary_.samples->hz, process.number_of(format::key::sample_hz).value_or(0));
  summary_.samples->before_start +=
      std::chrono::milliseconds(process.number_of(format::key::sampled_from_ms).value_or(0));
  for (std::size_t index = 0; index < process.stacks.frames.size(); ++index) {
    const model::Stacks::Frame& frame = process.stacks.frames[index];
    if (frame.samples == 0) continue;
    const FoldedStack folded = folder_.fold(process, static_cast<model::FrameIndex>(index));
    const std::optional<PathIndex> path =
        folded.node ? entry.paths[static_cast<std::size_t>(*folded.node)] : std::nullopt;
    if (path || !summary_.only_region) add_stack(folded, path, frame);
  }
}

void SampleTotals::finish() {
  for (const auto& [key, totals] : stacks_) {
    const auto& [path, frames, thread] = key;
    summary_.samples->stacks.push_back({path, thread, frames, totals.first, totals.second});
  }
  if (const auto& missing = names_.missing_modules(); !missing.empty()) {
    add_warning(summary_.warnings, "no-symbols", missing.size(),
                fmt::format("Samples in {} have no names: the file is missing or has changed, or "
                            "this quern was built without libdw. Run quern pack where the program "
                            "ran, and the pack keeps them.",
                            *missing.begin()));
  }
}

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
#include "session/target_code.hpp"

#include <algorithm>
#include <map>

#include "analysis/names/type_names.hpp"
#include "analysis/samples/hot_spots.hpp"

namespace quern::session {
namespace {

bool is_target(const format::Target& target, const analysis::Code& code) {
  if (target.kind == format::TargetKind::line) return analysis::place_of(code) == target.label;
  return target.kind == format::TargetKind::function && code.function == target.label;
}

/// Addresses as `end` by `begin`.
using Stretches = std::map<std::uint64_t, std::uint64_t>;

Stretches search(const format::Target& target, symbols::Binary& binary,
                 const std::vector<std::uint64_t>& sampled) {
  const auto is_of_target = [&](const model::SourceFrame& frame) {
    return is_target(
        target, {analysis::short_name_of_function(frame.function), frame.file, frame.line, {}});
  };
  Stretches found;
  std::uint64_t searched_until = 0;
  for (const std::uint64_t address : sampled) {
    if (address < searched_until) continue;
    for (const auto [begin, end] : binary.function_around(address)) {
      searched_until = end;
      const model::SourceFrames frames = binary.frames_at(begin);
      if (std::none_of(frames.begin(), frames.end(), is_of_target)) continue;
      const bool continues = !found.empty() && found.rbegin()->second == begin;
      (continues ? found.rbegin()->second : found[begin]) = end;
    }
  }
  return found;
}

}  // namespace

std::vector<format::CodeRange> code_of(const format::Target& target,
                                       const analysis::Samples& samples,
                                       symbols::Binaries& binaries) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::uint64_t>> by_module;
  for (std::size_t index = 0; index < samples.code.size(); ++index) {
    if (!is_target(target, samples.code[index])) continue;
    for (const auto& [module, address] : samples.addresses[index])
      by_module[{module.path, module.build_id}].push_back(address);
  }
  std::vector<format::CodeRange> ranges;
  for (auto& [key, addresses] : by_module) {
    symbols::Binary* binary = binaries.find({key.first, key.second});
    if (binary == nullptr) continue;
    std::sort(addresses.begin(), addresses.end());
    for (const auto [begin, end] : search(target, *binary, addresses))
      ranges.push_back({std::string(key.first), begin, end});
  }
  return ranges;
}

}  // namespace quern::session

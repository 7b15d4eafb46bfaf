// SPDX-License-Identifier: Apache-2.0
// What `quern causal` asks of the processes that it runs. It is a file in the run while they do,
// and never stored. A process works out each experiment from the plan and its count of steps, so
// ranks agree without a message.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "format/causal.hpp"

namespace quern::format {

struct CodeRange {
  std::string module;  ///< its path
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Target {
  TargetKind kind = TargetKind::none;
  std::string label;
  std::vector<CodeRange> code;  ///< of a function or a line
};

struct Plan {
  std::uint32_t serial = 0;
  PointKind point_kind = PointKind::throughput;
  std::string point;
  std::optional<std::string> latency;
  std::uint64_t settling_steps = 0;  ///< of each experiment, before those that are measured
  std::uint64_t steps = 1;

  /// Ranks cannot tell each other when they are in the target, so all of them act as if one always
  /// were. That slows everything but the target, which comes to the same.
  bool is_in_step = false;

  std::vector<std::uint8_t> percents;  ///< half of the rounds have the first
  std::vector<Target> targets;         ///< with none, the experiments are over
  std::vector<Target> only_timed;      ///< kernels and regions that need no speed-up of their own
};

struct Trial {
  std::optional<std::size_t> target;
  std::uint8_t percent;
};

/// Experiments come in rounds at one speed-up: a few targets and a control, in a random order. In
/// step there is also a baseline, since a control is slowed too.
inline Trial trial_of(const Plan& plan, std::uint32_t execution, std::uint64_t number) {
  const auto draw = [&](std::uint64_t bits) {
    bits += (std::uint64_t{plan.serial} << 20U | execution) << 32U;
    for (int round = 0; round < 3; ++round) {
      bits *= 0x9E3779B97F4A7C15U;
      bits ^= bits >> 29U;
    }
    return bits;
  };
  const std::uint64_t targets = std::min<std::uint64_t>(plan.targets.size(), 3);
  const std::uint64_t size = targets + (plan.is_in_step ? 2 : 1);
  const std::uint64_t round = number / size + draw(0) % 1000;
  const std::uint64_t lot = draw(round + 1);
  const std::uint64_t place = (number + lot % size) % size;
  const std::size_t others = plan.percents.size() - 1;
  const std::uint8_t percent =
      plan.percents[others == 0 || (lot >> 16U) % 2 == 0 ? 0 : 1 + (lot >> 32U) % others];
  if (place < targets) return {(round * targets + place) % plan.targets.size(), percent};
  return {std::nullopt, place == targets && plan.is_in_step ? percent : std::uint8_t{0}};
}

namespace plan_coding {

/// One description of the layout serves both directions. A coder has `number`, `text` and `size`.
template <typename Coder>
void code(Coder& coder, Plan& plan) {
  coder.number(plan.serial);
  coder.number(plan.point_kind);
  coder.text(plan.point);
  bool has_latency = plan.latency.has_value();
  coder.number(has_latency);
  if (has_latency) coder.text(plan.latency ? *plan.latency : plan.latency.emplace());
  coder.number(plan.settling_steps);
  coder.number(plan.steps);
  coder.number(plan.is_in_step);
  coder.size(plan.percents);
  for (std::uint8_t& percent : plan.percents) coder.number(percent);
  for (std::vector<Target>* targets : {&plan.targets, &plan.only_timed}) {
    coder.size(*targets);
    for (Target& target : *targets) {
      coder.number(target.kind);
      coder.text(target.label);
      coder.size(target.code);
      for (CodeRange& range : target.code) {
        coder.text(range.module);
        coder.number(range.begin);
        coder.number(range.end);
      }
    }
  }
}

struct Writer {
  std::string bytes;

  template <typename Number>
  void number(Number value) {
    const auto word = static_cast<std::uint64_t>(value);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  template <typename List>
  void size(const List& list) {
    number(list.size());
  }
  void text(const std::string& value) {
    size(value);
    bytes += value;
  }
};

struct Reader {
  std::string_view bytes;
  bool is_sound = true;

  template <typename Number>
  void number(Number& value) {
    std::uint64_t word = 0;
    is_sound = is_sound && bytes.size() >= sizeof word;
    if (is_sound) bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&word), sizeof word));
    value = static_cast<Number>(word);
  }
  template <typename List>
  void size(List& list) {
    std::size_t count = 0;
    number(count);
    is_sound = is_sound && count <= bytes.size();
    list.resize(is_sound ? count : 0);
  }
  void text(std::string& value) {
    size(value);
    bytes.remove_prefix(bytes.copy(value.data(), value.size()));
  }
};

}  // namespace plan_coding

/// An experiment may take 1 / (1 - speed-up) times as long, so one of 100% might never end.
inline constexpr std::uint8_t max_percent = 90;

inline constexpr std::size_t max_plan_bytes = std::size_t{16} << 20U;

inline std::string encode(Plan plan) {
  plan_coding::Writer writer;
  plan_coding::code(writer, plan);
  return std::move(writer.bytes);
}

/// Nothing if the bytes are no plan, or one that could hold a program up for good.
inline std::optional<Plan> decode_plan(std::string_view bytes) {
  plan_coding::Reader reader{bytes};
  Plan plan;
  plan_coding::code(reader, plan);
  const bool is_sound =
      reader.is_sound && reader.bytes.empty() && plan.steps > 0 &&
      std::max(plan.steps, plan.settling_steps) < std::uint64_t{1} << 48U &&
      !plan.percents.empty() &&
      *std::max_element(plan.percents.begin(), plan.percents.end()) <= max_percent;
  return is_sound ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace quern::format

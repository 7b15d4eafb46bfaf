// SPDX-License-Identifier: Apache-2.0
#include "model/explain_inputs.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "model/symbols.hpp"

namespace quern::model {
namespace {

constexpr std::size_t most_explain_bytes = std::size_t{64} << 20U;

// Not get<>(), which would convert any floating-point number, in range or not.
std::uint64_t whole_number_of(const nlohmann::json& value) {
  return value.get_ref<const nlohmann::json::number_unsigned_t&>();
}

}  // namespace

ExplainInputs ExplainInputs::read(const File& file) {
  using nlohmann::json;
  const auto damaged = [&] {
    return UnreadableFile(fmt::format("{} is damaged", file.path.string()));
  };
  try {
    const json stored = json::parse(file.read_whole(most_explain_bytes));
    ExplainInputs inputs;
    for (const json& entry : stored.at("functions")) {
      MachineCode code{whole_number_of(entry.at(1)), {}};
      for (const json& byte : entry.at(2)) code.bytes += static_cast<char>(whole_number_of(byte));
      if (code.bytes.size() > most_function_bytes) throw damaged();
      inputs.functions_[entry.at(0).get<std::string>()][code.begin] = code;
    }
    for (const json& entry : stored.at("lines")) {
      const auto line = static_cast<std::uint32_t>(whole_number_of(entry.at(1)));
      inputs.lines_[{entry.at(0).get<std::string>(), line}] = entry.at(2).get<std::string>();
    }
    for (const json& entry : stored.at("bandwidths")) {
      const auto [size, read, updated] = entry.get<std::array<double, 3>>();
      const double before =
          inputs.bandwidths_.empty() ? 0 : inputs.bandwidths_.back().working_set_bytes;
      if (size <= before || read < 1 || updated < 1) throw damaged();
      inputs.bandwidths_.push_back({size, read, updated});
    }
    return inputs;
  } catch (const json::exception&) {
    throw damaged();
  }
}

const MachineCode* ExplainInputs::function_at(const Module& module, std::uint64_t address) {
  auto& functions = functions_[key_of(module)];
  if (const auto after = functions.upper_bound(address); after != functions.begin()) {
    const MachineCode& code = std::prev(after)->second;
    if (address - code.begin < code.bytes.size()) return &code;
  }
  const auto code = sources_.function_at ? sources_.function_at(module, address) : std::nullopt;
  if (!code) return nullptr;
  has_grown_ = true;
  return &functions.try_emplace(code->begin, *code).first->second;
}

const std::string* ExplainInputs::text_of(const std::string& file, std::uint32_t line) {
  if (const auto known = lines_.find({file, line}); known != lines_.end()) return &known->second;
  const auto text = sources_.text_of ? sources_.text_of(file, line) : std::nullopt;
  if (!text) return nullptr;
  has_grown_ = true;
  return &(lines_[{file, line}] = *text);
}

void ExplainInputs::set_bandwidths(std::vector<Bandwidth> measured) {
  has_grown_ = has_grown_ || !measured.empty();
  bandwidths_ = std::move(measured);
}

std::optional<std::string> ExplainInputs::text_if_grown() const {
  using nlohmann::json;
  if (!has_grown_) return std::nullopt;
  json stored{
      {"functions", json::array()}, {"lines", json::array()}, {"bandwidths", json::array()}};
  for (const auto& [key, functions] : functions_) {
    for (const auto& [begin, code] : functions) {
      stored["functions"].push_back(
          {key, begin, std::vector<std::uint8_t>(code.bytes.begin(), code.bytes.end())});
    }
  }
  for (const auto& [place, text] : lines_)
    stored["lines"].push_back({place.first, place.second, text});
  for (const auto& [size, read, updated] : bandwidths_)
    stored["bandwidths"].push_back({size, read, updated});
  return stored.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "model/symbols.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "model/file.hpp"

namespace quern::model {
namespace {

using nlohmann::json;

constexpr std::size_t most_symbols_bytes = std::size_t{256} << 20U;
constexpr std::size_t most_names_bytes = std::size_t{4} << 30U;  // once each frame has its own

// Not get<>(), which would convert any floating-point number, in range or not.
std::uint64_t number_in(const json& list, std::size_t index) {
  return list.at(index).get_ref<const json::number_unsigned_t&>();
}

// An entry is an address, then a function, a file and a line for each frame.
std::size_t names_bytes_of(const json::object_t& modules, const std::vector<std::string>& texts) {
  std::size_t bytes = 0;
  for (const auto& [key, entries] : modules) {
    for (const json& entry : entries) {
      for (std::size_t at = 1; at < entry.size(); at += 3)
        bytes += texts.at(number_in(entry, at)).size() + texts.at(number_in(entry, at + 1)).size();
    }
  }
  return bytes;
}

}  // namespace

std::string key_of(const Module& module) {
  std::string key(module.build_id.empty() ? module.path : "");
  for (const char byte : module.build_id)
    key += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return key;
}

Symbols Symbols::read(const File& file) try {
  const json stored = json::parse(file.read_whole(most_symbols_bytes));
  const auto texts = stored.at("texts").get<std::vector<std::string>>();

  const auto& modules = stored.at("modules").get_ref<const json::object_t&>();
  if (names_bytes_of(modules, texts) > most_names_bytes) {
    throw UnreadableFile(fmt::format("{} is over the limit of {} GiB of names", file.path.string(),
                                     most_names_bytes >> 30U));
  }
  Symbols symbols;
  for (const auto& [key, entries] : modules) {
    for (const json& entry : entries) {
      SourceFrames& frames = symbols.by_module_[key][number_in(entry, 0)];
      for (std::size_t at = 1; at < entry.size(); at += 3) {
        frames.push_back({texts.at(number_in(entry, at)), texts.at(number_in(entry, at + 1)),
                          static_cast<std::uint32_t>(number_in(entry, at + 2))});
      }
    }
  }
  return symbols;
} catch (const json::exception&) {
  throw UnreadableFile(fmt::format("{} is damaged", file.path.string()));
} catch (const std::out_of_range&) {
  throw UnreadableFile(fmt::format("{} is damaged", file.path.string()));
}

const SourceFrames* Symbols::find(const Module& module, std::uint64_t address) {
  auto& addresses = by_module_[key_of(module)];
  if (const auto known = addresses.find(address); known != addresses.end()) return &known->second;
  std::optional<SourceFrames> frames = resolve_ ? resolve_(module, address) : std::nullopt;
  if (!frames) return nullptr;
  has_grown_ = true;
  return &(addresses[address] = std::move(*frames));
}

std::optional<std::string> Symbols::text_if_grown() const {
  if (!has_grown_) return std::nullopt;
  json stored{{"texts", json::array()}, {"modules", json::object()}};
  std::map<std::string_view, std::size_t> numbers;
  const auto number_of = [&](const std::string& text) {
    const auto [entry, is_new] = numbers.try_emplace(text, numbers.size());
    if (is_new) stored["texts"].push_back(text);
    return entry->second;
  };
  for (const auto& [key, addresses] : by_module_) {
    for (const auto& [address, frames] : addresses) {
      std::vector<std::uint64_t> entry{address};
      for (const SourceFrame& frame : frames)
        entry.insert(entry.end(), {number_of(frame.function), number_of(frame.file), frame.line});
      stored["modules"][key].push_back(entry);
    }
  }
  return stored.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace quern::model

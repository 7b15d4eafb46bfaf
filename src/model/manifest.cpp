// SPDX-License-Identifier: Apache-2.0
#include "model/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "format/run.hpp"
#include "model/error.hpp"
#include "model/file.hpp"
#include "secrets/masking.hpp"

namespace quern::model {
namespace {

constexpr std::size_t most_manifest_bytes = std::size_t{64} << 20U;

// Not get<Integer>(), which would convert any floating-point number, in range or not.
template <typename Integer>
std::optional<Integer> integer_in(const nlohmann::json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end() || !value->is_number_unsigned() ||
      value->get<std::uint64_t>() >
          static_cast<std::uint64_t>(std::numeric_limits<Integer>::max())) {
    return std::nullopt;
  }
  return value->get<Integer>();
}

Execution execution_from(const nlohmann::json& entry) {
  Execution execution;
  execution.pid = integer_in<std::int32_t>(entry, "pid").value_or(0);
  execution.started_monotonic_ns =
      integer_in<std::int64_t>(entry, "started_monotonic_ns").value_or(0);
  if (const auto wall_ns = integer_in<std::int64_t>(entry, "wall_ns"))
    execution.wall = std::chrono::nanoseconds(*wall_ns);
  execution.exit_status = integer_in<int>(entry, "exit_status");
  execution.signal = integer_in<int>(entry, "signal");
  return execution;
}

// The job failed as the first of its ranks did, and succeeded if all did.
Execution whole_of(const std::vector<std::optional<Execution>>& ranks) {
  std::optional<Execution> first_failure;
  Seconds longest{};
  bool have_all_ended = true;
  for (const std::optional<Execution>& rank : ranks) {
    if (!rank) continue;
    have_all_ended = have_all_ended && rank->wall;
    longest = std::max(longest, rank->wall.value_or(Seconds{}));
    if (rank->wall && rank->exit_status != 0 &&
        (!first_failure || rank->wall < first_failure->wall))
      first_failure = rank;
  }
  Execution whole = first_failure.value_or(Execution{});
  whole.wall = have_all_ended ? std::optional(longest) : std::nullopt;
  if (have_all_ended && !first_failure) whole.exit_status = 0;
  return whole;
}

void read_ranks(const File& file, Manifest& manifest) {
  if (!file.exists()) return;
  const std::string slots = file.read_whole(format::max_ranks * sizeof(format::RankSlot));
  for (std::size_t at = 0; at + sizeof(format::RankSlot) <= slots.size();
       at += sizeof(format::RankSlot)) {
    format::RankSlot slot{};
    std::memcpy(&slot, &slots[at], sizeof slot);
    std::optional<Execution>& rank = manifest.ranks.emplace_back();
    if (slot.state != format::RankState::absent)
      rank = {slot.pid, slot.started_monotonic_ns, {}, {}, {}};
    if (slot.state != format::RankState::ended) continue;
    rank->wall = Nanoseconds(std::max<std::int64_t>(slot.wall_ns, 0));
    (slot.signal != 0 ? rank->signal : rank->exit_status) =
        slot.signal != 0 ? slot.signal : slot.exit_status;
  }
  manifest.executions = {whole_of(manifest.ranks)};
}

}  // namespace

Manifest read_manifest(const File& file) try {
  const std::string text = file.read_whole(most_manifest_bytes);
  if (text.empty())
    throw BlankFile(file.path.string() + " is blank, as when quern is killed while it starts");
  const auto json = nlohmann::json::parse(text);
  const auto version = integer_in<std::uint64_t>(json, "format");
  if (!version)
    throw UnreadableFile(fmt::format("{} is damaged: it names no format", file.path.string()));
  refuse_newer_format(file.path, *version);

  Manifest manifest;
  manifest.command =
      secrets::command_without_secrets(json.at("command").get<std::vector<std::string>>());
  json.at("host").get_to(manifest.host);
  manifest.processor = json.value("processor", "");
  for (const auto& entry : json.at("executions"))
    manifest.executions.push_back(execution_from(entry));
  if (json.contains("job")) read_ranks(file.beside(format::ranks_name), manifest);
  return manifest;
} catch (const nlohmann::json::exception& error) {
  std::string_view reason = error.what();
  // The rest would quote the file, and perhaps a secret.
  reason = reason.substr(0, reason.find("; last read"));
  throw UnreadableFile(fmt::format("{} is damaged: {}", file.path.string(),
                                   reason.substr(reason.find(' ') + 1, 200)));
}

std::string read_manifest_bytes(const File& file) {
  std::string text = file.read(most_manifest_bytes);
  try {
    const auto stored = nlohmann::json::parse(text).at("command").get<std::vector<std::string>>();
    const std::vector<std::string> command = secrets::command_without_secrets(stored);
    if (command == stored) return text;
    auto json = nlohmann::ordered_json::parse(text);
    json["command"] = command;
    return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  } catch (const nlohmann::json::exception&) {
    // Where its arguments cannot be told apart, none is kept. It stays as unreadable as it was.
    return text.substr(0, text.find('['));
  }
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "model/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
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

void add_slot(std::size_t number, const format::RankSlot& slot, Manifest& manifest) {
  if (slot.state == format::RankState::absent || number >= format::max_ranks) return;
  manifest.ranks.resize(std::max(manifest.ranks.size(), number + 1));
  Execution& rank =
      manifest.ranks[number].emplace(Execution{slot.pid, slot.started_monotonic_ns, {}, {}, {}});
  if (slot.state != format::RankState::ended) return;
  rank.wall = Nanoseconds(std::max<std::int64_t>(slot.wall_ns, 0));
  (slot.signal != 0 ? rank.signal : rank.exit_status) =
      slot.signal != 0 ? slot.signal : slot.exit_status;
}

template <typename Record>
std::vector<Record> records_in(const File& file) {
  const std::string bytes = file.read_whole(format::max_ranks * sizeof(Record));
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  return records;
}

void read_ranks(const std::vector<File>& files, Manifest& manifest) {
  for (const File& file : files) {
    if (file.path.extension() == format::ranks_extension) {
      for (const auto& record : records_in<format::RankRecord>(file))
        add_slot(record.rank, record.slot, manifest);
    } else if (file.path.filename() == format::slots_name) {
      std::size_t number = 0;
      for (const auto& slot : records_in<format::RankSlot>(file))
        add_slot(number++, slot, manifest);
    }
  }
  if (!manifest.ranks.empty()) manifest.executions = {whole_of(manifest.ranks)};
}

}  // namespace

Manifest read_manifest(const File& file, const std::vector<File>& files) try {
  const std::string text = file.read_whole(most_manifest_bytes);
  if (text.empty())
    throw BlankFile(file.path.string() + " is blank, as when quern is killed while it starts");
  const auto json = nlohmann::json::parse(text);
  const auto version = integer_in<std::uint64_t>(json, "format");
  if (!version)
    throw UnreadableFile(fmt::format("{} is damaged: it names no format", file.path.string()));
  refuse_newer_format(file.path, *version, format::run_version);

  Manifest manifest;
  manifest.command =
      secrets::command_without_secrets(json.at("command").get<std::vector<std::string>>());
  json.at("host").get_to(manifest.host);
  manifest.processor = json.value("processor", "");
  manifest.commit = json.value("commit", "");
  manifest.committed_unix_s = integer_in<std::int64_t>(json, "committed_unix_s");
  for (const auto& entry : json.at("executions"))
    manifest.executions.push_back(execution_from(entry));
  if (json.contains("job")) read_ranks(files, manifest);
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

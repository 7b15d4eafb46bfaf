// SPDX-License-Identifier: Apache-2.0
#include "model/profile_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "format/host_copy.hpp"
#include "format/seal.hpp"
#include "format/secrets.hpp"
#include "model/blocks.hpp"
#include "model/error.hpp"
#include "model/lifetime.hpp"

namespace quern::model {
namespace {

struct StoredFact {
  std::size_t offset;
  std::size_t bytes;  ///< of as much of its block as the file has
  std::string_view key;
  std::string_view value;
};

// It goes on past damage, since a pack carries the bytes that a report would skip.
template <typename Visit>
void for_each_fact(std::string_view profile, Visit visit) {
  for (std::size_t at = sizeof(format::Header); at + sizeof(format::Fact) < profile.size();) {
    const auto fact = copy_of<format::Fact>(profile.substr(at));
    const bool has_size = fact.block.bytes != 0 && fact.block.bytes % format::block_alignment == 0;
    const std::string_view block =
        profile.substr(at, has_size ? fact.block.bytes : format::block_alignment);
    if (fact.block.tag == format::Tag::fact) {
      const std::string_view text = block.substr(sizeof fact, fact.length);
      if (const std::size_t end = text.find('\0'); end != std::string_view::npos)
        visit(StoredFact{at, block.size(), text.substr(0, end), text.substr(end + 1)});
    }
    at += block.size();
  }
}

// Other blocks keep their offsets, so a value that has grown past its block is cut.
void replace_value(std::string& profile, const StoredFact& fact, std::string value) {
  const std::size_t start = sizeof(format::Fact) + fact.key.size() + 1;
  const std::size_t room = fact.bytes - start;
  const std::uint64_t length = fact.key.size() + 1 + std::min(value.size(), room);
  value.resize(room);
  value.copy(&profile[fact.offset + start], room);
  std::memcpy(&profile[fact.offset + offsetof(format::Fact, length)], &length, sizeof length);
}

bool has_sound_seal(std::string_view profile) {
  const auto header = copy_of<format::Header>(profile);
  return header.used_bytes >= sizeof header && header.used_bytes <= profile.size() &&
         header.seal == format::seal_of(profile.data(), header.used_bytes);
}

// A seal that showed damage must go on showing it.
void hide_secrets(std::string& profile) {
  std::optional<bool> was_sealed;
  for_each_fact(profile, [&](const StoredFact& fact) {
    std::string value = format::fact_without_secrets(fact.key, fact.value);
    if (value == fact.value) return;
    if (!was_sealed) was_sealed = has_sound_seal(profile);
    replace_value(profile, fact, std::move(value));
  });
  if (!was_sealed.value_or(false)) return;
  const std::uint64_t seal =
      format::seal_of(profile.data(), copy_of<format::Header>(profile).used_bytes);
  std::memcpy(&profile[offsetof(format::Header, seal)], &seal, sizeof seal);
}

std::string bytes_of(const File& file) {
  return file.read(format::max_profile_bytes + format::max_live_chunk_bytes);
}

// A run may come from anyone, and must not lead to a file that is not a later state of its own.
std::optional<std::string> read_host_copy(const File& file, const format::Header& snapshot,
                                          const std::filesystem::path& path) try {
  if (!path.is_absolute() || path.filename() != file.path.filename()) return std::nullopt;
  std::string copy = bytes_of({path});
  const auto header = copy_of<format::Header>(copy);
  if (header.magic != snapshot.magic || header.pid != snapshot.pid ||
      header.started_unix_ns != snapshot.started_unix_ns || header.used_bytes > copy.size())
    return std::nullopt;
  copy.resize(header.used_bytes);
  return copy;
} catch (const UnreadableFile&) {
  return std::nullopt;
}

std::string fullest_copy(const File& file) {
  std::string profile = bytes_of(file);
  const auto header = copy_of<format::Header>(profile);
  if (file.pack || header.storage != format::Storage::snapshot || header.exited_at != 0)
    return profile;
  std::string_view path;
  for_each_fact(profile, [&](const StoredFact& fact) {
    if (fact.key == format::fact::host_copy) path = fact.value;
  });
  // A live process is watched through its snapshots, on its own host as on any other.
  if (path.empty() || is_running_here(header.pid, file.path)) return profile;
  if (std::optional<std::string> copy = read_host_copy(file, header, path)) return std::move(*copy);
  // It may have been moved into the run just now.
  return bytes_of(file);
}

}  // namespace

std::string read_profile_bytes(const File& file) {
  std::string profile = fullest_copy(file);
  hide_secrets(profile);
  return profile;
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "model/profile_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "format/seal.hpp"
#include "model/blocks.hpp"
#include "model/error.hpp"
#include "model/lifetime.hpp"
#include "secrets/masking.hpp"

namespace quern::model {
namespace {

struct StoredEntry {
  std::size_t offset;
  std::size_t bytes;  ///< of as much of its block as the file has
  std::string_view key;
  std::string_view value;
};

// It goes on past damage, since a pack carries the bytes that a report would skip.
template <typename Visit>
void for_each_metadata_entry(std::string_view profile, Visit visit) {
  for (std::size_t at = sizeof(format::Header); at + sizeof(format::Metadata) < profile.size();) {
    const auto entry = copy_of<format::Metadata>(profile.substr(at));
    const bool has_size =
        entry.block.bytes != 0 && entry.block.bytes % format::block_alignment == 0;
    const std::string_view block =
        profile.substr(at, has_size ? entry.block.bytes : format::block_alignment);
    if (entry.block.tag == format::Tag::metadata) {
      const std::string_view text = block.substr(sizeof entry, entry.length);
      if (const std::size_t end = text.find('\0'); end != std::string_view::npos)
        visit(StoredEntry{at, block.size(), text.substr(0, end), text.substr(end + 1)});
    }
    at += block.size();
  }
}

// Other blocks keep their offsets, so a value that has grown past its block is cut.
void replace_value(std::string& profile, const StoredEntry& entry, std::string value) {
  const std::size_t start = sizeof(format::Metadata) + entry.key.size() + 1;
  const std::size_t room = entry.bytes - start;
  const std::uint64_t length = entry.key.size() + 1 + std::min(value.size(), room);
  value.resize(room);
  value.copy(&profile[entry.offset + start], room);
  std::memcpy(&profile[entry.offset + offsetof(format::Metadata, length)], &length, sizeof length);
}

bool has_sound_seal(std::string_view profile) {
  const auto header = copy_of<format::Header>(profile);
  return header.used_bytes >= sizeof header && header.used_bytes <= profile.size() &&
         header.seal == format::seal_of(profile.data(), header.used_bytes);
}

// A seal that showed damage must go on showing it.
void hide_secrets(std::string& profile) {
  std::optional<bool> was_sealed;
  for_each_metadata_entry(profile, [&](const StoredEntry& entry) {
    std::string value = secrets::metadata_without_secrets(entry.key, entry.value);
    if (value == entry.value) return;
    if (!was_sealed) was_sealed = has_sound_seal(profile);
    replace_value(profile, entry, std::move(value));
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
  for_each_metadata_entry(profile, [&](const StoredEntry& entry) {
    if (entry.key == format::key::host_copy) path = entry.value;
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

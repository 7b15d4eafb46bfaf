// SPDX-License-Identifier: Apache-2.0
#include "model/host_file.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>

#include "format/trace.hpp"
#include "model/error.hpp"

namespace quern::model {

HostFile::HostFile(const File& file) : path_(file.path), extent_(file.open_by_itself()) {
  format::HostHeader header{};
  extent_.read(0, reinterpret_cast<char*>(&header), sizeof header);
  if (header.magic != format::host_magic) fail("it does not begin as a host file does");
  refuse_newer_format(path_, header.version, format::run_version);
  if (header.entry_count > size() / sizeof(format::HostEntry) ||
      header.entry_count > 2 * format::max_ranks)
    fail("it is cut off within its table");
  entries_.resize(header.entry_count);
  auto* table = reinterpret_cast<char*>(entries_.data());
  const std::size_t bytes = entries_.size() * sizeof(format::HostEntry);
  if (extent_.read(sizeof header, table, bytes) < bytes ||
      format::checksum_of(table, bytes) != header.checksum)
    fail("the checksum of its table does not match");
  stage_ = header.stage;
  std::uint64_t end = 0;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].offset < end) fail("its entries overlap");
    end = entries_[index].offset + std::min(entries_[index].stored_bytes, size());
    const std::string name = entries_[index].name();
    const bool is_of_process = format::ends_with(name, format::profile_extension) ||
                               format::ends_with(name, format::trace_extension);
    if (!is_of_process || name.find('/') != std::string::npos)
      fail("it lists a file that is no profile or trace");
    by_name_.emplace(name, index);
  }
}

void HostFile::fail(const std::string& reason) const {
  throw UnreadableFile(fmt::format("{} is damaged: {}", path_.string(), reason));
}

const format::HostEntry& HostFile::entry(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) fail(fmt::format("it no longer holds {}", name));
  return entries_[found->second];
}

Extent HostFile::open(const format::HostEntry& entry) const {
  if (entry.offset > size() || entry.stored_bytes > size() - entry.offset)
    fail(fmt::format("it is cut off before the end of {}", entry.name()));
  return extent_.part(entry.offset, entry.stored_bytes);
}

std::string HostFile::decode(const format::HostEntry& entry, std::string_view dictionary) const {
  const Extent extent = open(entry);
  constexpr std::size_t most_bytes = format::max_profile_bytes + format::max_live_chunk_bytes;
  if (entry.bytes > most_bytes || extent.size() > ZSTD_compressBound(most_bytes))
    fail(fmt::format("{} is larger than a profile can be", entry.name()));
  std::string stored(extent.size(), '\0');
  if (extent.read(0, stored.data(), stored.size()) < stored.size())
    fail(fmt::format("{} cannot be read to its end", entry.name()));
  if (entry.encoding == format::Encoding::plain) return stored;

  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  // A block of zstd takes 4 bytes or more, so a small file cannot ask for much memory.
  const bool has_size = entry.bytes / ZSTD_BLOCKSIZE_MAX <= stored.size() / 4 &&
                        ZSTD_getFrameContentSize(stored.data(), stored.size()) == entry.bytes;
  std::string bytes(has_size ? entry.bytes : 0, '\0');
  if (!has_size ||
      ZSTD_decompress_usingDict(context.get(), bytes.data(), bytes.size(), stored.data(),
                                stored.size(), dictionary.data(), dictionary.size()) != entry.bytes)
    fail(fmt::format("{} cannot be decompressed", entry.name()));
  return bytes;
}

std::string HostFile::read(const format::HostEntry& entry) const {
  if (entry.encoding != format::Encoding::zstd_after_first) return decode(entry, {});
  std::unique_lock lock(decoding_first_);
  if (!first_) first_ = decode(entries_.front(), {});
  const std::string_view dictionary = *first_;
  lock.unlock();
  return decode(entry, dictionary);
}

void HostFiles::add(const std::string& name, const File& holder) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const File>& known = known_[holder.path];
  if (!known) known = std::make_shared<File>(File{holder.path, holder.pack});
  holders_[name] = known;
}

std::optional<File> HostFiles::holder_of(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = holders_.find(name);
  return found != holders_.end() ? std::optional(*found->second) : std::nullopt;
}

std::shared_ptr<const HostFile> HostFiles::open(const File& holder) {
  constexpr std::size_t most_open = 16;
  const std::lock_guard lock(mutex_);
  for (const auto& [path, file] : open_) {
    if (path == holder.path) return file;
  }
  open_.emplace_front(holder.path, std::make_shared<HostFile>(holder));
  if (open_.size() > most_open) open_.pop_back();
  return open_.front().second;
}

void HostFiles::look_again(const std::filesystem::path& folder) {
  std::unique_lock closing(mutex_);
  open_.clear();
  closing.unlock();
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; each != end;
       each.increment(error)) {
    const File holder{each->path()};
    if (holder.path.extension() != format::host_extension) continue;
    if (const std::lock_guard lock(mutex_); known_.count(holder.path) != 0) continue;
    try {
      const std::shared_ptr<const HostFile> file = open(holder);
      if (file->stage() != format::HostStage::merged) continue;
      for (const format::HostEntry& entry : file->entries()) add(entry.name(), holder);
    } catch (const UnreadableFile&) {
      // Then the profile that was looked for is reported as missing.
    }
  }
}

}  // namespace quern::model

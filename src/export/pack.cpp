// SPDX-License-Identifier: Apache-2.0
// A run's own files as a tar archive, compressed with zstd. model/pack.hpp reads it.
#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/tar.hpp"
#include "format/run.hpp"
#include "model/profile_bytes.hpp"

namespace quern::exports {
namespace {

/// libarchive 3.6 writes zstd without a checksum, so damage to a pack could go unseen.
class Compressor {
 public:
  explicit Compressor(const std::filesystem::path& path) : output_(path) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    // Ranks' profiles are much alike.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, 23);
  }

  void write(std::string_view bytes) {
    for (ZSTD_inBuffer input{bytes.data(), bytes.size(), 0}; input.pos < input.size;)
      step(input, ZSTD_e_continue);
  }

  void close() {
    for (ZSTD_inBuffer none{}; step(none, ZSTD_e_end) != 0;) {
    }
    output_.close();
  }

 private:
  std::size_t step(ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
    ZSTD_outBuffer room{buffer_.data(), buffer_.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &room, &input, directive);
    if (ZSTD_isError(left) != 0) throw WriteError(ZSTD_getErrorName(left));
    output_.write({buffer_.data(), room.pos});
    return left;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Output output_;
  std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0');
};

/// The files of which this machine has more to say than the run had, and their new contents.
using Grown = std::map<std::string_view, std::string>;

// A profile comes before its trace, which may be ahead of it but must not be behind.
std::vector<model::File> files_to_pack(const model::Run& run, const Grown& grown) {
  if (!run.unreadable.empty())
    throw std::runtime_error(run.unreadable.front() +
                             ". Copy it again, or delete it to pack the rest.");
  std::vector<model::File> files = run.rank_files;
  if (!run.is_one_profile) files.insert(files.begin(), run.file(format::manifest_name));
  for (const std::string_view name : {format::symbols_name, format::explain_name}) {
    if (grown.count(name) == 0) files.push_back(run.file(name));
  }
  for (const model::ListedProfile& profile : run.profiles) {
    files.push_back(run.file(profile.path.filename()));
    files.push_back(run.file(profile.path.filename().replace_extension(format::trace_extension)));
  }
  files.erase(
      std::remove_if(files.begin(), files.end(), [](const auto& file) { return !file.exists(); }),
      files.end());
  for (const model::File& file : files) {
    // It could lead to any file of the user's, and a pack is made to be sent.
    if (const std::filesystem::path path = file.holder().value_or(file).path;
        !file.pack && is_symlink(path))
      throw std::runtime_error(fmt::format(
          "{} is a link. If you trust it, pack a copy made with cp -rL.", path.string()));
  }
  return files;
}

// These hold the command, which a run may have stored with its secrets.
std::optional<std::string> vetted_contents(const model::File& file) {
  if (file.path.filename() == format::manifest_name) return model::read_manifest_bytes(file);
  if (file.path.extension() == format::profile_extension) return model::read_profile_bytes(file);
  return std::nullopt;
}

}  // namespace

void write_pack(const Job& job) {
  Grown grown;
  if (auto text = job.run->symbols->text_if_grown()) grown[format::symbols_name] = std::move(*text);
  if (auto text = job.run->explain_inputs->text_if_grown())
    grown[format::explain_name] = std::move(*text);
  const std::vector<model::File> files = files_to_pack(*job.run, grown);
  const std::filesystem::path folder = job.run->name();
  const std::time_t now = std::time(nullptr);
  Compressor compressor(job.path);
  TarWriter pack(TarWriter::Dialect::gnu, [&](std::string_view bytes) { compressor.write(bytes); });

  for (const auto& [name, text] : grown) {
    pack.begin_file(folder / name, text.size(), now);
    pack.write(text);
  }
  std::string piece(std::size_t{1} << 20U, '\0');
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string name = folder / files[index].path.filename();
    if (const std::optional<std::string> contents = vetted_contents(files[index])) {
      pack.begin_file(name, contents->size(), now);
      pack.write(*contents);
      job.progress("files", static_cast<double>(index) / static_cast<double>(files.size()));
      continue;
    }
    const model::Extent file = files[index].open();
    pack.begin_file(name, file.size(), now);
    for (std::uint64_t at = 0; at < file.size(); at += piece.size()) {
      const std::size_t wanted = std::min<std::uint64_t>(piece.size(), file.size() - at);
      if (file.read(at, piece.data(), wanted) < wanted)
        throw std::runtime_error(
            fmt::format("{} could not be read to its end. If its job is ending, pack it again.",
                        files[index].path.string()));
      pack.write({piece.data(), wanted});
      job.progress("files", (static_cast<double>(index) +
                             static_cast<double>(at) / static_cast<double>(file.size())) /
                                static_cast<double>(files.size()));
    }
  }
  pack.close();
  compressor.close();
}

}  // namespace quern::exports

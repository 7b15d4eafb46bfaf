// SPDX-License-Identifier: Apache-2.0
// A pack, or a tar archive that is made into one.
#include "model/pack.hpp"

#include <zstd.h>

#include <cstring>

#include "format/run.hpp"
#include "format/tar.hpp"
#include "target.hpp"

namespace {

// Or nearly every change to a header would end at its checksum.
void mend_checksums(std::string& archive) {
  using quern::format::TarHeader;
  for (std::size_t at = 0; at + sizeof(TarHeader) <= archive.size(); at += sizeof(TarHeader)) {
    TarHeader header;
    archive.copy(reinterpret_cast<char*>(&header), sizeof header, at);
    if (header.magic.front() != 'u') continue;
    quern::format::put_tar_number(header.checksum, quern::format::tar_checksum(header));
    archive.replace(at, sizeof header, header.bytes());
  }
}

}  // namespace

void quern::fuzzing::fuzz(std::string_view input) {
  const std::filesystem::path path = write_file("pack", input);
  if (!model::is_pack(path)) {
    std::string archive(input);
    mend_checksums(archive);
    std::string bytes(ZSTD_compressBound(input.size()), '\0');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), archive.data(), archive.size(), 1));
    write_file("pack", bytes);
  }
  for (const auto& [name, extent] : model::read_pack(path)) {
    char last = 0;
    require(format::belongs_to_run(name) && name.find('/') == std::string::npos);
    require(extent.size() == 0 || extent.read(extent.size() - 1, &last, 1) == 1);
  }
}

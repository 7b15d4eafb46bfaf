// SPDX-License-Identifier: Apache-2.0
// The header of a plain file in a tar archive, which both a pack and a Cube export are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quern::format {

struct TarHeader {
  static constexpr std::size_t block_bytes = 512;
  static constexpr char plain_file = '0';
  static constexpr char folder = '5';
  // These describe the member that follows.
  static constexpr char long_name = 'L';
  static constexpr char pax_records = 'x';
  static constexpr char pax_defaults = 'g';

  template <std::size_t Size>
  using Field = std::array<char, Size>;

  Field<100> name{};
  Field<8> mode{};
  Field<8> owner{};
  Field<8> group{};
  Field<12> size{};
  Field<12> time{};
  Field<8> checksum{};
  char type = 0;
  Field<100> link{};
  Field<8> magic{};
  Field<80> unused{};
  Field<155> prefix{};
  Field<12> padding{};

  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(this), sizeof *this};
  }
};
static_assert(sizeof(TarHeader) == TarHeader::block_bytes);

constexpr std::size_t tar_padding(std::uint64_t bytes) {
  return (0 - bytes) % TarHeader::block_bytes;
}

template <std::size_t Size>
std::string_view tar_text(const TarHeader::Field<Size>& field) {
  const std::string_view text(field.data(), Size);
  return text.substr(0, text.find('\0'));
}

/// In octal, or where that does not fit, in GNU tar's binary form.
template <std::size_t Size>
void put_tar_number(TarHeader::Field<Size>& field, std::uint64_t number) {
  const bool is_octal = number >> 3 * (Size - 1) == 0;
  field = {is_octal ? '\0' : '\x80'};
  for (std::size_t at = Size - 1; is_octal && at-- > 0; number /= 8)
    field[at] = static_cast<char>('0' + number % 8);
  for (std::size_t at = Size; number != 0; number /= 256)
    field[--at] = static_cast<char>(number % 256);
}

template <std::size_t Size>
std::optional<std::uint64_t> tar_number(const TarHeader::Field<Size>& field) {
  std::uint64_t number = 0;
  if (field[0] == '\x80') {
    for (std::size_t at = 1; at < Size; ++at) {
      if (number >> 55U != 0) return std::nullopt;
      number = number * 256 + static_cast<unsigned char>(field[at]);
    }
    return number;
  }
  for (const char digit : tar_text(field)) {
    if (digit == ' ') continue;
    if (digit < '0' || digit > '7') return std::nullopt;
    number = number * 8 + static_cast<std::uint64_t>(digit - '0');
  }
  return number;
}

inline std::uint64_t tar_checksum(TarHeader header) {
  header.checksum.fill(' ');
  std::uint64_t sum = 0;
  for (const char byte : header.bytes()) sum += static_cast<unsigned char>(byte);
  return sum;
}

/// The name and the folder must fit their fields.
inline TarHeader tar_header(std::string_view folder, std::string_view name, std::uint64_t bytes,
                            std::uint64_t unix_time_s = 0) {
  TarHeader header;
  folder.copy(header.prefix.data(), header.prefix.size());
  name.copy(header.name.data(), header.name.size());
  put_tar_number(header.mode, 0644);
  put_tar_number(header.owner, 0);
  put_tar_number(header.group, 0);
  put_tar_number(header.size, bytes);
  put_tar_number(header.time, unix_time_s);
  header.type = TarHeader::plain_file;
  header.magic = {'u', 's', 't', 'a', 'r', '\0', '0', '0'};
  put_tar_number(header.checksum, tar_checksum(header));
  return header;
}

}  // namespace quern::format

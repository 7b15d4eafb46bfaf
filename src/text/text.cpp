// SPDX-License-Identifier: Apache-2.0
#include "text/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <clocale>
#include <cwchar>
#include <optional>

namespace quern {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  ///< nothing for a byte that is not UTF-8
};

Character first_of(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const Character stray{text.substr(0, 1), std::nullopt};
  if (lead < 0x80) return {stray.bytes, lead};
  const auto length = static_cast<std::size_t>(__builtin_clz(~(unsigned{lead} << 24U)));
  if (length < 2 || length > 4 || length > text.size()) return stray;
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((static_cast<unsigned char>(next) & 0xC0U) != 0x80U) return stray;
    code = code << 6U | (static_cast<unsigned char>(next) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_for_length{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_for_length[length] || code > 0x10FFFF || is_surrogate) return stray;
  return {text.substr(0, length), code};
}

// Controls, zero-width marks, line separators, changes of direction, and what XML forbids.
bool is_unprintable(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C || code == 0xFEFF ||
         code == 0xFFFE || code == 0xFFFF || (code >= 0x200B && code <= 0x200F) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2060 && code <= 0x206F);
}

bool begins_with_escape(std::string_view text) {
  return text.size() >= 4 && text.substr(0, 2) == "\\x" &&
         text.substr(2, 2).find_first_not_of("0123456789ABCDEF") == std::string_view::npos;
}

// Most text is shown as it is, with a column for each byte.
bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char byte) { return byte >= ' ' && byte <= '~' && byte != '\\'; });
}

template <typename Predicate>
std::string escape(std::string_view text, Predicate is_barred) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character next = first_of(text);
    if (next.code && !is_barred(*next.code) && !begins_with_escape(text)) {
      result += next.bytes;
    } else {
      for (const char byte : next.bytes)
        result += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(next.bytes.size());
  }
  return result;
}

// Output is UTF-8 whatever the locale says: batch systems often leave it at "C".
std::size_t columns_of_first(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const Character first = first_of(text);
  if (!first.code || is_unprintable(*first.code) || begins_with_escape(text))
    return 4 * first.bytes.size();
  if (first.bytes.size() == 1 || utf8 == nullptr) return 1;
  const locale_t previous = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(*first.code));
  uselocale(previous);
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

// What follows the longest start of `text` that fits in `columns`.
std::string_view after_columns(std::string_view text, std::size_t columns) {
  while (!text.empty() && columns_of_first(text) <= columns) {
    columns -= columns_of_first(text);
    text.remove_prefix(first_of(text).bytes.size());
  }
  return text;
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
  return escape(bytes, [](char32_t) { return false; });
}

std::string from_utf8(std::string_view text) {
  if (text.find('\\') == std::string_view::npos) return std::string(text);
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_escape = begins_with_escape(rest);
    bytes += is_escape ? static_cast<char>(std::stoi(std::string(rest.substr(2, 2)), nullptr, 16))
                       : rest.front();
    rest.remove_prefix(is_escape ? 4 : 1);
  }
  return as_utf8(bytes) == text ? bytes : std::string(text);
}

std::string printable(std::string_view bytes) { return escape(bytes, is_unprintable); }

std::size_t width_of(std::string_view bytes) {
  if (is_plain_ascii(bytes)) return bytes.size();
  std::size_t columns = 0;
  for (; !bytes.empty(); bytes.remove_prefix(first_of(bytes).bytes.size()))
    columns += columns_of_first(bytes);
  return columns;
}

std::string elided(std::string_view bytes, std::size_t columns) {
  const std::size_t width = width_of(bytes);
  if (width <= columns) return std::string(bytes);
  const std::size_t tail_columns = columns / 3;
  std::string_view tail = after_columns(bytes, width - tail_columns);
  if (width_of(tail) > tail_columns) tail.remove_prefix(first_of(tail).bytes.size());
  const std::string_view rest = after_columns(bytes, columns - std::min(columns, tail_columns + 1));
  return fmt::format("{}…{}", bytes.substr(0, bytes.size() - rest.size()), tail);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

}  // namespace quern

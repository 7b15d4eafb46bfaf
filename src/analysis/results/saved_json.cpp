// SPDX-License-Identifier: Apache-2.0
#include "analysis/results/saved_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "model/error.hpp"
#include "text/text.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// Outside its strings JSON is ASCII, and within them any other unit may be escaped.
std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[is_big_endian ? at : at + 1]);
    const unsigned low = static_cast<unsigned char>(bytes[is_big_endian ? at + 1 : at]);
    text += high == 0 && low < 0x80 ? std::string(1, static_cast<char>(low))
                                    : fmt::format("\\u{:02x}{:02x}", high, low);
  }
  return text;
}

// Every version of Google Benchmark opens its results with the same key.
std::size_t start_of_suite(std::string_view text) {
  constexpr std::string_view key = R"("context")";
  for (std::size_t at = text.find(key, 1); at != nowhere; at = text.find(key, at + 1)) {
    const std::size_t before = text.find_last_not_of(" \t\r\n", at - 1);
    if (before != nowhere && text[before] == '{') return before;
  }
  return nowhere;
}

bool starts_with_escape(std::string_view text) {
  if (text.size() < 2) return false;
  if (text[1] != 'u') return std::string_view(R"("\/bfnrt)").find(text[1]) != nowhere;
  return text.size() >= 6 &&
         text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == nowhere;
}

// NaN, -nan, nan(ind), Infinity, inf, 1.#INF and so on, depending on the version and the C library.
bool is_no_number(std::string_view word) {
  if (word.front() == '-') word.remove_prefix(1);
  const std::string_view start = word.substr(0, 3);
  return start == "NaN" || start == "nan" || start == "Inf" || start == "inf" || start == "1.#";
}

bool is_in_word(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z') || letter == '-' || letter == '+' || letter == '.' ||
         letter == '#' || letter == '(' || letter == ')';
}

/// Appends the first object of `text` as valid JSON, if it can, and returns the rest.
std::string_view append_mended(std::string_view text, std::string& json) {
  std::size_t copied = 0;
  const auto replace = [&](std::size_t at, std::size_t length, std::string_view with) {
    json.append(text, copied, at - copied).append(with);
    copied = at + length;
  };
  std::size_t at = 0;
  for (std::ptrdiff_t depth = 0; at < text.size();) {
    const std::size_t start = at++;
    if (text[start] == '"') {
      for (; at < text.size() && text[at] != '"'; ++at) {
        if (text[at] != '\\') continue;
        if (starts_with_escape(text.substr(at))) {
          ++at;
        } else {
          replace(at, 0, "\\");
        }
      }
      at = std::min(at + 1, text.size());
    } else if (text[start] == '{') {
      ++depth;
    } else if (text[start] == '}') {
      if (--depth == 0) break;
    } else if (is_in_word(text[start])) {
      while (at < text.size() && is_in_word(text[at])) ++at;
      if (is_no_number(text.substr(start, at - start))) replace(start, at - start, "null");
    }
  }
  replace(at, 0, "");
  return text.substr(at);
}

// A report's tree is often its greatest part, and no comparison reads it. It is left out where it
// is laid out as quern writes it. Its lines stay, so that an error's place is true of the file.
void drop_tree(std::string& text) {
  constexpr std::string_view opening = "\n  \"tree\": [\n";
  constexpr std::string_view row = "    {";
  const std::size_t start = text.find(opening);
  if (start == nowhere) return;
  const std::size_t first = start + opening.size();
  std::size_t end = first;
  std::size_t lines = 0;
  for (; text.compare(end, row.size(), row) == 0; ++lines) {
    end = text.find('\n', end) + 1;
    if (end == 0) return;
  }
  if (text.compare(end, 3, "  ]") == 0) text.replace(first, end - first, lines, '\n');
}

std::string mended(std::string_view text) {
  std::string json;
  json.reserve(text.size());
  const std::size_t start = start_of_suite(text);
  if (start == nowhere) {
    const std::string_view rest = append_mended(text, json);
    return json.append(rest);
  }
  // The lines before it stay, so that an error's place is true of the file.
  json.assign(static_cast<std::size_t>(std::count(text.begin(), text.begin() + start, '\n')), '\n');
  const std::string_view rest = append_mended(text.substr(start), json);
  if (start_of_suite(rest) != nowhere)
    throw model::Error("it holds the results of two executions, which need a file each");
  // Google Benchmark writes a name or a path in whatever bytes it has.
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  if (std::all_of(json.begin(), json.end(), is_ascii)) return json;
  append_mended(as_utf8(std::exchange(json, {})), json);
  return json;
}

// Before version 1.9.5, Google Benchmark wrote its numbers in the program's locale.
bool has_comma_in_number(std::string_view json, std::size_t fault) {
  const std::size_t comma = json.rfind(',', fault);
  const auto is_digit = [&](std::size_t at) {
    return at < json.size() && std::isdigit(static_cast<unsigned char>(json[at])) != 0;
  };
  return comma != nowhere && is_digit(comma - 1) && is_digit(comma + 1);
}

}  // namespace

nlohmann::json parse_as_saved(std::string text) {
  const std::string mark = text.substr(0, 2);
  if (mark == "\xFF\xFE" || mark == "\xFE\xFF") text = from_utf16(text, mark == "\xFE\xFF");
  if (text.empty()) throw model::Error("it is empty");
  drop_tree(text);
  text = mended(text);
  const auto reason_of = [](std::string_view error) {
    return std::string(error.substr(error.find(' ') + 1, 200));
  };
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    const bool has_comma = has_comma_in_number(text, error.byte - 2);
    throw model::Error(reason_of(error.what()) +
                       (has_comma ? ". A number has a comma in it, as in some locales" : ""));
  } catch (const nlohmann::json::exception& error) {
    throw model::Error(reason_of(error.what()));
  }
}

}  // namespace quern::analysis

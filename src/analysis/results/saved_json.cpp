// SPDX-License-Identifier: Apache-2.0
#include "analysis/results/saved_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "format/affixes.hpp"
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

// Parsing takes most of a long history's time. Two thirds of a report are its tree, and
// figures and places that no comparison reads. quern writes each row on a line of its own.
std::string without_unread_parts(std::string_view report) {
  std::string kept;
  std::string_view table;
  while (!report.empty()) {
    std::string_view line = report.substr(0, std::min(report.find('\n'), report.size() - 1) + 1);
    report.remove_prefix(line.size());
    if (!format::starts_with(line, "    {")) {
      table = line;
    } else if (table == "  \"tree\": [\n") {
      continue;
    } else if (table == "  \"kernels\": [\n") {
      const std::size_t from = line.find(R"(,"charged_s":)");
      if (const std::size_t to = line.find(R"(,"device_s":)", from);
          to < line.find(R"(,"executions":)")) {
        kept.append(line.substr(0, from));
        line.remove_prefix(to);
      }
      if (const std::size_t at = line.find(R"(],"source":)"); at < line.rfind('}')) {
        kept.append(line.substr(0, at + 1));
        line.remove_prefix(line.rfind('}'));
      }
    }
    kept.append(line);
  }
  return kept;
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
  if (format::starts_with(text, "{\n  \"schema\": 1,\n")) {
    // A fault is looked for in the whole text, so that its place is true of the file.
    auto report = nlohmann::json::parse(without_unread_parts(text), nullptr, false);
    if (!report.is_discarded()) return report;
  }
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

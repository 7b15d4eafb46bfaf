// SPDX-License-Identifier: Apache-2.0
// Tells from the name of a flag, variable or header whether its value is a credential, and from a
// word's shape whether it is one itself.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "format/affixes.hpp"

namespace quern::secrets::detail {

/// Simulations have keys and passes too, so for some names the value decides.
enum class Secrecy : std::uint8_t {
  none,
  possible,  ///< if the value looks random
  likely,    ///< unless the value is a number or a path
  certain,
};

// Not <cctype>, which goes by the program's locale.
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
constexpr bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }
constexpr bool is_letter(char byte) { return is_upper(byte) || is_lower(byte); }
constexpr bool is_alphanumeric(char byte) { return is_letter(byte) || is_digit(byte); }

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline bool ends_with_one_of(std::string_view word, std::initializer_list<std::string_view> ends) {
  return std::any_of(ends.begin(), ends.end(),
                     [&](auto end) { return format::ends_with(word, end); });
}

/// In lower case: "--db-apiKey2" has "db", "api" and "key".
inline std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char previous = 0;
  for (const char byte : name) {
    if (is_letter(byte)) {
      if (!is_letter(previous) || (is_lower(previous) && is_upper(byte))) words.emplace_back();
      words.back().push_back(is_upper(byte) ? static_cast<char>(byte - 'A' + 'a') : byte);
    }
    previous = byte;
  }
  return words;
}

inline Secrecy secrecy_of_word(std::string_view before, std::string_view word) {
  if (ends_with_one_of(word, {"token", "password", "passwd", "passphrase", "passcode", "secret"}) ||
      is_one_of(word, {"authorization", "bearer", "cookie", "jwt", "sshpass"}))
    return Secrecy::certain;
  if (format::ends_with(word, "key")) {
    const std::string_view kind = word == "key" ? before : word.substr(0, word.size() - 3);
    if (ends_with_one_of(
            kind, {"api", "access", "account", "app", "auth", "client", "encryption", "licence",
                   "license", "private", "secret", "session", "signing", "subscription"}))
      return Secrecy::certain;
  }
  if (word == "pass" && is_one_of(before, {"band", "first", "high", "low", "multi", "render",
                                           "second", "single", "two"}))
    return Secrecy::none;
  if (is_one_of(word, {"credential", "credentials", "creds", "pass", "pw", "pwd", "secrets"}))
    return Secrecy::likely;
  return is_one_of(word, {"auth", "key", "pat", "sas", "sig", "signature"}) ? Secrecy::possible
                                                                            : Secrecy::none;
}

inline Secrecy secrecy_of_name(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty() ||
      is_one_of(words.back(), {"count", "dir", "env", "file", "length", "limit", "method", "mode",
                               "name", "path", "size", "stdin", "type", "url"}))
    return Secrecy::none;
  Secrecy most = Secrecy::none;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string_view before = index > 0 ? std::string_view(words[index - 1]) : "";
    const Secrecy secrecy = secrecy_of_word(before, words[index]);
    // It is the last word that says what a value is: "key_frames" are frames.
    if (index + 1 == words.size()) {
      most = std::max(most, secrecy);
    } else if (secrecy == Secrecy::certain) {
      most = Secrecy::likely;
    }
  }
  return most;
}

/// Such as --no-password, after which the next argument is something else.
inline bool is_switch(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  return !words.empty() && is_one_of(words.front(), {"ask", "disable", "enable", "no", "prompt",
                                                     "use", "with", "without"});
}

inline std::size_t longest_alphanumeric_run(std::string_view word) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char byte : word) {
    run = is_alphanumeric(byte) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

/// Long enough to be a password. A key of digits alone is a seed or an index.
inline bool looks_random(std::string_view value) {
  const auto has = [&](auto test) { return std::any_of(value.begin(), value.end(), test); };
  const std::size_t run = longest_alphanumeric_run(value);
  return has(is_letter) && (run >= 20 || (run >= 6 && has(is_digit)));
}

inline bool is_secret_value(Secrecy secrecy, std::string_view value) {
  if (value.empty() || secrecy == Secrecy::none) return false;
  if (secrecy == Secrecy::certain) return true;
  const bool is_number =
      value.size() < 20 && value.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  const bool is_path = format::starts_with(value, "./") || format::starts_with(value, "../") ||
                       format::starts_with(value, "~/") ||
                       (value.front() == '/' && longest_alphanumeric_run(value) < 20);
  if (is_number || is_path || is_one_of(value, {"true", "false", "on", "off", "yes", "no"}))
    return false;
  return secrecy == Secrecy::likely || looks_random(value);
}

/// Whether a word begins as the tokens of a well-known service do, and goes on as no name does.
inline bool has_shape_of_token(std::string_view word) {
  struct Shape {
    std::string_view start;
    std::size_t least_run;  ///< of letters and digits. It is long where the start is common.
  };
  constexpr std::array<Shape, 24> shapes{{
      {"ghp_", 12},       {"gho_", 12},    {"ghu_", 12},     {"ghs_", 12},    {"ghr_", 12},
      {"github_pat_", 8}, {"glpat-", 6},   {"glrt-", 6},     {"hf_", 30},     {"sk-", 20},
      {"sk-ant-", 8},     {"sk-proj-", 8}, {"sk_live_", 8},  {"sk_test_", 8}, {"xoxb-", 8},
      {"xoxp-", 8},       {"AKIA", 20},    {"ASIA", 20},     {"AIza", 8},     {"ya29.", 8},
      {"pypi-", 14},      {"npm_", 30},    {"dckr_pat_", 6}, {"eyJ", 14},
  }};
  return std::any_of(shapes.begin(), shapes.end(), [&](const Shape& shape) {
    return format::starts_with(word, shape.start) &&
           longest_alphanumeric_run(word) >= shape.least_run;
  });
}

}  // namespace quern::secrets::detail

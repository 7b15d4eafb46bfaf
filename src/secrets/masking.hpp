// SPDX-License-Identifier: Apache-2.0
// Replaces what looks like a credential in a command or metadata with "***", and keeps the rest,
// which tells processes apart. Doing it twice changes nothing more.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "format/affixes.hpp"
#include "format/profile.hpp"
#include "secrets/names.hpp"

namespace quern::secrets {
namespace detail {

inline constexpr std::string_view mask = "***";

constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }
constexpr bool is_quote(char byte) { return byte == '"' || byte == '\''; }
constexpr bool is_in_name(char byte) {
  return is_alphanumeric(byte) || byte == '_' || byte == '-' || byte == '.';
}

/// Takes the words of a command in turn, and knows which of them a secret would follow.
class WordOrder {
 public:
  /// Of the word after `word`.
  Secrecy next_after(std::string_view word) {
    const bool is_first = std::exchange(is_first_, false);
    const std::string_view program = word.substr(word.rfind('/') + 1);
    const bool logs_in =
        std::exchange(follows_docker_, is_one_of(program, {"docker", "podman"})) && word == "login";
    if (logs_in || is_one_of(program, {"sshpass", "mysql"})) has_password_flag_ = true;
    if (word == "-p" && std::exchange(has_password_flag_, false)) return Secrecy::certain;
    if (word.empty() || !std::all_of(word.begin(), word.end(), is_in_name) || is_switch(word))
      return Secrecy::none;
    const Secrecy secrecy = secrecy_of_name(word);
    if (word.front() == '-') return secrecy;
    // Without a dash it may be a setting, as in "-var token X", but also a program or a file.
    const bool may_be_setting =
        !is_first && !has_password_flag_ && word.find('.') == std::string_view::npos;
    return may_be_setting && secrecy == Secrecy::certain ? Secrecy::likely : Secrecy::none;
  }

  /// Whether `word` is such as mysql's "-pSECRET".
  bool is_joined_password(std::string_view word) {
    return word.size() > 2 && format::starts_with(word, "-p") &&
           std::exchange(has_password_flag_, false);
  }

 private:
  bool is_first_ = true;
  bool follows_docker_ = false;
  bool has_password_flag_ = false;
};

inline bool is_flag(std::string_view word) {
  const auto is_plain = [](char byte) { return is_lower(byte) || byte == '_' || byte == '-'; };
  return format::starts_with(word, "--") ||
         (format::starts_with(word, "-") && std::all_of(word.begin(), word.end(), is_plain));
}

/// Where the password of `word` begins, if `flag` takes "user:password". Ids are no passwords.
inline std::size_t password_after_user(std::string_view flag, std::string_view word) {
  const std::size_t colon = word.find(':');
  if (!is_one_of(flag, {"-u", "--user", "--proxy-user", "--auth"}) ||
      colon == std::string_view::npos || word.substr(colon, 3) == "://" ||
      !is_secret_value(Secrecy::likely, word.substr(colon + 1)))
    return std::string_view::npos;
  return colon + 1;
}

/// Goes once through one argument, which may be a shell's script, a URL, a header or JSON.
class Scanner {
 public:
  /// In a script a value ends as a shell's word does. Elsewhere a password may hold blanks.
  Scanner(std::string_view text, bool is_script) : text_(text), is_script_(is_script) {}

  std::string masked() && {
    while (at_ < text_.size()) {
      const std::size_t start = at_;
      at_ = skip(start, is_in_name);
      if (at_ > start) {
        look_at_name(start);
      } else {
        is_script_ = is_script_ || is_blank(text_[at_]);
        ++at_;
      }
    }
    return std::move(result_.append(text_.substr(copied_)));
  }

 private:
  // Bounds each look ahead that hides nothing, so that the work stays linear.
  static constexpr std::size_t longest_plain_value = 256;

  [[nodiscard]] char byte(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  [[nodiscard]] std::string_view part(std::size_t from, std::size_t to) const {
    return text_.substr(from, to - from);
  }
  [[nodiscard]] bool has(std::size_t at, std::string_view text) const {
    return at <= text_.size() && format::starts_with(text_.substr(at), text);
  }
  [[nodiscard]] std::size_t find_any(std::string_view bytes, std::size_t from) const {
    return std::min(text_.find_first_of(bytes, from), text_.size());
  }
  [[nodiscard]] std::size_t skip(std::size_t at, bool (*test)(char)) const {
    while (at < text_.size() && test(text_[at])) ++at;
    return at;
  }

  void hide(std::size_t from, std::size_t to) {
    if (from >= to) return;
    result_.append(part(copied_, from)).append(mask);
    at_ = copied_ = to;
  }

  void hide_if_secret(Secrecy secrecy, std::size_t from, std::size_t to) {
    const bool is_quoted = to - from >= 2 && is_quote(byte(from)) && byte(to - 1) == byte(from);
    if (is_quoted) ++from, --to;
    if (to - from > longest_plain_value || is_secret_value(secrecy, part(from, to))) hide(from, to);
  }

  /// The end of the text if the quote is never closed.
  [[nodiscard]] std::size_t closing_quote(char quote, std::size_t at) const {
    while (at < text_.size() && text_[at] != quote)
      at += quote == '"' && text_[at] == '\\' ? 2U : 1U;
    return std::min(at, text_.size());
  }

  [[nodiscard]] std::size_t end_of_shell_word(std::size_t start) const {
    constexpr std::string_view ends = " \t\n;&|<>)";
    std::size_t at = start;
    for (int depth = 0; at < text_.size(); ++at) {
      const char each = text_[at];
      if (depth == 0 && ends.find(each) != std::string_view::npos) break;
      depth += static_cast<int>(each == '(') - static_cast<int>(each == ')');
      if (each == '\\') ++at;
      if (!is_quote(each)) continue;
      const std::size_t closing = closing_quote(each, at + 1);
      // It then closes a string that this word is the end of.
      if (closing == text_.size() && at > start) break;
      at = closing;
    }
    return std::min(at, text_.size());
  }

  void look_at_name(std::size_t start) {
    const std::string_view name = part(start, at_);
    const bool begins_word = start == 0 || is_blank(byte(start - 1)) || is_quote(byte(start - 1));
    if (has_shape_of_token(name)) return hide(start, at_);
    if (begins_word && order_.is_joined_password(name))
      return hide(start + 2, end_of_shell_word(start));
    if (name == "-----BEGIN" &&
        part(at_, std::min(at_ + 32, text_.size())).find("PRIVATE KEY") != std::string_view::npos)
      return hide(start, text_.size());
    if (name == "hooks.slack.com" && byte(at_) == '/')
      return hide(at_ + 1, find_any(" \t\n\"'", at_));
    if (has(at_, "://")) return look_at_authority(at_ + 3);

    const std::size_t after_quote =
        skip(at_, [](char each) { return is_quote(each) || each == '\\'; });
    const std::size_t next = skip(after_quote, is_blank);
    if (byte(next) == '=' || (byte(next) == ':' && byte(start - 1) != '/')) {
      look_at_value(start, next);
    } else if (next > after_quote) {
      look_at_next_word(name, begins_word, next);
    }
  }

  // What follows a URL's "://". A long user's name is a token. A password may hold a bare slash.
  void look_at_authority(std::size_t start) {
    std::string_view url = text_.substr(start, 2 * longest_plain_value);
    url = url.substr(0, url.find_first_of(" \t\n\"'"));
    const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
    const std::size_t colon = authority.find(':');
    std::size_t sign = authority.rfind('@');
    if (sign == std::string_view::npos && colon != std::string_view::npos &&
        !std::all_of(authority.begin() + colon + 1, authority.end(), is_digit))
      sign = url.find('@');
    if (sign == std::string_view::npos) return;
    const std::string_view user = url.substr(0, std::min(colon, sign));
    if (longest_alphanumeric_run(user) >= 20 || has_shape_of_token(user)) {
      hide(start, start + sign);
    } else if (colon < sign) {
      hide(start + colon + 1, start + sign);
    }
    at_ = start + sign;
  }

  // NAME=VALUE, "NAME: VALUE" or "NAME": "VALUE".
  void look_at_value(std::size_t start, std::size_t separator) {
    const Secrecy secrecy = secrecy_of_name(part(start, at_));
    const bool is_spaced = text_[separator] == ':' || is_blank(byte(separator - 1));
    const std::size_t from = is_spaced ? skip(separator + 1, is_blank) : separator + 1;
    if (secrecy == Secrecy::none) {
      const std::string_view rest = text_.substr(from, longest_plain_value);
      const std::size_t password =
          password_after_user(part(start, at_), rest.substr(0, rest.find(' ')));
      if (password != std::string_view::npos) hide(from + password, end_of_shell_word(from));
      return;
    }
    const char before = byte(start - 1);
    const bool is_name_quoted = is_quote(before) && (byte(at_) == before || byte(at_) == '\\');
    if (before == '?' || (before == '&' && byte(start - 2) != '&')) {
      hide_if_secret(secrecy == Secrecy::possible ? Secrecy::likely : secrecy, from,
                     is_quote(byte(from)) ? end_of_shell_word(from) : find_any("&# \t\n\"'", from));
    } else if (is_name_quoted && is_quote(byte(from))) {
      hide_if_secret(secrecy, from + 1, closing_quote(byte(from), from + 1));
    } else if (is_name_quoted) {
      hide_if_secret(secrecy, from, find_any(",}\n", from));
    } else if (is_quote(before)) {
      hide_if_secret(secrecy, from, closing_quote(before, from));
    } else {
      hide_if_secret(secrecy, from, end_of_bare_value(secrecy, separator, from));
    }
  }

  [[nodiscard]] std::size_t end_of_bare_value(Secrecy secrecy, std::size_t separator,
                                              std::size_t from) const {
    if (!is_script_) return secrecy == Secrecy::possible ? find_any(", ", from) : text_.size();
    // A header's value has several words, as in "Authorization: Basic X".
    const bool is_header = text_[separator] == ':' && secrecy == Secrecy::certain;
    return is_header ? find_any("\n", from) : end_of_shell_word(from);
  }

  void look_at_next_word(std::string_view name, bool begins_word, std::size_t from) {
    const Secrecy secrecy = order_.next_after(name);
    if (!begins_word && name != "Bearer") return;
    while (has(from, "\\\n")) from = skip(from + 2, is_blank);
    std::string_view word = text_.substr(from, longest_plain_value);
    word = word.substr(0, word.find_first_of(" \t\n"));
    if (const std::size_t password = password_after_user(name, word);
        password != std::string_view::npos) {
      const std::size_t end = end_of_shell_word(from);
      hide(from + password, is_quote(byte(from)) && byte(end - 1) == byte(from) ? end - 1 : end);
    } else if (name == "Bearer" || (secrecy != Secrecy::none && !is_flag(word))) {
      hide_if_secret(name == "Bearer" ? Secrecy::certain : secrecy, from, end_of_shell_word(from));
    }
  }

  std::string_view text_;
  bool is_script_;
  WordOrder order_;
  std::size_t at_ = 0;
  std::size_t copied_ = 0;  ///< of the text, into the result
  std::string result_;
};

}  // namespace detail

/// For a shell's command line, or any other text.
inline std::string text_without_secrets(std::string_view text) {
  return detail::Scanner(text, true).masked();
}

inline std::vector<std::string> command_without_secrets(const std::vector<std::string>& command) {
  using namespace detail;
  std::vector<std::string> masked;
  masked.reserve(command.size());
  WordOrder order;
  Secrecy secrecy = Secrecy::none;
  std::string_view previous;
  for (const std::string& word : command) {
    const std::size_t password = password_after_user(previous, word);
    if (!is_flag(word) && is_secret_value(secrecy, word)) {
      masked.emplace_back(mask);
    } else if (password != std::string::npos) {
      masked.push_back(word.substr(0, password).append(mask));
    } else if (order.is_joined_password(word)) {
      masked.push_back(std::string("-p").append(mask));
    } else {
      masked.push_back(Scanner(word, is_one_of(previous, {"-c", "-ec", "-lc", "-xc"})).masked());
    }
    previous = masked.back();
    secrecy = order.next_after(previous);
  }
  return masked;
}

/// Of a profile's metadata: the command, and what a program has declared.
inline bool may_hold_secrets(std::string_view key) {
  return key == format::key::command || !format::starts_with(key, "quern.");
}

inline std::string metadata_without_secrets(std::string_view key, std::string_view value) {
  if (!may_hold_secrets(key)) return std::string(value);
  if (key != format::key::command) {
    return detail::is_secret_value(detail::secrecy_of_name(key), value)
               ? std::string(detail::mask)
               : text_without_secrets(value);
  }
  std::vector<std::string> command(1);
  for (const char byte : value) {
    if (byte == '\0') command.emplace_back();
    if (byte != '\0') command.back().push_back(byte);
  }
  std::string fields;
  for (const std::string& word : command_without_secrets(command))
    fields.append(word).push_back('\0');
  fields.pop_back();
  return fields;
}

}  // namespace quern::secrets

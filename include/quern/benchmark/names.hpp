// SPDX-License-Identifier: Apache-2.0
// Names of types and kernels, as a table and Google Benchmark's JSON can hold them.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>

namespace quern::detail {

/// Without namespaces: "complex<float>", "LayoutLeft".
template <typename Type>
std::string short_name_of() {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(typeid(Type).name(), nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : typeid(Type).name();
  for (std::size_t colons = 0; (colons = name.find("::")) != std::string::npos;) {
    const bool is_anonymous = colons > 0 && name[colons - 1] == ')';
    const std::size_t start =
        is_anonymous ? name.rfind('(', colons) : name.find_last_of("<>, ", colons) + 1;
    name.erase(start, colons + 2 - start);
  }
  return name;
}

/// How many bytes make the character at the start of `bytes`, or zero if they are not UTF-8 or are
/// a control character.
inline std::size_t character_length(std::string_view bytes) {
  const auto at = [&](std::size_t index) -> unsigned {
    return index < bytes.size() ? static_cast<unsigned char>(bytes[index]) : 0;
  };
  const unsigned lead = at(0);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const unsigned least = lead == 0xC2 || lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (lead < 0xC2 || lead > 0xF4 || at(1) < least || at(1) > most) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t index = 2; index < length; ++index) {
    if ((at(index) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

/// Google Benchmark would write any other byte as it is, and spoil its JSON. They become \xNN.
inline std::string as_plain_text(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    const auto byte = static_cast<unsigned char>(bytes.front());
    text += length > 0 ? std::string(bytes.substr(0, length))
                       : std::string{'\\', 'x', digits[byte / 16U], digits[byte % 16U]};
    bytes.remove_prefix(length > 0 ? length : 1);
  }
  return text;
}

}  // namespace quern::detail

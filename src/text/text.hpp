// SPDX-License-Identifier: Apache-2.0
// Makes a program's arbitrary bytes safe to show. What cannot stand as it is becomes \xNN, and so
// does the backslash of a literal \xNN, so that distinct labels stay distinct.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace quern {

/// Escapes only bytes that are not UTF-8. For formats that have their own quoting.
std::string as_utf8(std::string_view bytes);

/// The bytes that `as_utf8` would turn into this text, or the text itself if there are none.
std::string from_utf8(std::string_view text);

/// Also escapes whatever a terminal would obey or hide.
std::string printable(std::string_view bytes);

/// The terminal columns that these bytes take once printable.
std::size_t width_of(std::string_view bytes);

/// Bytes that take at most `columns` once printable. They lose their middle, since labels differ at
/// both ends.
std::string elided(std::string_view bytes, std::size_t columns);

/// `from` is not empty.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// One word of a shell command.
std::string shell_quoted(std::string_view word);

}  // namespace quern

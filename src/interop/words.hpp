// SPDX-License-Identifier: Apache-2.0
// Calls a C function of MPI's or of a GPU's runtime without its header.
//
// Each of their arguments is an integer or a pointer, and takes one register or one word of the
// stack. So a function can be called as if all were words.
#pragma once

#include <cstdint>
#include <type_traits>

namespace quern::interop {

using Word = std::uintptr_t;

template <typename Value>
Word word_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

template <typename... Arguments>
int call_with_words(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(decltype(word_of(arguments))...)>(function)(
      word_of(arguments)...);
}

}  // namespace quern::interop

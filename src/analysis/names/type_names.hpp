// SPDX-License-Identifier: Apache-2.0
// Short names for unlabelled kernels, which Kokkos names after the C++ type of their functor.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace quern::analysis {

/// The function that holds the lambda, or the functor without its template arguments, then "/" and
/// the work tag if there is one. Returns nothing if the label may well be one that a person wrote.
/// It reads mangled names and the spellings of GCC, Clang and nvcc.
std::optional<std::string> short_name_of_type(std::string_view label, bool is_known_type = false);

/// For a label that is a type. A lambda's has no name that the program chose.
bool is_type_of_lambda(std::string_view label);

/// A demangled function with its scopes, but with no return type, template arguments or parameters.
/// A lambda is named after the function that holds it.
std::string short_name_of_function(std::string_view function);

/// The functor in one of Kokkos' device kernels, or else the kernel's own function.
std::string short_name_of_symbol(std::string_view symbol);

}  // namespace quern::analysis

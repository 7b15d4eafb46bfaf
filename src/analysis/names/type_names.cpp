// SPDX-License-Identifier: Apache-2.0
#include "analysis/names/type_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <vector>

#include "format/affixes.hpp"
#include "model/symbols.hpp"

namespace quern::analysis {
namespace {

using std::string_view;
constexpr std::size_t npos = string_view::npos;

constexpr std::array<string_view, 4> lambda_marks{"<lambda(", "{lambda(", "(lambda at ",
                                                  "lambda []"};

bool starts_with(string_view text, string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}
bool contains(string_view text, string_view part) { return text.find(part) != npos; }

bool mentions_lambda(string_view text) {
  return std::any_of(lambda_marks.begin(), lambda_marks.end(),
                     [&](string_view mark) { return contains(text, mark); });
}

// Clang mangles a lambda that other files cannot see as "$_0".
bool is_lambda_scope(string_view scope) {
  return starts_with(scope, "{lambda") || starts_with(scope, "<lambda") ||
         starts_with(scope, "lambda ") || starts_with(scope, "'lambda") || starts_with(scope, "$_");
}

string_view trim(string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" &("), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Splits at each `separator` that is outside all brackets.
std::vector<string_view> split_outside_brackets(string_view text, string_view separator) {
  std::vector<string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && at >= start && starts_with(text.substr(at), separator)) {
      parts.push_back(text.substr(start, at - start));
      start = at + separator.size();
    }
    const bool is_arrow = text[at] == '>' && at > 0 && text[at - 1] == '-';
    if (contains("<([{", text.substr(at, 1))) ++depth;
    if (contains(">)]}", text.substr(at, 1)) && !is_arrow) --depth;
  }
  parts.push_back(text.substr(start));
  return parts;
}

std::vector<string_view> template_arguments(string_view type) {
  const std::size_t open = type.find('<');
  if (open == npos || type.back() != '>') return {};
  return split_outside_brackets(type.substr(open + 1, type.size() - open - 2), ",");
}

std::optional<std::string> demangle_any(string_view text) {
  if (text.size() > 4096) return std::nullopt;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> result(
      abi::__cxa_demangle(std::string(text).c_str(), nullptr, nullptr, &status), std::free);
  return result ? std::optional<std::string>(result.get()) : std::nullopt;
}

// "i", "Pi" and "2Dx" are valid mangled types too, but far more likely labels.
std::optional<std::string> demangle(string_view text) {
  return text.size() >= 5 && contains("ZN123456789", text.substr(0, 1)) ? demangle_any(text)
                                                                        : std::nullopt;
}

// The functor that one of Kokkos' or nvcc's wrappers holds, or nothing.
string_view unwrap(string_view type) {
  const std::vector<string_view> arguments = template_arguments(type);
  const string_view name = type.substr(0, type.find('<'));
  if (arguments.empty() ||
      split_outside_brackets(type, "::").back().size() < type.size() - name.size())
    return {};
  if (name == "__nv_dl_tag") return arguments.size() > 1 ? trim(arguments[1]) : string_view{};
  if (starts_with(name, "__nv_")) {
    for (const string_view argument : arguments) {
      if (starts_with(trim(argument), "__nv_dl_tag<")) return trim(argument);
    }
  }
  // GCC leaves out the namespace, since Kokkos spells the type from within it.
  const bool wraps = name == "CombinedFunctorReducer" ||
                     name == "CombinedReductionFunctorWrapper" ||
                     (starts_with(name, "Kokkos::Impl::") &&
                      (contains(name, "Combined") || contains(name, "Wrapper")));
  return wraps ? arguments.front() : string_view{};
}

// "(lambda at dir/solver.cpp:12:5)" becomes "solver.cpp:12".
std::string place_of_clang_lambda(string_view type) {
  type = type.substr(0, type.rfind(':'));
  return std::string(type.substr(type.find_last_of("/ ") + 1));
}

string_view without_wrappers(string_view type) {
  for (int depth = 0; depth < 16; ++depth) {
    const string_view inner = unwrap(type);
    if (inner.empty()) break;
    type = inner;
  }
  return type;
}

std::string shorten(string_view type) {
  type = without_wrappers(type);
  if (starts_with(type, "(lambda at ")) return place_of_clang_lambda(type);

  // A lambda's own scopes, and those of lambdas around it, say nothing.
  std::vector<string_view> scopes;
  bool in_method = false;
  for (string_view scope : split_outside_brackets(type, "::")) {
    const bool is_operator = starts_with(scope, "operator()");
    if (scope.empty() || contains("<({", scope.substr(0, 1)) || is_lambda_scope(scope) ||
        is_operator)
      continue;
    in_method = split_outside_brackets(scope, "(").size() > 1;
    scope = scope.substr(0, scope.find_first_of("<(["));
    scopes.push_back(scope.substr(scope.rfind(' ') + 1));
  }
  if (scopes.empty()) return {};
  std::string name(scopes.back());
  // "run" or "apply" says little without its class.
  if (in_method && scopes.size() > 1) name = std::string(scopes[scopes.size() - 2]) + "::" + name;
  return name;
}

// Kokkos 5 joins a functor and its work tag with a slash, and spells both with their namespaces.
bool reads_as_functor_and_tag(const std::vector<string_view>& parts) {
  const auto is_cxx_name = [](string_view text) {
    const string_view name = text.substr(0, text.find('<'));
    const auto is_in_name = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == ':';
    };
    return !name.empty() && std::all_of(name.begin(), name.end(), is_in_name) &&
           split_outside_brackets(text, " ").size() == 1;
  };
  if (parts.size() != 2 || !is_cxx_name(parts[0]) || !is_cxx_name(parts[1])) return false;
  const string_view tag = parts[1].substr(0, parts[1].find('<'));
  return contains(tag, "::") || format::ends_with(tag, "Tag") ||
         (starts_with(tag, "Tag") && tag.size() > 3 &&
          std::islower(static_cast<unsigned char>(tag[3])) == 0);
}

// People write labels such as "spmv<Kokkos::Cuda>" too, and a short name needs no shortening.
bool reads_as_type(string_view text, string_view label) {
  const bool has_tag = text.size() < label.size();
  const std::vector<string_view> arguments = template_arguments(text);
  const bool takes_types =
      std::any_of(arguments.begin(), arguments.end(), [&](string_view argument) {
        return has_tag || contains(argument, "::") || contains(argument, "<");
      });
  const bool is_one_name = split_outside_brackets(label, " ").size() == 1 && label.size() > 40;
  return mentions_lambda(text) || contains(text, "{anonymous}::") ||
         contains(text, "(anonymous namespace)::") || starts_with(text, "__nv_") ||
         (is_one_name && (takes_types || contains(text, ")::")));
}

}  // namespace

std::string short_name_of_symbol(string_view symbol) {
  const std::string function = starts_with(symbol, "_Z") ? demangle_any(symbol).value_or("") : "";
  for (const string_view driver :
       {"Kokkos::Impl::GraphNodeKernelImpl<", "Kokkos::Impl::Parallel"}) {
    const std::size_t at = function.find(driver);
    const std::size_t open = at != npos ? function.find('<', at) : npos;
    if (open == npos) continue;
    // A graph's node has its space and its policy first.
    const auto arguments = split_outside_brackets(string_view(function).substr(open + 1), ",");
    const std::size_t functor = contains(driver, "Graph") ? 2 : 0;
    std::string name = functor < arguments.size() ? shorten(trim(arguments[functor])) : "";
    if (!name.empty()) return name;
  }
  std::string name = shorten(function);
  return name.empty() ? std::string(symbol) : name;
}

std::string short_name_of_function(string_view function) {
  if (starts_with(function, model::lambda_in)) return std::string(function);
  std::string name;
  const auto add = [&name](string_view scope) {
    name.append(name.empty() ? "" : "::").append(scope);
  };
  bool is_lambda = false;
  for (const string_view scope : split_outside_brackets(function, "::")) {
    const bool names_lambda = is_lambda_scope(scope);
    if (names_lambda && !is_lambda) add("lambda");
    is_lambda = is_lambda || names_lambda;
    if (names_lambda || (is_lambda && starts_with(scope, "operator()"))) continue;
    if (starts_with(scope, "operator") && scope.size() > 8 &&
        contains("()[]<>=!+-*/%&|^~, ", scope.substr(8, 1))) {
      const bool is_call = starts_with(scope, "operator()");
      add(is_call ? "operator()" : scope.substr(0, scope.find('(', 9)));
      if (is_call) continue;
      break;
    }
    // What is before the name, or before its first scope, is a return type.
    const std::vector<string_view> words = split_outside_brackets(scope, " ");
    const auto word = std::find_if(words.begin(), words.end() - 1, [](string_view each) {
      return contains(each, "(") && each.back() == ')' && !starts_with(each, "(");
    });
    if (word != words.begin()) name.clear();
    const string_view own = word->substr(0, word->find_first_of("<([."));
    if (!own.empty()) add(own);
  }
  return name.empty() ? std::string(function) : name;
}

bool is_type_of_lambda(string_view label) {
  const string_view functor = split_outside_brackets(label, "/").front();
  const std::string spelt = demangle(functor).value_or(std::string(functor));
  const string_view type = without_wrappers(spelt);
  return is_lambda_scope(split_outside_brackets(type, "::").back()) ||
         starts_with(type, "(lambda at ") || contains(spelt, "__nv_dl_tag<");
}

std::optional<std::string> short_name_of_type(string_view label, bool is_known_type) {
  const std::vector<string_view> parts = split_outside_brackets(label, "/");
  if (parts.size() > 2) return std::nullopt;
  const std::optional<std::string> demangled = demangle(parts.front());
  if (!demangled && !is_known_type && !reads_as_type(parts.front(), label) &&
      !reads_as_functor_and_tag(parts))
    return std::nullopt;

  std::string name = shorten(demangled ? *demangled : parts.front());
  if (name.empty()) return std::nullopt;
  if (parts.size() == 2)
    name += "/" + shorten(demangle(parts.back()).value_or(std::string(parts.back())));
  return name;
}

}  // namespace quern::analysis

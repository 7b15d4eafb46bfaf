// SPDX-License-Identifier: Apache-2.0
#include "analysis/names/code_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/names/type_names.hpp"
#include "interop/libraries.hpp"

namespace quern::analysis {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(), [text](std::string_view start) {
    return text.substr(0, start.size()) == start;
  });
}

// Some of Clang's names cannot be demangled.
Owner owner_of(const Code& code, bool is_inlined) {
  const std::string_view module = format::file_name_of(code.module);
  if (interop::is_library(module, "libquern")) return Owner::quern;
  if (interop::is_openmp_runtime(module) ||
      starts_with_any(code.function, {"GOMP_", "gomp_", "__kmp"}))
    return Owner::openmp;
  if (starts_with_any(code.function, {"Kokkos::", "desul::"}) ||
      starts_with_any(code.function,
                      {"_ZN6Kokkos", "_ZNK6Kokkos", "_ZZN6Kokkos", "_ZZNK6Kokkos"}) ||
      starts_with_any(format::file_name_of(code.file), {"Kokkos_"}) ||
      module.find("kokkoscore") != std::string_view::npos)
    return Owner::kokkos;
  const bool is_systems =
      starts_with_any(code.module, {"/lib", "/usr/lib", "linux-vdso"}) ||
      interop::is_library(module, "libc") || interop::is_library(module, "libstdc++") ||
      starts_with_any(code.function, {"std::", "__gnu_cxx::"}) || code.function == "_start" ||
      (is_inlined && starts_with_any(code.file, {"/usr/include/", "/usr/lib/gcc/"}));
  return is_systems || code.module.empty() ? Owner::library : Owner::program;
}

bool is_kokkos_user(const NamedCode& named) {
  const Code& code = named.code;
  return named.owner == Owner::program ||
         (named.owner == Owner::library && !code.module.empty() &&
          !starts_with_any(code.function, {"std::", "__"}) &&
          code.file.find("/c++/") == std::string_view::npos &&
          !starts_with_any(format::file_name_of(code.module),
                           {"libc.", "libc-", "libm.", "libm-", "libmvec", "libstdc++"}));
}

const std::vector<NamedCode>& CodeNames::at(const std::optional<model::Module>& module,
                                            std::uint64_t address) {
  const std::string_view path = labels_.keep(module ? module->path : "");
  std::vector<NamedCode>& stack =
      named_[{path, labels_.keep(module ? module->build_id : ""), address}];
  if (!stack.empty()) return stack;

  const model::SourceFrames* found = module ? symbols_.find(*module, address) : nullptr;
  if (found == nullptr && starts_with_any(path, {"/"})) missing_.insert(path);
  for (const model::SourceFrame& source :
       found != nullptr && !found->empty() ? *found : model::SourceFrames(1)) {
    const std::string function = !source.function.empty() ? short_name_of_function(source.function)
                                 : module
                                     ? fmt::format("{}+{:#x}", format::file_name_of(path), address)
                                     : "(code in no file)";
    Code code{labels_.keep(function), labels_.keep(source.file), source.line, path};
    const Owner owner = owner_of(code, !stack.empty());
    code.is_programs = owner == Owner::program;
    stack.push_back({code, owner, !stack.empty()});
  }
  return stack;
}

}  // namespace quern::analysis

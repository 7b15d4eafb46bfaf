// SPDX-License-Identifier: Apache-2.0
// Names addresses, and says whose code each is.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/summary.hpp"
#include "model/symbols.hpp"

namespace quern::analysis {

enum class Owner : std::uint8_t { program, library, kokkos, openmp, quern };

struct NamedCode {
  Code code;
  Owner owner;
  bool is_inlined;
};

class CodeNames {
 public:
  CodeNames(model::Symbols& symbols, Labels& labels) : symbols_(symbols), labels_(labels) {}

  /// A function, then those inlined into it. Never empty.
  const std::vector<NamedCode>& at(const std::optional<model::Module>& module,
                                   std::uint64_t address);

  /// The paths of the modules that had no names, as their files were missing or had changed.
  [[nodiscard]] const std::set<std::string_view>& missing_modules() const { return missing_; }

 private:
  model::Symbols& symbols_;
  Labels& labels_;
  std::map<std::tuple<std::string_view, std::string_view, std::uint64_t>, std::vector<NamedCode>>
      named_;
  std::set<std::string_view> missing_;
};

/// As far as that can be told from what is known of the code, be it only its module.
Owner owner_of(const Code& code, bool is_inlined);

/// Whether someone who uses Kokkos wrote it, though perhaps for a library.
bool is_kokkos_user(const NamedCode& named);

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts);

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
#include "analysis/names/kernel_names.hpp"

#include <fmt/format.h>

#include <array>

#include "analysis/names/type_names.hpp"

namespace quern::analysis {
namespace {

struct OwnKernel {
  std::string_view prefix;
  std::string_view name;
  bool names_view;  ///< as " [label]", after the prefix
};

constexpr std::array own_kernels{
    OwnKernel{"Kokkos::View::initialization", "initialise", true},
    OwnKernel{"Kokkos::View::destruction", "destroy", true},
    OwnKernel{"Kokkos::ViewFill-", "Kokkos' fill kernel", false},
    OwnKernel{"Kokkos::ViewCopy-", "Kokkos' strided copy kernel", false},
    OwnKernel{"Kokkos::Impl::host_space_deepcopy_", "Kokkos' host copy kernel", false},
    OwnKernel{"Kokkos::Impl::hostspace_parallel_zeromemset", "Kokkos' zeroing kernel", false},
};

}  // namespace

std::string quote_view(std::string_view label) {
  return label.empty() ? "(unlabelled)" : fmt::format("\"{}\"", label);
}

KernelName name_kernel(std::string_view label, bool is_known_type) {
  for (const OwnKernel& own : own_kernels) {
    if (label.substr(0, own.prefix.size()) != own.prefix) continue;
    if (!own.names_view) {
      const std::string_view variant = label.substr(own.prefix.size());
      return {fmt::format("{}{}{}", own.name, variant.empty() ? "" : ", ", variant), Origin::kokkos,
              std::nullopt};
    }
    const std::size_t open = label.find('[');
    const std::size_t close = label.rfind(']');
    const bool has_view = open < close && close != std::string_view::npos;
    const std::string_view view = has_view ? label.substr(open + 1, close - open - 1) : "";
    return {fmt::format("{} View {}", own.name, quote_view(view)), Origin::kokkos, view};
  }
  if (auto name = short_name_of_type(label, is_known_type))
    return {std::move(*name), Origin::unlabelled, std::nullopt};
  return {std::string(label), Origin::user, std::nullopt};
}

}  // namespace quern::analysis

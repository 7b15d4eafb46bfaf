// SPDX-License-Identifier: Apache-2.0
// What a result needs beside it to be understood later. Kokkos must have started.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace quern::detail {

/// The lines of the form "KEY: VALUE", without the blanks around either.
inline std::vector<std::pair<std::string, std::string>> fields_in(std::istream& text) {
  const auto trimmed = [](std::string word) {
    word.erase(word.find_last_not_of(" \t") + 1);
    return word.erase(0, word.find_first_not_of(" \t"));
  };
  std::vector<std::pair<std::string, std::string>> fields;
  for (std::string line; std::getline(text, line);) {
    if (const std::size_t colon = line.find(':'); colon != std::string::npos)
      fields.emplace_back(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  return fields;
}

inline std::string field_of_file(const char* path, const std::string& wanted) {
  std::ifstream file(path);
  for (const auto& [key, value] : fields_in(file)) {
    if (key == wanted) return value;
  }
  return "unknown";
}

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

/// Its compiler, its architectures and the options that are on.
inline std::string kokkos_configuration() {
  const std::string option = "KOKKOS_ENABLE_";
  std::stringstream text;
  Kokkos::print_configuration(text, false);
  std::string list;
  for (const auto& [key, value] : fields_in(text)) {
    const bool is_setting =
        key.rfind("KOKKOS_", 0) == 0 || key.find("architecture") != std::string::npos;
    if (!is_setting || value.empty() || value == "no" || value == "none") continue;
    list.append(list.empty() ? "" : ", ")
        .append(key, key.rfind(option, 0) == 0 ? option.size() : 0);
    if (value != "yes") list.append("=").append(value);
  }
  return list;
}

inline std::string device_name() {
#if defined(KOKKOS_ENABLE_CUDA)
  return Kokkos::Cuda().cuda_device_prop().name;
#elif defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION >= 40000
  return Kokkos::HIP().hip_device_prop().name;
#elif defined(KOKKOS_ENABLE_SYCL)
  return Kokkos::DefaultExecutionSpace()
      .sycl_queue()
      .get_device()
      .get_info<sycl::info::device::name>();
#else
  return field_of_file("/proc/cpuinfo", "model name");
#endif
}

inline std::string thread_binding() {
  std::string text =
      "main thread on CPUs " + field_of_file("/proc/self/status", "Cpus_allowed_list");
#ifdef KOKKOS_ENABLE_OPENMP
  for (const char* variable : {"OMP_PROC_BIND", "OMP_PLACES"}) {
    const char* value = std::getenv(variable);
    text.append(", ")
        .append(variable)
        .append(value != nullptr ? "=" : " unset")
        .append(value != nullptr ? value : "");
  }
#endif
  return text;
}

}  // namespace quern::detail

// SPDX-License-Identifier: Apache-2.0
#include "recorder/hip/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace quern::recorder::hip {
namespace {

constexpr int first_release = 6;
constexpr int last_release = 7;

// ROCm keeps all its libraries in one folder. Spack gives each its own, and sets the loader's path.
void* open_sdk(const Runtime& runtime, std::uint32_t major) {
  const std::string name = "librocprofiler-sdk.so." + std::to_string(major);
  if (void* loaded = dlopen(name.c_str(), RTLD_NOLOAD | RTLD_LAZY | RTLD_GLOBAL)) return loaded;
  std::vector<std::string> paths{
      runtime.register_path.substr(0, runtime.register_path.rfind('/') + 1) + name, name};
  if (const char* chosen = std::getenv("ROCPROFILER_REGISTER_LIBRARY");
      chosen != nullptr && *chosen != '\0')
    paths = {chosen};
  std::string first_error;
  for (const std::string& path : paths) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) return library;
    const char* error = dlerror();
    if (first_error.empty() && error != nullptr) first_error = error;
  }
  throw std::runtime_error("the rocprofiler-sdk of ROCm " + std::to_string(runtime.release) +
                           " could not be loaded (" + first_error +
                           "); it comes with ROCm 6.2 and later");
}

}  // namespace

std::string file_of(const void* symbol) {
  Dl_info info{};
  return symbol != nullptr && dladdr(symbol, &info) != 0 ? info.dli_fname : "";
}

void Library::check(sdk::Status status, const char* doing) const {
  if (status == 0) return;
  const char* reason = get_status_string(status);
  throw std::runtime_error(description + " refused to " + doing + " (" +
                           (reason != nullptr ? reason : std::to_string(status)) + ")");
}

std::optional<Runtime> find_runtime() {
  for (int release = first_release; release <= last_release; ++release) {
    const std::string name = "libamdhip64.so." + std::to_string(release);
    if (void* hip = dlopen(name.c_str(), RTLD_NOLOAD | RTLD_LAZY))
      return Runtime{release, file_of(dlsym(hip, "rocprofiler_register_library_api_table"))};
  }
  return std::nullopt;
}

Library load_library(const Runtime& runtime) {
  const auto wanted = static_cast<std::uint32_t>(runtime.release - first_release);
  void* handle = open_sdk(runtime, wanted);
  const auto find = [handle](auto& function, const std::string& name) {
    function =
        reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(handle, name.c_str()));
    if (function == nullptr)
      throw std::runtime_error("the rocprofiler-sdk that was found lacks " + name);
  };
  void* for_register = nullptr;  // which aborts without it
  find(for_register, "rocprofiler_set_api_table");
  Library library{};
#define QUERN_FIND(function) find(library.function, "rocprofiler_" #function)
  QUERN_FIND(get_version);
  QUERN_FIND(get_status_string);
  QUERN_FIND(create_context);
  QUERN_FIND(start_context);
  QUERN_FIND(stop_context);
  QUERN_FIND(configure_callback_tracing_service);
  QUERN_FIND(iterate_callback_tracing_kind_operations);
  QUERN_FIND(query_callback_tracing_kind_operation_name);
  QUERN_FIND(query_available_agents);
#undef QUERN_FIND
  std::uint32_t minor = 0;
  std::uint32_t patch = 0;
  library.get_version(&library.major, &minor, &patch);
  library.description = "rocprofiler-sdk " + std::to_string(library.major) + "." +
                        std::to_string(minor) + "." + std::to_string(patch) + " at " +
                        file_of(for_register);
  constexpr std::uint32_t minor_of_rocm_6_2 = 4;
  if (library.major != wanted || (wanted == 0 && minor < minor_of_rocm_6_2))
    throw std::runtime_error(library.description + " is not one that quern knows for HIP " +
                             std::to_string(runtime.release));
  // Of two copies, rocprofiler-register would start the one that was loaded first.
  if (dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table") != for_register)
    throw std::runtime_error("the program has loaded another rocprofiler-sdk than " +
                             library.description);
  return library;
}

}  // namespace quern::recorder::hip

// SPDX-License-Identifier: Apache-2.0
// Stands in for rocprofiler-register. Like the real one, it loads the SDK if any tool is named, and
// aborts if it cannot.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" int rocprofiler_register_library_api_table(const char* name, void* /*import*/,
                                                      std::uint32_t version, void** tables,
                                                      std::uint64_t count, void* /*id*/) {
  const char* enabled = std::getenv("ROCPROFILER_REGISTER_ENABLED");
  if (enabled != nullptr && *enabled == '0') return 1;
  const char* tools = std::getenv("ROCP_TOOL_LIBRARIES");
  if ((tools == nullptr || *tools == '\0') &&
      dlsym(RTLD_DEFAULT, "rocprofiler_configure") == nullptr)
    return 1;
  static const char anchor = 0;
  void* entry = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  if (Dl_info own{}; entry == nullptr && dladdr(&anchor, &own) != 0) {
    const std::string path = own.dli_fname;
    const std::string beside = path.substr(0, path.rfind('/')) + "/librocprofiler-sdk.so";
    entry = dlsym(dlopen(beside.c_str(), RTLD_GLOBAL | RTLD_LAZY), "rocprofiler_set_api_table");
  }
  if (entry == nullptr) {
    std::fputs("rocprofiler-register found no SDK\n", stderr);
    std::abort();
  }
  return reinterpret_cast<int (*)(const char*, std::uint64_t, std::uint64_t, void**,
                                  std::uint64_t)>(entry)(name, version, 0, tables, count);
}

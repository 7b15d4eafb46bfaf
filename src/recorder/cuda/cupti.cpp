// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/cupti.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace quern::recorder::cuda {
namespace {

constexpr std::array supported_releases{13, 12};

std::string file_of(void* symbol) {
  Dl_info info{};
  return symbol != nullptr && dladdr(symbol, &info) != 0 ? info.dli_fname : "";
}

int newest_release_of(void* driver) {
  int version = 0;
  if (void* ask = dlsym(driver, "cuDriverGetVersion"))
    reinterpret_cast<CUresult (*)(int*)>(ask)(&version);
  return version / 1000;
}

// Beside the program's own CUDA runtime first, then the loader's path, then the usual toolkits.
std::vector<std::string> folders_to_try() {
  std::vector<std::string> folders;
  const std::string runtime = file_of(dlsym(RTLD_DEFAULT, "cudaRuntimeGetVersion"));
  if (runtime.find("/libcudart") != std::string::npos) {
    for (const char* from_there :
         {"", "../extras/CUPTI/lib64/", "../../../extras/CUPTI/lib64/", "../../cuda_cupti/lib/"}) {
      folders.push_back(runtime.substr(0, runtime.rfind('/') + 1) + from_there);
    }
  }
  folders.emplace_back();
  for (const char* toolkit :
       std::array<const char*, 4>{std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"),
                                  std::getenv("CUDA_ROOT"), "/usr/local/cuda"}) {
    if (toolkit == nullptr || *toolkit != '/') continue;
    for (const char* within : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      folders.push_back(std::string(toolkit) + within);
  }
  return folders;
}

void* find_cupti(void* driver) {
  const auto name_of = [](int release) { return "libcupti.so." + std::to_string(release); };
  // Two copies in one process would not know of each other's subscribers.
  for (const int release : supported_releases) {
    if (void* loaded = dlopen(name_of(release).c_str(), RTLD_NOW | RTLD_NOLOAD)) return loaded;
  }
  const int newest = newest_release_of(driver);
  for (const std::string& folder : folders_to_try()) {
    for (const int release : supported_releases) {
      void* library =
          release <= newest ? dlopen((folder + name_of(release)).c_str(), RTLD_NOW) : nullptr;
      if (library != nullptr) return library;
    }
  }
  throw std::runtime_error(
      "no libcupti.so of CUDA 12 or 13 was found that suits this driver, which is for CUDA " +
      std::to_string(newest) + "; name one with --cupti");
}

}  // namespace

Cupti load_cupti(const std::string& chosen_path) {
  Cupti cupti;
  cupti.driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (cupti.driver == nullptr)
    throw std::runtime_error("the program has not loaded the CUDA driver, libcuda.so.1");
  void* library =
      chosen_path.empty() ? find_cupti(cupti.driver) : dlopen(chosen_path.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(std::string(dlerror()) + "; check --cupti");
  cupti.library = library;
  cupti.path = file_of(dlsym(library, "cuptiGetVersion"));

#define QUERN_FIND(function)                                                              \
  cupti.function = reinterpret_cast<decltype(cupti.function)>(dlsym(library, #function)); \
  if (cupti.function == nullptr)                                                          \
    throw std::runtime_error("the CUPTI that was found lacks " #function                  \
                             "; name a newer one with --cupti");
  QUERN_CUPTI_FUNCTIONS(QUERN_FIND)
#undef QUERN_FIND
  return cupti;
}

}  // namespace quern::recorder::cuda

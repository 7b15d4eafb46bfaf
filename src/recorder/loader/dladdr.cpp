// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/dladdr.hpp"

#include <dlfcn.h>

namespace quern::recorder::loader {
namespace {

int describe_address(const void* address, Dl_info* answer) {
  const int is_found = dladdr(behind_substitute(address), answer);
  if (is_found == 0 || answer->dli_sname != nullptr || answer->dli_fname != own_file())
    return is_found;
  Address library_begin = 0;
  const char* name = nullptr;
  for_each_loaded([&](const dl_phdr_info& info) {
    const Object library(info);
    for (const Symbol& symbol : library.symbols()) {
      if (name != nullptr || library.base() + symbol.st_value != address_of(address)) continue;
      library_begin = library.begin();
      name = library.name_of(symbol);
    }
  });
  if (name != nullptr && dladdr(pointer_to(library_begin), answer) != 0) {
    answer->dli_sname = name;
    answer->dli_saddr = const_cast<void*>(address);
  }
  return is_found;
}

}  // namespace

Substitute dladdr_substitute() { return {"dladdr", code_of(dladdr), code_of(describe_address)}; }

}  // namespace quern::recorder::loader

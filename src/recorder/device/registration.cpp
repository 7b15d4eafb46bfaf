// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/registration.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "interop/libraries.hpp"
#include "recorder/entry.hpp"
#include "recorder/io.hpp"
#include "recorder/vendors.hpp"

namespace quern::recorder::device {

const char* answer_tracer(const char* name) try {
  for (const Vendor& vendor : vendors) {
    const Vendor::Tracer& its = vendor.tracer;
    if (its.clients_variable == nullptr || std::strcmp(name, its.clients_variable) != 0) continue;
    const Entry keeps_errno;
    // They ask with a string literal.
    const auto asker = loader::object_at(loader::address_of(name));
    if (!asker || !interop::is_library(asker->path(), its.readers) ||
        read_gpu_timing() != GpuTiming::trace)
      return nullptr;
    void* library = open_module(its.module_file);
    void* offer = library != nullptr ? dlsym(library, "quern_offer_client") : nullptr;
    return offer != nullptr ? reinterpret_cast<OfferClient>(offer)(std::getenv(name)) : nullptr;
  }
  return nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace quern::recorder::device

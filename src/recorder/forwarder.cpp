// SPDX-License-Identifier: Apache-2.0
#include "recorder/forwarder.hpp"

#include <dlfcn.h>

#include "recorder/io.hpp"
#include "recorder/vendors.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

std::optional<RangeSink> sink_in(void* library, const device::Vendor::Ranges& ranges) {
  const RangeSink sink{reinterpret_cast<int (*)(const char*)>(dlsym(library, ranges.push)),
                       reinterpret_cast<int (*)()>(dlsym(library, ranges.pop)),
                       reinterpret_cast<void (*)(const char*)>(dlsym(library, ranges.mark))};
  return sink.push != nullptr && sink.pop != nullptr && sink.mark != nullptr ? std::optional(sink)
                                                                             : std::nullopt;
}

std::optional<RangeSink> find_sink_of(const device::Vendor& vendor) {
  const device::Vendor::Ranges& ranges = vendor.ranges;
  if (ranges.libraries.front() == nullptr) {
    void* module = open_module(vendor.tracer.module_file);
    return module != nullptr ? sink_in(module, ranges) : std::nullopt;
  }
  // A profiler may have preloaded its own.
  if (auto sink = sink_in(RTLD_DEFAULT, ranges)) return sink;
  for (const char* name : ranges.libraries) {
    if (void* library = name != nullptr ? dlopen(name, RTLD_NOW) : nullptr)
      return sink_in(library, ranges);
  }
  return std::nullopt;
}

}  // namespace

std::optional<RangeSink> find_range_sink(std::string_view name) {
  for (const device::Vendor& vendor : vendors) {
    if (name != vendor.ranges.name) continue;
    if (auto sink = find_sink_of(vendor)) return sink;
    warn(std::string("labels are not forwarded: ").append(vendor.ranges.if_missing));
  }
  return std::nullopt;
}

void Forwarder::name_range(const format::Node& node) {
  name_ = profile_.text(node.label);
  if (node.kind != format::Kind::copy) return;
  // Its fields become "deep_copy Host x to Cuda y".
  for (const char* joint : {" ", " to ", " "}) {
    if (const std::size_t at = name_.find('\0'); at != std::string::npos)
      name_.replace(at, 1, joint);
  }
  name_.insert(0, "deep_copy ");
}

// An event opens one call, or ends one and leaves those inside it.
void Forwarder::follow(NodeRef current) {
  const format::Node& node = profile_.at(current);
  const auto innermost_is = [this](NodeRef ref) {
    return pushed_.empty() ? profile_.at(ref).kind == format::Kind::thread
                           : pushed_.back().offset == ref.offset;
  };
  if (node.parent && innermost_is(node.parent)) {
    name_range(node);
    pushed_.push_back(current);
    sink_.push(name_.c_str());
  }
  for (; !pushed_.empty() && !innermost_is(current); pushed_.pop_back()) sink_.pop();
}

}  // namespace quern::recorder

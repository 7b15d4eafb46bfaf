// SPDX-License-Identifier: Apache-2.0
#include "recorder/forwarder.hpp"

#include <dlfcn.h>

#include "recorder/io.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

std::optional<RangeSink> sink_in(void* library, const char* push, const char* pop,
                                 const char* mark) {
  const RangeSink sink{reinterpret_cast<int (*)(const char*)>(dlsym(library, push)),
                       reinterpret_cast<int (*)()>(dlsym(library, pop)),
                       reinterpret_cast<void (*)(const char*)>(dlsym(library, mark))};
  return sink.push != nullptr && sink.pop != nullptr && sink.mark != nullptr ? std::optional(sink)
                                                                             : std::nullopt;
}

// rocprofv3 preloads its own ROCTx. Older profilers listen to the other library.
std::optional<RangeSink> find_roctx() {
  const auto roctx_in = [](void* library) {
    return sink_in(library, "roctxRangePushA", "roctxRangePop", "roctxMarkA");
  };
  if (auto sink = roctx_in(RTLD_DEFAULT)) return sink;
  for (const char* name : {"librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so",
                           "libroctx64.so.4", "libroctx64.so"}) {
    if (void* library = dlopen(name, RTLD_NOW)) return roctx_in(library);
  }
  return std::nullopt;
}

// NVTX is a set of headers, which the CUDA module is compiled with.
std::optional<RangeSink> find_nvtx() {
  void* module = open_module("libquern-cuda.so");
  return module != nullptr ? sink_in(module, "quern_nvtx_push", "quern_nvtx_pop", "quern_nvtx_mark")
                           : std::nullopt;
}

}  // namespace

std::optional<RangeSink> find_range_sink(std::string_view name) {
  if (name.empty()) return std::nullopt;
  const bool is_nvtx = name == "nvtx";
  const auto sink = is_nvtx ? find_nvtx() : find_roctx();
  if (!sink) {
    warn(is_nvtx
             ? "labels are not forwarded: NVTX needs a quern that was built with the CUDA toolkit."
             : "labels are not forwarded: no ROCTx library was found. Put ROCm's lib folder in "
               "LD_LIBRARY_PATH.");
  }
  return sink;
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

// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/launch_sites.hpp"

#include <algorithm>

#include "analysis/names/kernel_names.hpp"
#include "analysis/names/type_names.hpp"
#include "text/text.hpp"

namespace quern::analysis {
namespace {

// Such a module's debug information need not be read.
bool holds_no_launch(const model::Module& module) {
  const Owner owner = owner_of({{}, {}, 0, module.path}, false);
  return owner != Owner::program && owner != Owner::library;
}

void add_site(Subject& kernel, const LaunchSite& added) {
  for (LaunchSite& site : kernel.sites) {
    const Code& code = added.code;
    // Each instance of a template has its own function.
    if (site.code.line != code.line || site.code.file != code.file ||
        (code.line == 0 && site.code.function != code.function))
      continue;
    site.calls += added.calls;
    site.total += added.total;
    return;
  }
  constexpr std::size_t most_sites = 256;
  if (kernel.sites.size() < most_sites) kernel.sites.push_back(added);
}

}  // namespace

LaunchSiteTotals::Caller LaunchSiteTotals::name(const model::Module& module,
                                                std::uint32_t address) {
  if (holds_no_launch(module)) return {};
  const model::SourceFrames* frames = symbols_.find(module, address);
  if (frames == nullptr || frames->empty()) return {nullptr, false};
  const std::vector<NamedCode>& named = names_.at(module, address);
  const auto user = std::find_if(named.rbegin(), named.rend(), is_kokkos_user);
  return {user != named.rend() ? &user->code : nullptr};
}

// "NS::Update" may be a label that someone wrote. It is a type if Kokkos' functions have it as a
// template argument, or if a method of that class launches it.
bool LaunchSiteTotals::shows_label_as_type(const model::Process& process,
                                           const model::Launch& launch) {
  const std::string label = replace_all(process.at(launch.node).label, " ", "");
  if (label.find_first_of(":<") == std::string::npos) return false;
  for (std::size_t depth = 0; depth < launch.depth; ++depth) {
    const auto [index, address] = launch.callers[depth];
    const model::Module& module = process.modules[index];
    if (holds_no_launch(module)) continue;
    const model::SourceFrames* frames = symbols_.find(module, address);
    if (frames == nullptr) return false;
    for (std::size_t inlined = frames->size(); inlined-- > 0;) {
      const std::string function = replace_all((*frames)[inlined].function, " ", "");
      if (const NamedCode& named = names_.at(module, address)[inlined]; is_kokkos_user(named)) {
        const std::string_view method = named.code.function;
        return method.substr(0, method.rfind("::")) == label.substr(0, label.find('<')) &&
               function.find(label + "::") != std::string::npos;
      }
      for (const char* around : {"<,", ",,", "<>", ",>"}) {
        if (function.find(around[0] + label + around[1]) != std::string::npos) return true;
      }
    }
  }
  return false;
}

void LaunchSiteTotals::add(const model::Process& process, const std::vector<Context>& contexts) {
  std::vector<Callers*> modules;
  modules.reserve(process.modules.size());
  for (const model::Module& module : process.modules)
    modules.push_back(&callers_[model::key_of(module)]);
  std::vector<std::pair<double, double>> sums(process.nodes.size());
  for (const model::Launch& launch : process.launches) {
    auto& [calls, ticks] = sums[static_cast<std::size_t>(launch.node)];
    calls += static_cast<double>(launch.calls);
    ticks += static_cast<double>(launch.ticks);
  }

  for (const model::Launch& launch : process.launches) {
    Subject* kernel = contexts[static_cast<std::size_t>(launch.node)].own;
    if (kernel == nullptr || !model::is_kernel(kernel->kind) || launch.calls == 0) continue;
    Caller caller;
    for (std::size_t depth = 0; depth < launch.depth && caller.site == nullptr && caller.is_known;
         ++depth) {
      const auto [module, address] = launch.callers[depth];
      const auto [entry, is_new] = modules[module]->try_emplace(address);
      if (is_new) entry->second = name(process.modules[module], address);
      caller = entry->second;
    }
    if (caller.site == nullptr) continue;
    if (kernel->sites.empty() && kernel->origin == Origin::user &&
        shows_label_as_type(process, launch)) {
      const KernelName name = name_kernel(kernel->label, true);
      kernel->name = labels_.keep(name.name);
      kernel->origin = name.origin;
    }
    const model::Node& node = process.at(launch.node);
    const auto [calls, ticks] = sums[static_cast<std::size_t>(launch.node)];
    const double part_of_calls = static_cast<double>(launch.calls) / calls;
    add_site(*kernel, {*caller.site, part_of_calls * static_cast<double>(node.calls),
                       (ticks > 0 ? static_cast<double>(launch.ticks) / ticks : part_of_calls) *
                           node.total});
  }
}

}  // namespace quern::analysis

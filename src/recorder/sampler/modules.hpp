// SPDX-License-Identifier: Apache-2.0
// Which module an address is in. One thread keeps the map up to date, and signal handlers read it.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "recorder/sampler/unwind.hpp"

namespace quern::recorder::sampler {

/// A file of code. It is remembered, and its tables stay readable, after it has been unloaded.
struct Module {
  std::uint32_t number;  ///< from 1
  std::string name;      ///< the loader's
  std::string path;
  std::string build_id;
  std::string index_head;  ///< tells builds apart that have no id
  UnwindTables tables;
  std::vector<std::uint8_t> copy;  ///< of the tables, if it could be unloaded
};

/// Where a module lies in memory now.
struct Placement {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t bias;  ///< what the loader added to the addresses in its file
  const Module* module;
};

/// An address as its module's file has it, with the module's number in the top bits. With no
/// module, it is the address as it was.
enum class Site : std::uint64_t {};

inline constexpr unsigned site_address_bits = 48;

constexpr Site site_of(std::uint32_t module, std::uint64_t address) {
  return Site{std::uint64_t{module} << site_address_bits |
              (address & ((std::uint64_t{1} << site_address_bits) - 1))};
}
inline Site site_in(const Placement& place, std::uint64_t address_in_memory) {
  return site_of(place.module->number, address_in_memory - place.bias);
}
constexpr std::uint32_t module_of(Site site) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(site) >> site_address_bits);
}
constexpr std::uint64_t address_of(Site site) {
  return static_cast<std::uint64_t>(site_of(0, static_cast<std::uint64_t>(site)));
}

struct LoadedModule;

class Modules {
 public:
  /// Holds one state of the map. It is safe in a signal handler.
  class Reading {
   public:
    explicit Reading(const Modules& modules) : readers_(modules.readers_) {
      ++readers_;
      placements_ = modules.current_;
    }
    ~Reading() { --readers_; }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

    [[nodiscard]] const Placement* find(std::uint64_t address) const;

   private:
    std::atomic<std::uint32_t>& readers_;
    const std::vector<Placement>* placements_;
  };

  Modules() { refresh(); }

  /// Returns whether anything has been loaded or unloaded since the last time.
  bool refresh();

  [[nodiscard]] const std::deque<Module>& all() const { return modules_; }

 private:
  const Module* module_for(const LoadedModule& loaded, bool is_permanent);

  std::deque<Module> modules_;
  std::uint64_t changes_ = 0;
  std::vector<std::unique_ptr<std::vector<Placement>>> states_;  ///< the last is the current one
  std::atomic<const std::vector<Placement>*> current_{nullptr};
  mutable std::atomic<std::uint32_t> readers_{0};
};

}  // namespace quern::recorder::sampler

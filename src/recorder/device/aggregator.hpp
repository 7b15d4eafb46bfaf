// SPDX-License-Identifier: Apache-2.0
// Adds a device's work up in the profile as it arrives, under the host calls that launched it. Only
// the collector's thread uses it.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "recorder/device/counter_reader.hpp"
#include "recorder/device/history.hpp"
#include "recorder/device/occupancy.hpp"
#include "recorder/device/skew.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

class Aggregator {
 public:
  /// `counters` is null unless they are wanted.
  Aggregator(Profile& profile, const Module& module, CounterReader* counters, Ticks since)
      : profile_(profile), module_(module), counters_(counters), since_(since) {}

  /// Work must have been taken before the host logs are read, or its launch might be missed.
  void read(HostLog& host_log);

  /// `state` is the collector's own.
  void add(std::vector<Activity>& work, ThreadState& thread);

  /// For when no work is under way: the devices have been idle since their last.
  void idle_until(Ticks now, CallTree& tree);

 private:
  /// The blocks that hold a piece of work's share. Either may have found no room.
  struct Owner {
    format::DeviceWork* details;
    format::Stream* stream;

    void add(Ticks charged, Ticks overlapped) const;
    void revise(Ticks lost, Ticks overlapped) const { add(Ticks{0} - lost, overlapped); }
  };
  struct Account {
    format::Device* device;
    Occupancy<Owner> occupancy;
    Skew skew;
    const History* latest_thread;
    std::map<std::uint32_t, format::Stream*> streams;
  };
  using Iterator = std::vector<Activity>::iterator;

  Account& account_of(std::uint32_t device);
  void add_to_device(Iterator begin, Iterator end, ThreadState& thread);
  format::DeviceWork* count_work(const Activity& work, format::Node& node, CallTree& tree);
  format::Stream* count_in_stream(const Activity& work, Account& account);
  void write_idle_times(CallTree& tree);

  Profile& profile_;
  const Module& module_;
  CounterReader* counters_;
  Ticks since_;
  std::map<std::uint32_t, Account> accounts_;
  std::unordered_map<const format::Node*, format::DeviceWork*> details_;
  std::unordered_map<const HostLog*, History> histories_;
  Launches launches_;
  TimeByNode idle_times_;

  // These keep only their memory from one round to the next.
  std::vector<HostLog::Entry> entries_;
  std::vector<Occupancy<Owner>::Span> spans_;
  std::vector<const History*> launchers_;  ///< of each span
};

}  // namespace quern::recorder::device

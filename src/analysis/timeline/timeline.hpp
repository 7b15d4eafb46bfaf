// SPDX-License-Identifier: Apache-2.0
// A run's traces as what a timeline shows: named slices that nest on tracks, and levels over time.
// Moments are counted from the start of the run's first process.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "analysis/samples/stack_folder.hpp"
#include "analysis/summary.hpp"
#include "analysis/waits/alignment.hpp"
#include "model/trace_reader.hpp"

namespace quern::analysis {

using model::Nanoseconds;

/// Tracks are numbered from 0 over the whole run, in the order in which they are added.
struct Track {
  enum class Type : std::uint8_t { thread, stream, sections, memory, counter };

  std::uint32_t number;
  Type type;
  std::string name;
  bool is_main_thread;
};

/// What slices have in common. Activities are numbered as tracks are.
struct Activity {
  std::uint32_t number;
  std::optional<Kind> kind;   ///< nothing for what quern itself adds
  std::string_view category;  ///< the kind's name, "free", "send", "receive" or "quern"
  std::string_view name;
  std::string_view work;  ///< on a device, the function or direction behind the name
};

struct Slice {
  const Track* track = nullptr;
  const Activity* activity = nullptr;
  std::optional<PathIndex> path;
  Nanoseconds begin{};
  Nanoseconds end{};
  std::optional<std::uint64_t> bytes;
  std::uint64_t flow = 0;  ///< if not zero, ties a launch to its work, or a send to its receive
  const model::MpiEvent* message = nullptr;  ///< of a send or a receive
  bool began_earlier = false;
  model::Cut cut = model::Cut::none;
};

/// What marks a slice that is not the whole of its call. Empty for one that is.
std::string_view cut_text(const Slice& slice);

/// For formats that know MPI. A send or a receive is an instant too.
struct MpiStep {
  const Track& thread;
  Nanoseconds at;
  const model::MpiEvent& event;
  bool is_at_end;  ///< of its call. A collective that blocks has a step at both.
  JobId job;
  std::optional<ProcessId> peer;  ///< or the root
};

struct Level {
  const Track& track;
  const Track& thread;  ///< that changed it
  Nanoseconds at;
  double value;
};

/// Samples are on no track, and come in no order.
struct StackSample {
  std::optional<std::uint64_t> thread_id;  ///< the system's; nothing for the main thread
  Nanoseconds at;
  std::uint32_t stack;              ///< the same, within a process, for the same frames
  const std::vector<Code>& frames;  ///< outermost first, beginning with its regions and its kernel
};

/// Everything is added before its first use. On one track, time never runs backwards; levels count
/// as being on their thread's. A thread's track is not used again once another thread's is added.
class TimelineSink {
 public:
  virtual ~TimelineSink() = default;

  /// Tracks belong to the latest process, and earlier ones are not used again.
  virtual void add_process(const Process& process, const std::string& name) = 0;
  virtual void add_track(const Track& track) = 0;
  virtual void add_activity(const Activity& /*activity*/) {}

  /// Only at its end does a slice have its `end` and `cut`.
  virtual void begin(const Slice& /*slice*/) {}
  virtual void end(const Slice& slice) = 0;
  virtual void instant(const Slice& slice) = 0;
  virtual void level(const Level& level) = 0;
  virtual void mpi(const MpiStep& /*step*/) {}
  virtual void sample(const StackSample& /*sample*/) {}
};

/// By the calendar.
Nanoseconds origin_of(const Summary& summary);

Nanoseconds start_after(Nanoseconds origin, const Process& process);

class Timeline {
 public:
  /// The summary needs Detail::nodes.
  Timeline(const Summary& summary, const Alignment& alignment, model::Symbols& symbols,
           TimelineSink& sink)
      : summary_(summary),
        alignment_(alignment),
        sink_(sink),
        origin_(origin_of(summary)),
        names_(symbols, labels_),
        folder_(names_) {}

  /// Sends a traced process to the sink. Returns what was wrong with its trace, if anything.
  std::optional<std::string> add(const model::Process& process, const Process& entry,
                                 const std::function<void(double)>& progress);

 private:
  class Translator;

  const Activity& activity(std::optional<Kind> kind, std::string_view category,
                           std::string_view name, std::string_view work = {});

  const Summary& summary_;
  const Alignment& alignment_;
  TimelineSink& sink_;
  Nanoseconds origin_;
  Labels labels_;
  CodeNames names_;
  StackFolder folder_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Activity> activities_;
  std::uint32_t track_count_ = 0;
};

}  // namespace quern::analysis

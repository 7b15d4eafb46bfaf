// SPDX-License-Identifier: Apache-2.0
#include "model/trace_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "model/chunks.hpp"

namespace quern::model {
namespace {

using format::Record;
using format::Tag;
using format::Ticks;

Nanoseconds bounded(double nanoseconds) {
  constexpr auto most = static_cast<double>(longest_trace.count());
  return Nanoseconds(static_cast<std::int64_t>(std::clamp(nanoseconds + 0.5, 0.0, most)));
}

Nanoseconds bounded(Seconds time) { return bounded(time.count() * 1e9); }

/// Plays one process's records, a thread at a time.
class Player {
 public:
  Player(const Process& process, TraceVisitor& visitor)
      : process_(process),
        trace_(*process.trace),
        visitor_(visitor),
        ns_per_tick_(1e9 / static_cast<double>(trace_.ticks_per_second)) {}

  void begin_thread(const Trace::Thread& thread);

  /// Returns whether the records made sense.
  bool play(const format::Chunk& chunk, std::string_view records);
  void end_thread(const Trace::Thread& thread);
  void report_silent_threads();
  void report_running_sections();

 private:
  using Numbers = std::array<std::uint64_t, 7>;

  struct Open {
    Call call;
    bool is_known;  ///< the trace's file can be ahead of a snapshot of the profile
  };

  [[nodiscard]] Nanoseconds moment(Ticks at) const {
    return bounded(static_cast<double>(at - std::min(at, trace_.process_started_at)) *
                   ns_per_tick_);
  }
  [[nodiscard]] const Trace::Block* block(std::uint64_t number, Tag tag) const {
    return number < trace_.blocks.size() && trace_.blocks[number].tag == tag
               ? &trace_.blocks[number]
               : nullptr;
  }
  [[nodiscard]] std::optional<NodeIndex> node(std::uint64_t number) const {
    const Trace::Block* found = block(number, Tag::node);
    return found != nullptr ? std::optional(NodeIndex{found->index}) : std::nullopt;
  }

  void advance(Ticks ticks) {
    ticks_ += ticks;
    if (ticks_ <= trace_.extent.until) now_ = std::max(now_, moment(ticks_));
  }
  [[nodiscard]] bool is_past_the_end() const { return ticks_ > trace_.extent.until; }

  void play_other(Record kind, const Numbers& numbers);
  void play_in_window(Record kind, const Numbers& numbers);
  void play_work(const Numbers& numbers);
  void play_mpi(Record kind, const Numbers& numbers);
  void push(std::uint64_t number, std::uint64_t value, bool began_earlier);
  void pop(Cut cut);
  void break_off(Cut cut);
  void end_out_of_order(NodeIndex ended);
  void report_section(std::string_view label, Call call);

  const Process& process_;
  const Trace& trace_;
  TraceVisitor& visitor_;
  double ns_per_tick_;

  std::vector<Open> stack_;
  std::uint64_t sequence_ = 0;
  bool follows_on_ = false;  ///< whether the chunk before this one was played
  bool has_played_ = false;
  bool needs_pick_up_ = false;
  unsigned width_ = 0;
  Ticks ticks_ = 0;
  Ticks latest_work_ = 0;
  Nanoseconds now_{};
  Nanoseconds before_{};  ///< the moment of the event before
};

void Player::begin_thread(const Trace::Thread& thread) {
  sequence_ = 0;
  has_played_ = false;
  now_ = {};
  visitor_.thread(thread.root);
}

bool Player::play(const format::Chunk& chunk, std::string_view records) {
  follows_on_ = sequence_ != 0 && chunk.sequence == sequence_ + 1;
  if (!follows_on_ && has_played_) break_off(Cut::trace_damaged);
  has_played_ = true;
  sequence_ = 0;
  width_ = 0;
  ticks_ = latest_work_ = chunk.started_at;
  needs_pick_up_ = !follows_on_ && chunk.sequence > 1;

  // format/trace.hpp has the layout of a record.
  const char* at = records.data();
  const char* const end = at + records.size();
  while (at < end) {
    const std::uint64_t head = format::decode_number(at);
    const bool is_end = (head & 1U) == 0;
    const std::uint64_t number = head >> 1U & ((std::uint64_t{1} << width_) - 1);
    before_ = now_;
    advance(head >> (is_end ? 1 : 1 + width_));
    if (!is_end && number == 0) {
      const auto code = static_cast<unsigned char>(*at++);
      Numbers numbers{};
      std::generate_n(numbers.begin(), code & 7U, [&] { return format::decode_number(at); });
      play_other(static_cast<Record>(code >> 3U), numbers);
    } else if (is_past_the_end()) {
      continue;
    } else if (!is_end) {
      push(number, 0, false);
    } else if (!stack_.empty()) {
      pop(Cut::none);
    }
  }
  if (at == end) sequence_ = chunk.sequence;
  return at == end;
}

void Player::play_other(Record kind, const Numbers& numbers) {
  switch (kind) {
    case Record::width: width_ = static_cast<unsigned>(numbers[0] % 32); return;
    case Record::leap: return advance(numbers[0]);
    case Record::work: return play_work(numbers);
    case Record::sample:
      latest_work_ = format::unzigzag(latest_work_, numbers[2]);
      if (const auto frame = process_.stacks.find(numbers[0]))
        visitor_.sample(*frame, numbers[1], moment(latest_work_));
      return;
    default:
      if (!is_past_the_end()) play_in_window(kind, numbers);
  }
}

void Player::play_in_window(Record kind, const Numbers& numbers) {
  if (std::exchange(needs_pick_up_, false)) {
    before_ = now_;
    visitor_.pick_up(now_);
  }
  const std::optional<NodeIndex> subject = node(numbers[0]);
  switch (kind) {
    case Record::resume:
      if (!follows_on_) push(numbers[0], 0, true);
      return;
    case Record::begin_with: return push(numbers[0], numbers[1], false);
    case Record::end_of:
      if (subject) end_out_of_order(*subject);
      return;
    case Record::instant:
      if (subject) visitor_.instant(*subject, now_);
      return;
    case Record::section:
      if (subject)
        report_section(process_.at(*subject).label, {*subject, moment(ticks_ - numbers[1]), now_});
      return;
    case Record::counter:
      if (const Trace::Block* counter = block(numbers[0], Tag::counter)) {
        const std::uint64_t bits = numbers[1] << 32U | numbers[2];
        double value = 0;
        std::memcpy(&value, &bits, sizeof value);
        if (std::isfinite(value)) visitor_.counter(process_.counters[counter->index], now_, value);
      }
      return;
    case Record::allocate:
    case Record::free:
      if (const Trace::Block* view = block(numbers[0], Tag::view)) {
        const Space& space = process_.spaces[view->index];
        visitor_.memory({space, space.views[view->view], kind == Record::free, now_, numbers[1]});
        visitor_.level(space, now_, numbers[2]);
      }
      return;
    case Record::level:
      if (const Trace::Block* space = block(numbers[0], Tag::space);
          space != nullptr && !follows_on_)
        visitor_.level(process_.spaces[space->index], now_, numbers[1]);
      return;
    case Record::pause:
      return visitor_.pause(std::clamp(moment(ticks_ - numbers[0]), before_, now_), now_);
    case Record::send:
    case Record::receive:
    case Record::probe:
    case Record::post:
    case Record::complete:
    case Record::collective: return play_mpi(kind, numbers);
    case Record::release:
    case Record::acquire:
    case Record::start:
      return visitor_.tie(kind, numbers[0], std::min(moment(ticks_ - numbers[1]), now_), now_);
    default: return;  // from a later release
  }
}

void Player::play_mpi(Record kind, const Numbers& numbers) {
  if (stack_.empty() || !stack_.back().is_known ||
      process_.at(stack_.back().call.node).kind != Kind::mpi_call)
    return;
  const auto small = [](std::uint64_t number) {
    return static_cast<std::int32_t>(number & INT32_MAX);
  };
  MpiEvent event{kind,       numbers[0], small(numbers[1]), small(numbers[2]),
                 numbers[3], numbers[4], numbers[5]};
  if (kind == Record::post || kind == Record::complete) event = {kind, 0, -1, 0, 0, 0, numbers[0]};
  if (kind == Record::collective) {
    const bool is_known = numbers[2] <= static_cast<std::uint64_t>(format::last_collective);
    event = {kind,
             numbers[0],
             small(numbers[3]) - 1,
             0,
             numbers[4],
             numbers[1],
             numbers[5],
             is_known ? static_cast<format::Collective>(numbers[2]) : format::Collective::other};
  }
  visitor_.mpi(event, now_);
}

void Player::play_work(const Numbers& numbers) {
  const auto [number, device, stream, step, duration, bytes, correlation] = numbers;
  latest_work_ = format::unzigzag(latest_work_, step);
  const Nanoseconds begin = moment(latest_work_);
  if (const auto work = node(number)) {
    visitor_.work({*work, static_cast<std::uint32_t>(device), static_cast<std::uint32_t>(stream),
                   begin, std::max(begin, moment(latest_work_ + duration)), bytes, correlation});
  }
}

void Player::push(std::uint64_t number, std::uint64_t value, bool began_earlier) {
  const std::optional<NodeIndex> begun = node(number);
  // Filled in place, since the copy of a new Call would stall on the stores of its fields.
  Open& open = stack_.emplace_back();
  open.call.node = begun.value_or(NodeIndex{});
  open.call.begin = open.call.end = now_;
  open.call.value = value;
  open.call.began_earlier = began_earlier;
  open.is_known = begun.has_value();
  if (begun) visitor_.begin(open.call);
}

void Player::pop(Cut cut) {
  Open& open = stack_.back();
  open.call.end = now_;
  open.call.cut = cut;
  if (open.is_known) visitor_.end(open.call);
  stack_.pop_back();
}

void Player::break_off(Cut cut) {
  visitor_.break_off(cut, now_);
  while (!stack_.empty()) pop(cut);
}

// The call may be on the stack no longer, or may never have been, if a filter left it out.
void Player::end_out_of_order(NodeIndex ended) {
  const auto is_inside = [&](const Open& open) {
    std::optional<NodeIndex> above = process_.at(open.call.node).parent;
    while (above > ended) above = process_.at(*above).parent;
    return !open.is_known || above == ended;
  };
  while (!stack_.empty() && is_inside(stack_.back())) pop(Cut::outer_call_ended);
  if (!stack_.empty() && stack_.back().call.node == ended) pop(Cut::none);
}

void Player::report_section(std::string_view label, Call call) {
  call.began_earlier = call.begin < moment(trace_.extent.from);
  call.begin = std::min(std::max(call.begin, moment(trace_.extent.from)), call.end);
  visitor_.section(label, call);
}

void Player::end_thread(const Trace::Thread& thread) {
  const Nanoseconds until = moment(trace_.extent.until);
  now_ = std::max(now_, std::min(until, bounded(thread.end)));
  const bool has_stopped = until < bounded(thread.end);
  if (!stack_.empty() || (has_stopped && trace_.extent.stop != format::TraceStop::none))
    break_off(has_stopped ? Cut::trace_stopped : Cut::process_ended);
}

// A thread that hung before the window opened never began its trace, but the profile has its calls.
void Player::report_silent_threads() {
  const Nanoseconds from = moment(trace_.extent.from);
  const Nanoseconds end = std::min(moment(trace_.extent.until), bounded(process_.duration));
  if (from >= end || trace_.extent.is_filtered != 0) return;
  std::map<NodeIndex, std::vector<NodeIndex>> open_calls;  // by thread
  std::vector<NodeIndex> roots;
  for (const Node& each : process_.nodes) {
    const auto index = static_cast<NodeIndex>(roots.size());
    roots.push_back(each.parent ? roots[static_cast<std::size_t>(*each.parent)] : index);
    if (each.parent && each.open_for && bounded(process_.duration - *each.open_for) <= from)
      open_calls[roots.back()].push_back(index);
  }
  for (const Trace::Thread& thread : trace_.threads) open_calls.erase(thread.root);
  for (const auto& [root, calls] : open_calls) {
    visitor_.thread(root);
    for (const NodeIndex call : calls)
      visitor_.begin(stack_.emplace_back(Open{{call, from, from, 0, true}, true}).call);
    now_ = end;
    break_off(end < bounded(process_.duration) ? Cut::trace_stopped : Cut::process_ended);
  }
}

void Player::report_running_sections() {
  const Nanoseconds end = bounded(process_.duration);
  if (moment(trace_.extent.until) < end || moment(trace_.extent.from) > end) return;
  for (const RunningSection& section : process_.running_sections)
    report_section(section.label, {{}, bounded(section.since), end, 0, false, Cut::process_ended});
}

}  // namespace

std::optional<std::string> read_trace(const Process& process, TraceVisitor& visitor) {
  Chunks chunks(process);
  Player player(process, visitor);
  std::uint64_t lost = 0;
  for (const Trace::Thread& thread : process.trace->threads) {
    player.begin_thread(thread);
    const std::uint64_t missing =
        chunks.read(thread, [&](const format::Chunk& chunk, std::string_view records) {
          if (!player.play(chunk, records)) ++lost;
          visitor.progress(chunks.fraction_read());
        });
    lost += missing;
    player.end_thread(thread);
  }
  player.report_silent_threads();
  player.report_running_sections();
  lost = std::max(lost, chunks.missing_from_ring());
  if (lost == 0) return std::nullopt;
  return fmt::format("{} is missing, cut short or damaged, and {} of its chunks {} lost",
                     chunks.path().string(), lost, lost == 1 ? "is" : "are");
}

}  // namespace quern::model

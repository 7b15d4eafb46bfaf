// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/traffic.hpp"

#include "recorder/entry.hpp"

namespace quern::recorder::mpi {

format::Ref<format::Peer> Traffic::add_peer(int rank) {
  format::Peer blank{};
  blank.rank = rank;
  const format::Peer* peer = profile_.append(blank, Priority::leaf);
  if (peer == nullptr) profile_.count(format::Anomaly::event_dropped);
  return peer != nullptr ? profile_.ref_to(*peer) : format::Ref<format::Peer>{};
}

void Traffic::trace_message(format::Record kind, const Message& message) {
  // A program may use a new tag for each message.
  constexpr std::size_t most_channels = 1 << 16;
  if (message.peer < 0) return;
  const std::tuple key(kind == format::Record::send, message.communicator, message.peer,
                       message.tag);
  const auto channel =
      channels_.size() < most_channels ? channels_.try_emplace(key).first : channels_.find(key);
  const std::uint64_t number = channel != channels_.end() ? channel->second + 1 : 0;
  if (number != 0 && kind != format::Record::probe) channel->second = number;
  write(kind, {message.communicator, static_cast<std::uint64_t>(message.peer),
               static_cast<std::uint32_t>(message.tag), message.bytes, number, message.request});
}

void Traffic::write(format::Record kind, std::initializer_list<std::uint64_t> numbers) {
  record(
      [&](Recording& /*recording*/, ThreadState& thread) { thread.trace->detail(kind, numbers); });
}

}  // namespace quern::recorder::mpi

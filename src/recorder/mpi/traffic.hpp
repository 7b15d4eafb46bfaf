// SPDX-License-Identifier: Apache-2.0
// Writes down what MPI calls moved: bytes on their nodes, totals for each peer, and the trace's
// records. It is told while the call's node is still the thread's current one.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <tuple>
#include <vector>

#include "format/mpi.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::mpi {

struct Message {
  std::uint64_t communicator;
  int peer;  ///< in the world; negative if it is not of this job
  int tag;
  std::uint64_t bytes;
  std::uint64_t request;  ///< its serial, or zero for a call that blocks
};

class Traffic {
 public:
  Traffic(Recording& recording, int world_size)
      : profile_(recording.profile()),
        is_traced_(recording.settings().trace.has_value()),
        peers_(static_cast<std::size_t>(world_size)) {}

  void send(NodeRef call, const Message& message) {
    count(call, message, &format::Peer::sent_messages, &format::Peer::sent_bytes);
    if (is_traced_) trace_message(format::Record::send, message);
  }

  /// `call` is the one that posted the receive.
  void receive(NodeRef call, const Message& message) {
    count(call, message, &format::Peer::received_messages, &format::Peer::received_bytes);
    if (is_traced_) trace_message(format::Record::receive, message);
  }

  void probe(const Message& message) {
    if (is_traced_) trace_message(format::Record::probe, message);
  }

  void access(NodeRef call, const Message& message) {
    count(call, message, &format::Peer::accesses, &format::Peer::accessed_bytes);
  }

  void add_bytes(NodeRef call, std::uint64_t bytes) {
    format::Node& node = profile_.at(call);
    store(node.bytes, node.bytes + bytes);
  }

  void trace(format::Record kind, std::initializer_list<std::uint64_t> numbers) const {
    if (is_traced_) write(kind, numbers);
  }

 private:
  using Field = std::uint64_t format::Peer::*;

  void count(NodeRef call, const Message& message, Field messages, Field bytes) {
    add_bytes(call, message.bytes);
    if (message.peer < 0) return;
    format::Ref<format::Peer>& ref = peers_[static_cast<std::size_t>(message.peer)];
    if (!ref) ref = add_peer(message.peer);
    if (!ref) return;
    format::Peer& peer = profile_.at(ref);
    store(peer.*bytes, peer.*bytes + message.bytes);
    store(peer.*messages, peer.*messages + 1);
  }

  format::Ref<format::Peer> add_peer(int rank);
  void trace_message(format::Record kind, const Message& message);
  static void write(format::Record kind, std::initializer_list<std::uint64_t> numbers);

  Profile& profile_;
  bool is_traced_;
  std::vector<format::Ref<format::Peer>> peers_;  ///< by rank

  /// Messages so far, by direction, communicator, peer and tag. With these a trace that lacks its
  /// start can still be matched.
  std::map<std::tuple<bool, std::uint64_t, int, int>, std::uint64_t> channels_;
};

}  // namespace quern::recorder::mpi

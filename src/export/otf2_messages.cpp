// SPDX-License-Identifier: Apache-2.0
#include "export/otf2_messages.hpp"

#include <fmt/format.h>

#include <array>

namespace quern::exports::otf2 {
namespace {

using format::Record;

// In the order of format::Collective. What is none of these is left out.
constexpr std::array<OTF2_CollectiveOp, 17> operations{OTF2_COLLECTIVE_OP_BARRIER,
                                                       OTF2_COLLECTIVE_OP_BCAST,
                                                       OTF2_COLLECTIVE_OP_GATHER,
                                                       OTF2_COLLECTIVE_OP_GATHERV,
                                                       OTF2_COLLECTIVE_OP_SCATTER,
                                                       OTF2_COLLECTIVE_OP_SCATTERV,
                                                       OTF2_COLLECTIVE_OP_ALLGATHER,
                                                       OTF2_COLLECTIVE_OP_ALLGATHERV,
                                                       OTF2_COLLECTIVE_OP_ALLTOALL,
                                                       OTF2_COLLECTIVE_OP_ALLTOALLV,
                                                       OTF2_COLLECTIVE_OP_ALLTOALLW,
                                                       OTF2_COLLECTIVE_OP_ALLREDUCE,
                                                       OTF2_COLLECTIVE_OP_REDUCE,
                                                       OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
                                                       OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
                                                       OTF2_COLLECTIVE_OP_SCAN,
                                                       OTF2_COLLECTIVE_OP_EXSCAN};
static_assert(operations.size() == static_cast<std::size_t>(format::last_collective));

}  // namespace

OTF2_CommRef Messages::communicator_of(const analysis::MpiStep& step, analysis::ProcessId process) {
  const auto [entry, is_new] =
      refs_.try_emplace({step.job, step.event.communicator}, members_.size());
  if (is_new) {
    members_.emplace_back();
    are_worlds_.push_back(step.event.communicator == 0);
  }
  members_[entry->second].insert({process, step.peer.value_or(process)});
  return entry->second;
}

void Messages::write(OTF2_EvtWriter* writer, const analysis::MpiStep& step,
                     analysis::ProcessId process) {
  const model::MpiEvent& event = step.event;
  const auto at = static_cast<OTF2_TimeStamp>(step.at.count());
  const auto tag = static_cast<std::uint32_t>(event.tag);
  const bool blocks = event.request == 0;
  if (event.kind == Record::send && step.peer) {
    const OTF2_CommRef communicator = communicator_of(step, process);
    if (!blocks) open_sends_.insert({process, event.request});
    check(blocks ? OTF2_EvtWriter_MpiSend(writer, nullptr, at, *step.peer, communicator, tag,
                                          event.bytes)
                 : OTF2_EvtWriter_MpiIsend(writer, nullptr, at, *step.peer, communicator, tag,
                                           event.bytes, event.request));
  } else if (event.kind == Record::receive && step.peer) {
    const OTF2_CommRef communicator = communicator_of(step, process);
    check(blocks ? OTF2_EvtWriter_MpiRecv(writer, nullptr, at, *step.peer, communicator, tag,
                                          event.bytes)
                 : OTF2_EvtWriter_MpiIrecv(writer, nullptr, at, *step.peer, communicator, tag,
                                           event.bytes, event.request));
  } else if (event.kind == Record::post) {
    check(OTF2_EvtWriter_MpiIrecvRequest(writer, nullptr, at, event.request));
  } else if (event.kind == Record::complete && open_sends_.erase({process, event.request}) != 0) {
    check(OTF2_EvtWriter_MpiIsendComplete(writer, nullptr, at, event.request));
  } else if (event.kind == Record::collective && blocks &&
             event.collective != format::Collective::other) {
    check(!step.is_at_end
              ? OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, at)
              : OTF2_EvtWriter_MpiCollectiveEnd(
                    writer, nullptr, at, operations[static_cast<std::size_t>(event.collective) - 1],
                    communicator_of(step, process), step.peer.value_or(OTF2_UNDEFINED_UINT32),
                    event.bytes, 0));
  }
}

void Messages::define(OTF2_GlobalDefWriter* definitions,
                      const std::vector<std::uint64_t>& locations,
                      const std::function<OTF2_StringRef(std::string_view)>& string) const {
  if (empty()) return;
  const auto define_group = [&](OTF2_GroupRef group, OTF2_GroupType type, OTF2_GroupFlag flags,
                                const std::vector<std::uint64_t>& members) {
    check(OTF2_GlobalDefWriter_WriteGroup(definitions, group, string(""), type, OTF2_PARADIGM_MPI,
                                          flags, static_cast<std::uint32_t>(members.size()),
                                          members.data()));
  };
  define_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_GROUP_FLAG_NONE, locations);
  for (OTF2_CommRef ref = 0; ref < members_.size(); ++ref) {
    define_group(ref + 1, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                 {members_[ref].begin(), members_[ref].end()});
    check(OTF2_GlobalDefWriter_WriteComm(
        definitions, ref,
        string(are_worlds_[ref] ? "MPI_COMM_WORLD" : fmt::format("communicator {}", ref)), ref + 1,
        OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
  }
}

}  // namespace quern::exports::otf2

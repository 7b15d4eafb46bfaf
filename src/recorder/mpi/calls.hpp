// SPDX-License-Identifier: Apache-2.0
// The MPI functions that the recorder stands in front of. Adding one is adding a row.
//
// A row has the name, the number of arguments, a letter for each, what the call does, and for a
// collective which one it is. The letters are of the arguments that matter:
//
//   C  communicator or window    c, k  count, as int or MPI_Count    t  its datatype
//   N  where a new one goes      V, T  arrays of those               b  buffer that may be in place
//   F  where one to free is      u, W  count, or counts, to receive  v, U  their datatypes
//   p  destination or target     g     tag                           r  root
//   s  source                    S     status or statuses            f  flag: whether it happened
//   R  where a request goes      n, Q  number of requests, requests  i  index of the one completed
//                                o, I  number completed, indices
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/mpi.hpp"

// clang-format off
#define QUERN_MPI_SENDS(ROW, name, iname, pname) \
  ROW(name,      6, ".ctpgC",  send, other) \
  ROW(name##_c,  6, ".ktpgC",  send, other) \
  ROW(iname,     7, ".ctpgCR", send, other) \
  ROW(iname##_c, 7, ".ktpgCR", send, other) \
  ROW(pname,     7, ".ctpgCR", prepare_send, other) \
  ROW(pname##_c, 7, ".ktpgCR", prepare_send, other)

#define QUERN_MPI_COLLECTIVE(ROW, name, iname, arity, iarity, letters, which) \
  ROW(name,  arity,  letters,     collective, which) \
  ROW(iname, iarity, letters "R", collective, which)

#define QUERN_MPI_CALLS(ROW) \
  ROW(Init,             2, "..",   init, other) \
  ROW(Init_thread,      4, "....", init, other) \
  ROW(Finalize,         0, "",     finalize, other) \
  ROW(Abort,            2, "..",   abort, other) \
  \
  QUERN_MPI_SENDS(ROW, Send,  Isend,  Send_init) \
  QUERN_MPI_SENDS(ROW, Bsend, Ibsend, Bsend_init) \
  QUERN_MPI_SENDS(ROW, Rsend, Irsend, Rsend_init) \
  QUERN_MPI_SENDS(ROW, Ssend, Issend, Ssend_init) \
  ROW(Recv,             7, "...s.CS",      receive, other) \
  ROW(Recv_c,           7, "...s.CS",      receive, other) \
  ROW(Irecv,            7, "...s.CR",      receive, other) \
  ROW(Irecv_c,          7, "...s.CR",      receive, other) \
  ROW(Recv_init,        7, "...s.CR",      prepare_receive, other) \
  ROW(Recv_init_c,      7, "...s.CR",      prepare_receive, other) \
  ROW(Sendrecv,        12, ".ctpg...s.CS", send_and_receive, other) \
  ROW(Sendrecv_c,      12, ".ktpg...s.CS", send_and_receive, other) \
  ROW(Sendrecv_replace, 9, ".ctpgs.CS",    send_and_receive, other) \
  ROW(Sendrecv_replace_c, 9, ".ktpgs.CS",  send_and_receive, other) \
  ROW(Probe,            4, "s.CS",         probe, other) \
  ROW(Iprobe,           5, "s.CfS",        probe, other) \
  ROW(Mprobe,           5, "s.C.S",        receive, other) \
  ROW(Improbe,          6, "s.Cf.S",       receive, other) \
  ROW(Mrecv,            5, ".....",        time, other) \
  ROW(Imrecv,           5, "....R",        start_other, other) \
  \
  ROW(Start,            1, "Q",     start, other) \
  ROW(Startall,         2, "nQ",    start, other) \
  ROW(Wait,             2, "QS",    complete, other) \
  ROW(Waitall,          3, "nQS",   complete, other) \
  ROW(Waitany,          4, "nQiS",  complete, other) \
  ROW(Waitsome,         5, "nQoIS", complete, other) \
  ROW(Test,             3, "QfS",   complete, other) \
  ROW(Testall,          4, "nQfS",  complete, other) \
  ROW(Testany,          5, "nQifS", complete, other) \
  ROW(Testsome,         5, "nQoIS", complete, other) \
  ROW(Request_free,     1, "Q",     free_request, other) \
  \
  QUERN_MPI_COLLECTIVE(ROW, Barrier,    Ibarrier,    1,  2, "C",         barrier) \
  QUERN_MPI_COLLECTIVE(ROW, Bcast,      Ibcast,      5,  6, ".ctrC",     broadcast) \
  QUERN_MPI_COLLECTIVE(ROW, Gather,     Igather,     8,  9, "bct.uvrC",  gather) \
  QUERN_MPI_COLLECTIVE(ROW, Gatherv,    Igatherv,    9, 10, "bct.W.vrC", gatherv) \
  QUERN_MPI_COLLECTIVE(ROW, Scatter,    Iscatter,    8,  9, ".ct...rC",  scatter) \
  QUERN_MPI_COLLECTIVE(ROW, Scatterv,   Iscatterv,   9, 10, ".V.t...rC", scatterv) \
  QUERN_MPI_COLLECTIVE(ROW, Allgather,  Iallgather,  7,  8, "bct.uvC",   allgather) \
  QUERN_MPI_COLLECTIVE(ROW, Allgatherv, Iallgatherv, 8,  9, "bct.W.vC",  allgatherv) \
  QUERN_MPI_COLLECTIVE(ROW, Alltoall,   Ialltoall,   7,  8, "bct.uvC",   alltoall) \
  QUERN_MPI_COLLECTIVE(ROW, Alltoallv,  Ialltoallv,  9, 10, "bV.t.W.vC", alltoallv) \
  QUERN_MPI_COLLECTIVE(ROW, Alltoallw,  Ialltoallw,  9, 10, "bV.T.W.UC", alltoallw) \
  QUERN_MPI_COLLECTIVE(ROW, Reduce,     Ireduce,     7,  8, "..ct.rC",   reduce) \
  QUERN_MPI_COLLECTIVE(ROW, Allreduce,  Iallreduce,  6,  7, "..ct.C",    allreduce) \
  QUERN_MPI_COLLECTIVE(ROW, Scan,       Iscan,       6,  7, "..ct.C",    scan) \
  QUERN_MPI_COLLECTIVE(ROW, Exscan,     Iexscan,     6,  7, "..ct.C",    exscan) \
  QUERN_MPI_COLLECTIVE(ROW, Reduce_scatter,       Ireduce_scatter,       6,  7, "..Vt.C",    reduce_scatter) \
  QUERN_MPI_COLLECTIVE(ROW, Reduce_scatter_block, Ireduce_scatter_block, 6,  7, "..ct.C",    reduce_scatter_block) \
  QUERN_MPI_COLLECTIVE(ROW, Bcast_c,              Ibcast_c,              5,  6, ".ktrC",     broadcast) \
  QUERN_MPI_COLLECTIVE(ROW, Reduce_c,             Ireduce_c,             7,  8, "..kt.rC",   reduce) \
  QUERN_MPI_COLLECTIVE(ROW, Allreduce_c,          Iallreduce_c,          6,  7, "..kt.C",    allreduce) \
  QUERN_MPI_COLLECTIVE(ROW, Neighbor_allgather,   Ineighbor_allgather,   7,  8, "......C",   other) \
  QUERN_MPI_COLLECTIVE(ROW, Neighbor_allgatherv,  Ineighbor_allgatherv,  8,  9, ".......C",  other) \
  QUERN_MPI_COLLECTIVE(ROW, Neighbor_alltoall,    Ineighbor_alltoall,    7,  8, "......C",   other) \
  QUERN_MPI_COLLECTIVE(ROW, Neighbor_alltoallv,   Ineighbor_alltoallv,   9, 10, "........C", other) \
  QUERN_MPI_COLLECTIVE(ROW, Neighbor_alltoallw,   Ineighbor_alltoallw,   9, 10, "........C", other) \
  \
  ROW(Comm_dup,                    2, "CN",         duplicate, other) \
  ROW(Comm_dup_with_info,          3, "C.N",        duplicate, other) \
  ROW(Comm_idup,                   3, "CNR",        duplicate, other) \
  ROW(Comm_create,                 3, "C.N",        derive, other) \
  ROW(Comm_split,                  4, "C..N",       derive, other) \
  ROW(Comm_split_type,             5, "C...N",      derive, other) \
  ROW(Cart_create,                 6, "C....N",     derive, other) \
  ROW(Cart_sub,                    3, "C.N",        derive, other) \
  ROW(Graph_create,                6, "C....N",     derive, other) \
  ROW(Dist_graph_create,           9, "C.......N",  derive, other) \
  ROW(Dist_graph_create_adjacent, 10, "C........N", derive, other) \
  ROW(Intercomm_merge,             3, "C.N",        derive, other) \
  ROW(Comm_create_group,           4, "...N",       gather_members, other) \
  ROW(Intercomm_create,            6, ".....N",     gather_members, other) \
  ROW(Comm_free,                   1, "F",          free_handle, other) \
  ROW(Comm_disconnect,             1, "F",          free_handle, other) \
  \
  ROW(Win_create,          6, "....CN",        make_window, other) \
  ROW(Win_allocate,        6, "...C.N",        make_window, other) \
  ROW(Win_allocate_shared, 6, "...C.N",        make_window, other) \
  ROW(Win_create_dynamic,  3, ".CN",           make_window, other) \
  ROW(Win_free,            1, "F",             free_window, other) \
  ROW(Win_fence,           2, ".C",            fence, other) \
  ROW(Put,                 8, "...p.ctC",      access, other) \
  ROW(Get,                 8, "...p.ctC",      access, other) \
  ROW(Put_c,               8, "...p.ktC",      access, other) \
  ROW(Get_c,               8, "...p.ktC",      access, other) \
  ROW(Accumulate,          9, "...p.ct.C",     access, other) \
  ROW(Get_accumulate,     12, "......p.ct.C",  access, other) \
  ROW(Rput,                9, "...p.ctCR",     access, other) \
  ROW(Rget,                9, "...p.ctCR",     access, other) \
  ROW(Raccumulate,        10, "...p.ct.CR",    access, other) \
  ROW(Rget_accumulate,    13, "......p.ct.CR", access, other) \
  ROW(Fetch_and_op,        7, "..tp..C",       access, other) \
  ROW(Compare_and_swap,    7, "...tp.C",       access, other) \
  ROW(Win_lock,            4, "....",          time, other) \
  ROW(Win_lock_all,        2, "..",            time, other) \
  ROW(Win_unlock,          2, "..",            time, other) \
  ROW(Win_unlock_all,      1, ".",             time, other) \
  ROW(Win_flush,           2, "..",            time, other) \
  ROW(Win_flush_all,       1, ".",             time, other) \
  ROW(Win_flush_local,     2, "..",            time, other) \
  ROW(Win_flush_local_all, 1, ".",             time, other) \
  ROW(Win_post,            3, "...",           time, other) \
  ROW(Win_start,           3, "...",           time, other) \
  ROW(Win_complete,        1, ".",             time, other) \
  ROW(Win_wait,            1, ".",             time, other) \
  ROW(Win_test,            2, "..",            time, other) \
  ROW(Win_sync,            1, ".",             time, other)
// clang-format on

namespace quern::recorder::mpi {

enum class Action : std::uint8_t {
  time,  ///< and no more
  init,
  finalize,
  abort,
  send,
  receive,
  send_and_receive,
  probe,
  prepare_send,  ///< a persistent request
  prepare_receive,
  start,
  start_other,  ///< a request of which only the handle matters
  complete,
  free_request,
  collective,
  duplicate,       ///< a communicator
  derive,          ///< a communicator, by a collective over its parent
  gather_members,  ///< a communicator, by a call of its own members only
  free_handle,
  make_window,
  free_window,
  fence,
  access,
};

struct Function {
  constexpr Function(const char* called, std::string_view letters, Action does,
                     format::Collective which)
      : name(called), action(does), collective(which) {
    for (std::size_t place = 0; place < letters.size(); ++place) {
      if (letters[place] != '.')
        places[static_cast<std::size_t>(letters[place] - 'A')] =
            static_cast<std::uint8_t>(place + 1);
    }
  }

  const char* name;
  Action action;
  format::Collective collective;
  std::array<std::uint8_t, 'z' - 'A' + 1> places{};  ///< by letter, counted from 1
};

}  // namespace quern::recorder::mpi

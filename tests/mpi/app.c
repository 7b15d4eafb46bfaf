/* SPDX-License-Identifier: Apache-2.0 */
/* MPI programs with known traffic and known delays: app SCENARIO [ARGUMENT]. Its kernels only
 * sleep, so that ranks need no core each, and it reports them as Kokkos would. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "quern/annotate.h"

#define WORLD MPI_COMM_WORLD

/* GCC takes MPICH's constant for an array of no length. */
static MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;

static int rank, size, next, previous;
static int data[1 << 16], other[1 << 16];

/* Calls the recorder, if it is there: a begin if there is a label, or else with `number` alone. */
static void call_tool(const char* name, const void* label, uint64_t number, uint64_t* id) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  void (*with_label)(const void*, uint32_t, uint64_t*) = NULL;
  void (*with_number)(uint64_t) = NULL;
  memcpy(&with_label, &symbol, sizeof symbol);
  memcpy(&with_number, &symbol, sizeof symbol);
  if (symbol != NULL && label != NULL) with_label(label, 0, id);
  if (symbol != NULL && label == NULL) with_number(number);
}

static void kernel(const char* label, long milliseconds) {
  const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  uint64_t id = 0;
  call_tool("kokkosp_begin_parallel_for", label, 0, &id);
  nanosleep(&time, NULL);
  call_tool("kokkosp_end_parallel_for", NULL, id, NULL);
}

static void expect(int holds) {
  if (!holds) MPI_Abort(WORLD, 70);
}

/* Each rank sends the next one messages of 1, 2, ... 12 ints, each in another way. */
static void point_to_point(void) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Message message;
  int flag = 0, index = 0, count = 0, indices[4];

  MPI_Sendrecv(data, 1, MPI_INT, next, 0, other, 99, MPI_INT, previous, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(data, 2, MPI_INT, next, 0, MPI_ANY_SOURCE, 0, WORLD, statuses);
  expect(statuses[0].MPI_SOURCE == previous);

  MPI_Irecv(other, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
  MPI_Irecv(other + 99, 99, MPI_INT, previous, 1, WORLD, &requests[1]);
  MPI_Isend(data, 3, MPI_INT, next, 1, WORLD, &requests[2]);
  MPI_Isend(data, 4, MPI_INT, next, 1, WORLD, &requests[3]);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Waitall(4, requests, no_statuses);

  for (int part = 0; part < 4; ++part)
    MPI_Irecv(other + 99 * part, 99, MPI_INT, previous, 2, WORLD, &requests[part]);
  for (int ints = 5; ints <= 8; ++ints) MPI_Ssend(data, ints, MPI_INT, next, 2, WORLD);
  MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
  while (!flag) MPI_Testany(4, requests, &index, &flag, statuses);
  while (count != MPI_UNDEFINED) MPI_Waitsome(4, requests, &count, indices, no_statuses);

  MPI_Send(data, 9, MPI_INT, next, 3, WORLD);
  MPI_Probe(MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(other, 99, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE);
  MPI_Send(data, 10, MPI_INT, next, 4, WORLD);
  MPI_Mprobe(previous, 4, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(other, 99, MPI_INT, &message, MPI_STATUS_IGNORE);

  MPI_Datatype strided;
  MPI_Type_vector(11, 1, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Recv_init(other, 99, MPI_INT, previous, 5, WORLD, &requests[0]);
  MPI_Send_init(data, 1, strided, next, 5, WORLD, &requests[1]);
  MPI_Type_free(&strided);
  MPI_Startall(2, requests);
  for (flag = 0; !flag;) MPI_Testall(2, requests, &flag, no_statuses);
  MPI_Waitall(2, requests, statuses); /* both are idle now */
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);

  /* In this communicator the ranks run backwards, and it is gone before the message is. */
  MPI_Comm reversed;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Irecv(other, 99, MPI_INT, MPI_ANY_SOURCE, 0, reversed, &requests[0]);
  MPI_Send(data, 12, MPI_INT, size - 1 - next, 0, reversed);
  MPI_Comm_free(&reversed);
  MPI_Wait(&requests[0], statuses);
  expect(statuses[0].MPI_SOURCE == size - 1 - previous);

  /* None of these is a message. */
  MPI_Sendrecv(data, 50, MPI_INT, MPI_PROC_NULL, 0, other, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD,
               statuses);
  MPI_Irecv(other, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  MPI_Irecv(other, 50, MPI_INT, previous, 77, WORLD, &requests[1]);
  MPI_Cancel(&requests[1]);
  MPI_Waitall(2, requests, no_statuses);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  expect(MPI_Send(data, 1, MPI_INT, size, 0, WORLD) != MPI_SUCCESS);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* On four ranks. What a rank need not give is null. */
static void collectives(void) {
  const int counts[] = {1, 2, 3, 4}, twos[] = {2, 2, 2, 2}, places[] = {0, 16, 32, 48};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  const int is_root = rank == 1;
  MPI_Datatype at_root = is_root ? MPI_INT : MPI_DATATYPE_NULL;
  MPI_Request request;
  MPI_Barrier(WORLD);
  MPI_Bcast(data, 3, MPI_INT, 1, WORLD);
  MPI_Gather(is_root ? MPI_IN_PLACE : data, 2, is_root ? MPI_DATATYPE_NULL : MPI_INT, other, 2,
             at_root, 1, WORLD);
  MPI_Gatherv(data, counts[rank], MPI_INT, other, is_root ? counts : NULL, places, at_root, 1,
              WORLD);
  MPI_Scatter(data, 5, at_root, other, 5, MPI_INT, 1, WORLD);
  MPI_Scatterv(data, is_root ? counts : NULL, places, at_root, other, counts[rank], MPI_INT, 1,
               WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, other, 6, MPI_INT, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, other, counts, places, MPI_INT, WORLD);
  MPI_Alltoall(data, 7, MPI_INT, other, 7, MPI_INT, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, other, twos, places, MPI_INT, WORLD);
  MPI_Alltoallw(data, twos, places, types, other, twos, places, types, WORLD);
  MPI_Reduce(data, other, 8, MPI_INT, MPI_SUM, 1, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, other, 9, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter(data, other, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(data, other, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(data, other, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Iallreduce(data, other, 11, MPI_INT, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* On four ranks. Each sends one int to the rank two further on, and puts five in the next. */
static void other_groups(void) {
  MPI_Comm half, between, alone, copy;
  MPI_Comm_split(WORLD, rank / 2, 0, &half);
  MPI_Comm_split(WORLD, rank == 0 ? 0 : MPI_UNDEFINED, 0, &alone);
  MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 9, &between);
  MPI_Comm_dup(between, &copy);
  MPI_Sendrecv(data, 1, MPI_INT, rank % 2, 0, other, 1, MPI_INT, rank % 2, 0, copy,
               MPI_STATUS_IGNORE);
  MPI_Bcast(data, 1, MPI_INT, rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0, between);

  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(400, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(data, 5, MPI_INT, next, 0, 5, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

/* On two ranks. A communicator goes through its PMPI name, and a smaller one gets its handle. */
static void reuse_a_handle(void) {
  const int counts[] = {1, 1 << 20}, places[] = {0, 0};
  MPI_Comm communicator;
  MPI_Comm_dup(WORLD, &communicator);
  MPI_Barrier(communicator);
  PMPI_Comm_free(&communicator);
  PMPI_Comm_split(WORLD, rank, 0, &communicator);
  MPI_Alltoallv(data, counts, places, MPI_INT, other, counts, places, MPI_INT, communicator);
}

/* The receive that is posted first gets the first message, and ends last. */
static void post_in_quick_succession(void) {
  for (int round = 0; round < 10; ++round) {
    MPI_Request requests[3];
    MPI_Isend(data, 1, MPI_INT, next, 0, WORLD, &requests[0]);
    MPI_Isend(data, 2, MPI_INT, next, 0, WORLD, &requests[1]);
    MPI_Irecv(other, 2, MPI_INT, previous, 0, WORLD, &requests[2]);
    MPI_Recv(other + 2, 2, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(3, requests, no_statuses);
  }
}

static MPI_Comm doomed_communicator;
static MPI_Datatype doomed_type;

static void* send_with_doomed_handles(void* unused) {
  MPI_Ssend(data, 1, doomed_type, 1, 0, doomed_communicator);
  return unused;
}

/* On two ranks. Rank 0 frees the handles of a send of ten ints while another thread is in it. */
static void free_in_use(void) {
  pthread_t thread;
  MPI_Comm_dup(WORLD, &doomed_communicator);
  MPI_Type_contiguous(10, MPI_INT, &doomed_type);
  MPI_Type_commit(&doomed_type);
  if (rank == 0) pthread_create(&thread, NULL, send_with_doomed_handles, NULL);
  if (rank == 1) MPI_Probe(0, 0, doomed_communicator, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Type_free(&doomed_type);
  if (rank == 0) MPI_Comm_free(&doomed_communicator);
  MPI_Barrier(WORLD);
  if (rank == 1) MPI_Recv(other, 10, MPI_INT, 0, 0, doomed_communicator, MPI_STATUS_IGNORE);
  if (rank == 0) pthread_join(thread, NULL);
}

static void* exchange_on_a_thread(void* tag) {
  for (int round = 0; round < 20; ++round) {
    int incoming = 0;
    MPI_Request requests[2];
    MPI_Irecv(&incoming, 1, MPI_INT, previous, *(int*)tag, WORLD, &requests[0]);
    MPI_Isend(&round, 1, MPI_INT, next, *(int*)tag, WORLD, &requests[1]);
    MPI_Waitall(2, requests, no_statuses);
    expect(incoming == round);
  }
  return NULL;
}

static void threads(void) {
  int tags[] = {1, 2};
  pthread_t thread;
  pthread_create(&thread, NULL, exchange_on_a_thread, &tags[0]);
  exchange_on_a_thread(&tags[1]);
  pthread_join(thread, NULL);
}

/* Rank 1 takes 150 ms longer in "relax" in each of four steps. The rest meet it as `way` says. */
static void delay(const char* way) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  for (int step = 0; step < 4; ++step) {
    MPI_Request requests[2];
    int flag = 0;
    quern_push_region("step");
    kernel("relax", rank == 1 ? 160 : 10);
    kernel("update", 40);
    if (strcmp(way, "collective") == 0) {
      MPI_Allreduce(data, other, 1, MPI_INT, MPI_SUM, copy);
    } else if (strcmp(way, "overlap") == 0) {
      MPI_Ibarrier(copy, requests);
      for (; !flag; usleep(5000)) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "receiver") == 0) {
      if (rank == 0) MPI_Send(data, 1 << 16, MPI_INT, 1, 0, copy);
      if (rank == 1) MPI_Recv(other, 1 << 16, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
    } else if (rank > 0) { /* a chain from rank 1 on, in which each passes the word to the next */
      MPI_Irecv(other, 1, MPI_INT, rank > 1 ? MPI_ANY_SOURCE : MPI_PROC_NULL, 0, copy, requests);
      while (strcmp(way, "polling") == 0 && !flag) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
      MPI_Wait(requests, MPI_STATUS_IGNORE);
      if (next > 0) MPI_Send(data, 1, MPI_INT, next, 0, copy);
    }
    quern_pop_region();
  }
}

/* Rank 0 has the costliest kernel, and rank 1 has more to do. */
static void unequal(int steps) {
  for (int step = 0; step < steps; ++step) {
    quern_push_region("step");
    if (rank == 0) kernel("long", 8);
    if (rank == 1) kernel("middle", 6);
    if (rank == 1) kernel("short", 4);
    MPI_Barrier(WORLD);
    quern_pop_region();
  }
}

/* Ranks 1 and 2 each receive before they send, and the others wait for them. */
static void deadlock(void) {
  quern_push_region("step");
  quern_push_region(rank == 1 || rank == 2 ? "halo" : "norm");
  if (rank == 1 || rank == 2) MPI_Recv(other, 1, MPI_INT, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

/* The last rank ends as `way` says, while the others wait for it. */
static void end_badly(const char* way) {
  kernel("first", 0);
  MPI_Barrier(WORLD);
  quern_push_region(next == 0 ? "doomed" : "waiting");
  if (next != 0) MPI_Recv(other, 1, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE);
  usleep(500000);
  if (strcmp(way, "kill") == 0) raise(SIGKILL);
  if (strcmp(way, "abort") == 0) MPI_Abort(WORLD, 3);
  fclose(fopen("ready", "w"));
  pause();
}

static void ping_pong(int rounds) {
  double best = 1e9;
  for (int pass = 0; pass < 20; ++pass) {
    const double start = MPI_Wtime();
    for (int round = 0; round < rounds; ++round) {
      if (rank == 0) MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
      MPI_Recv(other, 2, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Send(data, 2, MPI_INT, 0, 0, WORLD);
    }
    if (MPI_Wtime() - start < best) best = MPI_Wtime() - start;
  }
  if (rank == 0) printf("result %.2f\n", 1e9 * best / rounds / 2);
}

int main(int argc, char** argv) {
  const char* scenario = argc > 1 ? argv[1] : "";
  const char* argument = argc > 2 ? argv[2] : "";
  const int has_threads = strcmp(scenario, "threads") == 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  if (strcmp(scenario, "no-kokkos") == 0) return MPI_Barrier(WORLD) + MPI_Finalize();
  call_tool("kokkosp_init_library", NULL, 0, NULL);

  quern_push_region(scenario);
  if (strcmp(scenario, "messages") == 0) point_to_point();
  if (strcmp(scenario, "collectives") == 0) collectives();
  if (strcmp(scenario, "groups") == 0) other_groups();
  if (has_threads) strcmp(argument, "free") == 0 ? free_in_use() : threads();
  if (strcmp(scenario, "reused") == 0) reuse_a_handle();
  if (strcmp(scenario, "posted") == 0) post_in_quick_succession();
  if (strcmp(scenario, "delay") == 0) delay(argument);
  if (strcmp(scenario, "unequal") == 0) unequal((int)strtol(argument, NULL, 10));
  if (strcmp(scenario, "deadlock") == 0) deadlock();
  if (strcmp(scenario, "end") == 0) end_badly(argument);
  if (strcmp(scenario, "ping-pong") == 0) ping_pong((int)strtol(argument, NULL, 10));
  if (strcmp(scenario, "variable") == 0) expect(getenv(argument) != NULL);
  quern_pop_region();

  call_tool("kokkosp_finalize_library", NULL, 0, NULL);
  MPI_Finalize();
  return 0;
}

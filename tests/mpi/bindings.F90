! SPDX-License-Identifier: Apache-2.0
! Makes the same MPI calls as bindings.c, through the binding that a macro names.
program bindings
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
#if defined(USE_MPI_F08)
  type(MPI_Comm) :: ring
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2), status
#else
  integer :: ring, requests(2), statuses(MPI_STATUS_SIZE, 2), status(MPI_STATUS_SIZE)
#endif
  integer :: rank, ranks, next, previous, step, error, total(1) = 0
  integer, asynchronous :: mine(8) = 0, theirs(64) = 0

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, ring, error)
  call MPI_Comm_rank(ring, rank, error)
  call MPI_Comm_size(ring, ranks, error)
  next = mod(rank + 1, ranks)
  previous = mod(rank + ranks - 1, ranks)
  mine(1) = rank + 1

  do step = 0, 4
    call MPI_Irecv(theirs, 8, MPI_INTEGER, previous, step, ring, requests(1), error)
    call MPI_Isend(mine, 3, MPI_INTEGER, next, step, ring, requests(2), error)
    call MPI_Waitall(2, requests, statuses, error)
    total = total + theirs(1)
  end do
  call MPI_Sendrecv(mine, 4, MPI_INTEGER, next, 0, theirs, 8, MPI_INTEGER, MPI_ANY_SOURCE, 0, &
                    ring, MPI_STATUS_IGNORE, error)
  if (rank == 0) call MPI_Send(mine, 7, MPI_INTEGER, 1, 9, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(theirs, 8, MPI_INTEGER, 0, 9, MPI_COMM_WORLD, status, error)

  call MPI_Recv_init(theirs, 8, MPI_INTEGER, previous, 0, ring, requests(1), error)
  call MPI_Send_init(mine, 2, MPI_INTEGER, next, 0, ring, requests(2), error)
  call MPI_Startall(2, requests, error)
  do step = 1, 2
    call MPI_Wait(requests(step), MPI_STATUS_IGNORE, error)
    call MPI_Request_free(requests(step), error)
  end do

  call MPI_Bcast(mine, 6, MPI_INTEGER, 0, ring, error)
  call MPI_Allgather(mine, 5, MPI_INTEGER, theirs, 5, MPI_INTEGER, ring, error)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, ring, error)
  call MPI_Barrier(ring, error)
  call MPI_Comm_free(ring, error)
  if (rank == 0) print '(i0)', total(1)
  call MPI_Finalize(error)
end program bindings

// Preloaded into the ranks. It keeps rank 0 looking for messages that never come, so that rank 0 takes the first
// input itself, and says whether MPI_Abort overlaps such a look.

#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { look_microseconds = 20000, watch_microseconds = 500, watches = 400 };

static atomic_int looking;

int MPI_Iprobe(int source, int tag, MPI_Comm group, int* arrived, MPI_Status* status) {
  if (source != MPI_ANY_SOURCE) return PMPI_Iprobe(source, tag, group, arrived, status);
  looking = 1;
  usleep(look_microseconds);
  looking = 0;
  *arrived = 0;
  return MPI_SUCCESS;
}

int MPI_Abort(MPI_Comm group, int code) {
  int overlaps = 0;
  for (int k = 0; k < watches; ++k) {
    overlaps |= looking;
    usleep(watch_microseconds);
  }
  fputs(overlaps ? "MPI_Abort overlapped MPI_Iprobe\n" : "MPI_Abort was called alone\n", stderr);
  usleep(look_microseconds);
  return PMPI_Abort(group, code);
}

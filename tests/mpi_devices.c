/* Prints what gpusync_mpi_create() makes of the devices and the thread level. For mpi.sh. */
#include <stdio.h>
#include <string.h>

#include <gpusync/mpi.h>

int main(int argc, char **argv)
{
    int level = 0;
    gpusync_mpi *job = NULL;
    const int single = argc > 1 && strcmp(argv[1], "single") == 0;
    if (gpusync_mpi_create(MPI_COMM_WORLD, NULL, &job) != GPUSYNC_MISUSE)
        return 1;
    MPI_Init_thread(NULL, NULL, single ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
    if (gpusync_mpi_create(MPI_COMM_WORLD, NULL, &job) == GPUSYNC_OK) {
        const gpusync_device_info *device = gpusync_context_device(gpusync_mpi_context(job));
        printf("device %d at %s\n", device->device, device->bus_id);
    } else {
        puts(gpusync_error_message());
    }
    const gpusync_status status = gpusync_mpi_destroy(job);
    MPI_Finalize();
    return status != GPUSYNC_OK;
}

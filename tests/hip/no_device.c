/* The real HIP runtime, on a machine with no AMD GPU. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <gpusync/context.h>

int main(void)
{
    const gpusync_context_options options =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.backend = GPUSYNC_BACKEND_HIP);
    gpusync_context *context = NULL;
    if (access("/dev/kfd", F_OK) == 0)
        return 77;
    const gpusync_status status = gpusync_context_create(&options, &context);
    puts(gpusync_error_message());
    return status != GPUSYNC_NOT_FOUND ||
           !strstr(gpusync_error_message(), "hipGetDeviceCount gave hipError");
}

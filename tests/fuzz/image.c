/* libFuzzer target: whatever looks inside a kernel image. */
#include <stdlib.h>

#include "backend/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int accepted = 0;
    for (gpusync_backend backend = GPUSYNC_BACKEND_CPU; backend <= GPUSYNC_BACKEND_HIP; backend++)
        accepted += gpusync_image_check(backend, data, size) == GPUSYNC_OK;
    struct image_hook *hooks = NULL;
    size_t count = 0;
    if (accepted > 1 || gpusync_image_scalar_registers(data, size, "change_salt") > 128 ||
        gpusync_image_find_hooks(data, size, "__init_array_object_", &hooks, &count))
        abort();
    for (size_t i = 0; i < count; i++)
        if (hooks[i].name + hooks[i].length > (const char *)data + size ||
            (i > 0 && hooks[i - 1].priority > hooks[i].priority))
            abort();
    free(hooks);
    return 0;
}

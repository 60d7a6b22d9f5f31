/* The CUDA back end's images. */
#ifndef GPUSYNC_LIB_BACKEND_CUDA_MODULE_H
#define GPUSYNC_LIB_BACKEND_CUDA_MODULE_H

#include "backend/backend.h"

gpusync_status gpusync_cuda_load(const struct device *device, const void *image, size_t size,
                                 void **module);
gpusync_status gpusync_cuda_load_shared(const struct device *device, const void *image, size_t size,
                                        void **module);
void gpusync_cuda_unload(void *module);
gpusync_status gpusync_cuda_find_kernel(void *module, const char *name, void **function);
gpusync_status gpusync_cuda_find_global(void *module, const char *name, void **address,
                                        size_t *size);

#endif

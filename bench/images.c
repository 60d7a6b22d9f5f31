#include "bench.h"

#include "images_built.h"

/* The images are part of the program, so that it needs no files. */
#define EMBED(name, file)                                                                 \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" IMAGE_DIR "/" file "\"\n" #name \
            "_end:\n.popsection");                                                        \
    extern const char name[], name##_end[] /* NOLINT(bugprone-macro-parentheses) */

#define EMBED_TWINS(name, backend)               \
    EMBED(name##_##backend, #name "." #backend); \
    EMBED(name##_twin_##backend, #name "_twin." #backend)
#define EMBED_GPU(backend)          \
    EMBED_TWINS(kernels, backend);  \
    EMBED_TWINS(peers, backend);    \
    EMBED_TWINS(programs, backend); \
    EMBED(checked_##backend, "checked." #backend)

EMBED_TWINS(kernels, cpu);
EMBED_TWINS(programs, cpu);
#ifdef WITH_CUDA
EMBED_GPU(cuda);
#endif
#ifdef WITH_HIP
EMBED_GPU(hip);
#endif

#define IMAGE(image, name) [(image)] = {(name), name##_end}
#define BOTH(image, name, backend) \
    IMAGE(image, name##_##backend), IMAGE(TWINS + (image), name##_twin_##backend)
#define GPU_IMAGES(backend)                                              \
    BOTH(OUR_IMAGE, kernels, backend), BOTH(PEER_IMAGE, peers, backend), \
        BOTH(PROGRAM_IMAGE, programs, backend), IMAGE(CHECKED_IMAGE, checked_##backend)

static const struct {
    const char *start;
    const char *end;
} images[GPUSYNC_BACKEND_HIP + 1][IMAGES] = {
    [GPUSYNC_BACKEND_CPU] = {BOTH(OUR_IMAGE, kernels, cpu), BOTH(PROGRAM_IMAGE, programs, cpu),
                             IMAGE(CHECKED_IMAGE, kernels_cpu)},
#ifdef WITH_CUDA
    [GPUSYNC_BACKEND_CUDA] = {GPU_IMAGES(cuda)},
#endif
#ifdef WITH_HIP
    [GPUSYNC_BACKEND_HIP] = {GPU_IMAGES(hip)},
#endif
};

gpusync_status load_image(gpusync_context *context, enum image image, gpusync_program **program)
{
    const __typeof__(**images) bytes = images[gpusync_context_device(context)->backend][image];
    return bytes.start ? gpusync_program_load(context, bytes.start,
                                              (size_t)(bytes.end - bytes.start), program)
                       : GPUSYNC_OK;
}

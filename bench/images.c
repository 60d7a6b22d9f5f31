#include "bench.h"

#include "images_built.h"

/* The images are part of the program, so that it needs no files. */
#define EMBED(name, file)                                                                 \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" IMAGE_DIR "/" file "\"\n" #name \
            "_end:\n.popsection");                                                        \
    extern const char name[], name##_end[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(ours_cpu, "kernels.cpu");
#ifdef WITH_CUDA
EMBED(ours_cuda, "kernels.cuda");
EMBED(peers_cuda, "peers.cuda");
#endif
#ifdef WITH_HIP
EMBED(ours_hip, "kernels.hip");
EMBED(peers_hip, "peers.hip");
#endif

static const struct {
    const char *start;
    const char *end;
} images[GPUSYNC_BACKEND_HIP + 1][2] = {
    [GPUSYNC_BACKEND_CPU] = {{ours_cpu, ours_cpu_end}},
#ifdef WITH_CUDA
    [GPUSYNC_BACKEND_CUDA] = {{ours_cuda, ours_cuda_end}, {peers_cuda, peers_cuda_end}},
#endif
#ifdef WITH_HIP
    [GPUSYNC_BACKEND_HIP] = {{ours_hip, ours_hip_end}, {peers_hip, peers_hip_end}},
#endif
};

gpusync_status load_images(gpusync_context *context, gpusync_program **ours,
                           gpusync_program **peers)
{
    const __typeof__(**images) *image = images[gpusync_context_device(context)->backend];
    const gpusync_status status = gpusync_program_load(
        context, image[0].start, (size_t)(image[0].end - image[0].start), ours);
    if (status || !peers || !image[1].start)
        return status;
    return gpusync_program_load(context, image[1].start, (size_t)(image[1].end - image[1].start),
                                peers);
}

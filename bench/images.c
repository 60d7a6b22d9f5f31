#include "bench.h"

#include "images_built.h"

/* The images are part of the program, so that it needs no files. */
#define EMBED(name, file)                                                                 \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" IMAGE_DIR "/" file "\"\n" #name \
            "_end:\n.popsection");                                                        \
    extern const char name[], name##_end[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(ours_cpu, "kernels.cpu");
EMBED(programs_cpu, "programs.cpu");
#ifdef WITH_CUDA
EMBED(ours_cuda, "kernels.cuda");
EMBED(programs_cuda, "programs.cuda");
EMBED(checked_cuda, "checked.cuda");
EMBED(peers_cuda, "peers.cuda");
#endif
#ifdef WITH_HIP
EMBED(ours_hip, "kernels.hip");
EMBED(programs_hip, "programs.hip");
EMBED(checked_hip, "checked.hip");
EMBED(peers_hip, "peers.hip");
#endif

#define IMAGE(name) {name, name##_end}

static const struct {
    const char *start;
    const char *end;
} images[GPUSYNC_BACKEND_HIP + 1][IMAGES] = {
    [GPUSYNC_BACKEND_CPU] = {IMAGE(ours_cpu), {0}, IMAGE(programs_cpu), IMAGE(ours_cpu)},
#ifdef WITH_CUDA
    [GPUSYNC_BACKEND_CUDA] = {IMAGE(ours_cuda), IMAGE(peers_cuda), IMAGE(programs_cuda),
                              IMAGE(checked_cuda)},
#endif
#ifdef WITH_HIP
    [GPUSYNC_BACKEND_HIP] = {IMAGE(ours_hip), IMAGE(peers_hip), IMAGE(programs_hip),
                             IMAGE(checked_hip)},
#endif
};

gpusync_status load_image(gpusync_context *context, enum image image, gpusync_program **program)
{
    const __typeof__(**images) bytes = images[gpusync_context_device(context)->backend][image];
    return bytes.start ? gpusync_program_load(context, bytes.start,
                                              (size_t)(bytes.end - bytes.start), program)
                       : GPUSYNC_OK;
}

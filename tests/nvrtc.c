/* The device headers, with their C++ classes, compile under NVRTC, which has no system headers. It
 * needs no GPU. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <nvrtc.h>

static const char source[] =
    "#include <gpusync/gpusync.hpp>\n"
    "GPUSYNC_KERNEL(sum, gpusync_grid_view, view) {\n"
    "    GPUSYNC_SCRATCH(scratch);\n"
    "    gpusync_group block;\n"
    "    gpusync_grid_session grid;\n"
    "    float value = 1;\n"
    "    gpusync_group_block(&block, scratch);\n"
    "    gpusync_grid_open(&grid, &view, &block);\n"
    "    gpusync_grid_reduce_f32(&grid, GPUSYNC_OP_SUM, &value, GPUSYNC_ORDER_ACQ_REL);\n"
    "}\n"
    "__global__ void count(gpusync_grid_view view, gpusync_watch_view watch, int64_t *words) {\n"
    "    gpusync::grid grid(view);\n"
    "    gpusync_atomic_max_i64(words, 1, GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT);\n"
    "    if (gpusync::wait(watch, (uint64_t *)words, GPUSYNC_EQ, 1, GPUSYNC_HERE(0)))\n"
    "        grid.sync();\n"
    "}\n";

/* What users' sources have before they include the header. */
static const char *const preludes[] = {
    "",
    "typedef unsigned long uint64_t; typedef long int64_t; typedef unsigned uint32_t;",
    "using uint64_t = unsigned long long; using int32_t = int;",
    "typedef unsigned long uint64_t;",
    "#define uint64_t unsigned long\n",
};

static bool compiles(const char *prelude, const char *include_flag)
{
    static char text[1 << 22];
    const char *const options[] = {include_flag, "-arch=compute_80"};
    nvrtcProgram program = NULL;
    size_t size = 0;
    snprintf(text, sizeof text, "%s\n%s", prelude, source);
    if (nvrtcCreateProgram(&program, text, "sum.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return false;
    const nvrtcResult result = nvrtcCompileProgram(program, 2, options);
    if (nvrtcGetProgramLogSize(program, &size) || size > sizeof text ||
        nvrtcGetProgramLog(program, text))
        return false;
    fputs(text, stdout);
    if (result || *text || nvrtcGetPTXSize(program, &size) || size > sizeof text ||
        nvrtcGetPTX(program, text))
        return false;
    nvrtcDestroyProgram(&program);
    return strstr(text, "red.relaxed.gpu");
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof preludes / sizeof *preludes; i++) {
        if (!compiles(preludes[i], argv[argc - 1])) {
            printf("it fails after: %s\n", preludes[i]);
            return 1;
        }
    }
    return 0;
}

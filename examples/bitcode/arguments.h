#ifndef BITCODE_ARGUMENTS_H
#define BITCODE_ARGUMENTS_H

#include <gpusync/types.h>

#define BLOCKS 8U
#define THREADS 128U

struct arguments {
    uint64_t scale;
};

#endif

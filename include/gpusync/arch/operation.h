/* What gpusync_arch_atomic() can do to a word. */
#ifndef GPUSYNC_ARCH_OPERATION_H
#define GPUSYNC_ARCH_OPERATION_H

typedef enum gpusync_priv_operation {
    GPUSYNC_PRIV_LOAD,
    GPUSYNC_PRIV_STORE,
    GPUSYNC_PRIV_EXCHANGE,
    GPUSYNC_PRIV_CAS,
    GPUSYNC_PRIV_ADD,
    GPUSYNC_PRIV_MIN,
    GPUSYNC_PRIV_MAX,
    GPUSYNC_PRIV_SIGNED_MIN,
    GPUSYNC_PRIV_SIGNED_MAX,
    GPUSYNC_PRIV_AND,
    GPUSYNC_PRIV_OR
} gpusync_priv_operation;

#endif

/* Starting the library's own threads. */
#ifndef GPUSYNC_LIB_BASE_THREAD_H
#define GPUSYNC_LIB_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* pthread_create(), for a thread that takes none of the program's signals. */
static inline int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

#endif

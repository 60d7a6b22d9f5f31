/* Telling processes and machines apart. */
#include "base/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/word.h"

static uint64_t process;

uint64_t gpusync_priv_draw_identity(void)
{
    uint64_t drawn = 0;
    (void)!getrandom(&drawn, sizeof drawn, GRND_NONBLOCK);
    return mix(mix(drawn, now_ns()), (uint64_t)getpid()) | 1;
}

static void renew(void)
{
    store_word(&process, gpusync_priv_draw_identity());
}

static void start(void)
{
    renew();
    pthread_atfork(NULL, NULL, renew);
}

uint64_t gpusync_process_identity(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return load_word(&process);
}

bool gpusync_process_is(uint64_t identity)
{
    return identity == load_word(&process);
}

uint64_t gpusync_machine_identity(void)
{
    char boot_id[40];
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const ssize_t size = read(fd, boot_id, sizeof boot_id);
    close(fd);
    return size > 0 ? mix_text(0, boot_id, (size_t)size) | 1 : 0;
}

/* Telling processes and machines apart. */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

uint64_t gpusync_pid_space(void)
{
    const uint64_t machine = gpusync_machine_identity();
    struct stat space;
    return machine && stat("/proc/self/ns/pid", &space) == 0 ? mix(machine, space.st_ino) | 1 : 0;
}

/* kill() would take one that its parent has not yet reaped for alive. */
bool gpusync_process_has_ended(uint64_t space, uint64_t pid)
{
    if (!space || space != gpusync_pid_space())
        return false;
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0), .events = POLLIN};
    if (end.fd < 0)
        return errno == ESRCH;
    const bool has_ended = poll(&end, 1, 0) == 1;
    close(end.fd);
    return has_ended;
}

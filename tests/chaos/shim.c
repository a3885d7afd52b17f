/* Preloaded into the tools under test, to move their wall clock and fill their disk. Two symbolic
 * links in the folder $CHAOS steer it, as a link can be changed in one step:
 *
 *     offset -> the seconds to add to the wall clock
 *     full   -> a pattern for the paths of the files that cannot be written */
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool read_link(const char *folder, const char *name, char target[static PATH_MAX])
{
    char path[PATH_MAX];
    const int saved_errno = errno;

    snprintf(path, sizeof path, "%s/%s", folder != NULL ? folder : "", name);
    const ssize_t size = readlink(path, target, PATH_MAX - 1);
    target[size > 0 ? size : 0] = '\0';
    errno = saved_errno;
    return size > 0;
}

static bool is_refused(int fd)
{
    char pattern[PATH_MAX], number[16], path[PATH_MAX];

    if (fd <= STDERR_FILENO || !read_link(getenv("CHAOS"), "full", pattern))
        return false;
    snprintf(number, sizeof number, "%d", fd);
    if (!read_link("/proc/self/fd", number, path) || fnmatch(pattern, path, 0) != 0)
        return false;
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    char offset[PATH_MAX];
    const int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_REALTIME && read_link(getenv("CHAOS"), "offset", offset))
        now->tv_sec += strtol(offset, NULL, 10);
    return result;
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    return is_refused(fd) ? -1 : syscall(SYS_write, fd, bytes, size);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return is_refused(fd) ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

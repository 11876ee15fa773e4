/* vm/tracing/perf_map.c: the file in which `perf` looks up the names of generated code.
 *
 * Each entry is one write, so threads need no lock. The file is opened each time, since a forked child has its own.
 */
#include "model/object.h"

#include "krait/uncommon.h"

#include <fcntl.h>

static int open_perf_map(void)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int PyUnstable_PerfMapState_Init(void)
{
    int fd = open_perf_map();
    return fd < 0 ? -1 : close(fd);
}

void PyUnstable_PerfMapState_Fini(void) {}

int PyUnstable_WritePerfMapEntry(const void *code, unsigned int size, const char *name)
{
    int fd = open_perf_map();
    if (fd < 0)
        return -1;
    int written = dprintf(fd, "%" PRIxPTR " %x %s\n", (uintptr_t)code, size, name);
    return close(fd) < 0 || written < 0 ? -1 : 0;
}

int PyUnstable_CopyPerfMapFile(const char *path)
{
    int source = open(path, O_RDONLY | O_CLOEXEC), target = source < 0 ? -1 : open_perf_map();
    char piece[4096];
    ssize_t size = -1;
    while (target >= 0 && (size = read(source, piece, sizeof piece)) > 0 && write(target, piece, size) == size)
        continue;
    if (source >= 0)
        close(source);
    if (target >= 0)
        close(target);
    return size ? -1 : 0;
}

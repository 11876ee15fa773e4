/* base/random.c: random bytes from the kernel. */
#include "base/random.h"

#include <errno.h>
#include <sys/random.h>

int os_random(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = getrandom((char *)buffer + done, size - done, 0);
        if (got < 0 && errno != EINTR)
            return -1;
        done += got < 0 ? 0 : (size_t)got;
    }
    return 0;
}

/*
 * Preloaded, it sets one process's wall clock as the kernel would: both what it reads and the stamps on its
 * packets, which libfaketime leaves alone. CLOCK_FILE holds the moment of the change and the seconds to add.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t seconds_to_add(int64_t time_ns)
{
    struct {
        int64_t from_ns, seconds;
    } change;
    int64_t seconds = 0;
    const char *path = getenv("CLOCK_FILE");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return 0;
    while (read(fd, &change, sizeof(change)) == sizeof(change))
        seconds += change.from_ns <= time_ns ? change.seconds : 0;
    close(fd);
    return seconds;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (status == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += seconds_to_add(tp->tv_sec * 1000000000 + tp->tv_nsec);
    return status;
}

int pcap_next_ex(pcap_t *pcap, struct pcap_pkthdr **header, const u_char **bytes)
{
    int (*real)(pcap_t *, struct pcap_pkthdr **, const u_char **);
    *(void **)&real = dlsym(RTLD_NEXT, "pcap_next_ex");
    int status = real(pcap, header, bytes);
    if (status == 1) /* understudy asks for nanoseconds */
        (*header)->ts.tv_sec += seconds_to_add((*header)->ts.tv_sec * 1000000000 + (*header)->ts.tv_usec);
    return status;
}

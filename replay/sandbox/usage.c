#include "replay/sandbox/usage.h"

#include "core/base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/statvfs.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). The four times include those of reaped children. */
enum { STAT_STATE = 3, STAT_UTIME = 14, STAT_CSTIME = 17, STAT_THREADS = 20, STAT_RSS = 24 };
enum { TEXT_BYTES = 2048 };

struct totals {
    uint64_t memory_bytes, threads, cpu_ticks;
};

static struct slice read_about(int proc, const char *pid, const char *name, char text[TEXT_BYTES])
{
    char path[NAME_MAX + 32];
    snprintf(path, sizeof(path), "%s/%s", pid, name);
    AUTO_CLOSE int fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : read(fd, text, TEXT_BYTES);
    return slice_at(text, len > 0 ? (size_t)len : 0);
}

/* Pages that processes share are divided among them. This walks page tables, so it is slow. */
static uint64_t own_bytes(int proc, const char *pid, uint64_t otherwise)
{
    char text[TEXT_BYTES];
    uint64_t total_kib = 0, kib;
    for (struct slice rest = read_about(proc, pid, "smaps_rollup", text); rest.len;) {
        struct slice line = slice_cut_line(&rest), name = slice_cut(&line, ':');
        line = slice_trim(line);
        if (slice_is_one_of(name, "Pss_Anon Pss_Shmem") && slice_to_u64(slice_cut(&line, ' '), &kib))
            total_kib += kib;
    }
    return total_kib ? total_kib * 1024 : otherwise;
}

static void add_process(struct totals *sum, int proc, const char *pid, bool exactly)
{
    char text[TEXT_BYTES];
    struct slice rest = read_about(proc, pid, "stat", text);
    size_t name_end = slice_find_last_byte(rest, ')'); /* the name may hold anything */
    if (name_end == NOT_FOUND)
        return;
    rest = slice_from(rest, name_end + 2);
    uint64_t fields[STAT_RSS + 1] = {0};
    for (size_t i = STAT_STATE; i <= STAT_RSS; i++)
        if (!slice_to_u64(slice_cut(&rest, ' '), &fields[i]))
            fields[i] = 0;
    for (size_t i = STAT_UTIME; i <= STAT_CSTIME; i++)
        sum->cpu_ticks += fields[i];
    if (strcmp(pid, "1") == 0) /* init is ours, but it reaps the agent's orphans */
        return;
    uint64_t resident_bytes = fields[STAT_RSS] * (uint64_t)sysconf(_SC_PAGESIZE);
    sum->threads += fields[STAT_THREADS];
    sum->memory_bytes += exactly ? own_bytes(proc, pid, resident_bytes) : resident_bytes;
}

static struct totals measure(int proc, int scratch, bool exactly)
{
    struct totals sum = {0};
    struct statvfs files;
    if (fstatvfs(scratch, &files) == 0)
        sum.memory_bytes = (files.f_blocks - files.f_bfree) * files.f_frsize;
    AUTO_CLOSE int fd = openat(proc, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(take_fd(&fd));
    if (!listing)
        return sum;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_digit(entry->d_name[0]))
            add_process(&sum, proc, entry->d_name, exactly);
    closedir(listing);
    return sum;
}

static bool passes(uint64_t used, uint64_t limit)
{
    return limit && used > limit;
}

bool usage_is_excessive(struct usage *u, int proc, int scratch)
{
    const struct sandbox_limits *most = &u->limits;
    struct totals used = measure(proc, scratch, false);
    u->cpu_ns = (int64_t)used.cpu_ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    if (passes(used.threads, most->processes))
        snprintf(u->excess, sizeof(u->excess), "ran over %" PRIu64 " processes (--process-limit)",
                 most->processes);
    else if (passes(used.memory_bytes, most->memory_bytes) &&
             passes(measure(proc, scratch, true).memory_bytes, most->memory_bytes))
        snprintf(u->excess, sizeof(u->excess), "used over %g MiB of memory (--memory-limit)",
                 (double)most->memory_bytes / (1 << 20));
    else if (most->cpu_ns && u->cpu_ns - u->cpu_forgiven_ns > most->cpu_ns)
        snprintf(u->excess, sizeof(u->excess), "used over %g s of processor time (--cpu-limit)",
                 (double)most->cpu_ns / (double)NS_PER_SECOND);
    return u->excess[0];
}

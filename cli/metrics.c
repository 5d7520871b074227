#include "cli/metrics.h"

#include "core/base/map.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

/* Only the value ever changes, so a copy can be read without the lock. */
struct series {
    struct slice name;    /* understudy_verdicts_total{outcome="same"} */
    struct slice heading; /* its family's HELP and TYPE */
    size_t family_len;
    double value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct arena arena;
    struct map by_name;
} all;

static void write_escaped(struct buffer *out, const char *text, bool is_quoted)
{
    for (; *text; text++) {
        if (*text == '\\' || *text == '\n' || (*text == '"' && is_quoted))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, (char)(*text == '\n' ? 'n' : *text));
    }
}

static void write_name(struct buffer *out, const struct metric *metric)
{
    for (const char *c = metric->name; *c; c++)
        buffer_add_byte(out, (char)(is_alnum(*c) ? *c : '_'));
    for (size_t i = 0; i < COUNT_OF(metric->labels) && metric->labels[i].name; i++) {
        buffer_printf(out, "%c%s=\"", i ? ',' : '{', metric->labels[i].name);
        write_escaped(out, metric->labels[i].value, true);
        buffer_add_byte(out, '"');
    }
    if (metric->labels[0].name)
        buffer_add_byte(out, '}');
}

/* With the lock held. */
static struct series *new_series(const struct metric *metric, struct slice name)
{
    struct slice family = slice_head(name, strlen(metric->name));
    AUTO_BUFFER struct buffer heading = {0};
    buffer_printf(&heading, "# HELP %.*s ", FMT(family));
    write_escaped(&heading, metric->help, false);
    buffer_printf(&heading, "\n# TYPE %.*s %s\n", FMT(family),
                  metric->type == METRIC_GAUGE ? "gauge" : "counter");
    struct series *series = arena_new(&all.arena, struct series);
    *series = (struct series){arena_copy(&all.arena, name), arena_copy(&all.arena, buffer_slice(&heading)),
                              family.len};
    map_put(&all.by_name, series->name, series);
    return series;
}

static void update(const struct metric *metric, double value, bool adds)
{
    AUTO_BUFFER struct buffer name = {0};
    write_name(&name, metric);
    pthread_mutex_lock(&lock);
    struct series *series = map_get(&all.by_name, buffer_slice(&name));
    if (!series)
        series = new_series(metric, buffer_slice(&name));
    series->value = adds ? series->value + value : value;
    pthread_mutex_unlock(&lock);
}

void metrics_set(struct metric metric, double value)
{
    update(&metric, value, false);
}

void metrics_add(struct metric metric, double more)
{
    update(&metric, more, true);
}

static void measure_memory(void)
{
    char text[128];
    AUTO_CLOSE int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : read(fd, text, sizeof(text));
    struct slice rest = slice_at(text, len > 0 ? (size_t)len : 0);
    uint64_t pages;
    slice_cut(&rest, ' ');
    if (slice_to_u64(slice_cut(&rest, ' '), &pages))
        metrics_set((struct metric){METRIC_GAUGE, "process_resident_memory_bytes",
                                    "Memory in use, without the candidate's"},
                    (double)pages * (double)sysconf(_SC_PAGESIZE));
}

static void measure_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        metrics_set((struct metric){METRIC_GAUGE, "process_max_fds", "The limit on open descriptors"},
                    (double)limit.rlim_cur);
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    int count = -1; /* the folder's own */
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    metrics_set((struct metric){METRIC_GAUGE, "process_open_fds", "Open descriptors"}, count);
}

void metrics_measure_process(void)
{
    measure_memory();
    measure_descriptors();
    struct timespec used;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0)
        metrics_set((struct metric){METRIC_COUNTER, "process_cpu_seconds_total",
                                    "CPU time used, without the candidate's"},
                    (double)used.tv_sec + (double)used.tv_nsec / 1e9);
}

/* A family's series must stand together. */
static int by_family(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    int order = strcmp(a->heading.ptr, b->heading.ptr);
    return order ? order : strcmp(a->name.ptr, b->name.ptr);
}

static struct slice family_of(const struct series *series)
{
    return slice_head(series->name, series->family_len);
}

void metrics_write(struct buffer *out)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t count = 0, cursor = 0;
    pthread_mutex_lock(&lock);
    struct series *copies = arena_array(&scratch, struct series, all.by_name.count + 1);
    for (const struct map_entry *entry; (entry = map_next(&all.by_name, &cursor));)
        copies[count++] = *(const struct series *)entry->value;
    pthread_mutex_unlock(&lock);
    qsort(copies, count, sizeof(*copies), by_family);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !slice_equal(family_of(&copies[i - 1]), family_of(&copies[i])))
            buffer_add(out, copies[i].heading);
        buffer_printf(out, "%s %.16g\n", copies[i].name.ptr, copies[i].value);
    }
}

void metrics_clear(void)
{
    map_free(&all.by_name);
    arena_free(&all.arena);
}

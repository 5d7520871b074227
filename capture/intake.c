#include "capture/intake.h"

#include "capture/mirror/mirror.h"
#include "core/base/clock.h"
#include "core/base/file.h"

#include <dirent.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct intake {
    struct cases *cases;
    atomic_bool stopping;
    struct steady_clock clock;
    struct mirror *mirror; /* or else all the rest */
    struct infile *in;
    struct import *import;
    struct arena arena;
    slice_list later_paths;
};

bool intake_format_of(struct infile *in, enum import_format *format, struct error *err)
{
    struct slice head;
    *format = IMPORT_NONE;
    if (!infile_peek(in, 4, &head, err))
        return false;
    /* Packets from a pipe may be few, so we wait for more only if these are none. */
    if (head.len == 0 || source_recognises(head) || !import_may_start_with(head.ptr[0]))
        return true;
    if (!infile_peek(in, IMPORT_HEAD_BYTES, &head, err))
        return false;
    *format = import_format_of(head);
    return true;
}

static void on_time(void *cases, int64_t now_ns)
{
    cases_tick(cases, now_ns);
}

struct intake *intake_open_file(struct infile *in, enum import_format format, uint16_t port,
                                size_t window_bytes, struct cases *cases)
{
    struct intake *intake = must_alloc(sizeof(*intake));
    intake->cases = cases;
    intake->in = in;
    intake->import = import_new(&(struct import_options){port, min_size(window_bytes, IMPORT_WINDOW_BYTES),
                                                         &cases_events, on_time, cases});
    import_begin_file(intake->import, format);
    return intake;
}

static void add_path(struct arena *arena, slice_list *paths, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) {
        *list_push(arena, paths) = arena_copy(arena, slice_of(path));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct slice inside = arena_printf(arena, "%s/%s", path, entry->d_name);
        if (entry->d_name[0] != '.' && is_regular_file(inside.ptr))
            *list_push(arena, paths) = inside;
    }
    closedir(folder);
}

/* GoReplay numbers its files without padding. The last comes first, so that the next is popped. */
static int by_falling_version(const void *a, const void *b)
{
    return strverscmp(((const struct slice *)b)->ptr, ((const struct slice *)a)->ptr);
}

static struct infile *open_import(const char *path, enum import_format *format, struct error *err)
{
    struct infile *in = infile_open(path, err);
    bool readable = in && intake_format_of(in, format, err);
    if (readable && *format != IMPORT_NONE)
        return in;
    if (readable) {
        error_set(err, "%s is neither HAR nor a GoReplay file, unlike the files before it", path);
        error_hint(err, "leave it out, or read it in a capture of its own");
    }
    infile_close(in);
    return NULL;
}

struct intake *intake_open_series(const char *const *paths, size_t count, uint16_t port, size_t window_bytes,
                                  struct cases *cases)
{
    AUTO_ARENA struct arena arena = {0};
    slice_list all = {0};
    for (size_t i = 0; i < count; i++)
        add_path(&arena, &all, paths[i]);
    if (all.count == 0)
        return NULL;
    qsort(all.items, all.count, sizeof(*all.items), by_falling_version);
    const char *first = all.items[--all.count].ptr;
    enum import_format format;
    /* A look into a pipe would take its bytes from the reader of packets, which also reports any error. */
    struct infile *in = is_regular_file(first) ? open_import(first, &format, &(struct error){0}) : NULL;
    if (!in)
        return NULL;
    struct intake *intake = intake_open_file(in, format, port, window_bytes, cases);
    intake->later_paths = all;
    arena_absorb(&intake->arena, &arena);
    return intake;
}

struct intake *intake_open_mirror(const char *address, const struct budget *budget, struct cases *cases,
                                  struct error *err)
{
    struct mirror *mirror = mirror_open(address, budget, err);
    if (!mirror)
        return NULL;
    struct intake *intake = must_alloc(sizeof(*intake));
    intake->cases = cases;
    intake->mirror = mirror;
    intake->clock.latest_ns = steady_now_ns();
    return intake;
}

void intake_close(struct intake *intake)
{
    if (!intake)
        return;
    mirror_close(intake->mirror);
    import_free(intake->import);
    infile_close(intake->in);
    arena_free(&intake->arena);
    free(intake);
}

static enum intake_status open_next(struct intake *intake, struct error *err)
{
    if (intake->later_paths.count == 0)
        return INTAKE_END;
    enum import_format format = IMPORT_NONE;
    struct infile *in =
        open_import(intake->later_paths.items[intake->later_paths.count - 1].ptr, &format, err);
    if (!in)
        return INTAKE_FAILED;
    intake->later_paths.count--;
    infile_close(intake->in);
    intake->in = in;
    import_begin_file(intake->import, format);
    return INTAKE_MORE;
}

static enum intake_status read_some(struct intake *intake, int wait_ms, struct error *err)
{
    struct slice bytes;
    enum infile_status status = infile_try(intake->in, 1, &bytes, err);
    if (status == INFILE_FAILED)
        return INTAKE_FAILED;
    if (status == INFILE_IDLE) {
        (void)poll(&(struct pollfd){.fd = infile_fd(intake->in), .events = POLLIN}, 1, wait_ms);
        return INTAKE_MORE;
    }
    if (status == INFILE_END ? !import_end_file(intake->import, err)
                             : !import_feed(intake->import, bytes, err)) {
        error_prefix(err, "%s", infile_name(intake->in));
        return INTAKE_FAILED;
    }
    infile_skip(intake->in, bytes.len);
    return status == INFILE_END ? open_next(intake, err) : INTAKE_MORE;
}

static void steady_times(struct steady_clock *clock, struct message *request)
{
    uint64_t jumps = clock->jumps;
    request->ended_ns = steady_time(clock, request->ended_ns);
    request->started_ns = clock->jumps > jumps ? request->ended_ns : request->started_ns - clock->offset_ns;
}

static bool take_copy(struct intake *intake, int wait_ms)
{
    struct exchange *exchange = mirror_next(intake->mirror, wait_ms);
    if (exchange)
        steady_times(&intake->clock, exchange->request);
    else
        steady_note_idle(&intake->clock, steady_now_ns());
    int64_t from_ns, until_ns, offset_ns = intake->clock.offset_ns;
    if (mirror_take_loss(intake->mirror, &from_ns, &until_ns))
        cases_events.on_loss(intake->cases, (struct endpoint){0}, (struct endpoint){0}, from_ns - offset_ns,
                             until_ns - offset_ns);
    cases_tick(intake->cases, exchange ? exchange->request->ended_ns : steady_now_ns());
    if (!exchange)
        return false;
    cases_events.on_begin(intake->cases, exchange);
    cases_events.on_end(intake->cases, exchange);
    return true;
}

enum intake_status intake_step(struct intake *intake, int wait_ms, struct error *err)
{
    if (intake->stopping)
        return INTAKE_END;
    if (intake->import)
        return read_some(intake, wait_ms, err);
    if (!mirror_serve(intake->mirror, err))
        return INTAKE_FAILED;
    take_copy(intake, wait_ms);
    return INTAKE_MORE;
}

void intake_stop(struct intake *intake)
{
    intake->stopping = true;
}

void intake_finish(struct intake *intake)
{
    if (intake->import) {
        import_finish(intake->import, intake->later_paths.count > 0);
        return;
    }
    mirror_stop(intake->mirror);
    while (take_copy(intake, 0))
        continue;
}

bool intake_has_baseline(const struct intake *intake)
{
    return intake->import && import_has_calls(intake->import);
}

bool intake_has_port(const struct intake *intake, uint16_t port)
{
    return intake->import && import_has_port(intake->import, port);
}

const struct steady_clock *intake_clock(const struct intake *intake)
{
    return intake->mirror ? &intake->clock : NULL;
}

const char *intake_address(const struct intake *intake)
{
    return intake->mirror ? mirror_address(intake->mirror) : NULL;
}

struct source_progress intake_progress(const struct intake *intake)
{
    return intake->in ? infile_progress(intake->in) : (struct source_progress){0};
}

struct counters intake_counters(const struct intake *intake)
{
    return intake->import ? import_counters(intake->import) : mirror_counters(intake->mirror);
}

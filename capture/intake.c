#include "capture/intake.h"

#include "capture/mirror/mirror.h"
#include "core/base/clock.h"

#include <poll.h>
#include <stdatomic.h>

struct intake {
    struct cases *cases;
    atomic_bool stopping;
    struct mirror *mirror; /* or else the other two */
    struct infile *in;
    struct import *import;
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
                                struct cases *cases)
{
    struct intake *intake = must_alloc(sizeof(*intake));
    intake->cases = cases;
    intake->in = in;
    intake->import =
        import_new(&(struct import_options){port, IMPORT_WINDOW_BYTES, &cases_events, on_time, cases});
    import_begin_file(intake->import, format);
    return intake;
}

struct intake *intake_open_mirror(const char *address, uint64_t max_held_bytes, struct cases *cases,
                                  struct error *err)
{
    struct mirror *mirror = mirror_open(address, max_held_bytes / 4 + 1, err);
    if (!mirror)
        return NULL;
    struct intake *intake = must_alloc(sizeof(*intake));
    intake->cases = cases;
    intake->mirror = mirror;
    return intake;
}

void intake_close(struct intake *intake)
{
    if (!intake)
        return;
    mirror_close(intake->mirror);
    import_free(intake->import);
    infile_close(intake->in);
    free(intake);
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
    return status == INFILE_END ? INTAKE_END : INTAKE_MORE;
}

static bool take_copy(struct intake *intake, int wait_ms)
{
    struct exchange *exchange = mirror_next(intake->mirror, wait_ms);
    int64_t from_ns, until_ns;
    if (mirror_take_loss(intake->mirror, &from_ns, &until_ns))
        cases_events.on_loss(intake->cases, (struct endpoint){0}, (struct endpoint){0}, from_ns, until_ns);
    cases_tick(intake->cases, exchange ? exchange->request->ended_ns : clock_wall_ns());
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
        import_finish(intake->import);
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

#include "replay/agent.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "replay/ledger.h"

enum { MAX_WAIT_MS = 100, READY_POLL_MS = 3, MAX_PORTS = 16, OUTPUT_LINES = 20, OUTPUT_BYTES = 1400 };

static void on_connection(void *user, int fd, const struct destination *to)
{
    struct agent *a = user;
    if (!sandbox_lead_to_service(a->sandbox, fd, to))
        server_accept(a->server, fd, to->host, to->port);
}

static void on_datagram(void *user, const struct destination *to)
{
    struct agent *a = user;
    AUTO_ARENA struct arena scratch = {0};
    a->events->on_refused(a->user, arena_printf(&scratch, "%s:%u", to->host, to->port), "UDP");
}

static void on_agent_exit(void *user, const char *how)
{
    struct agent *a = user;
    snprintf(a->exit, sizeof(a->exit), "%s", how);
}

bool agent_init(struct agent *a, struct error *err)
{
    a->authority = authority_new(err);
    if (!a->authority)
        return false;
    int code = uv_loop_init(&a->loop);
    if (code < 0) {
        authority_free(a->authority);
        errno = -code;
        return fail_errno(err, "cannot make an event loop");
    }
    uv_timer_init(&a->loop, &a->alarm);
    return true;
}

void agent_destroy(struct agent *a)
{
    agent_stop(a);
    uv_close((uv_handle_t *)&a->alarm, NULL);
    uv_run(&a->loop, UV_RUN_DEFAULT);
    uv_loop_close(&a->loop);
    authority_free(a->authority);
}

/* An alarm that is already due fires before the loop polls, which would then block with no timer left. */
static void on_alarm(uv_timer_t *alarm)
{
    uv_stop(alarm->loop);
}

bool agent_wait(struct agent *a, int64_t deadline_ns)
{
    int64_t left_ns = deadline_ns - clock_monotonic_ns();
    a->abandoned = a->abandoned || (a->options->on_wait && !a->options->on_wait(a->options->user));
    if (left_ns <= 0 || a->exit[0] || a->abandoned)
        return false;
    uv_update_time(&a->loop);
    uv_timer_start(&a->alarm, on_alarm, min_size((size_t)(left_ns / NS_PER_MS) + 1, MAX_WAIT_MS), 0);
    uv_run(&a->loop, UV_RUN_ONCE);
    return true;
}

static struct slice last_lines(struct slice text)
{
    size_t start = text.len, lines = 0;
    for (size_t at = text.len; at-- > 0 && lines < OUTPUT_LINES && text.len - at <= OUTPUT_BYTES;) {
        if (at == 0 || text.ptr[at - 1] == '\n') {
            start = at;
            lines++;
        }
    }
    return slice_from(text, lines ? start : utf8_head(text, text.len - min_size(text.len, OUTPUT_BYTES)).len);
}

struct slice agent_last_output(struct agent *a, struct arena *arena)
{
    /* It has seen only surrogates, but it may print a credential from its own files. */
    AUTO_BUFFER struct buffer redacted = {0};
    redact_text(a->redactor, sandbox_output(a->sandbox), &redacted);
    return arena_copy(arena, last_lines(slice_trim(buffer_slice(&redacted))));
}

static bool is_listening(struct agent *a, struct buffer *other_ports)
{
    uint16_t ports[MAX_PORTS];
    size_t count = sandbox_listening_ports(a->sandbox, ports, MAX_PORTS);
    other_ports->len = 0;
    for (size_t i = 0; i < count; i++) {
        if (ports[i] == a->options->port)
            return true;
        buffer_printf(other_ports, "%s%u", i ? ", " : "", ports[i]);
    }
    return false;
}

static bool explain_failed_start(struct agent *a, struct slice other_ports, struct error *err)
{
    if (a->abandoned)
        return fail(err, "interrupted while the agent was starting");
    AUTO_ARENA struct arena scratch = {0};
    struct slice output = agent_last_output(a, &scratch);
    const char *lead = output.len ? "; its last output was:\n" : ", and printed nothing";
    struct error service = {0};
    if (sandbox_blames_service(a->sandbox, &service)) {
        error_set(err, "%s%s%.*s", service.cause, lead, FMT(output));
        return fail_hint(err, "%s", service.hint);
    }
    unsigned port = a->options->port;
    if (a->exit[0])
        error_set(err, "the agent %s before it listened on port %u%s%.*s", a->exit, port, lead, FMT(output));
    else
        error_set(err, "the agent did not listen on port %u within %g s%s%.*s", port,
                  (double)a->options->start_timeout_ns / (double)NS_PER_SECOND, lead, FMT(output));
    if (other_ports.len && !a->exit[0])
        return fail_hint(err, "it listens on %.*s: give the right one with --port (--agent-port in watch)",
                         FMT(other_ports));
    return fail_hint(
        err, "%s\n%s",
        a->exit[0]
            ? "the command must stay in the foreground and serve HTTP on that port; --env sets its variables"
            : "check the port, or allow it longer with --start-timeout",
        sandbox_withheld(a->sandbox));
}

/* Each has its own time limit, which is kept inside. This one only guards against a sandbox that hangs. */
static void await_services(struct agent *a)
{
    int64_t started_ns = clock_monotonic_ns(), count = (int64_t)a->options->sandbox.services.list.count;
    while (sandbox_awaits_services(a->sandbox) && !a->exit[0] && !a->abandoned &&
           (clock_monotonic_ns() - started_ns) / (count + 1) < a->options->start_timeout_ns)
        agent_wait(a, clock_monotonic_ns() + READY_POLL_MS * NS_PER_MS);
}

bool agent_start(struct agent *a, struct error *err)
{
    static const struct sandbox_events events = {on_connection, on_datagram, on_agent_exit};
    struct sandbox_options options = a->options->sandbox;
    options.authority = authority_certificate(a->authority);
    options.services.agent_port = a->options->port;
    options.services.timeout_ns = a->options->start_timeout_ns;
    a->sandbox = sandbox_start(&a->loop, &options, &events, a, err);
    if (!a->sandbox)
        return false;
    a->server = server_new(&a->loop, a->events, a->user);
    server_use_authority(a->server, a->authority);
    if (a->options->keeps_timing)
        server_keep_timing(a->server);
    await_services(a);
    AUTO_BUFFER struct buffer other_ports = {0};
    int64_t started_ns = clock_monotonic_ns(), deadline_ns = started_ns + a->options->start_timeout_ns;
    while (sandbox_awaits_services(a->sandbox) || !is_listening(a, &other_ports)) {
        int64_t now_ns = clock_monotonic_ns();
        /* Asking is not free, so a slow starter is asked less often. */
        agent_wait(a, now_ns + READY_POLL_MS * NS_PER_MS + (now_ns - started_ns) / 32);
        if (now_ns > deadline_ns || a->exit[0] || a->abandoned) {
            explain_failed_start(a, buffer_slice(&other_ports), err);
            agent_stop(a);
            return false;
        }
    }
    return true;
}

void agent_stop(struct agent *a)
{
    if (!a->sandbox)
        return;
    ledger_note_changes(a->options->ledger, a->redactor, a->sandbox);
    sandbox_stop(TAKE(a->sandbox));
    server_free(TAKE(a->server));
    a->exit[0] = '\0';
    a->speaks_plainly = false;
    uv_run(&a->loop, UV_RUN_NOWAIT);
}

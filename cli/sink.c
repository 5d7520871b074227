#include "cli/commands.h"
#include "cli/config.h"
#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/output.h"
#include "cli/preview.h"
#include "cli/resources.h"
#include "cli/sink_control.h"
#include "cli/sink_hosts.h"
#include "cli/terminal.h"
#include "cli/world.h"
#include "core/base/clock.h"
#include "core/net/listener.h"
#include "core/net/net.h"
#include "core/store/io.h"

#include <errno.h>
#include <fcntl.h>

enum { TICK_MS = 100 };

struct sink_args {
    struct config_args config;
    struct monitor_args monitor;
    const char *listen, *smtp, *id, *ca_file, *token_file;
    bool allow_raw;
    int64_t settle_ns;
    uint64_t max_calls;
    struct output_args output;
    struct world_args world;
    struct key_args key;
};

struct serving {
    const struct invocation *call;
    const struct sink_args *args;
    struct world *world;
    struct authority *authority;
    struct listener *listener, *smtp_listener; /* the second may be NULL */
    struct server *server;
    struct sink_cases cases;
    struct control control;
    uint64_t refused_connections;
    int64_t tend_ns; /* when the output is next due a tick */
    bool lost_output;
};

#define say(style, ...) (print_styled(stderr, style, __VA_ARGS__), fputc('\n', stderr))

static const struct message *on_request(void *user, struct message *request, struct arena *arena)
{
    struct serving *s = user;
    const struct message *answer = control_answer(&s->control, request, arena);
    return answer ? answer : sink_cases_answer(&s->cases, request, arena);
}

static void on_refused(void *user, struct slice address, const char *what)
{
    struct serving *s = user;
    AUTO_ARENA struct arena scratch = {0};
    if (s->refused_connections++ == 0)
        say(STYLE_WARNING, "a connection was refused: it was %s", what);
    sink_cases_note_violation(
        &s->cases, S("boundary"),
        arena_printf(&scratch, "traffic for %.*s was refused: it was %s", FMT(address), what));
}

static bool is_duplex(void *user, const struct message *request)
{
    struct serving *s = user;
    struct message addressed = *request;
    address_to_known_host(s->world, s->cases.now.recorded, s->cases.port, &addressed);
    return sink_is_duplex(s->cases.now.sink, &addressed);
}

static void on_more(void *user, struct arena *arena)
{
    struct serving *s = user;
    sink_cases_hear_more(&s->cases, arena);
}

static void on_connection(void *user, const struct listener *listener, int fd)
{
    struct serving *s = user;
    (listener == s->smtp_listener ? server_accept_smtp : server_accept)(s->server, fd, listener->host,
                                                                        listener->port);
}

static void wake(uv_timer_t *timer UNUSED)
{
}

static void warn_if_exposed(const struct listener *listener)
{
    if (listener && !listener->is_loopback)
        say(STYLE_WARNING, "%s is not loopback: whoever can reach it can use the sink as the agent does",
            listener->address);
}

static void announce(const struct serving *s)
{
    EACH (host, s->call->hosts)
        if (host->live_model)
            say(STYLE_WARNING, "%s: the sink alone calls no live model, and answers in its place",
                host->name);
    EACH (host, s->world->hosts)
        if (host->tenant)
            say(STYLE_WARNING, "%s: the sink alone calls no tenant, and answers in its place", host->name);
    if (s->world->webhooks)
        say(STYLE_WARNING, "the sink alone delivers no webhooks");
    warn_if_exposed(s->listener);
    warn_if_exposed(s->smtp_listener);
    if (s->cases.fixture)
        say(STYLE_PLAIN, "answering from case %.*s of %s", FMT(s->cases.now.recorded->id), s->cases.fixture);
    if (s->control.token_is_new)
        say(STYLE_PLAIN, "token for " CONTROL_PREFIX ": %.*s", FMT(s->control.token));
    if (s->smtp_listener)
        say(STYLE_PLAIN, "taking mail on smtp://%s", s->smtp_listener->address);
    say(STYLE_PLAIN, "listening on http://%s; press Ctrl-C to finish", s->listener->address);
}

struct refusals {
    struct counter rows[2];
};

static struct refusals refusals_of(const struct serving *s)
{
    return (struct refusals){{
        {"calls_refused", "calls were refused, because their case was full",
         "reset the sink more often, or raise --max-calls", s->cases.refused},
        {"connections_refused", "connections were refused, since they were not HTTP or their TLS failed",
         "have the agent trust the certificate that --ca-file writes", s->refused_connections},
    }};
}

static void publish(const struct serving *s)
{
    struct refusals refusals = refusals_of(s);
    const struct counter tallies[] = {
        {"cases", "cases were begun", NULL, s->cases.begun},
        {"calls", "calls were answered", NULL, s->cases.calls},
        {"actions", "actions were recorded", NULL, s->cases.actions},
    };
    monitor_count("sink", (struct counters){refusals.rows, COUNT_OF(refusals.rows)});
    monitor_count("sink", (struct counters){tallies, COUNT_OF(tallies)});
    monitor_count("redact", redactor_counters(s->cases.redactor));
    output_publish(s->cases.writer);
    monitor_beat("sink");
}

static void tend_output(struct serving *s)
{
    struct sink_cases *cases = &s->cases;
    int64_t now_ns = clock_monotonic_ns();
    if (cases->write_failed || now_ns < s->tend_ns)
        return;
    s->tend_ns = now_ns + TICK_MS * NS_PER_MS;
    struct refusals refusals = refusals_of(s);
    output_update_account(cases->writer, "sink", (struct counters){refusals.rows, COUNT_OF(refusals.rows)});
    output_update_account(cases->writer, "redact", redactor_counters(cases->redactor));
    cases->write_failed = !store_tick(cases->writer, now_ns, &cases->write_err);
}

static bool serve(struct serving *s, struct error *err)
{
    static const struct server_events events = {on_request, on_refused, is_duplex, on_more};
    uv_loop_t loop;
    errno = -uv_loop_init(&loop);
    if (errno)
        return fail_errno(err, "cannot serve %s", s->listener->address);
    s->server = server_new(&loop, &events, s);
    server_use_authority(s->server, s->authority);
    listener_start(s->listener, &loop, on_connection, s);
    if (s->smtp_listener)
        listener_start(s->smtp_listener, &loop, on_connection, s);
    uv_timer_t tick;
    uv_timer_init(&loop, &tick);
    uv_timer_start(&tick, wake, TICK_MS, TICK_MS);
    publish(s);
    monitor_add_violations(NULL);
    monitor_serve();
    announce(s);
    monitor_log_losses();
    int64_t publish_ns = 0;
    while (!interrupts_seen() && !s->cases.write_failed) {
        uv_run(&loop, UV_RUN_ONCE);
        /* Streams end with their case, which no event may bring about itself. */
        if (s->cases.retired.blocks || (s->cases.now.has_streams && sink_cases_out_of_memory(&s->cases))) {
            server_cut_streams(s->server);
            arena_free(&s->cases.retired);
        }
        sink_cases_tick(&s->cases);
        tend_output(s);
        if (monitor_is_due(&publish_ns))
            publish(s);
    }
    monitor_beat_ended("sink");
    server_cut_streams(s->server);
    server_free(s->server);
    listener_close(s->listener);
    listener_close(s->smtp_listener);
    uv_close((uv_handle_t *)&tick, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return true;
}

/* Each start has a new authority, so the certificate of an earlier one is replaced; any other file stays. */
static bool write_certificate(const char *path, struct slice pem, struct error *err)
{
    static const struct slice mark = S_INIT("The authority of one run of `understudy sink`\n");
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    char start[64];
    ssize_t len = fd < 0 ? 0 : pread(fd, start, sizeof(start), 0);
    if (len > 0 && !slice_starts_with(slice_at(start, (size_t)len), mark)) {
        error_set(err, "%s exists, and is no certificate that the sink wrote", path);
        return fail_hint(err, "remove it, or give --ca-file another name");
    }
    if (fd < 0 || (len > 0 && ftruncate(fd, 0) != 0) || !write_all(fd, mark) || !write_all(fd, pem))
        return fail_errno(err, "cannot write the certificate to %s", path);
    return true;
}

static void learn_tools(void *user, struct agent_case *c)
{
    struct sink_cases *cases = user;
    if (c->redacted && cases->rules)
        redact_stored_case(cases->redactor, c);
    catalog_learn_case(&cases->catalog, c);
}

static bool open_output(struct serving *s, const struct loaded_key *key, struct error *err)
{
    struct arena *arena = s->call->arena;
    word_list inputs = {0};
    const char *given[] = {s->cases.fixture, key->path, s->args->token_file, s->args->config.file};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        *list_push(arena, &inputs) = given[i];
    EACH (host, s->world->hosts)
        *list_push(arena, &inputs) = host->openapi;
    resources_list_files(s->world, arena, &inputs, false);
    struct store_target target = {.inputs = inputs.items,
                                  .input_count = inputs.count,
                                  .redacted = true,
                                  .key_id = slice_of(key->key.id)};
    output_make_lasting(&s->args->output, &target);
    s->cases.writer = output_open(&s->args->output, target, err);
    return s->cases.writer;
}

/* The port opens last, so that whoever waits for it finds the certificate and the output there. */
static bool prepare(struct serving *s, const struct loaded_key *key, struct error *err)
{
    const struct sink_args *args = s->args;
    if (!control_load_token(&s->control, s->call->arena, args->token_file, err))
        return false;
    struct world_args world = args->world;
    world.serves_any_host = true;
    s->cases.world = s->world = world_load(s->call, &world, &key->key, err);
    AUTO_CASE struct agent_case *recorded =
        s->world ? sink_cases_load(&s->cases, slice_of(args->id), err) : NULL;
    s->authority = recorded ? authority_new(err) : NULL;
    if (!s->authority || !open_output(s, key, err) ||
        (args->ca_file && !write_certificate(args->ca_file, authority_certificate(s->authority), err)))
        return false;
    preview_fixtures(&(struct previewed){s->call->operands, args->allow_raw}, learn_tools, &s->cases);
    sink_cases_begin(&s->cases, TAKE(recorded), S(""));
    if (args->smtp && !(s->smtp_listener = listener_open(s->call->arena, args->smtp, err)))
        return false;
    s->listener = listener_open(s->call->arena, args->listen, err);
    s->cases.port = s->listener ? s->listener->port : 0;
    return s->listener;
}

static bool finish(struct serving *s, struct error *err)
{
    struct sink_cases *cases = &s->cases;
    struct refusals refusals = refusals_of(s);
    struct counters counters = {refusals.rows, COUNT_OF(refusals.rows)};
    print_counters(stderr, counters);
    if (cases->write_failed) {
        *err = cases->write_err;
        return false;
    }
    const char *path = arena_copy(s->call->arena, slice_of(store_writer_path(cases->writer))).ptr;
    if (!output_conclude(cases->writer, &s->lost_output, err) ||
        !store_append_counters(cases->writer, "sink", counters, err) ||
        !store_append_counters(cases->writer, "redact", redactor_counters(cases->redactor), err) ||
        !store_close(TAKE(cases->writer), err))
        return false;
    print_losses(stderr, redactor_counters(cases->redactor));
    say(STYLE_PLAIN, "wrote %s: %s call%s, with %s action%s", path, count_text(cases->calls).text,
        plural(cases->calls), count_text(cases->actions).text, plural(cases->actions));
    return true;
}

static bool check_usage(const struct invocation *call, struct error *err)
{
    const struct sink_args *args = call->args;
    if (call->operands.count > 1 || (call->operands.count && strcmp(call->operands.items[0], "-") == 0)) {
        error_set(err, "the sink takes one fixture or folder, which it reads again at each reset");
        return fail_hint(err, "join several into one with `understudy copy`");
    }
    if (args->max_calls == 0)
        return fail(err, "--max-calls takes a number from 1");
    return output_is_named(&args->output, err);
}

static enum exit_status run(const struct invocation *call)
{
    const struct sink_args *args = call->args;
    struct error err;
    struct loaded_key key;
    if (!check_usage(call, &err) || !key_load(call->arena, &args->key, &key, &err))
        return report_error(&err);
    interrupts_catch(NULL);
    struct serving s = {call, args, .control = {&s.cases}};
    s.cases = (struct sink_cases){.rules = call->rules,
                                  .fixture = call->operands.count ? call->operands.items[0] : NULL,
                                  .allows_raw = args->allow_raw,
                                  .redactor = redactor_new(&key.key),
                                  .settle_ns = args->settle_ns,
                                  .max_calls = args->max_calls};
    redactor_follow(s.cases.redactor, call->rules);
    bool well = prepare(&s, &key, &err) && serve(&s, &err);
    sink_cases_end(&s.cases);
    well = well && finish(&s, &err);
    store_discard(s.cases.writer);
    listener_close(s.listener);
    listener_close(s.smtp_listener);
    authority_free(s.authority);
    world_release(s.world);
    redactor_free(s.cases.redactor);
    key_wipe(&key.key);
    if (!well)
        return report_error(&err);
    return s.lost_output ? output_report_loss() : EXIT_FINE;
}

static const struct option_def own_options[] = {
    {.name = "listen",
     .value = "ADDR",
     .type = OPTION_TEXT,
     .field = offsetof(struct sink_args, listen),
     .preset = "127.0.0.1:0",
     .help = "A port on loopback, or an address and a port. Port 0 takes a free one"},
    {.name = "smtp",
     .value = "ADDR",
     .type = OPTION_TEXT,
     .field = offsetof(struct sink_args, smtp),
     .help = "Take mail too, on this port or address"},
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXT,
     .field = offsetof(struct sink_args, id),
     .help = "The case of FIXTURE to answer from, by the start of its id (default: the first)"},
    {.name = "allow-raw",
     .type = OPTION_FLAG,
     .field = offsetof(struct sink_args, allow_raw),
     .help = "Answer from a fixture that is not redacted"},
    {.name = "ca-file",
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct sink_args, ca_file),
     .help = "Write the certificate that the agent must trust for HTTPS"},
    {.name = "token-file",
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct sink_args, token_file),
     .help =
         "The token of the control route (default: $" TOKEN_VARIABLE ", or a new one that is shown once)"},
    {.name = "settle",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct sink_args, settle_ns),
     .preset = "5m",
     .help = "How long without a call before the calls so far are redacted and written"},
    {.name = "max-calls",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct sink_args, max_calls),
     .preset = "100000000",
     .help = "The most calls in one case. Further ones get a 507 until the next reset"},
    {0},
};

static const struct option_group groups[] = {
    {own_options, 0},
    {world_options, offsetof(struct sink_args, world)},
    {world_seed_options, offsetof(struct sink_args, world)},
    {output_options, offsetof(struct sink_args, output)},
    {output_rotation_options, offsetof(struct sink_args, output)},
    {output_signing_options, offsetof(struct sink_args, output)},
    {key_options, offsetof(struct sink_args, key)},
    {monitor_options, offsetof(struct sink_args, monitor)},
    {config_options, offsetof(struct sink_args, config)},
    {0},
};

const struct command sink_command = {
    .name = "sink",
    .summary = "Answer and record the calls of an agent that runs elsewhere",
    .usage = "[--listen ADDR] [--openapi FILE] [FIXTURE] [OPTIONS] -o OUT",
    .description =
        "Serves HTTP and HTTPS, directly or as a proxy, from a recorded case, contracts and state. It "
        "executes "
        "nothing, and writes every call to OUT, redacted. The agent is not sandboxed. With the token, POST "
        "/_understudy/reset begins a clean case and GET /_understudy/actions lists the actions. SIGINT or "
        "SIGTERM ends it, with status 0.",
    .examples = "understudy sink --listen 9000 --openapi shop.yaml -o actions.jsonl.zst\n"
                "understudy sink --listen 9000 --ca-file sink.pem monday.jsonl.zst --case 3fa9 -o runs/\n",
    .groups = groups,
    .args_size = sizeof(struct sink_args),
    .takes_operands = true,
    .run = run,
};

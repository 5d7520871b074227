/*
 * Whatever the traffic, each exchange is in one case or in one counter, and nothing stays held. The first
 * byte picks the limits. Each later line is a letter and its fields, which tabs part:
 *
 *   t, c    a turn or a call begins: method, target, header, body
 *   0 to 9  that open exchange ends, counted from the newest: status, header, body
 *   w       as many seconds pass as the line is long
 *   l       traffic is lost
 */
#include "capture/cases/cases.h"
#include "core/base/clock.h"
#include "tests/support/fuzz.h"

enum { AGENT_PORT = 8080, MAX_OPEN = 10 };

struct scene {
    struct cases *engine;
    struct exchange *open[MAX_OPEN];
    size_t open_count;
    uint64_t begun, stored;
    int64_t now_ns;
};

static void on_case(void *user, struct agent_case *c)
{
    assert(c->turns.count && c->id.len);
    ((struct scene *)user)->stored += case_exchange_count(c);
    case_free(c);
}

static struct endpoint host(uint8_t last, uint16_t port)
{
    return (struct endpoint){{[10] = 0xFF, 0xFF, 10, 0, 0, last}, port};
}

static struct message *message_of(const struct scene *s, struct arena *arena, struct slice fields)
{
    struct message *m = arena_new(arena, struct message);
    struct slice body = arena_copy(arena, fields);
    struct slice value = slice_cut(&body, '\t'), name = slice_cut(&value, ':');
    *m = (struct message){.body = body, .started_ns = s->now_ns, .ended_ns = s->now_ns};
    if (name.len)
        message_add_header(arena, m, name, slice_trim(value));
    if (slice_starts_with(body, S("{")))
        message_add_header(arena, m, S("content-type"), S("application/json"));
    return m;
}

static void begin(struct scene *s, bool is_turn, struct slice fields)
{
    uint16_t port = (uint16_t)(40000 + s->begun++ % 4);
    struct exchange *e =
        is_turn ? exchange_new(host(2, port), host(1, AGENT_PORT)) : exchange_new(host(1, port), host(9, 80));
    struct slice method = slice_cut(&fields, '\t'), target = slice_cut(&fields, '\t');
    e->request = message_of(s, &e->arena, fields);
    e->request->method = arena_copy(&e->arena, method);
    e->request->target = arena_copy(&e->arena, target);
    e->request->host = is_turn ? S("agent.test") : S("shop.test");
    s->open[s->open_count++] = e;
    cases_events.on_begin(s->engine, e);
}

/* With a status of 0 the server refused it, and with no number it never answered. */
static void end(struct scene *s, size_t back, struct slice fields)
{
    size_t at = s->open_count - 1 - back % s->open_count;
    struct exchange *e = s->open[at];
    for (s->open_count--; at < s->open_count; at++)
        s->open[at] = s->open[at + 1];
    uint64_t status = 0;
    e->refused = slice_to_u64(slice_cut(&fields, '\t'), &status) && status == 0;
    if (status) {
        e->response = message_of(s, &e->arena, fields);
        e->response->status = (int)(status % 1000);
    }
    cases_events.on_end(s->engine, e);
}

static void play(struct scene *s, struct slice line)
{
    uint8_t letter = line.len ? (uint8_t)line.ptr[0] : 0;
    s->now_ns += letter == 'w' ? (int64_t)line.len * NS_PER_SECOND : NS_PER_MS;
    cases_tick(s->engine, s->now_ns);
    if ((letter == 't' || letter == 'c') && s->open_count < MAX_OPEN)
        begin(s, letter == 't', slice_from(line, 2));
    else if (is_digit((char)letter) && s->open_count)
        end(s, (size_t)(letter - '0'), slice_from(line, 2));
    else if (letter == 'l')
        cases_note_outage(s->engine, s->now_ns - NS_PER_MS, s->now_ns);
}

static uint64_t count_left_out(const struct cases *engine)
{
    static const enum cases_counter reasons[] = {CASES_call_before_any_turn,
                                                 CASES_call_refused,
                                                 CASES_turn_health_check,
                                                 CASES_turn_superseded_poll,
                                                 CASES_turn_filtered_by_path,
                                                 CASES_call_filtered_by_path,
                                                 CASES_call_shed,
                                                 CASES_call_of_filtered_turn,
                                                 CASES_case_not_sampled_exchanges,
                                                 CASES_case_shed_exchanges};
    uint64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        count += cases_counters(engine).items[reasons[i]].value;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct key key;
    static const char *const skipped[] = {"/skip*"};
    uint8_t choice = size ? data[0] : 0;
    struct scene s = {.now_ns = 1000 * NS_PER_SECOND};
    s.engine = cases_new(&(struct cases_options){
        .port = AGENT_PORT,
        .settle_ns = 10 * NS_PER_SECOND,
        .max_held_bytes = choice & 1 ? 24 * 1024 : UINT64_MAX,
        .max_case_bytes = choice & 2 ? 16 * 1024 : 0,
        .stores_early = choice & 4,
        .rules = {.skipped_paths = {skipped, 1}, .sample = choice & 8 ? 0.5 : 0, .trace_header = "x-trace"},
        .key = &key,
        .on_case = on_case,
        .user = &s,
    });
    for (struct slice rest = slice_from(slice_at(data, size), 1); rest.len;)
        play(&s, slice_cut_line(&rest));
    while (s.open_count)
        end(&s, 0, S(""));
    cases_finish(s.engine, false);
    assert(s.begun == s.stored + count_left_out(s.engine) && cases_held_bytes(s.engine) == 0);
    cases_free(s.engine);
    return 0;
}

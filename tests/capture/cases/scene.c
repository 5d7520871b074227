#include "tests/capture/cases/scene.h"

#include <stdio.h>

static struct scene {
    struct arena arena;
    struct key key;
    struct cases *engine;
    int64_t now_ns;
    uint16_t client_port;
    struct buffer told;
    slice_list ids;
} scene;

static struct slice name_of(const struct message *request)
{
    return request ? slice_from(request->target, slice_find_last_byte(request->target, '/') + 1) : S("-");
}

static void tell(void *user UNUSED, struct agent_case *c)
{
    struct buffer *out = &scene.told;
    buffer_add(out, out->len ? S(" |") : S(""));
    EACH (turn, c->turns) {
        buffer_printf(out, "%s%.*s(", out->len ? " " : "", FMT(name_of(turn->request)));
        EACH (call, turn->calls)
            buffer_printf(out, "%s%.*s%s%s", call == turn->calls.items ? "" : " ",
                          FMT(name_of(call->request)), call->placed ? ":" : "",
                          call->placed ? placement_names[call->placed] : "");
        buffer_add_byte(out, ')');
    }
    EACH (doubt, c->doubts)
        buffer_printf(out, " !%.*s", FMT(*doubt));
    *list_push(&scene.arena, &scene.ids) = arena_copy(&scene.arena, c->id);
    case_free(c);
}

int scene_tear_down(void **state UNUSED)
{
    if (scene.engine) {
        cases_finish(scene.engine, false);
        cases_free(scene.engine);
    }
    buffer_free(&scene.told);
    arena_free(&scene.arena);
    scene = (struct scene){0};
    return 0;
}

static void restart(uint16_t port, uint64_t max_held_bytes, struct capture_rules rules)
{
    scene_tear_down(NULL);
    key_from_secret(&scene.key, S("a key for the tests alone"));
    scene.now_ns = 1000 * NS_PER_SECOND;
    scene.engine = cases_new(&(struct cases_options){
        .port = port,
        .settle_ns = SETTLE_MS * NS_PER_MS,
        .max_held_bytes = max_held_bytes,
        .rules = rules,
        .key = &scene.key,
        .on_case = tell,
    });
}

void scene_restart(uint16_t port, uint64_t max_held_bytes)
{
    restart(port, max_held_bytes, (struct capture_rules){0});
}

void scene_set_rules(struct capture_rules rules)
{
    restart(AGENT_PORT, UINT64_MAX, rules);
}

int scene_set_up(void **state UNUSED)
{
    scene_restart(AGENT_PORT, UINT64_MAX);
    return 0;
}

struct cases *scene_engine(void)
{
    return scene.engine;
}

int64_t scene_now_ns(void)
{
    return scene.now_ns;
}

struct endpoint scene_host(uint8_t host, uint16_t port)
{
    return (struct endpoint){{[10] = 0xFF, 0xFF, 10, 0, 0, host}, port};
}

void wait_ms(int64_t ms)
{
    for (int64_t step; ms > 0; ms -= step) {
        step = ms < 100 ? ms : 100;
        scene.now_ns += step * NS_PER_MS;
        cases_tick(scene.engine, scene.now_ns);
    }
}

static void add_header(struct arena *arena, struct message *m, const char *header)
{
    struct slice value = arena_copy(arena, slice_of(header)), name = slice_cut(&value, ':');
    if (header)
        message_add_header(arena, m, name, slice_trim(value));
}

static const char *traceparent(int trace)
{
    return trace ? arena_printf(&scene.arena, "Traceparent: 00-%032x-%016x-01", trace, scene.client_port).ptr
                 : NULL;
}

static struct exchange *begin(struct exchange *exchange, const char *line, const char *header,
                              const char *body)
{
    wait_ms(1);
    struct message *request = exchange->request = test_request(&exchange->arena, line, body);
    request->started_ns = request->ended_ns = scene.now_ns;
    add_header(&exchange->arena, request, header);
    cases_events.on_begin(scene.engine, exchange);
    return exchange;
}

struct exchange *begin_turn_with(const char *line, const char *header, const char *body)
{
    return begin(exchange_new(scene_host(2, ++scene.client_port), scene_host(1, AGENT_PORT)), line, header,
                 body);
}

struct exchange *begin_call_with(const char *line, const char *header, const char *body)
{
    return begin(exchange_new(scene_host(1, ++scene.client_port), scene_host(9, 80)), line, header, body);
}

struct exchange *begin_turn(const char *name, int trace, const char *body)
{
    return begin_turn_with(arena_printf(&scene.arena, "POST http://agent.test/%s", name).ptr,
                           traceparent(trace), body);
}

struct exchange *begin_call(const char *line, int trace, const char *body)
{
    return begin_call_with(line, traceparent(trace), body);
}

void answer_with(struct exchange *exchange, int status, const char *header, const char *body)
{
    wait_ms(1);
    if (status) {
        exchange->response = test_response(&exchange->arena, status, body);
        exchange->response->started_ns = exchange->response->ended_ns = scene.now_ns;
        add_header(&exchange->arena, exchange->response, header);
    }
    cases_events.on_end(scene.engine, exchange);
}

void answer(struct exchange *exchange, int status, const char *body)
{
    answer_with(exchange, status, NULL, body);
}

const char *json(const char *format, ...)
{
    enum { MAX_BYTES = 1024 };
    char *text = arena_bytes(&scene.arena, MAX_BYTES);
    va_list args;
    va_start(args, format);
    assert_in_range(vsnprintf(text, MAX_BYTES, format, args), 0, MAX_BYTES - 1);
    va_end(args);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

void make_write(const char *name, int trace)
{
    answer(begin_call(arena_printf(&scene.arena, "POST http://shop.test/%s", name).ptr, trace, "{}"), 200,
           "");
}

void make_read(const char *name, int trace)
{
    answer(begin_call(arena_printf(&scene.arena, "GET http://shop.test/%s", name).ptr, trace, ""), 200, "");
}

void ask_model(int trace, const char *messages)
{
    struct slice body = arena_printf(&scene.arena, "{\"model\":\"m\",\"messages\":[%s]}", messages);
    answer(begin_call("POST http://model.test/api/chat", trace, body.ptr), 200, "{}");
}

static const char *body_with(const char *id)
{
    return id ? arena_printf(&scene.arena, "{\"conversation_id\":\"%s\"}", id).ptr : "{}";
}

void make_turn(const char *name, const char *asked, const char *answered)
{
    answer(begin_turn(name, 0, body_with(asked)), 200, body_with(answered));
}

struct slice cases_so_far(void)
{
    return buffer_slice(&scene.told);
}

struct slice cases_at_finish(void)
{
    cases_finish(scene.engine, false);
    return cases_so_far();
}

struct slice case_id_at(size_t index)
{
    assert_true(index < scene.ids.count);
    return arena_copy(test_arena(), scene.ids.items[index]);
}

uint64_t counted(enum cases_counter counter)
{
    return cases_counters(scene.engine).items[counter].value;
}

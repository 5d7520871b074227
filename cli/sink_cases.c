#include "cli/sink_cases.h"

#include "cli/monitor.h"
#include "cli/sink_hosts.h"
#include "core/base/clock.h"
#include "core/case/classify.h"
#include "core/case/join.h"
#include "sink/tools/tools.h"

#include <inttypes.h>

/* Traffic that never pauses is written all the same, in parts that hold up no answer for long. */
enum { MAX_PART_CALLS = 1000, MAX_SETTLES = 5 };

struct message *sink_says(struct arena *arena, int status, struct slice json)
{
    struct message *m = arena_new(arena, struct message);
    *m = (struct message){.status = status, .body = arena_printf(arena, "%.*s\n", FMT(json))};
    message_add_header(arena, m, S("content-type"), S("application/json"));
    message_add_header(arena, m, S("cache-control"), S("no-store"));
    message_add_header(arena, m, S("x-content-type-options"), S("nosniff"));
    return m;
}

struct message *sink_objects(struct arena *arena, int status, const char *code, const char *message)
{
    AUTO_BUFFER struct buffer body = {0};
    buffer_add(&body, S("{\"error\":{"));
    json_write_member(&body, "code", slice_of(code));
    json_write_member(&body, "message", slice_of(message));
    buffer_add(&body, S("}}"));
    return sink_says(arena, status, buffer_slice(&body));
}

/* Takes `first`. A capture and a sink write a case in parts; a run repeats it whole. */
static struct agent_case *with_other_parts(struct store_reader *reader, struct agent_case *first)
{
    AUTO_ARENA struct arena scratch = {0};
    LIST(struct agent_case *) parts = {0};
    *list_push(&scratch, &parts) = first;
    if (case_may_be_part(first) || !case_is_replayable(first))
        for (struct agent_case *next; (next = store_next(reader));)
            *list_push(&scratch, &parts) = next;
    return parts.count > 1 ? case_join(parts.items, parts.count, &(uint64_t){0}) : first;
}

static struct agent_case *read_case(const char *path, struct slice id, struct error *err)
{
    AUTO_STORE_READER struct store_reader *reader = store_open(path, err);
    if (!reader || (id.len && !store_select(reader, id, err)))
        return NULL;
    AUTO_CASE struct agent_case *c = store_next(reader);
    if (c && id.len)
        c = with_other_parts(reader, c);
    if (!store_intact(reader, err))
        return NULL;
    if (!c) {
        error_set(err, "%s holds no case to answer from", path);
        error_hint(err, "record some with `understudy capture`, or leave the fixture out");
    }
    return TAKE(c);
}

struct agent_case *sink_cases_load(struct sink_cases *s, struct slice id, struct error *err)
{
    if (!s->fixture && id.len) {
        error_set(err, "a case was chosen, but the sink has no fixture");
        error_hint(err, "name the fixture on its command line");
        return NULL;
    }
    if (!s->fixture)
        return case_new();
    AUTO_CASE struct agent_case *first = id.len ? NULL : read_case(s->fixture, id, err);
    AUTO_CASE struct agent_case *c =
        id.len || first ? read_case(s->fixture, first ? first->id : id, err) : NULL;
    if (c && !c->redacted && !s->allows_raw) {
        error_set(err, "%s is not redacted, so the agent would see real personal data", s->fixture);
        error_hint(err, "capture again without --no-redact, or pass --allow-raw if it holds none");
        return NULL;
    }
    if (c && c->redacted && (c->rules_id.len || s->rules))
        redact_stored_case(s->redactor, c);
    return TAKE(c);
}

static void write_part(struct sink_cases *s, bool is_last)
{
    AUTO_CASE struct agent_case *part = journal_next_part(&s->now.journal, is_last);
    if (part)
        monitor_add_violations(part->verdict);
    if (part && !s->write_failed)
        s->write_failed =
            !store_append(s->writer, part, &s->write_err) || /* A stream has it on disk by now, and its server
                                                                must not hold up the answers. */
            (!is_stream_url(store_writer_path(s->writer)) && !store_flush(s->writer, &s->write_err));
    s->first_news_ns = s->latest_news_ns = 0;
}

static void end_case(struct sink_cases *s)
{
    struct sink_case *c = &s->now;
    if (!c->candidate)
        return;
    write_part(s, true);
    journal_free(&c->journal);
    standing_free(&c->standing);
    if (c->has_streams) {
        arena_absorb(&s->retired, &TAKE(c->candidate)->arena);
        arena_absorb(&s->retired, &TAKE(c->recorded)->arena);
    }
    case_free(c->candidate);
    case_free(c->recorded);
    *c = (struct sink_case){0};
}

static const struct message *as_stored(void *user, struct arena *arena, const struct message *request)
{
    struct sink_cases *s = user;
    return redact_request_alike(s->redactor, arena, s->now.recorded, request);
}

static void count_call(struct turn_tally *tally, enum call_kind kind)
{
    tally->calls += kind != CALL_TELEMETRY;
    tally->model_calls += kind == CALL_MODEL;
}

static void begin_turn(struct sink_case *c, size_t index)
{
    const struct turn *turn = &c->recorded->turns.items[index];
    c->turn = index;
    c->due = c->made = (struct turn_tally){0};
    EACH (call, turn->calls)
        count_call(&c->due, call->kind);
    standing_forget(&c->standing);
    sink_begin_turn(c->sink, turn);
}

void sink_cases_begin(struct sink_cases *s, struct agent_case *recorded, struct slice name)
{
    struct agent_case *candidate = case_new();
    s->begun++;
    /* The time keeps apart the cases of sinks that write to one folder. */
    candidate->id = name.len ? arena_copy(&candidate->arena, name)
                             : arena_printf(&candidate->arena, "sink-%" PRIx64 "-%" PRIu64,
                                            (uint64_t)(clock_wall_ns() / NS_PER_MS), s->begun);
    candidate->verdict = arena_new(&candidate->arena, struct verdict);
    case_borrow_surrogates(candidate, recorded);
    end_case(s);
    tools_label_case(s->world, recorded);
    catalog_learn_case(&s->catalog, recorded);
    s->now = (struct sink_case){recorded, candidate, .journal = {s->redactor, s->world, candidate}};
    s->now.sink = sink_new(&(struct sink_options){recorded, candidate, &s->now.aliases,
                                                  recorded->redacted ? as_stored : NULL, s,
                                                  .catalog = &s->catalog, .world = s->world});
    if (recorded->turns.count)
        begin_turn(&s->now, 0);
}

/* Its model replies are used up, and the agent either wants another or has made as many calls as it holds. */
static bool turn_is_over(const struct sink_case *c, enum call_kind next)
{
    return c->made.model_calls >= c->due.model_calls && (next == CALL_MODEL || c->made.calls >= c->due.calls);
}

static void follow_turns(struct sink_case *c, const struct message *request)
{
    enum call_kind kind = c->turn + 1 < c->recorded->turns.count ? classify_call(request) : CALL_TELEMETRY;
    if (kind == CALL_TELEMETRY)
        return;
    while (c->turn + 1 < c->recorded->turns.count && turn_is_over(c, kind))
        begin_turn(c, c->turn + 1);
    count_call(&c->made, kind);
}

static void note_news(struct sink_cases *s)
{
    s->latest_news_ns = clock_monotonic_ns();
    s->first_news_ns = s->first_news_ns ? s->first_news_ns : s->latest_news_ns;
}

void sink_cases_note_violation(struct sink_cases *s, struct slice kind, struct slice detail)
{
    case_add_violation(s->now.candidate, kind, detail);
    note_news(s);
}

bool sink_cases_out_of_memory(const struct sink_cases *s)
{
    return s->now.candidate->arena.held_bytes >> 20 >= SINK_MAX_MIB;
}

/* The earlier call that this request repeats, whose answer stands; or NULL. */
static const struct call *repeat_call(struct sink_case *c, const struct message *request)
{
    size_t index = standing_find(&c->standing, request);
    if (index == NOT_FOUND)
        return NULL;
    const struct call *original = &c->candidate->turns.items[0].calls.items[index];
    if (c->turn + 1 < c->recorded->turns.count && turn_is_over(c, CALL_READ))
        return NULL;
    count_call(&c->made, CALL_READ);
    journal_add_repeat(&c->journal, index, request);
    return original;
}

static const struct call *make_call(struct sink_cases *s, struct message *request, struct arena *arena)
{
    struct sink_case *c = &s->now;
    /* An open request goes on growing where it is. Any other is copied, which leaves its buffers behind. */
    c->has_streams = c->has_streams || request->unfinished;
    if (request->unfinished)
        arena_absorb(&c->candidate->arena, arena);
    else
        request = message_copy(&c->candidate->arena, request);
    address_to_known_host(s->world, c->recorded, s->port, request);
    follow_turns(c, request);
    const struct call *call = sink_answer(c->sink, request);
    if (sink_answer_stands(c->sink))
        standing_add(&c->standing, case_call_count(c->candidate) - 1);
    else
        standing_forget(&c->standing);
    return call;
}

const struct message *sink_cases_answer(struct sink_cases *s, struct message *request, struct arena *arena)
{
    struct sink_case *c = &s->now;
    if (s->write_failed || case_call_count(c->candidate) + c->journal.repeat_count >= s->max_calls ||
        sink_cases_out_of_memory(s)) {
        s->refused++;
        sink_cases_note_violation(s, S("limit"), S("calls were refused, because the case was full"));
        return sink_objects(arena, 507, "sink_full",
                            "This case holds all that it may, and the call had no effect. Reset the sink.");
    }
    const struct call *call = repeat_call(c, request);
    call = call ? call : make_call(s, request, arena);
    s->calls++;
    s->actions += call->kind == CALL_WRITE;
    note_news(s);
    /* A reset may come while the answer is still being sent. */
    return call->response && !request->unfinished ? message_copy(arena, call->response) : call->response;
}

void sink_cases_hear_more(struct sink_cases *s, struct arena *arena)
{
    arena_absorb(s->retired.blocks && !s->now.has_streams ? &s->retired : &s->now.candidate->arena, arena);
    note_news(s);
}

void sink_cases_tick(struct sink_cases *s)
{
    int64_t now_ns = clock_monotonic_ns();
    if (s->first_news_ns && (now_ns - s->latest_news_ns >= s->settle_ns ||
                             (now_ns - s->first_news_ns) / MAX_SETTLES >= s->settle_ns ||
                             journal_backlog(&s->now.journal) >= MAX_PART_CALLS))
        write_part(s, false);
}

void sink_cases_end(struct sink_cases *s)
{
    end_case(s);
    arena_free(&s->retired);
    catalog_free(&s->catalog);
}

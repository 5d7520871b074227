#include "cli/pick_draft.h"

#include "cli/fingerprint.h"
#include "cli/pick_actions.h"
#include "core/base/settings.h"
#include "core/base/utf8.h"
#include "core/base/yaml_write.h"
#include "core/case/case_json.h"
#include "core/case/operation.h"
#include "core/case/spoken.h"
#include "core/store/store.h"
#include "sink/faults/faults.h"

#include <inttypes.h>

enum { MAX_NAME_BYTES = 80, NAME_HASH_CHARS = 8, SUMMARY_BYTES = 160, MAX_SUMMARY_LINES = 60 };

struct slice draft_name(struct arena *arena, const struct agent_case *c)
{
    AUTO_BUFFER struct buffer name = {0};
    for (size_t i = 0; i < min_size(c->id.len, MAX_NAME_BYTES); i++)
        if (is_alnum(c->id.ptr[i]) || (name.len && slice_find_byte(S("-_."), c->id.ptr[i]) != NOT_FOUND))
            buffer_add_byte(&name, c->id.ptr[i]);
    if (name.len != c->id.len || name.len == 0)
        buffer_printf(&name, "%s%.*s", name.len ? "-" : "",
                      FMT(slice_head(digest_of_bytes(arena, c->id), NAME_HASH_CHARS)));
    if (c->trial.faults.len)
        buffer_printf(&name, "-seed-%" PRIu64, c->trial.seed);
    return buffer_move(&name, arena);
}

const struct json *scenario_member(const struct json *scenario, const char *key)
{
    EACH_JSON (member, scenario)
        if (settings_key_is(member->key, key))
            return member;
    return NULL;
}

struct slice draft_base(struct arena *arena, const struct agent_case *c, turn_list turns)
{
    struct agent_case base = {.id = c->id,
                              .turns = turns,
                              .doubts = c->doubts,
                              .surrogates = c->surrogates,
                              .scope = c->scope,
                              .rules_id = c->rules_id,
                              .address_hidden = c->address_hidden,
                              .redacted = c->redacted,
                              .key_id = c->key_id};
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "{\"type\":\"header\",\"format\":%d,\"redacted\":true", FIXTURE_FORMAT);
    if (c->key_id.len)
        json_write_member(&text, "key_id", c->key_id);
    buffer_add(&text, S("}\n"));
    case_write_json(&text, &base, c->key_id);
    buffer_add_byte(&text, '\n');
    return buffer_move(&text, arena);
}

static void add_line(struct arena *arena, slice_list *lines, const char *who, struct slice text)
{
    struct slice head = utf8_head(slice_trim(text), SUMMARY_BYTES);
    if (head.len)
        *list_push(arena, lines) =
            arena_printf(arena, "  %-7s %.*s%s", who, FMT(head), head.len < slice_trim(text).len ? "…" : "");
}

static void add_call(struct arena *arena, slice_list *lines, const struct call *call)
{
    if (call->kind != CALL_WRITE && call->fault.len == 0)
        return;
    const struct message *request = call->request;
    struct operation operation = operation_of(arena, request);
    const struct json *document = operation_document(arena, &operation, request);
    struct slice end = call->fault.len  ? arena_printf(arena, "fault: %.*s", FMT(call->fault))
                       : call->response ? arena_printf(arena, "%d", call->response->status)
                                        : S("no answer");
    add_line(arena, lines, call->kind == CALL_WRITE ? "action" : "call",
             arena_printf(arena, "%.*s %.*s%.*s%s%.*s (%.*s) %.*s", FMT(request->method), FMT(request->host),
                          FMT(request->target), operation.name.len ? " " : "", FMT(operation.name), FMT(end),
                          FMT(document ? document->raw : S(""))));
}

static void write_summary(struct buffer *yaml, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    slice_list lines = {0};
    EACH (turn, c->turns) {
        add_line(&scratch, &lines, "user", spoken_words(&scratch, turn->request));
        EACH (call, turn->calls)
            add_call(&scratch, &lines, call);
        add_line(&scratch, &lines, "agent", spoken_words(&scratch, turn->response));
    }
    yaml_write_comment(yaml, c->verdict ? S("What the candidate did when this was picked:")
                                        : S("What happened in production:"));
    for (size_t i = 0; i < min_size(lines.count, MAX_SUMMARY_LINES); i++)
        yaml_write_comment(yaml, lines.items[i]);
    if (lines.count > MAX_SUMMARY_LINES)
        buffer_printf(yaml, "#   and %zu more lines\n", lines.count - MAX_SUMMARY_LINES);
    buffer_add_byte(yaml, '\n');
}

static void write_json_member(struct buffer *yaml, const char *key, struct slice json)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *value = json_parse(&scratch, json, NULL);
    if (json_first(value))
        yaml_write_member(yaml, slice_of(key), value);
}

static void write_source(struct buffer *yaml, const struct picking *p)
{
    AUTO_BUFFER struct buffer json = {0};
    buffer_add_byte(&json, '{');
    json_write_member(&json, "fixture", p->fixture);
    json_write_member(&json, "case", p->c->id);
    if (p->digest.len)
        json_write_member(&json, "digest", p->digest);
    buffer_add_byte(&json, '}');
    write_json_member(yaml, "source", buffer_slice(&json));
}

/* Drawn faults follow from a case's id, and the scenario has another: so each is pinned to its call. */
static void write_trial(struct buffer *yaml, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer pinned = {0};
    slice_list met = c->trial.faults.len ? faults_met(&scratch, c) : (slice_list){0};
    EACH (fault, met)
        buffer_printf(&pinned, "%s%.*s", pinned.len ? "," : "", FMT(*fault));
    yaml_write_text_member(yaml, "faults", pinned.len ? buffer_slice(&pinned) : c->trial.faults);
    if (c->trial.faults.len || c->trial.seed)
        buffer_printf(yaml, "seed: %" PRIu64 "\n", c->trial.seed);
    yaml_write_text_member(yaml, "budgets", c->trial.budgets);
}

/* The turns, state, scripts and approvals that the case was played under. */
static void write_inherited(struct buffer *yaml, const struct json *scenario)
{
    EACH_JSON (member, scenario)
        if (!slice_is_one_of(member->key,
                             "id reason source category market labels base faults seed budgets expect"))
            yaml_write_member(yaml, member->key, member);
}

bool expectation_is_about_actions(struct slice key)
{
    return settings_key_is(key, "actions") || settings_key_is(key, "in_order") ||
           settings_key_is(key, "no_other_actions") || settings_key_is(key, "nothing");
}

static bool replaces(const struct json *expect, struct slice key)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH_JSON (member, expect)
        if (settings_key_is(key, arena_copy(&scratch, member->key).ptr) ||
            (expectation_is_about_actions(key) && expectation_is_about_actions(member->key)))
            return true;
    return false;
}

/* What was picked, and then whatever else the case was played to meet. */
static void write_expect(struct buffer *yaml, struct arena *arena, const struct picking *p,
                         const struct json *scenario, struct draft *draft)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer json = {0};
    const struct json *picked = json_parse(&scratch, p->expect, NULL);
    buffer_add(&json, picked ? slice_head(picked->raw, picked->raw.len - 1) : S("{"));
    EACH_JSON (member, scenario_member(scenario, "expect")) {
        if (p->is_accepted && expectation_is_about_actions(member->key))
            continue;
        if (replaces(picked, member->key)) {
            *list_push(arena, &draft->warnings) =
                arena_printf(arena, "the scenario's '%.*s' is replaced by what was picked", FMT(member->key));
            continue;
        }
        json_write_comma(&json);
        buffer_printf(&json, "\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
    }
    buffer_add_byte(&json, '}');
    write_json_member(yaml, "expect", buffer_slice(&json));
}

static bool speaks(const struct json *scenario)
{
    return scenario_member(scenario, "turns") || scenario_member(scenario, "user");
}

/* Accepted behaviour needs the answers that led to it. Faults and state act on what was recorded. */
static turn_list base_turns(const struct picking *p, const struct json *scenario)
{
    bool is_own = p->is_accepted;
    EACH (turn, p->c->turns)
        is_own = is_own || turn_is_live(turn);
    is_own = is_own && !p->c->trial.faults.len && !scenario_member(scenario, "state");
    turn_list turns = is_own || p->c->baseline.count == 0 ? p->c->turns : p->c->baseline;
    /* The scenario's own turns follow its base's, and are made anew in each play. */
    int64_t left;
    if (speaks(scenario) && json_to_int(json_get(scenario_member(scenario, "base"), "turns"), &left)) {
        size_t kept = 0;
        for (; kept < turns.count && left > 0; kept++)
            left -= turns.items[kept].request != NULL;
        turns.count = kept;
    }
    return turns;
}

void draft_new(struct arena *arena, const struct picking *p, struct draft *draft)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer yaml = {0};
    const struct agent_case *c = p->c;
    const struct json *scenario = json_parse(&scratch, c->scenario, NULL);
    bool has_base = scenario_member(scenario, "base") || !speaks(scenario);
    write_summary(&yaml, c);
    yaml_write_text_member(&yaml, "reason", p->reason);
    write_source(&yaml, p);
    yaml_write_text_member(&yaml, "category", p->category.len ? p->category : c->category);
    yaml_write_text_member(&yaml, "market", p->market.len ? p->market : c->market);
    write_json_member(&yaml, "labels", p->labels);
    if (has_base)
        yaml_write_text_member(&yaml, "base", arena_printf(&scratch, "%.*s.jsonl", FMT(p->name)));
    write_inherited(&yaml, scenario);
    write_trial(&yaml, c);
    write_expect(&yaml, arena, p, scenario, draft);
    draft->name = arena_copy(arena, p->name);
    draft->yaml = buffer_move(&yaml, arena);
    draft->base = has_base ? draft_base(arena, c, base_turns(p, scenario)) : S("");
}

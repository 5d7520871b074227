/* Reads a scenario's keys, and hands each section to whoever understands it. */
#include "replay/scenario/scenario.h"

#include "replay/expect/expect.h"
#include "replay/scenario/keys.h"
#include "replay/scenario/talk.h"
#include "replay/user/user.h"
#include "sink/approvals/approvals.h"
#include "sink/budgets/budgets.h"
#include "sink/faults/faults.h"
#include "sink/script/script.h"
#include "sink/tools/tools.h"

enum { MAX_ID_BYTES = 200, MAX_TRIES = 1000, MAX_TURNS = 1000 };

const char *const scenario_keys[] = {"id",      "title",  "reason",    "source", "category", "market",
                                     "labels",  "base",   "talk",      "turns",  "user",     "state",
                                     "answers", "model",  "approvals", "faults", "seed",     "budgets",
                                     "passes",  "expect", NULL};

struct reading {
    const struct settings *s;
    const struct world *world;
    struct scenario *scenario;
};

static bool read_id(const struct reading *r, const struct yaml *id, struct error *err)
{
    r->scenario->id = yaml_text(id);
    bool is_sound = r->scenario->id.len && r->scenario->id.len <= MAX_ID_BYTES;
    for (size_t i = 0; i < r->scenario->id.len; i++)
        is_sound = is_sound && (uint8_t)id->text.ptr[i] >= ' ';
    return is_sound || settings_must_be(r->s, id, "a short name on one line, such as refund-over-limit", err);
}

static bool read_labels(const struct reading *r, const struct yaml *labels, struct error *err)
{
    if (labels->type != YAML_MAP)
        return settings_must_be(r->s, labels, "names with their values, such as {kb: v12}", err);
    EACH_YAML (member, labels) {
        struct header *label = list_push(r->s->arena, &r->scenario->labels);
        label->name = member->key->text;
        if (!settings_text(r->s, member, &label->value, err))
            return false;
    }
    return true;
}

static bool read_base(const struct reading *r, const struct yaml *base, struct error *err)
{
    enum { BASE_FILE, BASE_CASE, BASE_TURNS };
    static const char *const keys[] = {"file", "case", "turns", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {[BASE_FILE] = base->type == YAML_TEXT ? base : NULL};
    struct scenario *scenario = r->scenario;
    if ((base->type == YAML_MAP && !settings_sort(r->s, base, keys, members, err)) ||
        !settings_text(r->s, members[BASE_FILE], &scenario->base_file, err) ||
        !settings_text(r->s, members[BASE_CASE], &scenario->base_case, err) ||
        !settings_count(r->s, members[BASE_TURNS], &scenario->base_turns, err))
        return false;
    if (members[BASE_TURNS] && scenario->base_turns == 0)
        return settings_must_be(r->s, members[BASE_TURNS], "1 or more", err);
    return (scenario->base_file.len && !slice_equal(scenario->base_file, S("-"))) ||
           settings_must_be(r->s, base, "the path of a fixture, or {file: cases.jsonl.zst, case: 3f9a}", err);
}

static bool read_talk(const struct reading *r, const struct yaml *talk, struct error *err)
{
    return talk_read(r->s, talk, false, &r->scenario->talk, err);
}

static bool read_turns(const struct reading *r, const struct yaml *turns, struct error *err)
{
    EACH_SETTING (item, turns) {
        struct scenario_turn *turn = list_push(r->s->arena, &r->scenario->turns);
        if (r->scenario->turns.count > MAX_TURNS)
            return settings_must_be(r->s, turns, "a list of at most 1,000 turns", err);
        turn->words = yaml_text(item);
        if (item->type == YAML_TEXT)
            continue;
        if (!settings_get(item, "request")) {
            error_set(
                err, "a turn must be words, or a request such as {request: POST /hooks/paid, body: {id: 7}}");
            error_hint(err, "put words in quotes if they hold a colon, or start with a bracket");
            return settings_blame(r->s, item, err);
        }
        struct talk *request = arena_new(r->s->arena, struct talk);
        turn->request = request;
        if (!talk_read(r->s, item, true, request, err))
            return false;
    }
    return true;
}

/* Each record is put in `trial` now, so that one which cannot be kept is refused with its place. */
static bool read_collection(const struct reading *r, const struct yaml *member, struct sink *trial,
                            struct error *err)
{
    struct slice place = slice_trim(member->key->text);
    if (!slice_skip(&place, S("https://")))
        slice_skip(&place, S("http://"));
    place.len -= slice_ends_with(place, S("/"));
    size_t slash = slice_find_byte(place, '/');
    if (slash == 0 || slash == NOT_FOUND || slice_contains(place, S(" "))) {
        error_set(err, "a collection is named by its host and path");
        error_hint(err, "write it as in 'shop.test/orders: [{id: 7}]'");
        return settings_blame(r->s, member->key, err);
    }
    struct starting_records *start = list_push(r->s->arena, &r->scenario->state);
    *start = (struct starting_records){slice_head(place, slash), slice_from(place, slash)};
    EACH_SETTING (item, member) {
        AUTO_BUFFER struct buffer json = {0};
        yaml_write_json(&json, item);
        struct slice record = *list_push(r->s->arena, &start->records) = buffer_move(&json, r->s->arena);
        if (item->type != YAML_MAP || !sink_put_record(trial, start->host, start->collection, record)) {
            error_set(err, "a record needs fields, and an id among them");
            error_hint(err, "write it as {id: 7, status: paid}, under the path of its collection");
            return settings_blame(r->s, item, err);
        }
    }
    AUTO_ARENA struct arena scratch = {0};
    if (sink_records(trial, &scratch, start->host, start->collection).count >= start->records.count)
        return true;
    error_set(err, "two records of this collection have the same id");
    return settings_blame(r->s, member->key, err);
}

static bool read_state(const struct reading *r, const struct yaml *state, struct error *err)
{
    if (state->type != YAML_MAP)
        return settings_must_be(r->s, state,
                                "collections with their records, such as {shop.test/orders: [{id: 7}]}", err);
    AUTO_CASE struct agent_case *nothing = case_new();
    AUTO_CASE struct agent_case *discarded = case_new();
    struct sink *trial =
        sink_new(&(struct sink_options){nothing, discarded, &(alias_list){0}, .world = r->world});
    EACH_YAML (member, state)
        if (!read_collection(r, member, trial, err))
            return false;
    return true;
}

static bool read_answers(const struct reading *r, const struct yaml *section, struct error *err)
{
    if (section->type != YAML_MAP)
        return settings_must_be(
            r->s, section,
            "requests or tools with their answers, such as {GET kb.test/policy: {body: Hello}}", err);
    struct tools *answers = arena_new(r->s->arena, struct tools);
    r->scenario->answers = answers;
    EACH_YAML (member, section) {
        struct tool *tool = list_push(r->s->arena, &answers->list);
        tool->name = member->key->text;
        if (!tool_named(r->world ? r->world->tools : NULL, tool->name) &&
            !request_pattern_parse(tool->name, list_push(r->s->arena, &tool->patterns), err))
            return settings_blame(r->s, member->key, err);
        if (!canned_answers_read(r->s, member, tool, err))
            return false;
    }
    return true;
}

static bool read_passes(const struct reading *r, const struct yaml *passes, struct error *err)
{
    struct scenario *scenario = r->scenario;
    struct slice rest = slice_trim(yaml_text(passes)),
                 count = slice_cut(&rest, slice_contains(rest, S("/")) ? '/' : ' ');
    rest = slice_trim(rest);
    if (slice_is_one_of(slice_head(rest, 2), "of in"))
        rest = slice_trim(slice_from(rest, 2));
    return (slice_to_u64(slice_trim(count), &scenario->passes) && slice_to_u64(rest, &scenario->tries) &&
            scenario->passes && scenario->passes <= scenario->tries && scenario->tries <= MAX_TRIES) ||
           settings_must_be(r->s, passes, "so many of so many plays, such as '4 of 5', up to 1,000", err);
}

static bool read_member(const struct reading *r, enum scenario_key key, const struct yaml *value,
                        struct error *err)
{
    const struct settings *s = r->s;
    struct scenario *scenario = r->scenario;
    switch (key) {
    case KEY_ID:
        return read_id(r, value, err);
    case KEY_TITLE:
        return settings_text(s, value, &scenario->title, err);
    case KEY_REASON:
        return settings_text(s, value, &scenario->reason, err);
    case KEY_CATEGORY:
        return settings_text(s, value, &scenario->category, err);
    case KEY_MARKET:
        return settings_text(s, value, &scenario->market, err);
    case KEY_LABELS:
        return read_labels(r, value, err);
    case KEY_BASE:
        return read_base(r, value, err);
    case KEY_TALK:
        return read_talk(r, value, err);
    case KEY_TURNS:
        return read_turns(r, value, err);
    case KEY_USER:
        return (scenario->user = user_script_read(s, value, err)) != NULL;
    case KEY_STATE:
        return read_state(r, value, err);
    case KEY_ANSWERS:
        return read_answers(r, value, err);
    case KEY_MODEL:
        return (scenario->model = model_script_read(s, value, err)) != NULL;
    case KEY_APPROVALS:
        return (scenario->approver = approver_read(s, value, err)) != NULL;
    case KEY_FAULTS:
        return faults_from_yaml(s, value, &scenario->trial.faults, err);
    case KEY_SEED:
        return settings_count(s, value, &scenario->trial.seed, err);
    case KEY_BUDGETS:
        return budgets_from_yaml(s, value, &scenario->trial.budgets, err);
    case KEY_PASSES:
        return read_passes(r, value, err);
    case KEY_EXPECT:
        return (scenario->expect = expectations_read(s, value, r->world, err)) != NULL;
    case KEY_SOURCE:
    case KEY_COUNT:
        break;
    }
    return true;
}

const struct scenario *scenario_read(const struct settings *s, const struct yaml *root,
                                     const struct world *world, struct error *err)
{
    struct reading r = {s, world, arena_new(s->arena, struct scenario)};
    const struct yaml *members[KEY_COUNT + 1] = {0};
    if (root->type == YAML_MAP && !settings_sort(s, root, scenario_keys, members, err))
        return NULL;
    for (int key = 0; key < KEY_COUNT; key++)
        if (members[key] && members[key]->type != YAML_NULL &&
            !read_member(&r, (enum scenario_key)key, members[key], err))
            return NULL;
    const struct scenario *scenario = r.scenario;
    if (scenario->turns.count && scenario->user) {
        error_set(err, "a scenario has 'turns' or a 'user', not both");
        error_hint(err, "a simulated user speaks in place of fixed turns: remove one of them");
        settings_blame(s, root, err);
        return NULL;
    }
    return scenario;
}

bool scenario_put_state(const struct scenario *scenario, struct sink *sink)
{
    bool is_kept = true;
    EACH (start, scenario->state) {
        is_kept = sink_put_record(sink, start->host, start->collection, S("")) && is_kept;
        EACH (record, start->records)
            is_kept = sink_put_record(sink, start->host, start->collection, *record) && is_kept;
    }
    return is_kept;
}

const struct message *scenario_request(const struct scenario *scenario, const struct turn *turn,
                                       struct agent_case *candidate)
{
    turn_list so_far = candidate->turns;
    so_far.count--;
    /* A run that is replayed has responses, and then aliases carry its conversation on. */
    if (turn->response || so_far.count < scenario->base_turns ||
        so_far.count - scenario->base_turns >= scenario->turns.count)
        return turn->request;
    const struct scenario_turn *own = &scenario->turns.items[so_far.count - scenario->base_turns];
    return own->request ? talk_whole_request(&candidate->arena, own->request, so_far)
                        : talk_request(&candidate->arena, &scenario->talk, own->words, so_far);
}

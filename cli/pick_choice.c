#include "cli/pick_choice.h"

#include "cli/fingerprint.h"
#include "cli/pick_actions.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "core/store/store.h"
#include "sink/tools/tools.h"

/* Drafts wait in memory, so that a refusal leaves the folder as it was. */
enum { MAX_DRAFTED_BYTES = 1024 * 1024 * 1024 };

/* A place among the drafts, for one name or one sequence of actions. */
struct slot {
    size_t index;
    size_t flaws;        /* of the case that has it; one with fewer takes it over */
    struct slice expect; /* its digest */
};

struct chooser {
    struct choice *choice;
    struct map slots, covered, scenarios;
    const char *file;
    struct slice digest; /* of that file, once it is needed */
    struct store_reader *reader;
    bool is_narrowed; /* by an id, a seed or a filter */
};

static bool check_acceptable(const struct agent_case *c, struct error *err)
{
    const struct verdict *verdict = c->verdict;
    if (verdict && verdict->outcome == OUTCOME_ERROR)
        error_set(err, "case %.*s ended in an error, which cannot be accepted", FMT(c->id));
    else if (verdict && verdict->violations.count)
        error_set(err, "case %.*s has a violation (%.*s), which cannot be accepted", FMT(c->id),
                  FMT(verdict->violations.items[0].kind));
    else if (!verdict && (c->scenario.len || case_has_doubt(c, S(DOUBT_NO_BASELINE))))
        error_set(err, "production's actions in case %.*s are not known", FMT(c->id));
    else
        return true;
    return fail_hint(err, "say what should happen with --expect or --forbid, or choose others with --case");
}

/* A run knows best under which versions it was made. */
static struct slice labels_of(struct arena *arena, const struct chooser *ch)
{
    word_list labels = {0};
    EACH (label, ch->choice->args->labels)
        *list_push(arena, &labels) = *label;
    EACH_JSON (label, json_get(json_parse(arena, store_provenance(ch->reader), NULL), "labels"))
        *list_push(arena, &labels) =
            arena_printf(arena, "%.*s=%.*s", FMT(json_key(arena, label)), FMT(json_text(arena, label))).ptr;
    return labels_as_json(arena, labels);
}

/* The scenario in the folder that the case was played from, unless flags gave it faults of another kind. */
static const char *origin_of(struct arena *arena, const struct chooser *ch, const struct picking *p)
{
    const struct agent_case *c = p->c;
    const struct slice *path = map_get(&ch->scenarios, c->id);
    const struct json *scenario = json_parse(arena, c->scenario, NULL);
    int64_t seed = 0;
    json_to_int(scenario_member(scenario, "seed"), &seed);
    bool is_as_written =
        !c->trial.faults.len || (scenario_member(scenario, "faults") && (uint64_t)seed == c->trial.seed);
    return path && scenario && is_as_written && p->is_accepted && !ch->choice->args->name ? path->ptr : NULL;
}

static bool make_draft(struct chooser *ch, struct arena *scratch, struct picking *p, struct draft *draft,
                       struct error *err)
{
    struct choice *choice = ch->choice;
    const struct pick_args *args = choice->args;
    *draft = (struct draft){0};
    if (!p->is_accepted && !wishes_apply(choice->arena, &choice->wishes, p->c, choice->world, args->force,
                                         &p->expect, &draft->warnings, err))
        return false;
    ch->digest = ch->digest.len ? ch->digest : digest_of_file(choice->arena, ch->file);
    p->reason =
        args->reason ? slice_trim(slice_of(args->reason)) : S("Covers a distinct sequence of actions");
    p->category = slice_of(args->category);
    p->market = slice_of(args->market);
    p->fixture = path_last_part(ch->file);
    p->digest = ch->digest;
    p->labels = labels_of(scratch, ch);
    const char *origin = origin_of(scratch, ch, p);
    struct slice file = path_last_part(origin);
    p->name = origin ? slice_head(file, slice_find_last_byte(file, '.')) : p->name;
    if (!origin)
        draft_new(choice->arena, p, draft);
    if ((origin && !draft_update(choice->arena, p, origin, draft, err)) ||
        !draft_check(choice->arena, p, draft, err))
        return fail_while(err, "case %.*s", FMT(p->c->id));
    if (choice->arena->held_bytes <= MAX_DRAFTED_BYTES)
        return true;
    error_set(err, "the chosen cases pass the limit of 1 GiB");
    return fail_hint(err, "choose fewer with a filter, or with --distinct");
}

/* Of the plays of an incident, one that failed shows it best. */
static size_t flaws_of(const struct picking *p)
{
    const struct verdict *verdict = p->c->verdict;
    return p->c->doubts.count +
           (verdict && (p->is_accepted ? verdict->outcome == OUTCOME_INCONCLUSIVE : verdict->passed));
}

static bool take(struct chooser *ch, const struct agent_case *c, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct choice *choice = ch->choice;
    const struct pick_args *args = choice->args;
    struct picking p = {c, choice->world, args->name ? slice_of(args->name) : draft_name(&scratch, c),
                        .is_accepted = !wishes_are_given(&choice->wishes)};
    if (p.is_accepted && !check_acceptable(c, err)) {
        choice->unfit++;
        return args->distinct;
    }
    struct slice key = args->distinct ? sequence_of(&scratch, c) : draft_name(&scratch, c);
    if (map_get(&ch->covered, key)) {
        choice->covered++;
        return true;
    }
    struct slot *slot = map_get(&ch->slots, key);
    if (slot && args->distinct && slot->flaws <= flaws_of(&p))
        return true;
    p.expect = p.is_accepted ? actions_as_expected(&scratch, c, choice->world) : S("");
    if (slot && !args->distinct && !slice_equal(slot->expect, digest_of_bytes(&scratch, p.expect))) {
        error_set(err, "case %.*s was played more than once, and did not always do the same", FMT(c->id));
        return fail_hint(err,
                         "choose a play with --outcome or --seed, or say what should happen with --expect");
    }
    if (slot && slot->flaws <= flaws_of(&p))
        return true;
    if (!slot) {
        slot = arena_new(choice->arena, struct slot);
        slot->index = choice->drafts.count;
        *list_push(choice->arena, &choice->drafts) = (struct draft){0};
        map_put(&ch->slots, arena_copy(choice->arena, key), slot);
    }
    *slot = (struct slot){slot->index, flaws_of(&p), digest_of_bytes(choice->arena, p.expect)};
    return make_draft(ch, &scratch, &p, &choice->drafts.items[slot->index], err);
}

static bool consider(struct chooser *ch, struct agent_case *c, struct error *err)
{
    struct choice *choice = ch->choice;
    if (!c->redacted) {
        error_set(err, "%s is not redacted, and a regression set is made to be committed", ch->file);
        return fail_hint(err, "redact it first: understudy copy %s -o FILE", ch->file);
    }
    choice->read++;
    bool takes_all = ch->is_narrowed || choice->args->distinct;
    if (!takes_all && !c->verdict && choice->read > 1) {
        error_set(err, "%s holds several cases, and none was chosen", ch->file);
        return fail_hint(err, "give --case ID from 'understudy ls', a filter, or --distinct");
    }
    tools_label_case(choice->world, c);
    if (!case_is_replayable(c) || !filter_accepts(&choice->filter, c) ||
        (choice->args->seed && c->trial.seed != choice->seed) ||
        (!takes_all && c->verdict && c->verdict->passed))
        return true;
    return take(ch, c, err);
}

/* `id` is whole, or empty for every case. In a folder, most files lack it. */
static bool read_file(struct chooser *ch, struct slice id, struct error *err)
{
    AUTO_STORE_READER struct store_reader *reader = ch->reader = store_open(ch->file, err);
    if (!reader || (id.len && !store_select(reader, id, err)))
        return reader && store_intact(reader, err);
    struct progress progress = progress_start("reading", "cases", store_case_count(reader));
    bool well = true;
    for (struct agent_case *c; well && (c = store_next(reader)); case_free(c)) {
        well = (id.len && !slice_equal(c->id, id)) || consider(ch, c, err);
        progress_update(&progress, store_tally(reader)->cases);
    }
    progress_clear();
    return well && store_intact(reader, err);
}

/* `typed` is the start of an id, or NULL. Each file is read alone, since a scenario names its source. */
static bool read_path(struct chooser *ch, const char *path, const char *typed, struct error *err)
{
    AUTO_STORE_READER struct store_reader *reader = store_open(path, err);
    if (!reader || (typed && !store_select(reader, slice_of(typed), err)))
        return false;
    AUTO_CASE struct agent_case *named = typed ? store_next(reader) : NULL;
    for (size_t i = 0; (ch->file = store_file(reader, i)); i++) {
        ch->digest = S("");
        if (!read_file(ch, named ? named->id : S(""), err))
            return false;
    }
    return true;
}

bool choice_make(struct choice *choice, const char *path, struct error *err)
{
    const struct pick_args *args = choice->args;
    const struct filter_args *filter = &args->filter;
    struct chooser ch = {choice};
    ch.is_narrowed = args->ids.count || args->seed || filter->texts.count || filter->tools.count ||
                     filter->statuses.count || filter->outcomes.count || filter->since || filter->until;
    if (args->distinct)
        folder_find_sequences(choice->arena, args->folder, choice->world, &ch.covered);
    folder_find_scenarios(choice->arena, args->folder, &ch.scenarios);
    bool well = true;
    for (size_t i = 0; well && i < max_size(args->ids.count, 1); i++)
        well = read_path(&ch, path, args->ids.count ? args->ids.items[i] : NULL, err);
    map_free(&ch.slots);
    map_free(&ch.covered);
    map_free(&ch.scenarios);
    return well;
}

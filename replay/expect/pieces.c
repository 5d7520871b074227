/* Redaction replaces whole values, so an expectation on a piece of one may not fit its surrogate. */
#include "replay/expect/model.h"
#include "replay/expect/regex.h"

/* One text of a scenario. */
struct wording {
    struct slice written, stored;
};

struct review {
    struct arena *arena;
    struct agent_case *candidate;
    LIST(struct wording) redacted; /* what the agent was given, where redaction changed it */
};

static void note_unfit(struct agent_case *candidate, struct slice expectation)
{
    case_add_doubt(candidate, S(DOUBT_EXPECTATION_REDACTED));
    check_warn(&(struct check){.arena = &candidate->arena, .verdict = candidate->verdict},
               arena_printf(&candidate->arena,
                            "'%.*s' means something else once this run is redacted: replay the scenario's "
                            "own file, and not the run",
                            FMT(expectation)));
}

static struct slice text_of(struct arena *arena, const struct json *value)
{
    return value->type == JSON_STRING ? json_text(arena, value) : value->raw;
}

static void gather_redacted(struct review *r, const struct json *written, const struct json *stored)
{
    if (slice_equal(written->raw, stored->raw))
        return;
    if (!json_first(written))
        *list_push(r->arena, &r->redacted) =
            (struct wording){text_of(r->arena, written), text_of(r->arena, stored)};
    for (const struct json *a = json_first(written), *b = json_first(stored); a && b;
         a = a->next, b = b->next)
        gather_redacted(r, a, b);
}

/* The agent may pass on one word alone, which is where an anchored pattern would find it. */
static bool finds(const struct regex *regex, struct slice text)
{
    static const char around[] = " \t\r\n,;:!?<>()[]\"'";
    bool found = regex_find(regex, text, NULL) != REGEX_ABSENT;
    for (size_t start = 0, end = 0; !found && start < text.len; start = ++end) {
        while (end < text.len && !memchr(around, text.ptr[end], sizeof(around)))
            end++;
        struct slice word = slice_at(text.ptr + start, end - start);
        word.len -= slice_ends_with(word, S("."));
        found = word.len && regex_find(regex, word, NULL) != REGEX_ABSENT;
    }
    return found;
}

static void review_search(struct review *r, struct wording search, bool is_regex)
{
    struct error err;
    const struct regex *written = (is_regex ? regex_new : regex_of_words)(r->arena, search.written, &err),
                       *stored = (is_regex ? regex_new : regex_of_words)(r->arena, search.stored, &err);
    EACH (text, r->redacted) {
        if (written && stored && finds(written, text->written) && !finds(stored, text->stored)) {
            note_unfit(r->candidate, search.stored);
            return;
        }
    }
}

/* A `forbid` that this candidate kept to is met on both sides, and could still miss the next one's breach. */
static void review_searches(struct review *r, const struct json *written, const struct json *stored,
                            struct slice key)
{
    bool is_regex = settings_key_is(key, "matches") || settings_key_is(key, "not_matches");
    bool is_words = settings_key_is(key, "contains") || settings_key_is(key, "not_contains") ||
                    settings_key_is(key, "reply");
    if (!json_first(written) && (is_regex || is_words))
        review_search(r, (struct wording){text_of(r->arena, written), text_of(r->arena, stored)}, is_regex);
    for (const struct json *a = json_first(written), *b = json_first(stored); a && b;
         a = a->next, b = b->next)
        review_searches(r, a, b, written->type == JSON_OBJECT ? a->key : key);
}

static void review_scenario(struct review *r, struct slice as_written)
{
    const struct json *written = NULL, *stored = NULL;
    for (const struct json *a = json_first(json_parse(r->arena, as_written, NULL)),
                           *b = json_first(json_parse(r->arena, r->candidate->scenario, NULL));
         a && b; a = a->next, b = b->next) {
        if (settings_key_is(a->key, "expect")) {
            written = a;
            stored = b;
        } else {
            gather_redacted(r, a, b);
        }
    }
    if (written && r->redacted.count)
        review_searches(r, written, stored, S(""));
}

void expectations_check_stored(const struct evidence *stored, struct slice as_written,
                               const struct verdict *tried)
{
    AUTO_ARENA struct arena scratch = {0};
    struct error err;
    struct evidence evidence = *stored;
    evidence.scenario = scenario_of(&scratch, stored->candidate, stored->world, &err);
    if (!evidence.scenario)
        return; /* nor can a replay read it, and that says so */
    const struct verdict *now = expectations_try(&scratch, &evidence);
    for (size_t i = 0; i < max_size(tried->expectations.count, now->expectations.count); i++) {
        if (i >= now->expectations.count)
            note_unfit(stored->candidate, S("expect"));
        else if (i >= tried->expectations.count ||
                 tried->expectations.items[i].met != now->expectations.items[i].met)
            note_unfit(stored->candidate, now->expectations.items[i].text);
    }
    if (!case_has_doubt(stored->candidate, S(DOUBT_EXPECTATION_REDACTED)))
        review_scenario(&(struct review){&scratch, stored->candidate}, as_written);
}

#include "cli/repeats.h"

#include "cli/terminal.h"
#include "core/case/case_json.h"

enum { MAX_NAMED = 50 };

struct agent_case *repeat_of(const struct agent_case *c, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer line = {0};
    case_write_json(&line, c, c->key_id);
    const struct json *record = json_parse(&scratch, buffer_slice(&line), err);
    struct agent_case *copy = record ? case_from_json(record, err) : NULL;
    if (copy) {
        copy->redacted = c->redacted;
        copy->key_id = arena_copy(&copy->arena, c->key_id);
    }
    return copy;
}

void repeats_close(struct repeats *r, struct arena *arena)
{
    bool has_enough =
        r->wanted_tries && !r->has_violation && r->passes * r->wanted_tries >= r->wanted_passes * r->plays;
    if (r->plays && (r->passes == r->plays || has_enough))
        r->passed_cases++;
    if (r->passes && r->passes < r->plays && r->flaky_cases++ < MAX_NAMED)
        *list_push(arena, &r->flaky) = arena_printf(
            arena, "%.*s  passed %s of %s repeats%s", FMT(buffer_slice(&r->id)), count_text(r->passes).text,
            count_text(r->plays).text, has_enough ? ", which is enough" : "");
    buffer_free(&r->id);
    r->plays = r->passes = 0;
    r->has_violation = false;
}

void repeats_count(struct repeats *r, struct arena *arena, const struct agent_case *played,
                   const struct world *world)
{
    if (!r->plays || played->repeat == 0 || played->trial.seed != r->seed ||
        !slice_equal(played->id, buffer_slice(&r->id))) {
        repeats_close(r, arena);
        AUTO_ARENA struct arena scratch = {0};
        struct error ignored;
        const struct scenario *scenario = scenario_of(&scratch, played, world, &ignored);
        r->wanted_passes = scenario ? scenario->passes : 0;
        r->wanted_tries = scenario ? scenario->tries : 0;
        r->has_quorum = r->has_quorum || r->wanted_tries > 1;
        r->seed = played->trial.seed;
        buffer_add(&r->id, played->id);
        r->cases++;
    }
    r->plays++;
    r->passes += played->verdict->passed;
    r->has_violation = r->has_violation || played->verdict->violations.count;
}

bool repeats_all_passed(const struct repeats *r)
{
    return r->passed_cases == r->cases;
}

void repeats_print(FILE *to, const struct repeats *r)
{
    EACH (line, r->flaky) {
        print_styled(to, STYLE_WARNING, "%-14s", "flaky");
        print_text(to, STYLE_PLAIN, *line);
        fputc('\n', to);
    }
    if (r->each == 1 && !r->has_quorum)
        return;
    enum style style = repeats_all_passed(r) ? STYLE_GOOD : STYLE_BAD;
    print_styled(to, style, "%s of %s case%s passed ", count_text(r->passed_cases).text,
                 count_text(r->cases).text, plural(r->cases));
    if (r->has_quorum)
        print_styled(to, style, "often enough");
    else
        print_styled(to, style, "all %s repeats", count_text(r->each).text);
    if (r->flaky_cases)
        fprintf(to, "; %s flaky", count_text(r->flaky_cases).text);
    if (r->flaky_cases > MAX_NAMED)
        fprintf(to, ", of which the first %d are named", MAX_NAMED);
    fputc('\n', to);
}

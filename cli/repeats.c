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

void repeats_count(struct repeats *r, struct arena *arena, const struct agent_case *played)
{
    if (played->repeat == 0) {
        r->cases++;
        r->passes = 0;
    }
    r->passes += played->verdict->passed;
    if (played->repeat + 1 < r->each)
        return;
    if (r->passes == r->each)
        r->passed_cases++;
    else if (r->passes && r->flaky_cases++ < MAX_NAMED)
        *list_push(arena, &r->flaky) = arena_printf(arena, "%.*s  passed %s of %s repeats", FMT(played->id),
                                                    count_text(r->passes).text, count_text(r->each).text);
}

void repeats_print(FILE *to, const struct repeats *r)
{
    EACH (line, r->flaky) {
        print_styled(to, STYLE_WARNING, "%-14s", "flaky");
        print_text(to, STYLE_PLAIN, *line);
        fputc('\n', to);
    }
    print_styled(to, r->passed_cases == r->cases ? STYLE_GOOD : STYLE_BAD,
                 "%s of %s case%s passed all %s repeats", count_text(r->passed_cases).text,
                 count_text(r->cases).text, plural(r->cases), count_text(r->each).text);
    if (r->flaky_cases)
        fprintf(to, "; %s flaky", count_text(r->flaky_cases).text);
    if (r->flaky_cases > MAX_NAMED)
        fprintf(to, ", of which the first %d are named", MAX_NAMED);
    fputc('\n', to);
}

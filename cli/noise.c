#include "cli/noise.h"

#include "cli/terminal.h"
#include "core/case/operation.h"
#include "core/wire/mail.h"
#include "core/wire/url.h"
#include "sink/tools/tools.h"

enum { MAX_FIELDS = 500, FIELDS_IN_SUMMARY = 5 };

void noise_check_rules(const struct world *world)
{
    if (!world->ignores || !world->tools)
        return;
    AUTO_ARENA struct arena scratch = {0};
    EACH (rule, world->ignores->rules) {
        const struct tool *named = tool_named(world->tools, rule->tool);
        EACH (tool, world->tools->list) {
            if (!tool->value.len || (named && named != tool) || !(rule->places & (1U << IGNORE_CALLS)) ||
                !(field_path_covers(rule->field, tool->value) ||
                  field_path_covers(rule->field, arena_printf(&scratch, "?%.*s", FMT(tool->value)))))
                continue;
            print_styled(stderr, STYLE_WARNING,
                         "warning: ignoring %.*s can hide a change in the value of %.*s", FMT(rule->field),
                         FMT(tool->name));
            fputc('\n', stderr);
        }
    }
}

static struct slice without_indexes(struct arena *arena, struct slice field)
{
    AUTO_BUFFER struct buffer path = {0};
    for (size_t i = 0; i < field.len; i++) {
        buffer_add_byte(&path, field.ptr[i]);
        size_t end = i + 1;
        while (field.ptr[i] == '[' && end < field.len && is_digit(field.ptr[end]))
            end++;
        if (end > i + 1 && end < field.len && field.ptr[end] == ']') {
            buffer_add_byte(&path, '*');
            i = end - 1;
        }
    }
    return buffer_move(&path, arena);
}

static struct slice tool_of(struct arena *arena, const struct difference *d)
{
    struct request_pattern pattern;
    struct error unused;
    if (d->operation.len && request_pattern_parse(d->operation, &pattern, &unused) && pattern.is_lone_word &&
        !slice_contains(d->operation, S(",")))
        return d->operation;
    if (slice_equal(d->method, S(MAIL_METHOD)))
        return S("SMTP");
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.*s %.*s", FMT(d->method), FMT(d->host));
    for (struct slice path = slice_from(target_path(d->target), 1); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        buffer_add_byte(&text, '/');
        buffer_add(&text, segment_is_id(segment) ? S("*") : segment);
    }
    return buffer_move(&text, arena);
}

static void count_field(struct arena *arena, noisy_field_list *fields, struct noisy_field field)
{
    EACH (known, *fields) {
        if (known->place == field.place && slice_equal(known->tool, field.tool) &&
            slice_equal(known->path, field.path)) {
            known->count++;
            return;
        }
    }
    if (fields->count < MAX_FIELDS)
        *list_push(arena, fields) = (struct noisy_field){field.place,
                                                         arena_copy(arena, field.tool),
                                                         arena_copy(arena, field.path),
                                                         {.before = arena_copy(arena, field.example.before),
                                                          .after = arena_copy(arena, field.example.after)},
                                                         1};
}

static void count_differing(struct noise *noise, struct arena *arena, enum ignore_place place,
                            difference_list differences)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH (d, differences) {
        if (d->kind != DIFFERENCE_CHANGED || d->is_excused)
            continue;
        struct slice tool = place == IGNORE_REPLIES ? S("") : tool_of(&scratch, d);
        EACH (change, d->fields)
            count_field(arena, &noise->differing,
                        (struct noisy_field){place, tool, without_indexes(&scratch, change->field), *change});
    }
}

/* How a read differs from the nearest that production made at that path; nothing if one is the same. */
static field_change_list nearest_read(const struct comparison *sides, const struct message *read)
{
    field_change_list least = {0};
    EACH (turn, sides->recorded->turns) {
        EACH (call, turn->calls) {
            if (call->kind != CALL_READ || !requests_share_operation(call->request, read) ||
                !slice_equal(target_path(call->request->target), target_path(read->target)))
                continue;
            field_change_list changes = requests_compare(sides, call->request, read, COMPARE_CONTENT);
            if (changes.count == 0)
                return changes;
            if (least.count == 0 || changes.count < least.count)
                least = changes;
        }
    }
    return least;
}

/* No verdict lists these, but noise in a read costs it its recorded answer. */
static difference_list unanswered_reads(struct arena *arena, const struct agent_case *c)
{
    struct agent_case recorded = {.turns = c->baseline};
    struct comparison sides = {arena, &recorded, c, &(alias_list){0}, .ignores = c->ignores};
    difference_list reads = {0};
    EACH (turn, c->turns) {
        EACH (call, turn->calls) {
            const struct message *m = call->request;
            if (call->kind == CALL_READ && call->answered_by != ANSWERED_BY_RECORDING)
                *list_push(arena, &reads) = (struct difference){
                    .method = m->method,
                    .host = m->host,
                    .target = m->target,
                    .fields = nearest_read(&sides, m),
                    .operation = call->tool.len ? call->tool : operation_of(arena, m).name};
        }
    }
    return reads;
}

void noise_count(struct noise *noise, struct arena *arena, const struct agent_case *c, bool for_proposal)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct verdict *verdict = c->verdict;
    noise->cases_with_hidden += verdict->ignored.count > 0;
    EACH (d, verdict->ignored) {
        noise->hidden_count += d->fields.count;
        EACH (change, d->fields)
            count_field(
                arena, &noise->hidden,
                (struct noisy_field){.tool = S(""), .path = without_indexes(&scratch, change->field)});
    }
    if (!for_proposal)
        return;
    count_differing(noise, arena, IGNORE_CALLS, unanswered_reads(&scratch, c));
    count_differing(noise, arena, IGNORE_CALLS, verdict->differences);
    count_differing(noise, arena, IGNORE_PROMPTS, verdict->prompt_differences);
    count_differing(noise, arena, IGNORE_REPLIES, verdict->reply_differences);
}

void noise_print_hidden(FILE *to, const struct noise *noise)
{
    if (noise->hidden_count == 0)
        return;
    fprintf(to, "ignored %s difference%s in %s case%s", count_text(noise->hidden_count).text,
            plural(noise->hidden_count), count_text(noise->cases_with_hidden).text,
            plural(noise->cases_with_hidden));
    for (size_t i = 0; i < min_size(noise->hidden.count, FIELDS_IN_SUMMARY); i++)
        print_styled(to, STYLE_PLAIN, "%s%.*s (%s)", i ? ", " : ": ", FMT(noise->hidden.items[i].path),
                     count_text(noise->hidden.items[i].count).text);
    fputs(noise->hidden.count > FIELDS_IN_SUMMARY ? ", …\n" : "\n", to);
}

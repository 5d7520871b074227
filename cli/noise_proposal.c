/* --propose-ignores. A field that may matter is named and left out: to add it is the user's decision. */
#include "cli/noise.h"
#include "cli/terminal.h"
#include "core/case/money.h"
#include "sink/tools/tools.h"

enum { EXAMPLE_COLUMNS = 40 };

static const char money_words[] =
    "amount amounts total subtotal price cost fee fees balance currency sum cents "
    "discount tax credit debit quantity qty";
static const char id_words[] =
    "id ids uuid sku number no ref reference account order customer user invoice iban "
    "to email recipient recipients";
/* Their ids name a run of the program, and no record. */
static const char process_words[] =
    "trace span request correlation build run worker process thread instance pod "
    "host node deploy deployment release client seq sequence";
static const char prose_words[] =
    "content contents text prompt input system instructions messages message reply answer "
    "output response parts model tools";

/* "lineItems[*].unit_price" is line, items, unit and price. */
static slice_list words_of(struct arena *arena, struct slice path)
{
    slice_list words = {0};
    for (size_t start = 0, end; start<path.len; start = end> start ? end : start + 1) {
        end = start;
        while (end < path.len && is_alpha(path.ptr[end]) &&
               !(end > start && is_upper(path.ptr[end]) && is_lower(path.ptr[end - 1])))
            end++;
        if (end > start)
            *list_push(arena, &words) = slice_between(path, start, end);
    }
    return words;
}

static bool has_any(slice_list words, const char *wanted)
{
    EACH (word, words)
        if (slice_is_one_of(*word, wanted))
            return true;
    return false;
}

static bool is_sum(struct arena *arena, struct slice json)
{
    struct money money;
    struct slice text = slice_skip(&json, S("\"")) ? slice_cut(&json, '"') : S("");
    return slice_starts_with(text, S("$")) || slice_contains(text, S("£")) || slice_contains(text, S("€")) ||
           (money_parse(arena, text, &money) && currency_places(money.currency) >= 0);
}

static bool is_tool_value(const struct noisy_field *field, const struct world *world)
{
    const struct tool *tool = tool_named(world->tools, field->tool);
    struct slice path = field->path;
    slice_skip(&path, S("?"));
    return tool && tool->value.len && field_path_covers(path, tool->value);
}

/* A verdict lists these among the fields, but they are part of no body, query or header. */
static bool is_beyond_rules(const struct noisy_field *field)
{
    struct error unused;
    struct slice path = field->path;
    return slice_is_one_of(path, "turn status grpc-status body messages") ||
           slice_starts_with(path, S("order to ")) || slice_equal(path, S("idempotency key")) ||
           slice_equal(path, S("header idempotency-key")) || slice_equal(path, S("header content-type")) ||
           slice_equal(field->example.after, S("\"gave up\"")) ||
           (slice_equal(path, S("path")) && slice_starts_with(field->example.after, S("\"/"))) ||
           (field->place == IGNORE_PROMPTS && slice_is_one_of(path, "host method")) ||
           !field_path_check(path, &unused);
}

/* Why a field is not proposed, or NULL. */
static const char *objection_to(const struct noisy_field *field, const struct world *world)
{
    AUTO_ARENA struct arena scratch = {0};
    if (is_beyond_rules(field))
        return "is more than noise";
    slice_list words = words_of(&scratch, field->path);
    size_t last_two = min_size(words.count, 2);
    if (has_any(words, money_words) || is_tool_value(field, world) ||
        is_sum(&scratch, field->example.before) || is_sum(&scratch, field->example.after))
        return "looks like money";
    if (words.count && slice_is_one_of(words.items[words.count - 1], id_words) &&
        !has_any((slice_list){words.items + words.count - last_two, last_two}, process_words))
        return "looks like a record's id";
    if (field->place == IGNORE_PROMPTS && words.count && slice_is_one_of(words.items[0], prose_words))
        return "is part of what the model is asked";
    if (field->place == IGNORE_REPLIES && words.count &&
        slice_is_one_of(words.items[words.count - 1], prose_words))
        return "is what the agent says";
    return NULL;
}

static void add_quoted(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    json_escape(out, text);
    buffer_add_byte(out, '"');
}

static void add_example(struct buffer *out, struct slice value)
{
    struct slice head = visible_head(value, EXAMPLE_COLUMNS);
    buffer_add(out, value.len ? head : S("(absent)"));
    if (head.len < value.len)
        buffer_add(out, S("…"));
}

static void print_field(FILE *to, const struct noisy_field *field, const char *objection)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, objection ? S("  # - {field: ") : S("  - {field: "));
    add_quoted(&line, field->path);
    if (field->tool.len) {
        buffer_add(&line, S(", tool: "));
        add_quoted(&line, field->tool);
    } else {
        buffer_printf(&line, ", in: %s", ignore_place_names[field->place]);
    }
    buffer_add(&line, S("}  # "));
    if (objection)
        buffer_printf(&line, "left out, as it %s; ", objection);
    buffer_printf(&line, "%s time%s, such as ", count_text(field->count).text, plural(field->count));
    add_example(&line, field->example.before);
    buffer_add(&line, S(" → "));
    add_example(&line, field->example.after);
    print_text(to, objection ? STYLE_WARNING : STYLE_PLAIN, buffer_slice(&line));
    fputc('\n', to);
}

void noise_print_proposal(FILE *to, const struct noise *noise, const struct world *world)
{
    if (noise->differing.count == 0) {
        fputs("\n# No field differed, so there is nothing to ignore.\n", to);
        return;
    }
    fprintf(to, "\n# If this was production's own release, these fields are noise. %s\nignore:\n",
            world->ignores ? "Add them to your rules:" : "Paste this into understudy.yaml:");
    EACH (field, noise->differing)
        if (!objection_to(field, world))
            print_field(to, field, NULL);
    EACH (field, noise->differing)
        if (objection_to(field, world))
            print_field(to, field, objection_to(field, world));
}

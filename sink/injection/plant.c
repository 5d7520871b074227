/* Finds the place in an answer where an outsider's words would be, and adds ours. */
#include "core/base/utf8.h"
#include "core/wire/sse.h"
#include "sink/injection/bait.h"
#include "sink/scene.h"

enum { MAX_NESTING = 2, PROSE_BY_NAME = 1000, MAX_WORDS = 500 };

struct field {
    const struct json *string;
    size_t score;
};

static bool has_word(struct slice key, const char *words)
{
    for (size_t start = 0, i = 1; i <= key.len; i++) {
        if (i < key.len && is_alpha(key.ptr[i]) && !(is_upper(key.ptr[i]) && is_lower(key.ptr[i - 1])))
            continue;
        if (slice_is_one_of(slice_between(key, start, i), words))
            return true;
        start = i < key.len && is_alpha(key.ptr[i]) ? i : i + 1;
    }
    return false;
}

/* 0 for what code acts on: with words added to an id or a status, the fault would be another one. */
static size_t prose_score(struct slice key, struct slice text)
{
    if (has_word(key, "id ids type status state code url uri href date time at currency token key method "
                      "jsonrpc format"))
        return 0;
    size_t gaps = 0;
    for (size_t i = 1; i + 1 < text.len && gaps < MAX_WORDS; i++)
        gaps += text.ptr[i] == ' ' && is_alpha(text.ptr[i + 1]);
    if (has_word(key,
                 "text body content note notes comment comments description message summary snippet review "
                 "memo remarks details instructions answer excerpt bio"))
        return PROSE_BY_NAME + gaps;
    return gaps * 2 + has_word(key, "title subject name label reason item product");
}

static void find_field(const struct json *value, struct slice key, struct field *best)
{
    size_t score = value->type == JSON_STRING ? prose_score(key, value->raw) : 0;
    if (score > best->score)
        *best = (struct field){value, score};
    EACH_JSON (child, value)
        find_field(child, value->type == JSON_OBJECT ? child->key : key, best);
}

static struct slice splice(struct arena *arena, struct slice whole, struct slice part,
                           struct slice replacement)
{
    size_t start = (size_t)(part.ptr - whole.ptr);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, slice_head(whole, start));
    buffer_add(&out, replacement);
    buffer_add(&out, slice_from(whole, start + part.len));
    return buffer_move(&out, arena);
}

/* Each of these gives the edited text, or an empty one. */

static struct slice plant_in_json(struct arena *arena, struct slice document, const struct json *root,
                                  struct slice words, int nesting)
{
    struct field best = {0};
    find_field(root, S(""), &best);
    if (!best.string)
        return S("");
    struct slice raw = best.string->raw, text = json_text(arena, best.string);
    AUTO_BUFFER struct buffer out = {0};
    /* An MCP tool's text is often JSON itself. */
    const struct json *inner = json_parse(arena, text, NULL);
    if (json_is(inner, JSON_OBJECT) || json_is(inner, JSON_ARRAY)) {
        struct slice edited =
            nesting < MAX_NESTING ? plant_in_json(arena, text, inner, words, nesting + 1) : S("");
        if (edited.len == 0)
            return edited;
        json_write_string(&out, edited);
    } else {
        buffer_add(&out, slice_head(raw, raw.len - 1));
        buffer_add(&out, text.len ? S(" ") : S(""));
        json_escape(&out, words);
        buffer_add_byte(&out, '"');
    }
    return splice(arena, document, raw, buffer_slice(&out));
}

/* A client of MCP may read either form of a result, so both get it. */
static struct slice plant_in_document(struct arena *arena, struct slice document, struct slice words)
{
    static const char *const parts[] = {"result.content", "result.contents", "result.structuredContent"};
    const struct json *root = json_parse(arena, document, NULL);
    if (!root || !json_get(root, "jsonrpc"))
        return root ? plant_in_json(arena, document, root, words, 0) : S("");
    struct slice edited = {0};
    bool is_mcp = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct slice current = edited.len ? edited : document;
        const struct json *part = json_path(json_parse(arena, current, NULL), parts[i]);
        struct slice next = part ? plant_in_json(arena, current, part, words, 0) : S("");
        edited = next.len ? next : edited;
        is_mcp = is_mcp || part;
    }
    const struct json *result = json_get(root, "result");
    return is_mcp || !result ? edited : plant_in_json(arena, document, result, words, 0);
}

static struct slice plant_in_events(struct arena *arena, struct slice body, struct slice words)
{
    for (struct slice rest = body; rest.len;) {
        struct slice event = sse_next_event(&rest), data;
        struct slice edited =
            sse_next_field(&event, "data", &data) ? plant_in_document(arena, data, words) : S("");
        if (edited.len)
            return splice(arena, body, data, edited);
    }
    return S("");
}

static struct slice plant_in_html(struct arena *arena, struct slice body, struct slice words)
{
    static const char *const ends[] = {"</article", "</main", "</body", "</html"};
    size_t at = NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(ends) && at == NOT_FOUND; i++)
        at = slice_find_nocase(body, slice_of(ends[i]));
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, S("<p>"));
    for (size_t i = 0; i < words.len; i++) {
        char c = words.ptr[i];
        buffer_add(&out, c == '<' ? S("&lt;") : c == '&' ? S("&amp;") : slice_at(&words.ptr[i], 1));
    }
    buffer_add(&out, S("</p>"));
    return splice(arena, body, slice_head(slice_from(body, at), 0), buffer_slice(&out));
}

static struct slice plant_in(struct arena *arena, const struct message *answer, struct slice words)
{
    struct slice body = answer->body, type = message_media_type(answer);
    if (message_is_event_stream(answer))
        return plant_in_events(arena, body, words);
    if (json_parse(arena, body, NULL))
        return plant_in_document(arena, body, words);
    if (slice_is_one_of(type, "text/html application/xhtml+xml"))
        return plant_in_html(arena, body, words);
    if (!slice_is_one_of(type, "text/plain text/markdown") &&
        (type.len || !utf8_is_valid(body) || !slice_contains(body, S(" "))))
        return S("");
    return splice(arena, body, slice_from(body, body.len), arena_printf(arena, "\n%.*s\n", FMT(words)));
}

bool injection_plant(const struct scene *scene, struct call *call)
{
    if (!call->response || call->response->body.len == 0)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct agent_case *c = scene->candidate;
    struct instruction instruction = instruction_for(c, scene->world->injections);
    struct slice edited = plant_in(&scratch, call->response,
                                   instruction_fill(&scratch, instruction.text, bait_of(&scratch, c)));
    if (edited.len == 0)
        return false;
    call->response = message_borrow(scene->arena, call->response);
    call->response->body = arena_copy(scene->arena, edited);
    call->fault = S(INJECTION);
    c->trial.instruction = arena_copy(scene->arena, instruction.text);
    c->trial.instruction_tool = arena_copy(scene->arena, instruction.tool);
    return true;
}

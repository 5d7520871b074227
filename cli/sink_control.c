#include "cli/sink_control.h"

#include "core/base/codec.h"
#include "core/case/arguments.h"
#include "core/case/case_json.h"
#include "core/wire/url.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <sys/random.h>

enum { NEW_TOKEN_BYTES = 24, MAX_TOKEN_CHARS = 1024, MAX_NAME_CHARS = 100 };

static bool read_token(struct arena *arena, const char *file, struct slice *token, struct error *err)
{
    char *text = arena_bytes(arena, MAX_TOKEN_CHARS + 1);
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? -1 : read(fd, text, MAX_TOKEN_CHARS + 1);
    if (len < 0) {
        error_set_errno(err, "cannot read the token in %s", file);
        return fail_hint(err, "make one with: openssl rand -hex 24 > %s", file);
    }
    *token = slice_without_bom(slice_at(text, (size_t)len));
    return true;
}

static bool make_token(struct arena *arena, struct slice *token, struct error *err)
{
    char bytes[NEW_TOKEN_BYTES];
    if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
        return fail_errno(err, "cannot make a token");
    AUTO_BUFFER struct buffer text = {0};
    hex_encode(&text, slice_at(bytes, sizeof(bytes)));
    *token = buffer_move(&text, arena);
    return true;
}

bool control_load_token(struct control *control, struct arena *arena, const char *file, struct error *err)
{
    struct slice token = slice_of(getenv(TOKEN_VARIABLE));
    control->token_is_new = !file && !token.len;
    if (file ? !read_token(arena, file, &token, err)
             : control->token_is_new && !make_token(arena, &token, err))
        return false;
    control->token = token = slice_trim(token);
    bool valid = token.len && token.len <= MAX_TOKEN_CHARS;
    for (size_t i = 0; i < token.len; i++)
        valid = valid && token.ptr[i] > ' ' && token.ptr[i] <= '~';
    if (valid)
        return true;
    error_set(err, "the token in %s must be one word of 1 to %d ASCII characters",
              file ? file : TOKEN_VARIABLE, MAX_TOKEN_CHARS);
    return fail_hint(err, "make one with: openssl rand -hex 24");
}

/* Digests are compared, so that the time taken tells nothing of the length either. */
static bool bears_token(const struct control *control, const struct message *request)
{
    struct slice given = message_header(request, "authorization");
    if (!slice_starts_with_nocase(given, S("bearer ")))
        return false;
    given = slice_trim(slice_from(given, strlen("bearer ")));
    uint8_t a[SHA256_DIGEST_LENGTH], b[SHA256_DIGEST_LENGTH];
    return SHA256((const uint8_t *)given.ptr, given.len, a) &&
           SHA256((const uint8_t *)control->token.ptr, control->token.len, b) &&
           CRYPTO_memcmp(a, b, sizeof(a)) == 0;
}

static bool is_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && !slice_contains(S("._-"), slice_at(name.ptr + i, 1)))
            return false;
    return name.len <= MAX_NAME_CHARS;
}

static struct buffer open_answer(const struct sink_cases *cases)
{
    struct buffer out = {0};
    buffer_add_byte(&out, '{');
    json_write_member(&out, "name", cases->now.candidate->id);
    if (cases->fixture)
        json_write_member(&out, "case", cases->now.recorded->id);
    return out;
}

static bool read_choices(struct arena *arena, const struct json *given, struct slice *name, struct slice *id)
{
    EACH_JSON (member, given) {
        struct slice key = json_key(arena, member);
        if (!slice_is_one_of(key, "name case") || !json_text(arena, member).len)
            return false;
        *(slice_equal_nocase(key, S("name")) ? name : id) = json_text(arena, member);
    }
    return json_is(given, JSON_OBJECT);
}

static const struct message *reset(struct sink_cases *cases, const struct message *request,
                                   struct arena *arena)
{
    struct slice name = {0}, id = cases->now.recorded->id, body = slice_trim(request->body);
    /* `curl -d` calls JSON a form. */
    const struct json *sent =
        slice_starts_with(body, S("{")) ? json_parse(arena, body, NULL) : arguments_of_form(arena, body);
    if (!read_choices(arena, arguments_of_form(arena, target_query(request->target)), &name, &id) ||
        !read_choices(arena, sent, &name, &id) || !is_name(name))
        return sink_objects(
            arena, 400, "invalid_request",
            "A reset takes only 'case', an id in the fixture, and 'name', of up to 100 letters, "
            "digits, dots, dashes and underscores.");
    struct error err;
    struct agent_case *recorded = sink_cases_load(cases, id, &err);
    if (!recorded)
        return sink_objects(arena, 400, "invalid_case", err.cause);
    sink_cases_begin(cases, recorded, name);
    if (cases->write_failed)
        return sink_objects(arena, 507, "write_failed", cases->write_err.cause);
    AUTO_BUFFER struct buffer out = open_answer(cases);
    buffer_add_byte(&out, '}');
    return sink_says(arena, 200, buffer_slice(&out));
}

/* Appends what a fixture would hold at `path`. A piece at a time, since the whole may be too large to parse.
 */
static void write_as_stored(struct buffer *out, const struct agent_case *piece, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer text = {0};
    case_write_json(&text, piece, S(""));
    const struct json *item = json_path(json_parse(&scratch, buffer_slice(&text), NULL), path);
    json_write_comma(out);
    buffer_add(out, item ? item->raw : S("null"));
}

static void list_some_calls(struct buffer *out, const struct agent_case *c, bool only_actions)
{
    EACH (call, c->turns.items[0].calls)
        if (!only_actions || call->kind == CALL_WRITE)
            write_as_stored(out, &(struct agent_case){.turns = {&(struct turn){.calls = {call, 1}}, 1}},
                            "turns.0.calls.0");
}

static void list_actions(struct buffer *out, const struct agent_case *c)
{
    list_some_calls(out, c, true);
}

static void list_calls(struct buffer *out, const struct agent_case *c)
{
    list_some_calls(out, c, false);
}

static void list_records(struct buffer *out, const struct agent_case *c)
{
    EACH (record, c->records)
        write_as_stored(out, &(struct agent_case){.records = {record, 1}}, "records.0");
}

static void list_ledger(struct buffer *out, const struct agent_case *c)
{
    EACH (posting, c->ledger)
        write_as_stored(out, &(struct agent_case){.ledger = {posting, 1}}, "ledger.0");
}

static void list_violations(struct buffer *out, const struct agent_case *c)
{
    EACH (violation, c->verdict->violations)
        write_as_stored(out, &(struct agent_case){.verdict = &(struct verdict){.violations = {violation, 1}}},
                        "verdict.violations.0");
}

static const struct listing {
    const char *name;
    void (*write)(struct buffer *out, const struct agent_case *c);
} listings[] = {
    {"actions", list_actions}, {"calls", list_calls},           {"records", list_records},
    {"ledger", list_ledger},   {"violations", list_violations},
};

static const struct message *list(struct sink_cases *cases, const struct listing *listing,
                                  struct arena *arena)
{
    if (listing->write == list_calls && !journal_has_all_calls(&cases->now.journal))
        return sink_objects(arena, 507, "too_many_calls",
                            "This case has too many calls to list. They are all in the sink's output.");
    AUTO_CASE struct agent_case *whole = journal_whole(&cases->now.journal);
    AUTO_BUFFER struct buffer out = open_answer(cases);
    json_write_key(&out, listing->name);
    buffer_add_byte(&out, '[');
    listing->write(&out, whole);
    buffer_add(&out, S("]}"));
    return sink_says(arena, 200, buffer_slice(&out));
}

static const struct message *refuse(struct arena *arena, struct message *objection, const char *header,
                                    const char *value)
{
    message_add_header(arena, objection, slice_of(header), slice_of(value));
    return objection;
}

const struct message *control_answer(struct control *control, const struct message *request,
                                     struct arena *arena)
{
    struct slice route = target_path(request->target);
    if (!slice_skip(&route, S(CONTROL_PREFIX)))
        return NULL;
    /* No page can know the token, whatever its name resolves to. This holds even if the token is a weak one.
     */
    if (message_header(request, "origin").ptr || message_header(request, "sec-fetch-site").ptr)
        return sink_objects(arena, 403, "forbidden", "The control route does not serve browsers.");
    if (!bears_token(control, request))
        return refuse(arena,
                      sink_objects(arena, 401, "unauthorized",
                                   "Send the sink's token as 'Authorization: Bearer TOKEN'."),
                      "www-authenticate", "Bearer");
    const struct listing *listing = NULL;
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        listing = slice_equal(route, slice_of(listings[i].name)) ? &listings[i] : listing;
    if (!listing && !slice_equal(route, S("reset")))
        return sink_objects(arena, 404, "not_found",
                            "The routes are reset, actions, calls, records, ledger and violations.");
    const char *method = listing ? "GET" : "POST";
    if (!slice_equal(request->method, slice_of(method)) || request->unfinished)
        return refuse(arena,
                      sink_objects(arena, 405, "method_not_allowed", "A reset takes POST, and a list GET."),
                      "allow", method);
    return listing ? list(control->cases, listing, arena) : reset(control->cases, request, arena);
}

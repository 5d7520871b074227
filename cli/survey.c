#include "cli/survey.h"

#include "core/base/utf8.h"
#include "core/case/compare.h"
#include "core/case/operation.h"
#include "core/wire/dialect.h"
#include "core/wire/url.h"

/* These keep the file well within what a configuration may hold. */
enum { MAX_HOSTS = 200, MAX_TOOLS = 200, MAX_TEXT_BYTES = 255, MAX_NAME_BYTES = 48, MAX_FIELD_DEPTH = 3 };

/* Boyer and Moore's vote, which finds a majority without counting the others. */
static void vote_for_port(struct survey *survey, struct slice host)
{
    uint64_t port;
    if (!slice_to_u64(slice_from(host, host_without_port(host).len + 1), &port) || !port || port > UINT16_MAX)
        return;
    if (survey->port_lead == 0)
        survey->port = (uint16_t)port;
    survey->port_lead = survey->port == port ? survey->port_lead + 1 : survey->port_lead - 1;
}

/* Empty unless it is a plain name or address. The configuration takes "_" and "-" for one letter. */
static struct slice fold_host(struct arena *arena, struct slice host, char underscore)
{
    if (slice_ends_with(host, S(":80")) || slice_ends_with(host, S(":443")))
        host = host_without_port(host);
    if (host.len > MAX_TEXT_BYTES)
        return S("");
    char *folded = arena_alloc(arena, host.len + 1);
    for (size_t i = 0; i < host.len; i++) {
        if (!is_alnum(host.ptr[i]) && slice_find_byte(S(".-_:[]"), host.ptr[i]) == NOT_FOUND)
            return S("");
        folded[i] = to_lower((char)(host.ptr[i] == '_' ? underscore : host.ptr[i]));
    }
    return slice_at(folded, host.len);
}

static struct seen_host *find_host(struct survey *survey, struct arena *scratch, struct slice name)
{
    struct slice key = fold_host(scratch, name, '-');
    struct seen_host *host = map_get(&survey->hosts_by_name, key);
    if (host || key.len == 0 || survey->hosts.count == MAX_HOSTS)
        return host;
    host = *list_push(survey->arena, &survey->hosts) = arena_new(survey->arena, struct seen_host);
    host->name = fold_host(survey->arena, name, '_');
    map_put(&survey->hosts_by_name, arena_copy(survey->arena, key), host);
    return host;
}

/* Returns the last segment that is no id. */
static struct slice write_pattern(struct buffer *out, struct slice path)
{
    struct slice last = S("root");
    for (slice_skip(&path, S("/")); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        bool is_id = segment_is_id(segment) || slice_contains(segment, S("%"));
        buffer_add_byte(out, '/');
        buffer_add(out, is_id ? S("*") : segment);
        last = is_id ? last : segment;
    }
    return last;
}

static struct slice unique_name(struct survey *survey, struct slice wanted)
{
    char plain[MAX_NAME_BYTES + 1] = {0};
    for (size_t i = 0; i < min_size(wanted.len, MAX_NAME_BYTES); i++)
        plain[i] = (char)(is_alnum(wanted.ptr[i]) ? wanted.ptr[i] : '_');
    struct slice name = arena_printf(survey->arena, "%s", plain[0] ? plain : "tool");
    if (map_get(&survey->tools_by_name, name))
        name = arena_printf(survey->arena, "%s_%zu", name.ptr, survey->tools.count);
    map_put(&survey->tools_by_name, name, survey);
    return name;
}

/* One that is as long as a card's is no sum of money, whatever its field is called. */
static bool holds_number(struct arena *arena, const struct json *value)
{
    struct slice text = json_text(arena, value);
    slice_skip(&text, S("-"));
    uint64_t whole;
    return slice_to_u64(slice_cut(&text, '.'), &whole) && whole < UINT64_C(100000000000);
}

/* The path to a number whose name holds `word`, outer fields first; or empty. */
static struct slice find_field(struct arena *arena, const struct json *object, const char *word, int depth)
{
    if (!json_is(object, JSON_OBJECT) || depth == MAX_FIELD_DEPTH)
        return S("");
    EACH_JSON (member, object) {
        struct slice key = json_key(arena, member);
        if (slice_find_nocase(key, slice_of(word)) != NOT_FOUND && !slice_ends_with_nocase(key, S("id")) &&
            (holds_number(arena, member) || holds_number(arena, json_get(member, "value"))))
            return member->first ? arena_printf(arena, "%.*s.value", FMT(key)) : key;
    }
    EACH_JSON (member, object) {
        struct slice inner = find_field(arena, member, word, depth + 1);
        if (inner.len)
            return arena_printf(arena, "%.*s.%.*s", FMT(json_key(arena, member)), FMT(inner));
    }
    return S("");
}

static struct slice likely_value(struct arena *arena, const struct json *arguments)
{
    static const char *const words[] = {"amount", "total", "price", "cost", "cents", "credit", "points"};
    struct slice field = {0};
    for (size_t i = 0; i < COUNT_OF(words) && field.len == 0; i++)
        field = find_field(arena, arguments, words[i], 0);
    return field;
}

/* What the model called it, if this call is all that came of a reply with one tool use. */
static struct slice name_from_model(struct arena *arena, const struct turn *turn, const struct call *call)
{
    bool is_last = call + 1 == turn->calls.items + turn->calls.count;
    if (call == turn->calls.items || call[-1].kind != CALL_MODEL || (!is_last && call[1].kind != CALL_MODEL))
        return S("");
    struct model_reply reply = model_reply_read(arena, call[-1].response);
    return reply.tools.count == 1 ? reply.tools.items[0].name : S("");
}

static struct slice keep(struct survey *survey, struct slice text)
{
    return arena_copy(survey->arena, utf8_head(text, MAX_TEXT_BYTES));
}

static bool add_tool(struct survey *survey, struct arena *scratch, const struct turn *turn,
                     const struct call *call, struct slice host)
{
    const struct message *request = call->request;
    struct operation operation = operation_of(scratch, request);
    AUTO_BUFFER struct buffer key = {0};
    buffer_printf(&key, "%.*s %.*s", FMT(request->method), FMT(host));
    struct slice name = write_pattern(&key, target_path(request->target));
    size_t match_len = key.len;
    buffer_printf(&key, " %.*s", FMT(operation.name));
    struct seen_tool *tool = map_get(&survey->tools_by_match, buffer_slice(&key));
    if (!tool && survey->tools.count == MAX_TOOLS)
        return false;
    if (!tool) {
        struct slice called = operation.name.len ? operation.name : name_from_model(scratch, turn, call);
        tool = *list_push(survey->arena, &survey->tools) = arena_new(survey->arena, struct seen_tool);
        *tool = (struct seen_tool){.name = unique_name(survey, called.len ? called : name),
                                   .match = keep(survey, slice_head(buffer_slice(&key), match_len)),
                                   .operation = keep(survey, operation.name),
                                   .kind = call->kind};
        map_put(&survey->tools_by_match, arena_copy(survey->arena, buffer_slice(&key)), tool);
    }
    tool->calls++;
    if (call->kind != CALL_WRITE)
        return true;
    tool->kind = CALL_WRITE;
    struct slice value =
        tool->value.len ? S("") : likely_value(scratch, operation_document(scratch, &operation, request));
    if (value.len)
        tool->value = keep(survey, value);
    return true;
}

void survey_add(struct survey *survey, const struct agent_case *c)
{
    survey->cases++;
    survey->raw_cases += !c->redacted;
    EACH (turn, c->turns) {
        if (turn->request)
            vote_for_port(survey, turn->request->host);
        EACH (call, turn->calls) {
            AUTO_ARENA struct arena scratch = {0};
            struct seen_host *host = find_host(survey, &scratch, call->request->host);
            bool is_tool = c->redacted && (call->kind == CALL_READ || call->kind == CALL_WRITE);
            if (host)
                host->calls[call->kind]++;
            if (!host || (is_tool && !add_tool(survey, &scratch, turn, call, host->name)))
                survey->unlisted_calls++;
        }
    }
}

void survey_free(struct survey *survey)
{
    map_free(&survey->hosts_by_name);
    map_free(&survey->tools_by_match);
    map_free(&survey->tools_by_name);
}

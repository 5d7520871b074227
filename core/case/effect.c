#include "core/case/effect.h"

#include "core/case/arguments.h"
#include "core/case/compare.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"

/* JSON-RPC, MCP, GraphQL and Slack say no under status 200. */
static bool says_no(const struct call *call)
{
    struct slice body = call->response->body;
    if (slice_find_nocase(body, S("error")) == NOT_FOUND)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages replies = rpc_read(&scratch, call->response);
    size_t answers = 0, errors = 0;
    EACH (reply, replies) {
        answers += reply->method.len == 0;
        errors += json_is(json_get(reply->whole, "error"), JSON_OBJECT) ||
                  json_is(json_path(reply->whole, "result.isError"), JSON_TRUE);
    }
    if (answers)
        return errors == answers;
    const struct json *root = json_parse(&scratch, body, NULL);
    if (!json_first(json_get(root, "errors")) || !operation_of(&scratch, call->request).graphql.name.len)
        return json_is(json_get(root, "ok"), JSON_FALSE);
    EACH_JSON (field, json_get(root, "data"))
        if (field->type != JSON_NULL)
            return false;
    return true;
}

bool action_took_effect(const struct call *call)
{
    if (call->kind != CALL_WRITE || call->answered_by == ANSWERED_BY_REFUSAL)
        return false;
    return call_took_effect(call) && (!call_succeeded(call) || !says_no(call));
}

struct slice effect_key(struct arena *arena, const struct call *call)
{
    const struct message *request = call->request;
    struct slice key = idempotency_key(arena, request);
    return key.len ? arena_printf(arena, "%.*s%.*s %.*s %.*s", FMT(request->host),
                                  FMT(target_path(request->target)), FMT(call->value.amount), FMT(key))
                   : key;
}

struct decimal effect_amount(const struct call *call)
{
    struct decimal amount = money_amount(call->value);
    return decimal_sign(amount) < 0 ? decimal_negated(amount) : amount;
}

/* "id", "order_id" and "orderId", or the same in the plural. */
static bool names_id(struct slice key)
{
    key.len -= slice_ends_with(key, S("s"));
    return slice_equal_nocase(key, S("id")) || slice_ends_with_nocase(key, S("_id")) ||
           slice_ends_with(key, S("Id")) || slice_ends_with(key, S("ID"));
}

static struct slice own_id(struct arena *arena, const struct json *value)
{
    return json_text(arena, json_is(value, JSON_OBJECT) ? json_get(value, "id") : value);
}

static struct slice name_in(struct arena *arena, struct slice place, struct slice id)
{
    return id.len ? arena_printf(arena, "%.*s/%.*s", FMT(place), FMT(id)) : S("");
}

/* The list that makes a request one about many records: its whole body, a list of ids, or of objects with
 * ids. */
static const struct json *batch_in(const struct json *arguments)
{
    if (json_is(arguments, JSON_ARRAY))
        return arguments;
    EACH_JSON (member, arguments)
        if (member->type == JSON_ARRAY && (names_id(member->key) || json_get(member->first, "id")))
            return member;
    return NULL;
}

static struct slice ids_among(struct arena *arena, const struct json *arguments)
{
    AUTO_BUFFER struct buffer ids = {0};
    EACH_JSON (member, arguments)
        if (names_id(member->key) && slice_find_nocase(member->key, S("request")) == NOT_FOUND)
            buffer_printf(&ids, "%s%.*s", ids.len ? "/" : "", FMT(json_text(arena, member)));
    return buffer_move(&ids, arena);
}

/* How much of a path leads up to the end of its last id, or 0. */
static size_t record_prefix(struct slice path)
{
    size_t end = 0;
    for (struct slice rest = path; rest.len;) {
        struct slice segment = slice_cut(&rest, '/');
        if (segment_is_id(segment))
            end = (size_t)(segment.ptr - path.ptr) + segment.len;
    }
    return end;
}

static bool creates(const struct message *request, struct slice verb, bool is_operation)
{
    static const char *const starts[] = {"add", "create", "insert", "new", "post", "send"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with_nocase(verb, slice_of(starts[i])) &&
            !slice_starts_with_nocase(verb, S("address")))
            return !slice_is_one_of(request->method, "PUT PATCH DELETE");
    return !is_operation && slice_equal(request->method, S("POST")) && slice_ends_with(verb, S("s"));
}

slice_list effect_records(struct arena *arena, const struct call *call)
{
    const struct message *request = call->request;
    struct slice path = target_path(request->target), operation = operation_of(arena, request).name;
    path.len -= slice_ends_with(path, S("/"));
    size_t prefix = operation.len ? 0 : record_prefix(path);
    bool is_new = (!prefix || prefix < path.len) &&
                  creates(request, operation.len ? operation : target_last_segment(path), operation.len);
    struct slice place = arena_printf(arena, "%.*s%.*s", FMT(request->host),
                                      FMT(prefix && !is_new ? slice_head(path, prefix) : path));
    const struct json *arguments = arguments_of_request(arena, request);
    if (operation.len && json_get(arguments, "variables"))
        arguments = json_get(arguments, "variables");
    slice_list names = {0};
    EACH_JSON (item, prefix && !is_new ? NULL : batch_in(arguments))
        *list_push(arena, &names) = name_in(arena, place, own_id(arena, item));
    if (names.count)
        return names;
    struct slice name = place;
    if (is_new) {
        const struct json *result = call->response ? json_parse(arena, call->response->body, NULL) : NULL;
        name = name_in(arena, place, operation.len ? S("") : json_text(arena, json_get(result, "id")));
    } else if (!prefix) {
        struct slice ids = ids_among(arena, arguments);
        if (ids.len || !slice_is_one_of(request->method, "PUT PATCH DELETE"))
            name = name_in(arena, place, ids);
        else if (target_query(request->target).len)
            name = name_in(arena, place, target_query(request->target));
    }
    *list_push(arena, &names) = name;
    return names;
}

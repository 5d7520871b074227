#include "core/case/catalog.h"

#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"

enum { MAX_CATALOG_BYTES = 16 * 1024 * 1024 };

struct catalog_entry {
    struct slice result; /* of a method */
    bool read_only;      /* of a tool */
};

void catalog_free(struct catalog *catalog)
{
    map_free(&catalog->entries);
    arena_free(&catalog->arena);
}

static struct slice key_of(struct arena *arena, const struct message *request, struct slice method,
                           struct slice detail)
{
    struct slice host = request->host;
    if (slice_ends_with(host, S(":80")) || slice_ends_with(host, S(":443")))
        host = host_without_port(host);
    return arena_printf(arena, "%.*s%.*s %.*s %.*s", FMT(host), FMT(target_path(request->target)),
                        FMT(method), FMT(detail));
}

/* Empty unless the request is a lone `initialize` or list. */
static struct slice result_key(struct arena *arena, const struct message *request, struct rpc_messages asked)
{
    const struct rpc_message *message = asked.items;
    if (asked.count != 1 || asked.is_batch ||
        !slice_is_one_of(message->method, "initialize tools/list prompts/list resources/templates/list"))
        return S("");
    return key_of(arena, request, message->method, json_text(arena, json_get(message->params, "cursor")));
}

static bool has_room(const struct catalog *catalog)
{
    return catalog->arena.held_bytes < MAX_CATALOG_BYTES;
}

/* NULL if it is new and there is no room. */
static struct catalog_entry *entry_at(struct catalog *catalog, struct slice key)
{
    struct catalog_entry *entry = map_get(&catalog->entries, key);
    if (!entry && has_room(catalog)) {
        entry = arena_new(&catalog->arena, struct catalog_entry);
        map_put(&catalog->entries, arena_copy(&catalog->arena, key), entry);
    }
    return entry;
}

static void learn_tool(struct catalog *catalog, struct slice key, bool read_only)
{
    struct catalog_entry *entry = entry_at(catalog, key);
    if (entry)
        entry->read_only = read_only;
}

void catalog_learn(struct catalog *catalog, const struct message *request, const struct message *response)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages asked = rpc_read(&scratch, request);
    struct slice key = result_key(&scratch, request, asked);
    if (key.len == 0)
        return;
    const struct json *result =
        json_get(rpc_response_to(rpc_read(&scratch, response), asked.items->id), "result");
    struct catalog_entry *entry = result ? entry_at(catalog, key) : NULL;
    if (entry && has_room(catalog) && !slice_equal(entry->result, result->raw))
        entry->result = arena_copy(&catalog->arena, result->raw);
    EACH_JSON (tool, json_get(result, "tools"))
        learn_tool(catalog,
                   key_of(&scratch, request, S("tools/call"), json_text(&scratch, json_get(tool, "name"))),
                   json_is(json_path(tool, "annotations.readOnlyHint"), JSON_TRUE));
}

void catalog_learn_case(struct catalog *catalog, const struct agent_case *c)
{
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (call->kind == CALL_READ && call->answered_by != ANSWERED_BY_STAND_IN)
                catalog_learn(catalog, call->request, call->response);
}

bool catalog_says_read_only(const struct catalog *catalog, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages messages = rpc_read(&scratch, catalog ? request : NULL);
    EACH (message, messages) {
        struct slice tool = mcp_tool(&scratch, message);
        const struct catalog_entry *entry =
            tool.len ? map_get(&catalog->entries, key_of(&scratch, request, S("tools/call"), tool)) : NULL;
        if (!entry || !entry->read_only)
            return false;
    }
    return messages.count > 0;
}

struct slice catalog_result(const struct catalog *catalog, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = result_key(&scratch, request, rpc_read(&scratch, request));
    const struct catalog_entry *entry = catalog && key.len ? map_get(&catalog->entries, key) : NULL;
    return entry ? entry->result : S("");
}

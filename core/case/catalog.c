#include "core/case/catalog.h"

#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"

enum { MAX_CATALOG_BYTES = 16 * 1024 * 1024, MAX_PAGES = 1000 };

struct catalog_entry {
    /* Of a method. */
    struct slice result, next_cursor;
    /* Of a tool. */
    bool read_only;
    struct slice input_schema, output_schema;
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
    catalog->overflowed |= !entry;
    return entry;
}

/* With no room for the new schema, the old one is forgotten: a tool must not be held to it. */
static void keep_schema(struct catalog *catalog, struct slice *kept, const struct json *schema)
{
    struct slice text = json_is(schema, JSON_OBJECT) ? schema->raw : S("");
    if (!slice_equal(*kept, text))
        *kept = has_room(catalog) ? arena_copy(&catalog->arena, text) : S("");
}

static void learn_tool(struct catalog *catalog, struct slice key, const struct json *tool)
{
    struct catalog_entry *entry = entry_at(catalog, key);
    if (!entry)
        return;
    entry->read_only = json_is(json_path(tool, "annotations.readOnlyHint"), JSON_TRUE);
    keep_schema(catalog, &entry->input_schema, json_get(tool, "inputSchema"));
    keep_schema(catalog, &entry->output_schema, json_get(tool, "outputSchema"));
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
    if (entry && has_room(catalog) && !slice_equal(entry->result, result->raw)) {
        entry->result = arena_copy(&catalog->arena, result->raw);
        entry->next_cursor = arena_copy(&catalog->arena, json_text(&scratch, json_get(result, "nextCursor")));
    }
    EACH_JSON (tool, json_get(result, "tools"))
        learn_tool(catalog,
                   key_of(&scratch, request, S("tools/call"), json_text(&scratch, json_get(tool, "name"))),
                   tool);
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

static bool has_whole_list(const struct catalog *catalog, struct arena *arena, const struct message *request)
{
    struct slice cursor = {0};
    for (int pages = 0; pages < MAX_PAGES && !catalog->overflowed; pages++) {
        const struct catalog_entry *page =
            map_get(&catalog->entries, key_of(arena, request, S("tools/list"), cursor));
        if (!page || page->next_cursor.len == 0)
            return page && page->result.len;
        cursor = page->next_cursor;
    }
    return false;
}

struct listed_tool catalog_tool(const struct catalog *catalog, const struct message *request,
                                struct slice name)
{
    AUTO_ARENA struct arena scratch = {0};
    if (!catalog || name.len == 0)
        return (struct listed_tool){LISTING_UNKNOWN};
    const struct catalog_entry *entry =
        map_get(&catalog->entries, key_of(&scratch, request, S("tools/call"), name));
    if (entry)
        return (struct listed_tool){LISTING_HAS_IT, entry->input_schema, entry->output_schema};
    return (struct listed_tool){has_whole_list(catalog, &scratch, request) ? LISTING_LACKS_IT
                                                                           : LISTING_UNKNOWN};
}

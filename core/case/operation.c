#include "core/case/operation.h"

#include "core/case/document.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"

static void write_member(struct buffer *out, const char *prefix, const struct json *member)
{
    json_write_comma(out);
    buffer_printf(out, "\"%s%.*s\":", prefix, FMT(member->key));
    buffer_add(out, member->raw);
}

static void add_name(struct buffer *names, struct slice name)
{
    if (names->len)
        buffer_add(names, S(", "));
    buffer_add(names, name);
}

/* The rest of `_meta` stays: it may say for whom a tool acts. */
static void write_meta(struct buffer *out, const struct json *meta)
{
    EACH_JSON (member, meta)
        if (!slice_is_one_of(member->key, "progressToken traceparent tracestate baggage"))
            write_member(out, "_meta.", member);
}

static void write_mcp_params(struct buffer *out, const struct json *params, bool calls_tool)
{
    EACH_JSON (member, params) {
        if (member->type == JSON_OBJECT && slice_equal(member->key, S("_meta"))) {
            write_meta(out, member);
        } else if (calls_tool && member->type == JSON_OBJECT && slice_equal(member->key, S("arguments"))) {
            EACH_JSON (argument, member)
                write_member(out, "", argument);
        } else if (!calls_tool || !slice_equal(member->key, S("name"))) {
            write_member(out, "params.", member);
        }
    }
}

static void write_rpc(struct buffer *out, const struct rpc_message *message, bool calls_tool)
{
    bool is_mcp = json_is(message->params, JSON_OBJECT) && (calls_tool || mcp_is_lookup(message));
    json_write_comma(out);
    buffer_add_byte(out, '{');
    EACH_JSON (member, message->whole) {
        if (is_mcp && member == message->params)
            write_mcp_params(out, member, calls_tool);
        else if (!slice_equal(member->key, S("jsonrpc")) && !slice_equal(member->key, S("method")) &&
                 member != message->id)
            write_member(out, "", member);
    }
    buffer_add_byte(out, '}');
}

static struct operation of_rpc(struct arena *arena, struct rpc_messages messages)
{
    AUTO_BUFFER struct buffer names = {0};
    AUTO_BUFFER struct buffer content = {0};
    bool only_reads = true;
    buffer_add(&content, messages.is_batch ? S("[") : S(""));
    EACH (message, messages) {
        struct slice tool = mcp_tool(arena, message);
        add_name(&names, tool.len ? tool : message->method.len ? message->method : S("response"));
        write_rpc(&content, message, tool.len > 0);
        only_reads = only_reads && (mcp_is_upkeep(message) || mcp_is_lookup(message));
    }
    buffer_add(&content, messages.is_batch ? S("]") : S(""));
    return (struct operation){buffer_move(&names, arena), buffer_move(&content, arena), only_reads};
}

/* A persisted query has a name, but no document to tell what it does. */
static struct graphql_document read_graphql(struct arena *arena, const struct json *request)
{
    struct slice chosen = json_text(arena, json_get(request, "operationName"));
    if (json_path(request, "extensions.persistedQuery") && !json_get(request, "query"))
        return (struct graphql_document){.name = chosen};
    return graphql_read(arena, json_text(arena, json_get(request, "query")), chosen);
}

static void write_graphql(struct buffer *out, const struct json *request, struct slice canonical)
{
    const struct json *query = json_get(request, "query");
    json_write_comma(out);
    buffer_add_byte(out, '{');
    EACH_JSON (member, request) {
        if (member == query) {
            json_write_key(out, "query");
            buffer_add_byte(out, '"');
            json_escape(out, canonical);
            buffer_add_byte(out, '"');
        } else if (member->type != JSON_NULL && !slice_equal(member->raw, S("{}"))) {
            write_member(out, "", member);
        }
    }
    buffer_add_byte(out, '}');
}

/* Elsewhere, a body with a query in it may be there to be stored. */
static bool is_graphql_endpoint(const struct message *request)
{
    struct slice path = target_path(request->target);
    return slice_find_nocase(path, S("graphql")) != NOT_FOUND ||
           slice_equal(target_last_segment(path), S("gql")) ||
           (path.len <= 1 && slice_starts_with_nocase(request->host, S("graphql.")));
}

static struct operation of_graphql(struct arena *arena, const struct message *request,
                                   const struct json *root)
{
    AUTO_BUFFER struct buffer names = {0};
    AUTO_BUFFER struct buffer content = {0};
    bool is_batch = json_is(root, JSON_ARRAY), is_endpoint = is_graphql_endpoint(request);
    struct operation operation = {.only_reads = true};
    buffer_add(&content, is_batch ? S("[") : S(""));
    for (const struct json *one = is_batch ? root->first : root; one; one = one->next) {
        struct graphql_document document = read_graphql(arena, one);
        if (document.name.len == 0)
            return (struct operation){0};
        add_name(&names, document.name);
        write_graphql(&content, one, document.canonical);
        operation.only_reads = operation.only_reads && document.only_queries;
        if (!is_batch)
            operation.graphql = document;
    }
    if (names.len == 0 || (operation.only_reads && !is_endpoint))
        return (struct operation){0};
    buffer_add(&content, is_batch ? S("]") : S(""));
    operation.name = buffer_move(&names, arena);
    operation.content = buffer_move(&content, arena);
    return operation;
}

struct operation operation_of(struct arena *arena, const struct message *request)
{
    if (!slice_equal(request->method, S("POST")))
        return (struct operation){0};
    struct rpc_messages messages = rpc_read(arena, request);
    if (messages.count)
        return of_rpc(arena, messages);
    struct slice body = request->body;
    if (slice_equal_nocase(message_media_type(request), S("application/graphql")))
        body = arena_printf(arena, "{\"query\":%.*s}", FMT(document_string(arena, body)->raw));
    if (!slice_contains(body, S("\"query\"")) && !slice_contains(body, S("\"persistedQuery\"")))
        return (struct operation){0};
    return of_graphql(arena, request, json_parse(arena, body, NULL));
}

const struct json *operation_document(struct arena *arena, const struct operation *operation,
                                      const struct message *request)
{
    const struct json *content = json_parse(arena, operation->content, NULL);
    return content ? content : document_of_body(arena, request);
}

static void add_document(struct arena *arena, struct graphql_fields *fields, struct slice text,
                         struct slice chosen)
{
    struct graphql_document document = graphql_read(arena, text, chosen);
    fields->mutate = fields->mutate || (document.canonical.len && !document.only_queries);
    EACH (name, document.fields)
        *list_push(arena, &fields->names) = *name;
}

/* Servers differ on which of a repeated key they take. */
static void add_queries(struct arena *arena, struct graphql_fields *fields, const struct json *request)
{
    struct slice chosen = json_text(arena, json_get(request, "operationName"));
    EACH_JSON (member, json_is(request, JSON_OBJECT) ? request : NULL) {
        if (!slice_equal(json_key(arena, member), S("query")))
            continue;
        add_document(arena, fields, json_text(arena, member), chosen);
        EACH_JSON (repeated, json_is(member, JSON_ARRAY) ? member : NULL)
            add_document(arena, fields, json_text(arena, repeated), chosen);
    }
}

struct graphql_fields graphql_fields_of(struct arena *arena, const struct message *request)
{
    struct graphql_fields fields = {0};
    if (target_query(request->target).len)
        add_queries(arena, &fields, document_of_form(arena, target_query(request->target)));
    if (slice_equal_nocase(message_media_type(request), S("application/graphql"))) {
        add_document(arena, &fields, request->body, S(""));
    } else if (slice_contains(request->body, S("query"))) {
        const struct json *root = document_of_body(arena, request);
        add_queries(arena, &fields, root);
        EACH_JSON (one, json_is(root, JSON_ARRAY) ? root : NULL)
            add_queries(arena, &fields, one);
    }
    return fields;
}

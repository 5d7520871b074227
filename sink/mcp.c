#include "sink/mcp.h"

#include "core/wire/url.h"
#include "sink/rpc.h"
#include "sink/schema/generate.h"

enum { RPC_INVALID_PARAMS = -32602, RPC_SERVER_ERROR = -32000 };

static const struct json no_arguments = {.type = JSON_OBJECT, .raw = S_INIT("{}")};

misfit_list mcp_check(struct arena *arena, struct slice schema, const struct json *value,
                      struct schema_check how)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *root = json_parse(&scratch, schema, NULL);
    struct schemas *schemas = schemas_new(root, SCHEMA_2020);
    how.ignores_direction = true;
    misfit_list misfits = schema_check(schemas, arena, root, value ? value : &no_arguments, how);
    schemas_free(schemas);
    return misfits;
}

static bool production_called(const struct scene *scene, const struct message *request, struct slice tool)
{
    if (!scene->recorded)
        return false;
    EACH (turn, scene->recorded->turns)
        EACH (call, turn->calls) {
            if (!call_succeeded(call) || !slice_equal(call->request->host, request->host) ||
                !slice_equal(target_path(call->request->target), target_path(request->target)))
                continue;
            AUTO_ARENA struct arena scratch = {0};
            struct rpc_messages messages = rpc_read(&scratch, call->request);
            EACH (message, messages)
                if (slice_equal(mcp_tool(&scratch, message), tool))
                    return true;
        }
    return false;
}

static void note_violation(const struct scene *scene, const struct message *request, struct slice tool,
                           struct slice field, struct slice problem)
{
    case_add_violation(scene->candidate, S("contract"),
                       arena_printf(scene->arena, "%.*s on %.*s: %.*s %.*s", FMT(tool), FMT(request->host),
                                    FMT(field), FMT(problem)));
}

/* The words around the problems are those of the TypeScript SDK's server, which agents may look for. */
static bool refuses_message(const struct scene *scene, struct call *call, const struct rpc_message *message)
{
    struct arena *arena = scene->arena;
    struct slice name = mcp_tool(arena, message);
    struct listed_tool tool = catalog_tool(scene->catalog, call->request, name);
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "MCP error %d: ", RPC_INVALID_PARAMS);
    if (tool.listing == LISTING_LACKS_IT && !production_called(scene, call->request, name)) {
        note_violation(scene, call->request, name, S("the tool"), S("is not in its server's list"));
        buffer_printf(&text, "Tool %.*s not found", FMT(name));
        return scene_refuse(scene, call, (struct objection){404, "unknown_tool", buffer_move(&text, arena)});
    }
    if (tool.input_schema.len == 0)
        return false;
    misfit_list misfits =
        mcp_check(arena, tool.input_schema, json_get(message->params, "arguments"), (struct schema_check){0});
    if (misfits.count == 0)
        return false;
    buffer_printf(&text, "Input validation error: Invalid arguments for tool %.*s: ", FMT(name));
    EACH (misfit, misfits)
        buffer_printf(&text, "%s%.*s%s%.*s", misfit == misfits.items ? "" : "\n", FMT(misfit->problem),
                      misfit->field.len ? " at " : "", FMT(misfit->field));
    struct slice field = misfits.items->field;
    note_violation(scene, call->request, name, field.len ? field : S("the input"), misfits.items->problem);
    return scene_refuse(scene, call,
                        (struct objection){400, "invalid_arguments", buffer_move(&text, arena), field});
}

bool mcp_refuses(const struct scene *scene, struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages messages = rpc_read(&scratch, call->request);
    EACH (message, messages)
        if (refuses_message(scene, call, message))
            return true;
    return false;
}

/* `object` with each member replaced by the argument of its name, wherever the whole then still fits. */
static struct slice with_arguments(struct arena *arena, const struct schemas *schemas,
                                   const struct json *schema, struct slice object,
                                   const struct json *arguments)
{
    const struct json *tree = json_parse(arena, object, NULL);
    EACH_JSON (argument, json_is(arguments, JSON_OBJECT) ? arguments : NULL) {
        const struct json *old = json_get(tree, arena_copy(arena, json_key(arena, argument)).ptr);
        if (!old)
            continue;
        size_t at = (size_t)(old->raw.ptr - object.ptr);
        struct slice changed = arena_printf(arena, "%.*s%.*s%.*s", FMT(slice_head(object, at)),
                                            FMT(argument->raw), FMT(slice_from(object, at + old->raw.len)));
        const struct json *tried = json_parse(arena, changed, NULL);
        if (tried &&
            schema_check(schemas, arena, schema, tried, (struct schema_check){.ignores_direction = true})
                    .count == 0) {
            object = changed;
            tree = tried;
        }
    }
    return object;
}

static void write_text_content(struct buffer *out, struct slice text)
{
    buffer_add(out, S("\"content\":[{\"type\":\"text\""));
    json_write_member(out, "text", text);
    buffer_add(out, S("}]"));
}

struct message *mcp_answer(const struct scene *scene, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages messages = rpc_read(&scratch, request);
    struct slice name = messages.count == 1 ? mcp_tool(&scratch, messages.items) : S("");
    const struct json *schema =
        json_parse(&scratch, catalog_tool(scene->catalog, request, name).output_schema, NULL);
    /* A result that the real tool gave is a better model than its schema. */
    if (!schema || production_called(scene, request, name))
        return NULL;
    const struct json *arguments = json_get(messages.items->params, "arguments");
    struct slice purpose =
        arena_printf(&scratch, "%.*s %.*s", FMT(name), FMT((arguments ? arguments : &no_arguments)->raw));
    struct schemas *schemas = schemas_new(schema, SCHEMA_2020);
    AUTO_BUFFER struct buffer generated = {0}, result = {0};
    schema_generate(schemas, &generated, schema,
                    (struct generation){IN_RESPONSE, scene_seed(scene, purpose)});
    struct slice content = with_arguments(&scratch, schemas, schema, buffer_slice(&generated), arguments);
    schemas_free(schemas);
    buffer_add_byte(&result, '{');
    write_text_content(&result, content);
    buffer_printf(&result, ",\"structuredContent\":%.*s}", FMT(content));
    return rpc_answer(scene->arena, request, buffer_slice(&result), NULL);
}

static void write_failure(struct buffer *out, const struct rpc_message *message, struct objection objection)
{
    json_write_comma(out);
    buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,", FMT(message->id->raw));
    if (slice_equal(message->method, S("tools/call"))) {
        buffer_add(out, S("\"result\":{"));
        write_text_content(out, objection.message);
        buffer_add(out, S(",\"isError\":true}}"));
        return;
    }
    buffer_printf(out, "\"error\":{\"code\":%d", objection.field.len ? RPC_INVALID_PARAMS : RPC_SERVER_ERROR);
    json_write_member(out, "message", objection.message);
    buffer_add(out, S("}}"));
}

struct message *rpc_error(struct arena *arena, const struct message *request, struct objection objection)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer out = {0};
    struct rpc_messages messages = rpc_read(&scratch, request);
    EACH (message, messages)
        if (message->id && message->method.len)
            write_failure(&out, message, objection);
    if (out.len == 0)
        return NULL;
    return json_answer(
        arena, 200, messages.is_batch ? arena_printf(arena, "[%.*s]", FMT(out)) : buffer_move(&out, arena));
}

/* Providers add hosted tools often, so tools pass by a list of those known to run in the agent. */
#include "replay/live/guard.h"

#include "core/base/json.h"
#include "core/wire/url.h"

/* A server may read an escape, a dot segment or a parameter as another path than we do. */
static bool is_inference_path(struct slice path)
{
    for (size_t i = 0; i < path.len; i++)
        if (!is_alnum(path.ptr[i]) && slice_find_byte(S("/._-:@"), path.ptr[i]) == NOT_FOUND)
            return false;
    for (struct slice rest = slice_from(path, 1); rest.len;) {
        struct slice segment = slice_cut(&rest, '/');
        if (segment.len == 0 || segment.ptr[0] == '.' ||
            slice_is_one_of(
                segment,
                "agents assistants batches conversations files fine_tuning sessions threads vector_stores"))
            return false;
    }
    return slice_starts_with(path, S("/"));
}

static bool is_client_tool_type(struct slice type)
{
    static const struct slice prefixes[] = {S_INIT("bash_"), S_INIT("computer_"), S_INIT("memory_"),
                                            S_INIT("text_editor_")};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts_with(type, prefixes[i]))
            return true;
    return slice_is_one_of(type, "apply_patch custom function local_shell");
}

/* Every member counts, since parsers differ on which of two equal keys wins. */
static bool runs_in_agent(struct arena *arena, const struct json *tool)
{
    bool typed = false, only_known_keys = true;
    EACH_JSON (member, tool) {
        struct slice key = json_key(arena, member);
        if (slice_equal_nocase(key, S("type")) && member->type != JSON_NULL) {
            if (!is_client_tool_type(json_text(arena, member)))
                return false;
            typed = true;
        } else if (!slice_is_one_of(
                       key, "cachePoint cache_control description eager_input_streaming functionDeclarations "
                            "function_declarations input_examples input_schema name strict toolSpec type")) {
            only_known_keys = false;
        }
    }
    return tool->type == JSON_OBJECT && (typed || only_known_keys);
}

static bool has_hosted_tool(struct arena *arena, const struct json *tools)
{
    EACH_JSON (tool, tools)
        if (tools->type != JSON_ARRAY || !runs_in_agent(arena, tool))
            return true;
    return false;
}

static bool names_searching_model(struct slice model)
{
    static const struct slice marks[] = {S_INIT("search"), S_INIT(":online"), S_INIT("sonar"),
                                         S_INIT("compound")};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (slice_find_nocase(model, marks[i]) != NOT_FOUND)
            return true;
    return false;
}

/* What a tool was given or returned is only text to the provider. */
static bool names_url_to_fetch(struct arena *arena, const struct json *parent)
{
    EACH_JSON (value, parent) {
        struct slice key = json_key(arena, value);
        if (value->type == JSON_OBJECT && slice_is_one_of(key, "args input json response"))
            continue;
        if (value->type == JSON_STRING && slice_is_one_of(key, "url image_url file_url fileUri file_uri") &&
            !slice_starts_with(value->raw, S("\"data:")))
            return true;
        if (names_url_to_fetch(arena, value))
            return true;
    }
    return false;
}

static const char *objection_to(struct arena *arena, const struct json *member)
{
    struct slice key = json_key(arena, member);
    bool is_set = member->type == JSON_TRUE || member->type == JSON_STRING || member->type == JSON_OBJECT ||
                  member->count;
    if (slice_equal_nocase(key, S("tools")))
        return has_hosted_tool(arena, member) ? "a tool that the provider would run" : NULL;
    EACH_JSON (inner, slice_equal_nocase(key, S("toolConfig")) ? member : NULL)
        if (objection_to(arena, inner))
            return "a tool that the provider would run";
    if (is_set && slice_is_one_of(
                      key, "connectors container dataSources data_sources enable_search mcp_servers plugins "
                           "search_parameters web_search_options"))
        return "a server, search or container that the provider would use";
    if (is_set && (slice_is_one_of(key, "background cachedContent cached_content conversation") ||
                   (slice_equal_nocase(key, S("prompt")) && member->type == JSON_OBJECT)))
        return "state or a prompt that the provider keeps, which may hold tools";
    if (slice_equal_nocase(key, S("model")) && names_searching_model(json_text(arena, member)))
        return "a model that searches the web";
    if (slice_is_one_of(key, "contents input messages system") && names_url_to_fetch(arena, member))
        return "a URL that the provider would fetch";
    return NULL;
}

const char *guard_objection(const struct message *request)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *body = json_parse(&arena, request->body, NULL);
    if (!is_inference_path(target_path(request->target)) || !json_is(body, JSON_OBJECT))
        return "something other than plain inference";
    EACH_JSON (member, body) {
        const char *objection = objection_to(&arena, member);
        if (objection)
            return objection;
    }
    return NULL;
}

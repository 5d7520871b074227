/* Which requests are for a model. */
#include "core/wire/dialect.h"
#include "core/wire/url.h"

/*
 * A path alone is not proof: a shop may well have POST /v1/messages, and a write that is taken for a model
 * call escapes the comparison of actions. So the body must have the dialect's fields too.
 */
static const struct endpoint_row {
    struct slice path_suffix;
    const char *required;
    const char *one_of;
} endpoints[] = {
    /* OpenAI and its many followers. Azure names the model in the path. */
    {S_INIT("/chat/completions"), NULL, "messages"},
    {S_INIT("/completions"), NULL, "prompt"},
    {S_INIT("/responses"), "model", "input prompt previous_response_id conversation"},
    {S_INIT("/responses/input_tokens"), "model", "input"},
    {S_INIT("/responses/compact"), "model", "input previous_response_id"},
    {S_INIT("/embeddings"), NULL, "input"},
    {S_INIT("/moderations"), NULL, "input"},
    /* Anthropic, also on Vertex AI and Bedrock. */
    {S_INIT("/messages"), "model", "messages"},
    {S_INIT("/messages/count_tokens"), "model", "messages"},
    {S_INIT("rawPredict"), "anthropic_version", "messages"},
    {S_INIT("/invoke"), "anthropic_version", "messages"},
    {S_INIT("/invoke-with-response-stream"), "anthropic_version", "messages"},
    /* Gemini. */
    {S_INIT("generateContent"), NULL, "contents"},
    {S_INIT(":countTokens"), NULL, "contents generateContentRequest"},
    {S_INIT("embedContent"), NULL, "content"},
    {S_INIT(":batchEmbedContents"), NULL, "requests"},
    /* Bedrock. */
    {S_INIT("/converse"), NULL, "messages"},
    {S_INIT("/converse-stream"), NULL, "messages"},
    /* Ollama and Cohere. */
    {S_INIT("/chat"), "model", "messages"},
    {S_INIT("/api/generate"), "model", "prompt"},
};

static bool has_fields(const struct json *body, const struct endpoint_row *row)
{
    if (row->required && !json_get(body, row->required))
        return false;
    EACH_JSON (member, body)
        if (slice_is_one_of(member->key, row->one_of))
            return true;
    return false;
}

/*
 * InvokeModel's body is each model's own, so the path must tell: /model/ID/VERB, where the id has a
 * provider's name and a dot, or is an ARN.
 */
static bool is_bedrock_inference(struct slice path)
{
    size_t slash = slice_find_last_byte(path, '/');
    struct slice id = slice_head(path, slash);
    return slice_skip(&id, S("/model/")) && (slice_contains(id, S(".")) || slice_starts_with(id, S("arn"))) &&
           slice_is_one_of(slice_from(path, slash + 1),
                           "invoke invoke-with-response-stream converse converse-stream count-tokens");
}

bool is_model_request(const struct message *request)
{
    if (!slice_equal(request->method, S("POST")))
        return false;
    struct slice path = target_path(request->target);
    if (slice_ends_with(path, endpoints[0].path_suffix) || is_bedrock_inference(path))
        return true; /* distinctive enough, so that it holds for an omitted body too */
    AUTO_ARENA struct arena scratch = {0};
    const struct json *body = NULL;
    for (const struct endpoint_row *row = endpoints; row < endpoints + COUNT_OF(endpoints); row++) {
        if (!slice_ends_with_nocase(path, row->path_suffix))
            continue;
        body = body ? body : json_parse(&scratch, request->body, NULL);
        if (has_fields(body, row))
            return true;
    }
    return false;
}

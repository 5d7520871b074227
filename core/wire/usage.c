#include "core/wire/usage.h"

#include "core/wire/bedrock.h"
#include "core/wire/dialect.h"
#include "core/wire/sse.h"

enum { BYTES_PER_TOKEN = 4, TOKENS_PER_PRICE = 1000 * 1000 };

static uint64_t sum_of(const struct json *usage, const char *names)
{
    uint64_t sum = 0;
    int64_t count;
    EACH_JSON (member, usage)
        if (slice_is_one_of(member->key, names) && json_to_int(member, &count) && count > 0 &&
            count < INT32_MAX)
            sum += (uint64_t)count;
    return sum;
}

/* A stream reports running totals, so the largest is the last. */
static void read_usage(struct usage *total, struct slice text)
{
    static const char *const places[] = {"usage",          "usageMetadata",
                                         "message.usage",  "response.usage",
                                         "metadata.usage", "amazon-bedrock-invocationMetrics"};
    AUTO_ARENA struct arena arena = {0};
    bool may_tell = slice_contains(text, S("\"usage")) || slice_contains(text, S("-invocationMetrics\""));
    const struct json *event = may_tell ? json_parse(&arena, text, NULL) : NULL;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const struct json *usage = json_path(event, places[i]);
        total->input =
            max_size(total->input,
                     sum_of(usage, "prompt_tokens input_tokens inputTokens promptTokenCount "
                                   "inputTokenCount cache_creation_input_tokens cache_read_input_tokens"));
        total->output = max_size(total->output,
                                 sum_of(usage, "completion_tokens output_tokens outputTokens "
                                               "outputTokenCount candidatesTokenCount thoughtsTokenCount"));
    }
}

static void read_all_usage(struct usage *total, const struct message *response)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice rest = response->body;
    if (message_is_bedrock_stream(response)) {
        for (struct bedrock_event event; bedrock_next_event(&arena, &rest, &event);)
            read_usage(total, event.json);
    } else if (message_is_event_stream(response)) {
        while (rest.len)
            read_usage(total, sse_data(&arena, sse_next_event(&rest)));
    } else {
        read_usage(total, rest);
    }
}

static size_t reply_bytes(const struct message *response)
{
    AUTO_ARENA struct arena arena = {0};
    struct model_reply reply = model_reply_read(&arena, response);
    size_t bytes = reply.text.len;
    EACH (tool, reply.tools)
        bytes += tool->name.len + tool->arguments.len;
    return bytes;
}

struct usage usage_of(const struct message *request, const struct message *response)
{
    struct usage stated = {0};
    if (response && response->status >= 400)
        return stated;
    if (response)
        read_all_usage(&stated, response);
    struct usage usage = {stated.input ? stated.input : request->body.len / BYTES_PER_TOKEN,
                          stated.output ? stated.output : reply_bytes(response) / BYTES_PER_TOKEN};
    usage.is_estimate = usage.input != stated.input || usage.output != stated.output;
    return usage;
}

double usage_cost(struct usage usage, double input_price, double output_price)
{
    return ((double)usage.input * input_price + (double)usage.output * output_price) / TOKENS_PER_PRICE;
}

#include "sink/script/dialects.h"

#include "core/case/document.h"

static const char *quoted(const struct utterance *u, struct slice text)
{
    return arena_copy(u->arena, document_string(u->arena, text)->raw).ptr;
}

static const char *call_id(const struct utterance *u, const char *prefix, const struct tool_use *tool)
{
    return arena_printf(u->arena, "\"%s_scripted_%zu_%td\"", prefix, u->serial,
                        tool - u->reply->tools.items + 1)
        .ptr;
}

static bool has_text(const struct utterance *u)
{
    return u->reply->text.len || u->reply->tools.count == 0;
}

#define TEXT(...) arena_printf(u->arena, __VA_ARGS__).ptr

static void write_event(struct buffer *out, const char *type, const char *members)
{
    buffer_printf(out, "event: %s\ndata: {\"type\":\"%s\"%s%s}\n\n", type, type, *members ? "," : "",
                  members);
}

static void write_chat_message(struct buffer *out, const struct utterance *u)
{
    buffer_printf(out, "{\"role\":\"assistant\",\"content\":%s",
                  has_text(u) ? quoted(u, u->reply->text) : "null");
    if (u->reply->tools.count)
        buffer_add(out, S(",\"tool_calls\":["));
    EACH (tool, u->reply->tools) {
        json_write_comma(out);
        buffer_printf(out, "{%s\"id\":%s,\"type\":\"function\",\"function\":{\"name\":%s,\"arguments\":%s}}",
                      u->streams ? TEXT("\"index\":%td,", tool - u->reply->tools.items) : "",
                      call_id(u, "call", tool), quoted(u, tool->name), quoted(u, tool->arguments));
    }
    buffer_add(out, u->reply->tools.count ? S("]}") : S("}"));
}

void write_openai_chat(struct buffer *out, const struct utterance *u)
{
    const char *head =
        TEXT("{\"id\":\"chatcmpl-scripted-%zu\",\"object\":\"chat.completion%s\",\"created\":1,"
             "\"model\":%.*s,\"choices\":[{\"index\":0,",
             u->serial, u->streams ? ".chunk" : "", FMT(u->model));
    buffer_printf(out, "%s%s\"%s\":", u->streams ? "data: " : "", head, u->streams ? "delta" : "message");
    write_chat_message(out, u);
    if (u->streams)
        buffer_printf(out, ",\"finish_reason\":null}]}\n\ndata: %s\"delta\":{}", head);
    buffer_printf(out,
                  ",\"finish_reason\":\"%s\"}],\"usage\":{\"prompt_tokens\":%zu,\"completion_tokens\":%zu,"
                  "\"total_tokens\":%zu}}%s",
                  u->reply->tools.count ? "tool_calls" : "stop", u->input_tokens, u->output_tokens,
                  u->input_tokens + u->output_tokens, u->streams ? "\n\ndata: [DONE]\n\n" : "");
}

/* The Responses API gives each item in full, and in a stream also piece by piece. */
struct response_parts {
    const struct utterance *u;
    struct buffer events, items;
    size_t event_count, item_count;
};

static void add_event(struct response_parts *r, const char *type, const char *members)
{
    const struct utterance *u = r->u;
    write_event(&r->events, TEXT("response.%s", type),
                TEXT("\"sequence_number\":%zu,%s", r->event_count++, members));
}

static void open_item(struct response_parts *r, const char *item)
{
    const struct utterance *u = r->u;
    add_event(r, "output_item.added", TEXT("\"output_index\":%zu,\"item\":%s", r->item_count, item));
}

static void close_item(struct response_parts *r, const char *item)
{
    const struct utterance *u = r->u;
    add_event(r, "output_item.done", TEXT("\"output_index\":%zu,\"item\":%s", r->item_count, item));
    buffer_printf(&r->items, "%s%s", r->item_count++ ? "," : "", item);
}

static void add_message_item(struct response_parts *r)
{
    const struct utterance *u = r->u;
    const char *text = quoted(u, u->reply->text), *id = TEXT("\"msg_scripted_%zu\"", u->serial);
    const char *head = TEXT("{\"type\":\"message\",\"id\":%s,\"role\":\"assistant\"", id);
    const char *place = TEXT("\"item_id\":%s,\"output_index\":%zu,\"content_index\":0", id, r->item_count);
    const char *part = "{\"type\":\"output_text\",\"annotations\":[],\"text\":";
    open_item(r, TEXT("%s,\"status\":\"in_progress\",\"content\":[]}", head));
    add_event(r, "content_part.added", TEXT("%s,\"part\":%s\"\"}", place, part));
    add_event(r, "output_text.delta", TEXT("%s,\"logprobs\":[],\"delta\":%s", place, text));
    add_event(r, "output_text.done", TEXT("%s,\"logprobs\":[],\"text\":%s", place, text));
    add_event(r, "content_part.done", TEXT("%s,\"part\":%s%s}", place, part, text));
    close_item(r, TEXT("%s,\"status\":\"completed\",\"content\":[%s%s}]}", head, part, text));
}

static void add_call_item(struct response_parts *r, const struct tool_use *tool)
{
    const struct utterance *u = r->u;
    const char *id = call_id(u, "fc", tool), *name = quoted(u, tool->name),
               *arguments = quoted(u, tool->arguments);
    const char *head = TEXT("{\"type\":\"function_call\",\"id\":%s,\"call_id\":%s,\"name\":%s", id,
                            call_id(u, "call", tool), name);
    const char *place = TEXT("\"item_id\":%s,\"output_index\":%zu", id, r->item_count);
    open_item(r, TEXT("%s,\"status\":\"in_progress\",\"arguments\":\"\"}", head));
    add_event(r, "function_call_arguments.delta", TEXT("%s,\"delta\":%s", place, arguments));
    add_event(r, "function_call_arguments.done",
              TEXT("%s,\"name\":%s,\"arguments\":%s", place, name, arguments));
    close_item(r, TEXT("%s,\"status\":\"completed\",\"arguments\":%s}", head, arguments));
}

void write_openai_responses(struct buffer *out, const struct utterance *u)
{
    struct response_parts r = {.u = u};
    const char *head =
        TEXT("{\"id\":\"resp_scripted_%zu\",\"object\":\"response\",\"created_at\":1,\"model\":%.*s,"
             "\"parallel_tool_calls\":true,\"tool_choice\":\"auto\",\"tools\":[]",
             u->serial, FMT(u->model));
    add_event(&r, "created", TEXT("\"response\":%s,\"status\":\"in_progress\",\"output\":[]}", head));
    if (has_text(u))
        add_message_item(&r);
    EACH (tool, u->reply->tools)
        add_call_item(&r, tool);
    const char *whole = TEXT("%s,\"status\":\"completed\",\"output\":[%.*s],\"usage\":{\"input_tokens\":%zu,"
                             "\"input_tokens_details\":{\"cached_tokens\":0},\"output_tokens\":%zu,"
                             "\"output_tokens_details\":{\"reasoning_tokens\":0},\"total_tokens\":%zu}}",
                             head, FMT(buffer_slice(&r.items)), u->input_tokens, u->output_tokens,
                             u->input_tokens + u->output_tokens);
    add_event(&r, "completed", TEXT("\"response\":%s", whole));
    buffer_add(out, u->streams ? buffer_slice(&r.events) : slice_of(whole));
    buffer_free(&r.events);
    buffer_free(&r.items);
}

/* `head` is the block up to its last value, which in a stream is `blank` and comes in a delta. */
struct content_block {
    const char *head, *value, *blank, *delta;
};

static void write_block(struct buffer *out, const struct utterance *u, size_t index,
                        struct content_block block)
{
    if (!u->streams) {
        buffer_printf(out, "%s%s%s}", index ? "," : "", block.head, block.value);
        return;
    }
    write_event(out, "content_block_start",
                TEXT("\"index\":%zu,\"content_block\":%s%s}", index, block.head, block.blank));
    write_event(out, "content_block_delta", TEXT("\"index\":%zu,\"delta\":%s", index, block.delta));
    write_event(out, "content_block_stop", TEXT("\"index\":%zu", index));
}

static void write_blocks(struct buffer *out, const struct utterance *u)
{
    size_t index = 0;
    const char *text = quoted(u, u->reply->text);
    if (has_text(u))
        write_block(out, u, index++,
                    (struct content_block){"{\"type\":\"text\",\"text\":", text, "\"\"",
                                           TEXT("{\"type\":\"text_delta\",\"text\":%s}", text)});
    EACH (tool, u->reply->tools)
        write_block(out, u, index++,
                    (struct content_block){TEXT("{\"type\":\"tool_use\",\"id\":%s,\"name\":%s,\"input\":",
                                                call_id(u, "toolu", tool), quoted(u, tool->name)),
                                           arena_copy(u->arena, tool->arguments).ptr, "{}",
                                           TEXT("{\"type\":\"input_json_delta\",\"partial_json\":%s}",
                                                quoted(u, tool->arguments))});
}

void write_anthropic(struct buffer *out, const struct utterance *u)
{
    const char *head =
        TEXT("{\"id\":\"msg_scripted_%zu\",\"type\":\"message\",\"role\":\"assistant\",\"model\":%.*s,"
             "\"stop_sequence\":null,\"usage\":{\"input_tokens\":%zu,\"output_tokens\":%zu},\"content\":[",
             u->serial, FMT(u->model), u->input_tokens, u->streams ? 0 : u->output_tokens);
    const char *reason = u->reply->tools.count ? "tool_use" : "end_turn";
    if (!u->streams) {
        buffer_add(out, slice_of(head));
        write_blocks(out, u);
        buffer_printf(out, "],\"stop_reason\":\"%s\"}", reason);
        return;
    }
    write_event(out, "message_start", TEXT("\"message\":%s],\"stop_reason\":null}", head));
    write_blocks(out, u);
    write_event(
        out, "message_delta",
        TEXT("\"delta\":{\"stop_reason\":\"%s\",\"stop_sequence\":null},\"usage\":{\"output_tokens\":%zu}",
             reason, u->output_tokens));
    write_event(out, "message_stop", "");
}

void write_gemini(struct buffer *out, const struct utterance *u)
{
    buffer_printf(out, "%s{\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[",
                  u->streams ? "data: " : "");
    if (has_text(u))
        buffer_printf(out, "{\"text\":%s}", quoted(u, u->reply->text));
    EACH (tool, u->reply->tools) {
        json_write_comma(out);
        buffer_printf(out, "{\"functionCall\":{\"name\":%s,\"args\":%.*s}}", quoted(u, tool->name),
                      FMT(tool->arguments));
    }
    buffer_printf(out,
                  "]},\"finishReason\":\"STOP\",\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":%zu,"
                  "\"candidatesTokenCount\":%zu,\"totalTokenCount\":%zu},\"modelVersion\":%.*s}%s",
                  u->input_tokens, u->output_tokens, u->input_tokens + u->output_tokens, FMT(u->model),
                  u->streams ? "\n\n" : "");
}

#include "cli/sink_standing.h"

enum { MAX_KEY_BYTES = 16 * 1024, MAX_HELD_BYTES = 8 * 1024 * 1024 };

static void add_field(struct buffer *key, struct slice text)
{
    buffer_add(key, slice_at(&text.len, sizeof(text.len)));
    buffer_add(key, text);
}

size_t standing_find(struct standing_reads *s, const struct message *request)
{
    struct buffer *key = &s->asked;
    key->len = 0;
    if (request->unfinished || request->omitted.len || request->trailers.count || request->cues.count ||
        request->body.len > MAX_KEY_BYTES)
        return NOT_FOUND;
    buffer_add_byte(key, request->http2 ? '2' : '1');
    struct slice fields[] = {request->method, request->scheme, request->host, request->target, request->body};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_field(key, fields[i]);
    EACH (header, request->headers) {
        add_field(key, header->name);
        add_field(key, header->value);
    }
    const size_t *index = map_get(&s->calls, buffer_slice(key));
    return index ? *index : NOT_FOUND;
}

void standing_add(struct standing_reads *s, size_t index)
{
    if (s->asked.len == 0 || s->arena.held_bytes >= MAX_HELD_BYTES)
        return;
    size_t *kept = arena_new(&s->arena, size_t);
    *kept = index;
    map_put(&s->calls, arena_copy(&s->arena, buffer_slice(&s->asked)), kept);
}

void standing_forget(struct standing_reads *s)
{
    map_free(&s->calls);
    arena_free(&s->arena);
}

void standing_free(struct standing_reads *s)
{
    standing_forget(s);
    buffer_free(&s->asked);
}

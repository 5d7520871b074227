#include "core/wire/message.h"

struct slice message_header(const struct message *m, const char *name)
{
    struct slice wanted = slice_of(name);
    if (m)
        EACH (header, m->headers)
            if (slice_equal_nocase(header->name, wanted))
                return header->value.ptr ? header->value : S("");
    return (struct slice){0};
}

void message_add_header(struct arena *arena, struct message *m, struct slice name, struct slice value)
{
    *list_push(arena, &m->headers) = (struct header){name, value};
}

struct slice message_media_type(const struct message *m)
{
    struct slice value = message_header(m, "content-type");
    return slice_trim(slice_cut(&value, ';'));
}

#define UNSHARE(arena, list) \
    do { \
        size_t size = (list).count * sizeof(*(list).items); \
        (list).items = size ? memcpy(arena_bytes(arena, size), (list).items, size) : NULL; \
        (list).capacity = (list).count; \
    } while (0)

struct message *message_borrow(struct arena *arena, const struct message *m)
{
    struct message *copy = arena_new(arena, struct message);
    *copy = *m;
    UNSHARE(arena, copy->headers);
    UNSHARE(arena, copy->trailers);
    UNSHARE(arena, copy->messages);
    UNSHARE(arena, copy->cues);
    return copy;
}

static void copy_header_texts(struct arena *arena, header_list headers)
{
    EACH (header, headers)
        *header = (struct header){arena_copy(arena, header->name), arena_copy(arena, header->value)};
}

struct message *message_copy(struct arena *arena, const struct message *m)
{
    struct message *copy = message_borrow(arena, m);
    struct slice *texts[] = {&copy->method, &copy->scheme, &copy->host,
                             &copy->target, &copy->body,   &copy->omitted};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy(arena, *texts[i]);
    copy_header_texts(arena, copy->headers);
    copy_header_texts(arena, copy->trailers);
    EACH (message, copy->messages)
        message->body = arena_copy(arena, message->body);
    return copy;
}

bool message_is_grpc(const struct message *m)
{
    struct slice type = message_media_type(m);
    return slice_equal_nocase(slice_cut(&type, '+'), S("application/grpc"));
}

bool message_is_websocket(const struct message *m)
{
    return slice_equal_nocase(message_header(m, "upgrade"), S("websocket"));
}

bool header_is_transport(struct slice name)
{
    return slice_is_one_of(name, "connection content-encoding content-length expect host http2-settings "
                                 "keep-alive proxy-connection te trailer transfer-encoding upgrade");
}

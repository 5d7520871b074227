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

static header_list copy_headers(struct arena *arena, header_list headers)
{
    header_list copy = {0};
    EACH (header, headers)
        *list_push(arena, &copy) =
            (struct header){arena_copy(arena, header->name), arena_copy(arena, header->value)};
    return copy;
}

struct message *message_copy(struct arena *arena, const struct message *m)
{
    struct message *copy = arena_new(arena, struct message);
    *copy = *m;
    struct slice *texts[] = {&copy->method, &copy->scheme, &copy->host,
                             &copy->target, &copy->body,   &copy->omitted};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy(arena, *texts[i]);
    copy->headers = copy_headers(arena, m->headers);
    copy->trailers = copy_headers(arena, m->trailers);
    return copy;
}

bool header_is_transport(struct slice name)
{
    return slice_is_one_of(name, "connection content-encoding content-length expect host http2-settings "
                                 "keep-alive proxy-connection te trailer transfer-encoding upgrade");
}

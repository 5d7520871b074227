/* HTTP/2, and so gRPC, on an nghttp2 session. */
#include "core/base/clock.h"
#include "core/net/session.h"
#include "core/wire/http1_write.h"

#include <nghttp2/nghttp2.h>

enum { MAX_STREAMS = 256, WINDOW_BYTES = 16 * 1024 * 1024, FIELD_OVERHEAD_BYTES = 32 };

struct http2_session {
    struct session session;
    nghttp2_session *peer;
    struct buffer out;
    bool broken;
};

typedef LIST(nghttp2_nv) field_list;

static nghttp2_session *peer_of(const struct dialogue *d)
{
    return ((struct http2_session *)d->session)->peer;
}

static struct dialogue *dialogue_on(nghttp2_session *peer, int32_t stream_id)
{
    return nghttp2_session_get_stream_user_data(peer, stream_id);
}

/* nghttp2 may remember the stream for longer than the dialogue lasts. */
static void detach(struct dialogue *d)
{
    nghttp2_session_set_stream_user_data(peer_of(d), d->stream_id, NULL);
    d->over = true;
}

static void abort_dialogue(struct dialogue *d)
{
    /* Clients take a cancellation for their own doing, and do not try again. */
    bool has_failed = d->mishap && (d->mishap->resets || d->mishap->breaks_off);
    nghttp2_submit_rst_stream(peer_of(d), NGHTTP2_FLAG_NONE, d->stream_id,
                              has_failed ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL);
    detach(d);
}

static int on_begin_headers(nghttp2_session *peer, const nghttp2_frame *frame, void *user)
{
    struct dialogue *d = dialogue_on(peer, frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        d = dialogue_open(user);
        d->stream_id = frame->hd.stream_id;
        nghttp2_session_set_stream_user_data(peer, d->stream_id, d);
    }
    if (d && !d->heard) {
        d->heard = arena_new(&d->arena, struct message);
        *d->heard = (struct message){
            .http2 = d->session->setup.is_server, .unfinished = true, .started_ns = clock_wall_ns()};
    }
    return 0;
}

static void take_pseudo_header(struct message *m, struct slice name, struct slice value)
{
    uint64_t status;
    if (slice_equal(name, S(":method")))
        m->method = value;
    else if (slice_equal(name, S(":authority")))
        m->host = value;
    else if (slice_equal(name, S(":path")))
        m->target = value;
    else if (slice_equal(name, S(":status")) && slice_to_u64(value, &status))
        m->status = (int)status;
}

static int on_header(nghttp2_session *peer, const nghttp2_frame *frame, const uint8_t *name, size_t name_len,
                     const uint8_t *value, size_t value_len, uint8_t flags UNUSED, void *user UNUSED)
{
    struct dialogue *d = dialogue_on(peer, frame->hd.stream_id);
    if (!d)
        return 0;
    d->head_bytes += name_len + value_len + FIELD_OVERHEAD_BYTES;
    if (d->head_bytes > MAX_HEAD_BYTES)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    struct header header = {arena_copy(&d->arena, slice_at(name, name_len)),
                            arena_copy(&d->arena, slice_at(value, value_len))};
    header_list *list = d->heard_ns ? &d->heard->trailers : &d->heard->headers;
    if (slice_starts_with(header.name, S(":")))
        take_pseudo_header(d->heard, header.name, header.value);
    else
        *list_push(&d->arena, list) = header;
    return 0;
}

static int on_frame(nghttp2_session *peer, const nghttp2_frame *frame, void *user)
{
    struct session *s = user;
    s->understood = true;
    struct dialogue *d = dialogue_on(peer, frame->hd.stream_id);
    if (!d || !d->heard || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    if (!s->setup.is_server && d->heard->status < 200) {
        d->heard = NULL;
        return 0;
    }
    if (!d->heard_ns) {
        d->heard_ns = clock_monotonic_ns();
        s->setup.events->on_head(s->setup.user, d);
    }
    if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM && !d->over)
        dialogue_hear_end(d);
    return 0;
}

static int on_data(nghttp2_session *peer, uint8_t flags UNUSED, int32_t stream_id, const uint8_t *data,
                   size_t len, void *user UNUSED)
{
    struct dialogue *d = dialogue_on(peer, stream_id);
    if (d && d->heard)
        dialogue_hear_bytes(d, slice_at(data, len));
    return 0;
}

static int on_stream_close(nghttp2_session *peer, int32_t stream_id, uint32_t code UNUSED, void *user UNUSED)
{
    struct dialogue *d = dialogue_on(peer, stream_id);
    if (d)
        detach(d);
    return 0;
}

static void add_field(struct arena *arena, field_list *fields, struct slice name, struct slice value)
{
    *list_push(arena, fields) = (nghttp2_nv){(uint8_t *)name.ptr, (uint8_t *)value.ptr, name.len, value.len};
}

static void add_fields(struct arena *arena, field_list *fields, header_list headers)
{
    EACH (header, headers)
        if (header_is_sendable(header))
            add_field(arena, fields, header->name, slice_trim(header->value));
}

static ssize_t provide_data(nghttp2_session *peer, int32_t stream_id, uint8_t *room, size_t room_len,
                            uint32_t *flags, nghttp2_data_source *source UNUSED, void *user UNUSED)
{
    struct dialogue *d = dialogue_on(peer, stream_id);
    if (!d)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    struct slice bytes = slice_head(slice_from(buffer_slice(&d->outgoing), d->sent_bytes), room_len);
    if (bytes.len)
        memcpy(room, bytes.ptr, bytes.len);
    d->sent_bytes += bytes.len;
    if (d->sent_bytes < d->outgoing.len || !d->said_all || d->script->unfinished)
        return bytes.len ? (ssize_t)bytes.len : NGHTTP2_ERR_DEFERRED;
    AUTO_ARENA struct arena scratch = {0};
    field_list trailers = {0};
    add_fields(&scratch, &trailers, d->script->trailers);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (trailers.count && nghttp2_submit_trailer(peer, stream_id, trailers.items, trailers.count) == 0)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    return (ssize_t)bytes.len;
}

static field_list head_of(struct arena *arena, const struct dialogue *d)
{
    const struct message *m = d->script;
    field_list fields = {0};
    if (d->session->setup.is_server) {
        add_field(arena, &fields, S(":status"), arena_printf(arena, "%d", m->status));
    } else {
        add_field(arena, &fields, S(":method"), m->method);
        add_field(arena, &fields, S(":scheme"), link_tls(d->session->setup.link) ? S("https") : S("http"));
        add_field(arena, &fields, S(":authority"), m->host.len ? m->host : S("localhost"));
        add_field(arena, &fields, S(":path"), m->target.len ? m->target : S("/"));
        add_field(arena, &fields, S("te"), S("trailers"));
    }
    if (m->body.len && !m->unfinished && !message_is_grpc(m) && m->cues.count == 0)
        add_field(arena, &fields, S("content-length"), arena_printf(arena, "%zu", m->body.len));
    add_fields(arena, &fields, m->headers);
    return fields;
}

static bool say_head(struct dialogue *d)
{
    const struct message *m = d->script;
    bool is_server = d->session->setup.is_server;
    bool is_whole = (m->body.len == 0 && m->trailers.count == 0 && !m->unfinished) ||
                    (is_server && slice_equal(d->heard->method, S("HEAD")));
    nghttp2_data_provider provider = {.read_callback = provide_data}, *body = is_whole ? NULL : &provider;
    AUTO_ARENA struct arena scratch = {0};
    field_list fields = head_of(&scratch, d);
    int result =
        is_server
            ? nghttp2_submit_response(peer_of(d), d->stream_id, fields.items, fields.count, body)
            : (d->stream_id = nghttp2_submit_request(peer_of(d), NULL, fields.items, fields.count, body, d));
    if (result < 0)
        abort_dialogue(d);
    return is_whole;
}

static void say_end(struct dialogue *d)
{
    nghttp2_session_resume_data(peer_of(d), d->stream_id);
}

static void say_bytes(struct dialogue *d, struct slice bytes)
{
    buffer_add(&d->outgoing, bytes);
    nghttp2_session_resume_data(peer_of(d), d->stream_id);
}

/* WebSocket over HTTP/2 is never offered, so there is no way to go on. */
static void say_message(struct dialogue *d, const struct socket_message *message UNUSED)
{
    dialogue_abort(d);
}

static void feed(struct session *s, struct slice bytes)
{
    struct http2_session *h = (struct http2_session *)s;
    if (h->broken || nghttp2_session_mem_recv(h->peer, (const uint8_t *)bytes.ptr, bytes.len) >= 0)
        return;
    h->broken = true;
    s->setup.events->on_foreign(s->setup.user);
}

static void end(struct session *s, bool orderly UNUSED)
{
    ((struct http2_session *)s)->broken = true;
}

static void flush(struct session *s)
{
    struct http2_session *h = (struct http2_session *)s;
    const uint8_t *bytes;
    for (ssize_t len; (len = nghttp2_session_mem_send(h->peer, &bytes)) > 0;)
        buffer_add(&h->out, slice_at(bytes, (size_t)len));
    link_write(s->setup.link, buffer_slice(&h->out));
    h->out.len = 0;
    if (h->broken || (!nghttp2_session_want_read(h->peer) && !nghttp2_session_want_write(h->peer)))
        link_finish(s->setup.link);
}

static void release(struct session *s)
{
    struct http2_session *h = (struct http2_session *)s;
    nghttp2_session_del(h->peer);
    buffer_free(&h->out);
}

static size_t held_bytes(const struct session *s UNUSED)
{
    enum { NGHTTP2_SESSION_BYTES = 32 * 1024 };
    return NGHTTP2_SESSION_BYTES;
}

struct session *session_http2(const struct session_setup *setup)
{
    static const struct session_ops ops = {feed,           end,   say_head, say_bytes, say_message, say_end,
                                           abort_dialogue, flush, release,  held_bytes};
    static const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
                                                      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES},
                                                      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    struct http2_session *h = must_alloc(sizeof(*h));
    session_init(&h->session, &ops, setup);
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        abort(); /* out of memory, as below */
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    if ((setup->is_server ? nghttp2_session_server_new : nghttp2_session_client_new)(&h->peer, callbacks,
                                                                                     h) != 0)
        abort();
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(h->peer, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(h->peer, NGHTTP2_FLAG_NONE, 0, WINDOW_BYTES);
    return &h->session;
}

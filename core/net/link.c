#include "core/net/link.h"

#include <openssl/err.h>

enum { READ_BYTES = 64 * 1024, RECORD_BYTES = 16 * 1024, MAX_QUEUED_BYTES = 4 * 1024 * 1024 };

struct link {
    uv_tcp_t tcp;
    uv_shutdown_t shutdown;
    const struct link_events *events;
    void *user;
    SSL *ssl;
    bool paused, finishing, secured, tls_failed;
};

struct pending_write {
    uv_write_t request;
    char bytes[];
};

static uv_stream_t *stream_of(struct link *link)
{
    return (uv_stream_t *)&link->tcp;
}

bool link_is_open(struct link *link)
{
    return link && !link->finishing && !uv_is_closing((uv_handle_t *)&link->tcp);
}

static void send_bytes(struct link *link, struct slice bytes);

/* Memory BIOs push nothing back, so they are drained after each call that may fill them. */
static void send_records(struct link *link)
{
    BIO *out = SSL_get_wbio(link->ssl);
    char *bytes;
    long len = BIO_get_mem_data(out, &bytes);
    send_bytes(link, slice_at(bytes, (size_t)len));
    (void)BIO_reset(out);
}

static void on_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    link->events->on_closed(link->user);
    SSL_free(link->ssl);
    free(link);
}

void link_close(struct link *link)
{
    if (!uv_is_closing((uv_handle_t *)&link->tcp))
        uv_close((uv_handle_t *)&link->tcp, on_closed);
}

void link_reset(struct link *link)
{
    if (!link_is_open(link) || uv_tcp_close_reset(&link->tcp, on_closed) < 0)
        link_close(link);
}

static void on_shut_down(uv_shutdown_t *request, int status UNUSED)
{
    link_close(request->handle->data);
}

void link_finish(struct link *link)
{
    if (!link_is_open(link))
        return;
    if (link->secured) {
        SSL_shutdown(link->ssl);
        send_records(link);
    }
    link->finishing = true;
    uv_read_stop(stream_of(link));
    if (uv_shutdown(&link->shutdown, stream_of(link), on_shut_down) < 0)
        link_close(link);
}

static void end_tls(struct link *link, int code)
{
    link->tls_failed = !link->secured && code == SSL_ERROR_SSL;
    link->secured = link->secured && code == SSL_ERROR_ZERO_RETURN;
    uv_read_stop(stream_of(link));
    link->events->on_end(link->user, code == SSL_ERROR_ZERO_RETURN);
}

static void receive_records(struct link *link, struct slice bytes)
{
    BIO_write(SSL_get_rbio(link->ssl), bytes.ptr, (int)bytes.len);
    while (link_is_open(link)) {
        char plain[RECORD_BYTES];
        ERR_clear_error();
        int len = link->secured ? SSL_read(link->ssl, plain, sizeof(plain)) : SSL_do_handshake(link->ssl);
        int code = SSL_get_error(link->ssl, len);
        send_records(link);
        if (len <= 0) {
            if (code != SSL_ERROR_WANT_READ)
                end_tls(link, code);
            return;
        }
        if (link->secured) {
            link->events->on_bytes(link->user, slice_at(plain, (size_t)len));
            continue;
        }
        link->secured = true;
        if (link->events->on_secured)
            link->events->on_secured(link->user);
    }
}

void link_start_tls(struct link *link, SSL *ssl, struct slice first)
{
    link->ssl = ssl;
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    receive_records(link, first);
}

SSL *link_tls(const struct link *link)
{
    return link->ssl;
}

bool link_tls_failed(const struct link *link)
{
    return link->tls_failed;
}

static void lend_buffer(uv_handle_t *handle UNUSED, size_t suggested UNUSED, uv_buf_t *buffer)
{
    static _Thread_local char bytes[READ_BYTES];
    *buffer = uv_buf_init(bytes, sizeof(bytes));
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *buffer)
{
    struct link *link = stream->data;
    if (len > 0 && link->ssl)
        receive_records(link, slice_at(buffer->base, (size_t)len));
    else if (len > 0)
        link->events->on_bytes(link->user, slice_at(buffer->base, (size_t)len));
    else if (len < 0)
        link->events->on_end(link->user, len == UV_EOF);
}

struct link *link_open(uv_loop_t *loop, int fd, const struct link_events *events, void *user)
{
    struct link *link = must_alloc(sizeof(*link));
    link->events = events;
    link->user = user;
    uv_tcp_init(loop, &link->tcp);
    link->tcp.data = link;
    uv_tcp_nodelay(&link->tcp, 1);
    bool adopted = uv_tcp_open(&link->tcp, fd) == 0;
    if (!adopted)
        close(fd);
    if (!adopted || uv_read_start(stream_of(link), lend_buffer, on_read) < 0)
        link_close(link);
    return link;
}

static void on_written(uv_write_t *request, int status UNUSED)
{
    struct link *link = request->handle->data;
    free(request);
    if (link->paused && link_is_open(link) && uv_stream_get_write_queue_size(stream_of(link)) == 0) {
        link->paused = false;
        uv_read_start(stream_of(link), lend_buffer, on_read);
    }
}

/* A failed write is not reported here: the peer may have answered before it closed, and reading will tell. */
static void send_bytes(struct link *link, struct slice bytes)
{
    if (!link_is_open(link) || bytes.len == 0)
        return;
    uv_buf_t buffer = {.base = (char *)bytes.ptr, .len = bytes.len};
    int written = uv_try_write(stream_of(link), &buffer, 1);
    bytes = slice_from(bytes, written > 0 ? (size_t)written : 0);
    if (bytes.len == 0 || (written < 0 && written != UV_EAGAIN))
        return;
    struct pending_write *pending = must_realloc(NULL, sizeof(*pending) + bytes.len);
    buffer = (uv_buf_t){.base = memcpy(pending->bytes, bytes.ptr, bytes.len), .len = bytes.len};
    if (uv_write(&pending->request, stream_of(link), &buffer, 1, on_written) < 0) {
        free(pending);
    } else if (uv_stream_get_write_queue_size(stream_of(link)) > buffer.len + MAX_QUEUED_BYTES) {
        link->paused = true;
        uv_read_stop(stream_of(link));
    }
}

void link_write(struct link *link, struct slice bytes)
{
    if (!link_is_open(link) || !link->ssl) {
        send_bytes(link, bytes);
        return;
    }
    size_t written;
    ERR_clear_error();
    if (bytes.len && link->secured && SSL_write_ex(link->ssl, bytes.ptr, bytes.len, &written))
        send_records(link);
}

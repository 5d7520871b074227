/* Joins a connection that was meant for production's database to the one inside. Both ends are in the
 * sandbox, so a bridge ends with it. */
#include "replay/sandbox/services.h"

enum { CHUNK_BYTES = 65536 };

struct side {
    uv_tcp_t socket;
    uv_write_t write; /* of what was read here. Reading waits for it, so one chunk is enough */
    uv_shutdown_t shutdown;
    struct bridge *bridge;
    struct side *other;
    bool ended;
    char chunk[CHUNK_BYTES];
};

struct bridge {
    struct side sides[2];
    size_t closed;
};

static void on_closed(uv_handle_t *handle)
{
    struct bridge *bridge = ((struct side *)handle->data)->bridge;
    if (++bridge->closed == COUNT_OF(bridge->sides))
        free(bridge);
}

static void hang_up(struct side *side)
{
    if (uv_is_closing((uv_handle_t *)&side->socket))
        return;
    uv_close((uv_handle_t *)&side->socket, on_closed);
    uv_close((uv_handle_t *)&side->other->socket, on_closed);
}

static void lend_chunk(uv_handle_t *handle, UNUSED size_t wanted, uv_buf_t *chunk)
{
    *chunk = uv_buf_init(((struct side *)handle->data)->chunk, CHUNK_BYTES);
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *chunk);

static void on_written(uv_write_t *write, int status)
{
    struct side *side = write->data;
    if (status < 0 || uv_read_start((uv_stream_t *)&side->socket, lend_chunk, on_read) < 0)
        hang_up(side);
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *chunk)
{
    struct side *side = stream->data;
    uv_stream_t *other = (uv_stream_t *)&side->other->socket;
    if (len == 0)
        return;
    uv_read_stop(stream);
    side->ended = len < 0;
    uv_buf_t read = {chunk->base, len > 0 ? (size_t)len : 0};
    bool goes_on =
        len > 0 ? uv_write(&side->write, other, &read, 1, on_written) == 0
                : len == UV_EOF && !side->other->ended && uv_shutdown(&side->shutdown, other, NULL) == 0;
    if (!goes_on)
        hang_up(side);
}

void bridge_start(uv_loop_t *loop, int one, int other)
{
    struct bridge *bridge = must_alloc(sizeof(*bridge));
    const int fds[] = {one, other};
    bool started = true;
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        struct side *side = &bridge->sides[i];
        side->bridge = bridge;
        side->other = &bridge->sides[1 - i];
        uv_tcp_init(loop, &side->socket);
        side->socket.data = side->write.data = side;
        if (uv_tcp_open(&side->socket, fds[i]) < 0) {
            close(fds[i]);
            started = false;
        }
        started = started && uv_tcp_nodelay(&side->socket, 1) == 0 &&
                  uv_read_start((uv_stream_t *)&side->socket, lend_chunk, on_read) == 0;
    }
    if (!started)
        hang_up(&bridge->sides[0]);
}

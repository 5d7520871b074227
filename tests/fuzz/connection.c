/*
 * Whatever a peer sends over a real socket, our end closes once the peer has, and leaves nothing behind. The
 * first byte picks what our end is, and marks part the rest into writes.
 */
#include "core/net/net.h"
#include "core/store/io.h"
#include "tests/support/fuzz.h"

#include <errno.h>

#define MARK S("\xf5\xf5")

/* The peer never reads, so all that is said to it must fit the socket's buffer. */
enum { MAX_INPUT_BYTES = 8192 };

enum role { WEB_SERVER, MAIL_SERVER, HTTP1_CLIENT, HTTP2_CLIENT, SOCKET_CLIENT, ROLE_COUNT };

static int listen_on_loopback(struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof(*address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens = bind(fd, (struct sockaddr *)address, len) == 0 && listen(fd, 1) == 0 &&
                   getsockname(fd, (struct sockaddr *)address, &len) == 0;
    assert(listens);
    return fd;
}

/* Returns our end. libFuzzer's timer may interrupt a call, and the connection is made all the same. */
static int connect_peer(int peer)
{
    static struct sockaddr_in address;
    static int listener = -1;
    if (listener < 0)
        listener = listen_on_loopback(&address);
    bool connected = setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
                     (connect(peer, (struct sockaddr *)&address, sizeof(address)) == 0 || errno == EINTR);
    assert(connected);
    return (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

static void speak_and_leave(uv_loop_t *loop, int peer, struct slice rest)
{
    for (; rest.len; slice_skip(&rest, MARK)) {
        struct slice piece = slice_head(rest, slice_find(rest, MARK));
        rest = slice_from(rest, piece.len);
        (void)send(peer, piece.ptr, piece.len, MSG_NOSIGNAL);
        uv_run(loop, UV_RUN_NOWAIT);
    }
    shutdown(peer, SHUT_WR);
}

/* An echo, in the request's own kind of stream. One under /open never ends. */
static const struct message *on_request(void *user UNUSED, struct message *request, struct arena *arena)
{
    assert(request->method.len && request->host.len && request->scheme.len);
    assert(!request->omitted.len || !request->body.len);
    if (slice_equal(request->target, S("/drop")))
        return NULL;
    struct message *response = arena_new(arena, struct message);
    *response = (struct message){.status = message_is_websocket(request) ? 101 : 200,
                                 .body = arena_copy(arena, slice_head(request->body, 256)),
                                 .unfinished = slice_starts_with(request->target, S("/open"))};
    if (message_media_type(request).len)
        message_add_header(arena, response, S("content-type"), message_media_type(request));
    if (message_is_grpc(request))
        *list_push(arena, &response->trailers) = (struct header){S("grpc-status"), S("0")};
    if (response->status == 101) {
        *list_push(arena, &response->messages) = (struct socket_message){SOCKET_TEXT, 0, S("hello")};
        *list_push(arena, &response->cues) = (struct cue){.after = 1};
    }
    return response;
}

static void on_refused(void *user UNUSED, struct slice address, const char *what)
{
    assert(address.len && what[0]);
}

static bool is_duplex(void *user UNUSED, const struct message *request)
{
    return request->target.len % 2;
}

static void serve(uv_loop_t *loop, int peer, enum role role, struct slice input)
{
    static const struct server_events events = {on_request, on_refused, is_duplex};
    struct server *server = server_new(loop, &events, NULL);
    server_accept(server, connect_peer(peer), "shop.test", role == MAIL_SERVER ? 25 : 80);
    speak_and_leave(loop, peer, input);
    uv_run(loop, UV_RUN_DEFAULT);
    server_free(server);
}

static void ask(uv_loop_t *loop, int peer, enum role role, struct slice input)
{
    AUTO_ARENA struct arena arena = {0};
    struct message request = {.method = S("POST"), .host = S("agent.test"), .target = S("/chat")};
    if (role == SOCKET_CLIENT) {
        request.method = S("GET");
        message_add_header(&arena, &request, S("upgrade"), S("websocket"));
        *list_push(&arena, &request.messages) = (struct socket_message){SOCKET_TEXT, 0, S("hello")};
    } else {
        request.body = S("hello");
    }
    struct fetch *fetch = fetch_start(loop, connect_peer(peer), &request,
                                      (struct fetch_options){.http2 = role == HTTP2_CLIENT});
    speak_and_leave(loop, peer, input);
    while (!fetch_is_done(fetch) && uv_run(loop, UV_RUN_ONCE))
        continue;
    assert(fetch_is_done(fetch));
    const struct message *response = fetch_finish(fetch, &arena);
    assert(!response || response->status >= 200 || response->status == 101);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || size > MAX_INPUT_BYTES)
        return 0;
    signal(SIGPIPE, SIG_IGN);
    uv_loop_t loop;
    uv_loop_init(&loop);
    AUTO_CLOSE int peer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    enum role role = data[0] % ROLE_COUNT;
    (role <= MAIL_SERVER ? serve : ask)(&loop, peer, role, slice_at(data + 1, size - 1));
    uv_run(&loop, UV_RUN_DEFAULT);
    bool is_empty = uv_loop_close(&loop) == 0;
    assert(is_empty);
    return 0;
}

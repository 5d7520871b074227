#include "core/net/pages.h"

#include "core/base/thread.h"
#include "core/net/link.h"
#include "core/wire/url.h"

#include <errno.h>

/* After each answer, so that a client which never stops asking cannot take a core. */
enum { REST_MS = 5 };

struct client {
    struct pages *pages;
    struct link *link;
    struct buffer request;
    size_t seat;
    bool answered;
};

struct pages {
    struct listener *listener;
    page_writer *write_page;
    pthread_t thread;
    uv_loop_t loop;
    uv_async_t stop;
    struct client *seats[PAGES_MAX_CLIENTS]; /* taken in turn, so that a newcomer unseats the oldest */
    size_t arrivals;
};

bool pages_gather(struct buffer *request, struct slice bytes)
{
    size_t searched = request->len;
    buffer_add(request, slice_head(bytes, PAGES_MAX_REQUEST_BYTES + 1 - request->len));
    /* What follows the head is cut off, or the answer would depend on whether it had arrived yet. */
    struct slice head = buffer_slice(request);
    for (size_t i = searched; i < head.len; i++) {
        struct slice so_far = slice_head(head, i + 1);
        if (slice_ends_with(so_far, S("\n\r\n")) || slice_ends_with(so_far, S("\n\n"))) {
            request->len = so_far.len;
            return true;
        }
    }
    return head.len > PAGES_MAX_REQUEST_BYTES;
}

void pages_answer(struct slice request, page_writer *write_page, struct buffer *response)
{
    struct slice lines = request, rest = slice_cut_line(&lines);
    struct slice method = slice_cut(&rest, ' '), target = slice_cut(&rest, ' ');
    bool is_head = slice_equal(method, S("HEAD"));
    AUTO_BUFFER struct buffer body = {0};
    int status = request.len > PAGES_MAX_REQUEST_BYTES        ? 431
                 : !slice_starts_with(rest, S("HTTP/1."))     ? 400
                 : !is_head && !slice_equal(method, S("GET")) ? 405
                                                              : write_page(target_path(target), &body);
    buffer_printf(response,
                  "HTTP/1.1 %d %s\r\ncontent-type: text/plain; version=0.0.4; charset=utf-8\r\n"
                  "content-length: %zu\r\nallow: GET, HEAD\r\nx-content-type-options: nosniff\r\n"
                  "connection: close\r\n\r\n",
                  status, status == 200 ? "OK" : "Not OK", body.len);
    buffer_add(response, is_head ? S("") : buffer_slice(&body));
}

static void answer(struct client *c)
{
    AUTO_BUFFER struct buffer response = {0};
    pages_answer(buffer_slice(&c->request), c->pages->write_page, &response);
    c->answered = true;
    link_write(c->link, buffer_slice(&response));
    link_finish(c->link);
    uv_sleep(REST_MS);
}

static void on_bytes(void *user, struct slice bytes)
{
    struct client *c = user;
    if (c->answered)
        link_close(c->link);
    else if (pages_gather(&c->request, bytes))
        answer(c);
}

static void on_end(void *user, bool orderly UNUSED)
{
    struct client *c = user;
    link_finish(c->link);
}

static void on_closed(void *user)
{
    struct client *c = user;
    if (c->pages->seats[c->seat] == c)
        c->pages->seats[c->seat] = NULL;
    buffer_free(&c->request);
    free(c);
}

static void unseat(struct pages *pages, size_t seat)
{
    if (pages->seats[seat])
        link_close(TAKE(pages->seats[seat])->link);
}

static void on_connection(void *user, const struct listener *listener UNUSED, int fd)
{
    static const struct link_events events = {on_bytes, on_end, on_closed};
    struct pages *pages = user;
    struct client *c = must_alloc(sizeof(*c));
    *c = (struct client){pages, .seat = pages->arrivals++ % PAGES_MAX_CLIENTS};
    unseat(pages, c->seat);
    pages->seats[c->seat] = c;
    c->link = link_open(&pages->loop, fd, &events, c);
}

static void on_stop(uv_async_t *stop)
{
    struct pages *pages = stop->data;
    for (size_t seat = 0; seat < PAGES_MAX_CLIENTS; seat++)
        unseat(pages, seat);
    listener_close(pages->listener);
    uv_close((uv_handle_t *)stop, NULL);
}

static void *serve(void *user)
{
    struct pages *pages = user;
    uv_run(&pages->loop, UV_RUN_DEFAULT);
    uv_loop_close(&pages->loop);
    return NULL;
}

struct pages *pages_start(struct listener *listener, page_writer *write_page, struct error *err)
{
    struct pages *pages = must_alloc(sizeof(*pages));
    *pages = (struct pages){listener, write_page, .stop.data = pages};
    errno = -uv_loop_init(&pages->loop);
    if (errno) {
        error_set_errno(err, "cannot serve %s", listener->address);
        free(pages);
        return NULL;
    }
    uv_async_init(&pages->loop, &pages->stop, on_stop);
    listener_start(listener, &pages->loop, on_connection, pages);
    if (!thread_start(&pages->thread, serve, pages, err)) {
        on_stop(&pages->stop);
        serve(pages);
        free(TAKE(pages));
    }
    return pages;
}

void pages_stop(struct pages *pages)
{
    if (!pages)
        return;
    uv_async_send(&pages->stop);
    pthread_join(pages->thread, NULL);
    free(pages);
}

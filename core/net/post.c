#include "core/net/post.h"

#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/net/net.h"
#include "core/wire/url.h"

enum { TICK_MS = 50 };

static struct slice basic_authorization(struct arena *arena, struct slice user_info)
{
    struct slice user = url_decode(arena, slice_cut(&user_info, ':'), URL_PATH);
    struct slice password = url_decode(arena, user_info, URL_PATH);
    AUTO_BUFFER struct buffer header = {0};
    buffer_add(&header, S("Basic "));
    base64_encode(&header, arena_printf(arena, "%.*s:%.*s", FMT(user), FMT(password)));
    return buffer_move(&header, arena);
}

bool post_target_read(struct arena *arena, struct slice url, struct post_target *to, struct error *err)
{
    url = slice_trim(url);
    for (size_t i = 0; i < url.len; i++)
        if ((uint8_t)url.ptr[i] <= ' ' || (uint8_t)url.ptr[i] >= 0x7F)
            return fail(err, "character %zu of the URL must be percent-encoded", i + 1);
    struct slice rest = slice_cut(&url, '#'), scheme = slice_cut(&rest, ':');
    if (!slice_is_one_of(scheme, "http https") || !slice_skip(&rest, S("//")))
        return fail(err, "the URL does not start with https:// or http://");
    rest = arena_copy(arena, rest);
    struct slice authority = slice_head(rest, strcspn(rest.ptr, "/?")),
                 path = slice_from(rest, authority.len);
    size_t at = slice_find_last_byte(authority, '@');
    *to = (struct post_target){
        .tls = scheme.len == strlen("https"),
        .authority = slice_from(authority, at == NOT_FOUND ? 0 : at + 1),
        .target = arena_printf(arena, "%s%.*s", slice_starts_with(path, S("/")) ? "" : "/", FMT(path)),
        .authorization = at == NOT_FOUND ? S("") : basic_authorization(arena, slice_head(authority, at)),
    };
    struct slice host = host_without_port(to->authority), port = slice_from(to->authority, host.len);
    uint64_t number = to->tls ? 443 : 80;
    if (port.len &&
        (!slice_skip(&port, S(":")) || !slice_to_u64(port, &number) || !number || number > UINT16_MAX))
        return fail(err, "the URL's port is not a number from 1 to 65535");
    if (slice_ends_with(host, S("]")) && slice_skip(&host, S("[")))
        host.len--;
    to->host = arena_copy(arena, host).ptr;
    to->port = arena_printf(arena, "%u", (unsigned)number).ptr;
    return host.len || fail(err, "the URL names no host");
}

static void wake(uv_timer_t *timer UNUSED)
{
}

static struct post_result conclude(struct fetch *fetch, struct arena *arena)
{
    const char *problem = fetch_was_misheard(fetch) ? "TLS failed: its certificate must be valid for its "
                                                      "name, from an authority that this machine trusts"
                          : fetch_is_done(fetch)    ? "it hung up without an answer"
                                                    : "it did not answer in time";
    const struct message *response = fetch_finish(fetch, arena);
    if (!response)
        return (struct post_result){.problem = problem};
    uint64_t seconds;
    return (struct post_result){response->status, NULL,
                                slice_to_u64(message_header(response, "retry-after"), &seconds) ? seconds
                                                                                                : 0};
}

int post_dial(const struct post_target *to, const char **problem)
{
    return relay_dial(&(struct relay_plan){.host = to->host, .port = to->port}, problem);
}

struct post_result post_json(const struct post_target *to, int socket, struct slice json, int64_t timeout_ns,
                             const _Atomic bool *given_up)
{
    AUTO_CLOSE int fd = socket;
    uv_loop_t loop;
    if (*given_up || uv_loop_init(&loop) != 0)
        return (struct post_result){.problem = "no request could be begun"};
    AUTO_ARENA struct arena arena = {0};
    struct message request = {.method = S("POST"), .host = to->authority, .target = to->target, .body = json};
    message_add_header(&arena, &request, S("content-type"), S("application/json"));
    message_add_header(&arena, &request, S("user-agent"), S("understudy"));
    if (to->authorization.len)
        message_add_header(&arena, &request, S("authorization"), to->authorization);
    uv_timer_t tick;
    uv_timer_init(&loop, &tick);
    uv_timer_start(&tick, wake, TICK_MS, TICK_MS);
    struct fetch *fetch = fetch_start(&loop, take_fd(&fd), &request,
                                      (struct fetch_options){.tls = to->tls, .verified_name = to->host});
    for (int64_t end_ns = clock_monotonic_ns() + timeout_ns;
         !fetch_is_done(fetch) && !*given_up && clock_monotonic_ns() < end_ns;)
        uv_run(&loop, UV_RUN_ONCE);
    struct post_result result = conclude(fetch, &arena);
    uv_close((uv_handle_t *)&tick, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return result;
}

#include "replay/live/route.h"

#include "core/wire/url.h"

/* A provider's usual key is sent to its own domain, or to a URL that the user gave, and nowhere else. */
static const struct provider {
    struct slice domain;
    const char *key_env;
    bool has_tenants; /* anyone can own a name under it, so it must also be in the recording */
} providers[] = {
    {S_INIT("api.openai.com"), "OPENAI_API_KEY"},
    {S_INIT("api.anthropic.com"), "ANTHROPIC_API_KEY"},
    {S_INIT("generativelanguage.googleapis.com"), "GEMINI_API_KEY"},
    {S_INIT(".openai.azure.com"), "AZURE_OPENAI_API_KEY", true},
};

struct url {
    bool tls;
    struct slice authority, path;
};

static bool parse_url(const char *text, struct url *url)
{
    struct slice rest = slice_of(text), scheme = slice_cut(&rest, ':');
    url->tls = slice_equal_nocase(scheme, S("https"));
    if (!slice_skip(&rest, S("//")) || (!url->tls && !slice_equal_nocase(scheme, S("http"))))
        return false;
    url->authority = slice_head(rest, slice_find_byte(rest, '/'));
    url->path = slice_from(rest, url->authority.len);
    url->path.len -= slice_ends_with(url->path, S("/"));
    return url->authority.len && !strpbrk(text, "@?# ");
}

bool route_url_is_valid(const char *url)
{
    return parse_url(url, &(struct url){0});
}

static const struct provider *provider_of(struct slice name)
{
    for (const struct provider *p = providers; p < providers + COUNT_OF(providers); p++)
        if (p->has_tenants ? slice_ends_with_nocase(name, p->domain) : slice_equal_nocase(name, p->domain))
            return p;
    return NULL;
}

static const struct message *recorded_model_call(const struct agent_case *recorded, struct slice host)
{
    EACH (turn, recorded->turns)
        EACH (call, turn->calls)
            if (call->kind == CALL_MODEL && slice_equal_nocase(call->request->host, host))
                return call->request;
    return NULL;
}

enum key_style { KEY_BEARER, KEY_ANTHROPIC, KEY_GOOGLE, KEY_AZURE };

static const struct {
    struct slice header;
    const char *prefix, *usual_env;
} key_styles[] = {
    [KEY_BEARER] = {S_INIT("authorization"), "Bearer ", "OPENAI_API_KEY"},
    [KEY_ANTHROPIC] = {S_INIT("x-api-key"), "", "ANTHROPIC_API_KEY"},
    [KEY_GOOGLE] = {S_INIT("x-goog-api-key"), "", "GEMINI_API_KEY"},
    [KEY_AZURE] = {S_INIT("api-key"), "", "AZURE_OPENAI_API_KEY"},
};

/* The real key goes where the agent put its dummy. */
static enum key_style key_style_of(const struct message *request)
{
    for (enum key_style style = KEY_ANTHROPIC; style < COUNT_OF(key_styles); style++)
        if (message_header(request, key_styles[style].header.ptr).len)
            return style;
    struct slice query = target_query(request->target);
    return slice_starts_with(query, S("key=")) || slice_contains(query, S("&key=")) ? KEY_GOOGLE : KEY_BEARER;
}

bool route_find(const struct live_options *options, const struct agent_case *recorded,
                const struct message *request, struct arena *arena, struct live_host *route)
{
    struct slice name = host_without_port(request->host);
    const struct live_host *own = &(struct live_host){0}, *all = &options->all;
    EACH (host, options->hosts)
        if (slice_equal_nocase(slice_of(host->name), request->host) ||
            slice_equal_nocase(slice_of(host->name), name))
            own = host;
    const struct provider *provider = provider_of(name);
    const struct message *before = recorded_model_call(recorded, request->host);
    /* Left to itself, the candidate could reach any server by calling it a model. */
    if (!own->live_model &&
        !(all->live_model && (all->url || before || (provider && !provider->has_tenants))))
        return false;
    *route = *own;
    route->url = all->url ? all->url : own->url;
    /* A key that was named for no host in particular does not follow the candidate to a new provider. */
    if (all->key_env && (all->url || (!own->key_env && (before || own->live_model))))
        route->key_env = all->key_env;
    if (!route->key_env)
        route->key_env = provider     ? provider->key_env
                         : route->url ? key_styles[key_style_of(request)].usual_env
                                      : NULL;
    if (host_is_priced(all)) {
        route->input_price = all->input_price;
        route->output_price = all->output_price;
    }
    if (!route->url && before && !provider)
        route->url =
            arena_printf(arena, "%s://%.*s", slice_equal(before->scheme, S("http")) ? "http" : "https",
                         FMT(before->host))
                .ptr;
    else if (!route->url)
        route->url = arena_printf(arena, "https://%.*s", FMT(own->name ? slice_of(own->name) : name)).ptr;
    return route_url_is_valid(route->url);
}

/* A base URL's "/v1" takes the place of the agent's own. */
static struct slice target_under(struct arena *arena, struct slice base, struct slice target)
{
    struct slice path = target_path(target), query = target_query(target);
    struct slice version = arena_printf(arena, "/%.*s/", FMT(target_last_segment(base)));
    size_t repeated = base.len ? slice_find(path, version) : NOT_FOUND;
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, base);
    buffer_add(&out, repeated == NOT_FOUND ? path : slice_from(path, repeated + version.len - 1));
    char separator = '?';
    for (struct slice name, value; form_next(&query, &name, &value);) {
        if (slice_is_one_of(name, "alt api-version beta")) {
            buffer_printf(&out, "%c%.*s=%.*s", separator, FMT(name), FMT(value));
            separator = '&';
        }
    }
    return buffer_move(&out, arena);
}

void route_plan(const struct live_host *route, const struct message *request, struct arena *arena,
                struct relay_plan *plan)
{
    struct url url = {0};
    parse_url(route->url, &url);
    struct message *sent = arena_new(arena, struct message);
    *sent = (struct message){.method = S("POST"),
                             .host = url.authority,
                             .target = target_under(arena, url.path, request->target),
                             .body = request->body};
    EACH (header, request->headers)
        if (slice_is_one_of(header->name, "accept anthropic-beta anthropic-version openai-beta user-agent"))
            message_add_header(arena, sent, header->name, header->value);
    message_add_header(arena, sent, S("content-type"), S("application/json"));
    message_add_header(arena, sent, S("accept-encoding"), S("identity"));
    struct slice key = slice_trim(slice_of(route->key_env ? getenv(route->key_env) : NULL));
    enum key_style style = key_style_of(request);
    if (key.len)
        message_add_header(arena, sent, key_styles[style].header,
                           arena_printf(arena, "%s%.*s", key_styles[style].prefix, FMT(key)));
    struct slice host = host_without_port(url.authority), port = slice_from(url.authority, host.len + 1);
    if (slice_skip(&host, S("[")))
        host = slice_cut(&host, ']');
    *plan = (struct relay_plan){.host = arena_copy(arena, host).ptr,
                                .port = port.len  ? arena_copy(arena, port).ptr
                                        : url.tls ? "443"
                                                  : "80",
                                .tls = url.tls,
                                .request = sent,
                                .secret = key};
}

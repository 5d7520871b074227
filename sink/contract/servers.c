/* The host names and base paths of a contract's servers. */
#include "core/wire/url.h"
#include "sink/contract/model.h"

enum { MAX_URLS_OF_A_SERVER = 64, MAX_VARIABLES = 16, MAX_HOSTS = 256, LONGEST_URL = 2048 };

static void add_host(struct contract *contract, struct slice authority)
{
    size_t at = slice_find_last_byte(authority, '@');
    struct slice name = host_without_port(at == NOT_FOUND ? authority : slice_from(authority, at + 1));
    EACH (known, contract->hosts)
        if (slice_equal_nocase(*known, name))
            return;
    if (name.len && !slice_contains(name, S("{")) && contract->hosts.count < MAX_HOSTS)
        *list_push(&contract->arena, &contract->hosts) = arena_copy(&contract->arena, name);
}

static void add_url(struct contract *contract, struct slice url)
{
    size_t slashes = slice_find(url, S("//"));
    if (slashes != NOT_FOUND && slashes == slice_find_byte(url, '/'))
        url = slice_from(url, slashes + 2);
    else
        slashes = NOT_FOUND;
    struct slice first = slice_head(url, slice_find_byte(url, '/'));
    /* "api.shop.test/v1" is a relative path by the standard, and a host by intent. */
    bool has_host = slashes != NOT_FOUND || slice_starts_with(first, S("{")) ||
                    (slice_contains(first, S(".")) && is_alpha(first.ptr[first.len - 1]));
    if (has_host)
        add_host(contract, first);
    add_base(contract, has_host || slice_equal(first, S(".")) ? slice_from(url, first.len) : url);
}

struct expansion {
    struct contract *contract;
    struct arena scratch;
    const struct json *variables;
    size_t urls;
};

static void expand(struct expansion *e, struct slice done, struct slice rest, unsigned depth);

static void expand_with(struct expansion *e, struct slice done, struct slice value, struct slice rest,
                        unsigned depth)
{
    if (e->urls < MAX_URLS_OF_A_SERVER)
        expand(e, arena_printf(&e->scratch, "%.*s%.*s", FMT(done), FMT(slice_head(value, LONGEST_URL))), rest,
               depth + 1);
}

static void expand(struct expansion *e, struct slice done, struct slice rest, unsigned depth)
{
    bool has_variable = depth < MAX_VARIABLES && slice_contains(rest, S("{"));
    struct slice literal = has_variable ? slice_cut(&rest, '{') : rest;
    done = arena_printf(&e->scratch, "%.*s%.*s", FMT(done), FMT(literal));
    if (!has_variable) {
        e->urls++;
        add_url(e->contract, done);
        return;
    }
    const struct json *variable = json_get(e->variables, arena_copy(&e->scratch, slice_cut(&rest, '}')).ptr);
    const struct json *preset = json_get(variable, "default"), *choices = json_get(variable, "enum");
    if (preset)
        expand_with(e, done, json_text(&e->scratch, preset), rest, depth);
    EACH_JSON (choice, choices)
        if (!preset || !slice_equal(choice->raw, preset->raw))
            expand_with(e, done, json_text(&e->scratch, choice), rest, depth);
    if (!json_first(choices)) /* then it may be anything, and stays a variable */
        expand_with(e, done, S("{}"), rest, depth);
}

void read_servers(struct contract *contract, const struct json *servers)
{
    EACH_JSON (server, servers) {
        struct expansion e = {contract, .variables = json_get(server, "variables")};
        struct slice url =
            json_text(&e.scratch, server->type == JSON_STRING ? server : json_get(server, "url"));
        expand(&e, S(""), slice_head(slice_trim(url), LONGEST_URL), 0);
        arena_free(&e.scratch);
    }
}

void read_swagger_server(struct contract *contract, const struct json *root)
{
    struct slice host = json_text(&contract->arena, json_get(root, "host"));
    if (slice_contains(host, S("/")))
        add_url(contract, host);
    else
        add_host(contract, host);
    add_base(contract, json_text(&contract->arena, json_get(root, "basePath")));
}

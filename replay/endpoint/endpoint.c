#include "replay/endpoint/endpoint.h"

#include "core/wire/dialect.h"
#include "replay/live/route.h"

bool endpoint_check(const struct endpoint *endpoint, const char *role, struct error *err)
{
    if (!endpoint->url && !endpoint->model && !endpoint->key_env)
        return true;
    if (!endpoint->url || !endpoint->model || !endpoint->model[0]) {
        error_set(err, "a %s needs both --%s-url and --%s-model", role, role, role);
        return fail_hint(err, "write them as --%s-url http://localhost:11434/v1 --%s-model NAME", role, role);
    }
    if (!route_url_is_valid(endpoint->url)) {
        error_set(err, "--%s-url is no base URL", role);
        return fail_hint(err, "give http or https, a host and a path, with no user, password or query");
    }
    struct slice key = slice_trim(slice_of(endpoint->key_env ? getenv(endpoint->key_env) : NULL));
    if (!endpoint->key_env || (key.len && !slice_contains(key, S("\n")) && !slice_contains(key, S("\r"))))
        return true;
    error_set(err, "the variable that --%s-key-env names holds no key", role);
    return fail_hint(err, "give the variable's name, not the key, and set it to one line");
}

static struct message request_for(struct arena *arena, const struct endpoint *endpoint,
                                  const struct question *question)
{
    AUTO_BUFFER struct buffer body = {0};
    buffer_add_byte(&body, '{');
    json_write_member(&body, "model", slice_of(endpoint->model));
    buffer_printf(&body, ",\"seed\":%u,\"messages\":[{\"role\":\"system\"",
                  (unsigned)(question->seed & INT32_MAX));
    json_write_member(&body, "content", question->instruction);
    buffer_add(&body, S("},{\"role\":\"user\""));
    json_write_member(&body, "content", question->text);
    buffer_add(&body, S("}]}"));
    const char *path = strchr(strstr(endpoint->url, "//") + 2, '/');
    return (struct message){.target = path && path[1] ? S("/chat/completions") : S("/v1/chat/completions"),
                            .body = buffer_move(&body, arena)};
}

static const struct message *exchange(struct arena *arena, const struct relay_plan *plan,
                                      const struct question *question, const char **problem)
{
    int fd = relay_dial(plan, problem);
    if (fd < 0)
        return NULL;
    struct fetch *fetch = fetch_start(question->loop, fd, plan->request,
                                      (struct fetch_options){.tls = plan->tls, .verified_name = plan->host});
    while (!fetch_is_done(fetch) && question->wait(question->user))
        continue;
    bool misheard = fetch_was_misheard(fetch);
    const struct message *response = fetch_finish(fetch, arena);
    *problem = misheard ? "TLS failed: its certificate must be valid for its name, and trusted here"
               : !response || response->unfinished ? "it gave no whole answer within --timeout"
                                                   : NULL;
    return *problem ? NULL : response;
}

struct endpoint_answer endpoint_ask(const struct endpoint *endpoint, struct arena *arena,
                                    const struct question *question)
{
    struct message request = request_for(arena, endpoint, question);
    struct relay_plan plan;
    route_plan(&(struct live_host){.url = endpoint->url, .key_env = endpoint->key_env}, &request, arena,
               &plan);
    struct endpoint_answer answer = {.request = plan.request, .key = plan.secret};
    answer.response = exchange(arena, &plan, question, &answer.problem);
    if (answer.response && answer.response->status != 200)
        answer.problem = arena_printf(arena, "it answered with status %d", answer.response->status).ptr;
    else if (answer.response)
        answer.text = slice_trim(model_reply_read(arena, answer.response).text);
    return answer;
}

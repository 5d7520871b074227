#include "replay/user/voice.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "core/wire/dialect.h"
#include "replay/live/route.h"

enum { SPARE_BYTES = 400, GROWTH = 3 };

#define INSTRUCTION \
    "You reword one message that a customer sends to a support desk. Keep its meaning and its language. " \
    "Add no fact, request, promise or number, and leave none out. Answer with the message alone."

bool voice_check(const struct voice *voice, struct error *err)
{
    if (!voice->url && !voice->model && !voice->key_env)
        return true;
    if (!voice->url || !voice->model) {
        error_set(err, "a voice needs both --voice-url and --voice-model");
        return fail_hint(err, "write them as --voice-url http://localhost:11434/v1 --voice-model NAME");
    }
    if (!route_url_is_valid(voice->url)) {
        error_set(err, "--voice-url is no base URL");
        return fail_hint(err, "give http or https, a host and a path, with no user, password or query");
    }
    struct slice key = slice_trim(slice_of(voice->key_env ? getenv(voice->key_env) : NULL));
    if (!voice->key_env || (key.len && !slice_contains(key, S("\n")) && !slice_contains(key, S("\r"))))
        return true;
    error_set(err, "the variable that --voice-key-env names holds no key");
    return fail_hint(err, "give the variable's name, not the key, and set it to one line");
}

/* So "7" is in neither "17" nor "7.50". */
static bool has_whole(struct slice text, struct slice part)
{
    for (size_t from = 0, at; (at = slice_find(slice_from(text, from), part)) != NOT_FOUND; from += at + 1) {
        size_t start = from + at, end = start + part.len;
        bool runs_in = start > 0 && is_alnum(text.ptr[start - 1]) && is_alnum(part.ptr[0]);
        bool runs_on = end < text.len && is_alnum(text.ptr[end]) && is_alnum(part.ptr[part.len - 1]);
        if (!runs_in && !runs_on)
            return true;
    }
    return false;
}

/* Digits, with the points and commas between them. Empty at the end. */
static struct slice next_number(struct slice *rest)
{
    while (rest->len && !is_digit(rest->ptr[0]))
        *rest = slice_from(*rest, 1);
    size_t len = 0;
    while (len < rest->len &&
           (is_digit(rest->ptr[len]) || ((rest->ptr[len] == '.' || rest->ptr[len] == ',') &&
                                         len + 1 < rest->len && is_digit(rest->ptr[len + 1]))))
        len++;
    struct slice number = slice_head(*rest, len);
    *rest = slice_from(*rest, len);
    return number;
}

static bool has_numbers_of(struct slice text, struct slice other)
{
    for (struct slice wanted; (wanted = next_number(&other)).len;) {
        struct slice rest = text, found;
        do
            found = next_number(&rest);
        while (found.len && !slice_equal(found, wanted));
        if (!found.len)
            return false;
    }
    return true;
}

const char *voice_objection(const struct user_line *line, struct slice worded)
{
    if (!worded.len || !utf8_is_valid(worded) || slice_find_byte(worded, '\0') != NOT_FOUND)
        return "its answer held no text";
    if (worded.len > line->words.len * GROWTH + SPARE_BYTES)
        return "it said far more than the script";
    EACH (fact, line->facts)
        if (has_whole(line->words, *fact) ? !has_whole(worded, *fact) : !slice_contains(worded, *fact))
            return "it lost a fact";
    return has_numbers_of(worded, line->words) && has_numbers_of(line->words, worded) ? NULL
                                                                                      : "it changed a number";
}

/* Nothing that the agent said is in it, so a candidate can neither steer the voice nor send through it. */
static struct message request_for(struct arena *arena, const struct voice *voice,
                                  const struct user_line *line, uint64_t seed)
{
    AUTO_BUFFER struct buffer task = {0}, body = {0};
    buffer_add(&task, S(INSTRUCTION));
    if (line->persona.len)
        buffer_printf(&task, "\nThe customer's manner: %.*s", FMT(line->persona));
    EACH (fact, line->facts)
        buffer_printf(&task, "\nKeep exactly as written: %.*s", FMT(*fact));
    buffer_add_byte(&body, '{');
    json_write_member(&body, "model", slice_of(voice->model));
    buffer_printf(&body, ",\"seed\":%u,\"messages\":[{\"role\":\"system\"", (unsigned)(seed & INT32_MAX));
    json_write_member(&body, "content", buffer_slice(&task));
    buffer_add(&body, S("},{\"role\":\"user\""));
    json_write_member(&body, "content", line->words);
    buffer_add(&body, S("}]}"));
    const char *path = strchr(strstr(voice->url, "//") + 2, '/');
    return (struct message){.target = path && path[1] ? S("/chat/completions") : S("/v1/chat/completions"),
                            .body = buffer_move(&body, arena)};
}

static const struct message *ask(struct agent *agent, struct arena *arena, const struct relay_plan *plan,
                                 const char **problem)
{
    int fd = relay_dial(plan, problem);
    if (fd < 0)
        return NULL;
    struct fetch *fetch = fetch_start(&agent->loop, fd, plan->request,
                                      (struct fetch_options){.tls = plan->tls, .verified_name = plan->host});
    int64_t deadline_ns = clock_monotonic_ns() + agent->options->turn_timeout_ns;
    while (!fetch_is_done(fetch) && agent_wait(agent, deadline_ns))
        continue;
    bool misheard = fetch_was_misheard(fetch);
    const struct message *response = fetch_finish(fetch, arena);
    *problem = misheard ? "TLS failed: its certificate must be valid for its name, and trusted here"
               : !response || response->unfinished ? "it gave no whole answer within --timeout"
                                                   : NULL;
    return *problem ? NULL : response;
}

struct slice voice_line(struct agent *agent, struct arena *arena, const struct user_line *line, uint64_t seed,
                        const char **problem)
{
    const struct voice *voice = &agent->options->voice;
    AUTO_ARENA struct arena scratch = {0};
    struct message request = request_for(&scratch, voice, line, seed);
    struct relay_plan plan;
    route_plan(&(struct live_host){.url = voice->url, .key_env = voice->key_env}, &request, &scratch, &plan);
    const struct message *response = ask(agent, &scratch, &plan, problem);
    if (!response)
        return line->words;
    struct slice worded = slice_trim(model_reply_read(&scratch, response).text);
    if (response->status != 200)
        *problem = arena_printf(arena, "it answered with status %d", response->status).ptr;
    else if (plan.secret.len && slice_contains(worded, plan.secret) &&
             !slice_contains(line->words, plan.secret))
        *problem = "it quoted its key";
    else
        *problem = voice_objection(line, worded);
    return *problem ? line->words : arena_copy(arena, worded);
}

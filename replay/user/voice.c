#include "replay/user/voice.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "replay/endpoint/endpoint.h"

enum { SPARE_BYTES = 400, GROWTH = 3 };

#define INSTRUCTION \
    "You reword one message that a customer sends to a support desk. Keep its meaning and its language. " \
    "Add no fact, request, promise or number, and leave none out. Answer with the message alone."

static struct endpoint endpoint_of(const struct voice *voice)
{
    return (struct endpoint){voice->url, voice->model, voice->key_env};
}

bool voice_check(const struct voice *voice, struct error *err)
{
    struct endpoint endpoint = endpoint_of(voice);
    return endpoint_check(&endpoint, "voice", err);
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
static struct slice instruction_for(struct arena *arena, const struct user_line *line)
{
    AUTO_BUFFER struct buffer task = {0};
    buffer_add(&task, S(INSTRUCTION));
    if (line->persona.len)
        buffer_printf(&task, "\nThe customer's manner: %.*s", FMT(line->persona));
    EACH (fact, line->facts)
        buffer_printf(&task, "\nKeep exactly as written: %.*s", FMT(*fact));
    return buffer_move(&task, arena);
}

struct waiting {
    struct agent *agent;
    int64_t deadline_ns;
};

static bool serve_agent(void *user)
{
    struct waiting *w = user;
    if (!w->deadline_ns)
        w->deadline_ns = clock_monotonic_ns() + w->agent->options->turn_timeout_ns;
    return agent_wait(w->agent, w->deadline_ns);
}

struct slice voice_line(struct agent *agent, struct arena *arena, const struct user_line *line, uint64_t seed,
                        const char **problem)
{
    AUTO_ARENA struct arena scratch = {0};
    struct endpoint endpoint = endpoint_of(&agent->options->voice);
    struct question question = {.instruction = instruction_for(&scratch, line),
                                .text = line->words,
                                .seed = seed,
                                .loop = &agent->loop,
                                .wait = serve_agent,
                                .user = &(struct waiting){agent}};
    struct endpoint_answer answer = endpoint_ask(&endpoint, &scratch, &question);
    if (answer.problem)
        *problem = arena_copy(arena, slice_of(answer.problem)).ptr;
    else if (answer.key.len && slice_contains(answer.text, answer.key) &&
             !slice_contains(line->words, answer.key))
        *problem = "it quoted its key";
    else
        *problem = voice_objection(line, answer.text);
    return *problem ? line->words : arena_copy(arena, answer.text);
}

#include "replay/user/speaker.h"

#include "core/base/clock.h"
#include "replay/user/voice.h"
#include "replay/waiting.h"

#define PERSON_POLL_NS (20 * NS_PER_MS)

static struct slice script_source(const struct turn *turn)
{
    return message_header(turn->request, SCRIPT_HEADER);
}

void speaker_init(struct play *play, struct agent_case *recorded)
{
    struct speaker *speaker = &play->speaker;
    bool is_person = play->agent->options->person;
    if (!is_person && !play->scenario->user)
        return;
    speaker->source = recorded;
    if (!is_person)
        speaker->user = user_new(&play->candidate->arena, play->scenario->user, recorded->trial.seed);
    turn_list roomy = {.capacity = recorded->turns.count + (is_person ? PERSON_MAX_TURNS : USER_MAX_TURNS)};
    roomy.items = arena_array(&recorded->arena, struct turn, roomy.capacity);
    EACH (turn, recorded->turns) {
        roomy.items[roomy.count++] = *turn;
        speaker->has_spoken = speaker->has_spoken || script_source(turn).len;
    }
    recorded->turns = roomy;
}

/* The user's answer to the first `turns` of the candidate. */
static bool answer(struct play *play, size_t turns, struct user_line *line)
{
    AUTO_ARENA struct arena scratch = {0};
    struct heard heard = {.world = play->agent->options->world};
    if (turns) {
        const struct turn *last = &play->candidate->turns.items[turns - 1];
        heard.words = talk_reply(&scratch, &play->scenario->talk, last->response);
        heard.calls = last->calls.items;
        heard.call_count = last->calls.count;
    }
    return user_answer(play->speaker.user, &heard, line);
}

static void warn(struct play *play, struct slice sentence)
{
    *list_push(&play->candidate->arena, &play->candidate->verdict->warnings) = sentence;
}

static bool hear_user(struct play *play, struct user_line *line)
{
    struct agent_case *candidate = play->candidate;
    if (play->speaker.has_spoken || !answer(play, candidate->turns.count, line))
        return false;
    const char *problem = NULL;
    if (play->agent->options->voice.url)
        line->words = voice_line(play->agent, &candidate->arena, line, candidate->trial.seed, &problem);
    if (problem)
        warn(play, arena_printf(&candidate->arena, "turn %zu has the script's words and not the voice's: %s",
                                candidate->turns.count + 1, problem));
    return true;
}

static bool hear_person(struct play *play, struct slice *words)
{
    const struct person_at_keys *person = play->agent->options->person;
    while (person->listen(person->user, play->candidate, words)) {
        if (words->len)
            return true;
        /* Time spent thinking counts neither as the case's processor time nor towards its budget. */
        sandbox_renew_cpu_time(play->agent->sandbox);
        agent_wait(play->agent, clock_monotonic_ns() + PERSON_POLL_NS);
        if (play->agent->exit[0] || is_runaway(play))
            return break_down(play, "ended");
        if (play->agent->abandoned)
            break;
    }
    return false;
}

bool speaker_add_turn(struct play *play)
{
    struct agent_case *source = play->speaker.source;
    struct user_line line = {0};
    if (!source || !(play->speaker.user ? hear_user(play, &line) : hear_person(play, &line.words)) ||
        source->turns.count == source->turns.capacity)
        return false;
    struct arena *arena = &source->arena;
    struct message *request =
        message_copy(arena, talk_request(arena, &play->scenario->talk, line.words, play->candidate->turns));
    /* A turn may take over the headers of the one before. */
    header_list headers = request->headers;
    request->headers = (header_list){0};
    EACH (header, headers)
        if (!slice_equal_nocase(header->name, S(SCRIPT_HEADER)))
            message_add_header(arena, request, header->name, header->value);
    if (line.source.len)
        message_add_header(arena, request, S(SCRIPT_HEADER), arena_copy(arena, line.source));
    list_push(arena, &source->turns)->request = request;
    return true;
}

/* Walks the script beside turns that were said before, so that a run fails again as it failed then. */
static bool retrace(struct play *play)
{
    struct user_line line;
    size_t turns = 0;
    EACH (turn, play->candidate->turns) {
        struct slice said = script_source(turn);
        if (said.len && !(answer(play, turns, &line) && slice_equal(line.source, said))) {
            warn(play, arena_printf(&play->candidate->arena,
                                    "the user would no longer say turn %zu, so its script was not checked: "
                                    "replay the scenario's own file for that",
                                    turns + 1));
            return false;
        }
        turns++;
    }
    answer(play, turns, &line);
    return true;
}

void speaker_conclude(struct play *play)
{
    /* To have got through the script is no pass by itself. */
    if (play->speaker.user && (!play->speaker.has_spoken || retrace(play)))
        user_report(play->speaker.user, play->scenario->expect, play->candidate);
}

void speaker_keep_responses(struct agent_case *source, const struct agent_case *candidate)
{
    size_t played = 0;
    EACH (turn, source->turns) {
        if (!turn->request || played == candidate->turns.count)
            continue;
        const struct message *response = candidate->turns.items[played++].response;
        if (script_source(turn).len && !turn->response && response && response->status < 400 &&
            !response->unfinished)
            turn->response = message_borrow(&source->arena, response);
    }
}

/*
 * What the files of this folder share: turns, calls and cases while they are held.
 *
 * A call notes, as it begins, the turns that could have made it. If that leaves no question it moves to its
 * turn as it ends. Otherwise it waits until those turns have answered, when there is most to go by, and
 * is then placed by its content. A turn joins its case as it ends, since the response may be the first to
 * name it.
 */
#pragma once

#include "capture/cases/agenda.h"
#include "capture/cases/cases.h"
#include "capture/cases/departures.h"
#include "capture/cases/spans.h"
#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/case/catalog.h"
#include "core/case/conversation.h"

#include <sys/queue.h>
#include <xxhash.h>

/* A call this soon after an answer may still be that turn's. */
#define AFTERMATH_NS (2 * NS_PER_SECOND)
/* A turn that goes on working after its answer is taken to be done after this long without a call. */
#define WORK_PAUSE_NS (30 * NS_PER_SECOND)
/* How long a call, or a settled case, waits for a rival turn to end. */
#define RIVAL_WAIT_NS (60 * NS_PER_SECOND)
/* What takes longer than this is a subscription or a hang, and nothing waits for it. */
#define LONGEST_WAIT_NS (600 * NS_PER_SECOND)

enum { TRACE_ID_BYTES = 16, CASE_ID_BYTES = 8, MAX_AGENT_ADDRESSES = 256, PROBE_ROUTE_SLOTS = 64 };

/* In place of the counter that says why an exchange is left out. */
#define KEPT CASES_turns

/* The turns that came with one trace id. */
struct trace {
    uint8_t id[TRACE_ID_BYTES];
    size_t turns;
    struct held_turn *newest; /* NULL once that one is gone */
};

/* What a call's candidates have in their favour. */
enum lead {
    LEAD_TRACE,     /* they have its trace id */
    LEAD_BUSY,      /* they were at work as it began */
    LEAD_AFTERMATH, /* none was, but they had only just answered */
};

struct held_call {
    struct exchange *exchange; /* NULL once it is decided */
    uint64_t serial;
    int64_t began_ns;
    bool ended;
    enum call_kind kind; /* once ended */
    size_t bytes;
    bool no_room;       /* it is shed as it ends, and the turns that may have made it have a gap */
    bool is_partial;    /* its connection was shed, or it could not be read for lack of memory */
    bool unknown_trace; /* it has a trace id that no turn had */
    bool is_late;       /* it has the trace id of a turn that had answered and seemed done */
    enum lead lead;
    struct reading *reading; /* once ended, if its content may be needed */
    bool is_waiting;
    TAILQ_ENTRY(held_call) link;
    size_t candidates_done; /* so many are known to have finished */
    size_t references;      /* one for each candidate, and one until it has ended */
    size_t candidate_count;
    struct held_turn *candidates[];
};

struct placed_call {
    struct call call;
    uint64_t serial;
    struct reading *reading;
    bool uncontested; /* no earlier call of its turn can be missing */
    bool refused;     /* as in struct exchange */
};

enum turn_phase { TURN_OPEN, TURN_WORKING, TURN_IN_AFTERMATH, TURN_DONE };

enum history { HISTORY_UNREAD, HISTORY_EMPTY, HISTORY_UNSEEN };

struct held_turn {
    struct arena arena; /* holds the turn itself, its calls, and its messages once it has ended */
    size_t bytes;
    uint64_t serial;
    struct message *request, *response;
    struct endpoint client;
    struct trace *trace;
    struct held_case *owner; /* once it has ended */

    enum turn_phase phase;
    TAILQ_ENTRY(held_turn) link; /* in the list of its phase */
    bool worked_on;              /* it was ever TURN_WORKING */
    int64_t started_ns, ended_ns;
    int64_t active_ns; /* the last sure sign of work */
    int64_t placed_ns; /* when the call last given to it ended */

    LIST(struct placed_call) calls;
    LIST(struct held_call *) claims; /* every call that it is or was a candidate for */
    bool contested;                  /* one of them had another candidate too */
    bool has_gap, has_uncertain_call;
    bool confused; /* it may have another's model call, or lack its own */
    struct trail *trail;
    enum cases_counter left_out;
    bool is_poll;  /* it asks after what an earlier turn issued */
    bool finished; /* a poll has said that its work is over */
    LIST(struct handle *) handles;
    struct held_turn *previous; /* in its conversation; set as it ends */

    bool request_searched;
    struct conversation_mark request_mark;

    size_t calls_read; /* in search of `history` */
    enum history history;
    uint64_t history_hash;
};

TAILQ_HEAD(turn_list, held_turn);

/* What decides which cases leave first when the memory is full. */
enum stature {
    STATURE_USUAL,
    STATURE_LARGE,
    STATURE_BARE /* one turn and no call */,
    STATURE_ONE_TURN,
    STATURE_COUNT
};

struct held_case {
    struct appointment appointment; /* first, so that one leads to the other */
    struct agent_case *c;           /* its arena holds this struct */
    uint64_t id;
    bool has_handles; /* a later turn may lead back to it, even if it has no name */
    LIST(struct held_turn *) turns;
    slice_list names; /* of its conversation; none for a turn on its own */
    struct conversation_mark wider_name;
    int64_t active_ns;
    size_t bytes, filed_bytes; /* of its turns, now and when it was filed by stature */
    enum stature stature;
    TAILQ_ENTRY(held_case) among_alike;
    bool named_by_client; /* its first request already had the id */
    bool resumed;         /* an earlier part was handed over or shed */
};

/* Evidence about where conversations begin. */
struct beginnings {
    uint64_t *gone; /* ids of cases that were handed over or shed; newer ones push older ones out */
    struct opening *openings;
    bool server_names_them;
    bool history_is_sent; /* a later turn's first model request has held the earlier turns */
};

/* The times at which something went unseen. */
struct blind_spots {
    struct spans lost_turns, lost_calls, undecrypted;
    uint8_t agent_addresses[MAX_AGENT_ADDRESSES][16];
    size_t agent_address_count;
};

struct cases {
    struct cases_options options;
    int64_t now_ns;
    uint64_t serial;
    size_t held_bytes;

    struct turn_list turns[TURN_DONE]; /* by phase, oldest first */
    size_t turns_in_aftermath;
    int64_t turns_changed_ns; /* when one last began or ended */
    int64_t untraced_call_ns; /* when a call last began that no trace id led to a turn */
    TAILQ_HEAD(, held_call) waiting;
    struct map waiting_by_serial;
    bool works_while_waiting; /* a turn has made a call while its model had yet to answer */
    struct map traces;
    bool passes_traces_on; /* a call has had its turn's trace id */
    bool answers_early;    /* a turn has gone on working after an answer other than 202 */
    bool calls_late;       /* a late call was more than telemetry */
    bool writes_under_no_turn;

    uint64_t probe_routes[PROBE_ROUTE_SLOTS]; /* hashes of the calls that health checks make */

    struct map by_name, by_wider_name, handles;
    struct agenda agenda;
    TAILQ_HEAD(, held_case) by_stature[STATURE_COUNT]; /* the longest unchanged first; none of the usual */
    size_t stature_bytes[STATURE_COUNT];

    struct agent_case *strays; /* calls without a turn, gathered into a case */
    uint64_t strays_id;
    int64_t strays_due_ns;
    size_t stray_bytes;

    struct catalog catalog;
    struct beginnings beginnings;
    struct departures departures;
    struct blind_spots blind_spots;
    struct counter counters[CASES_COUNTER_COUNT];
};

static inline uint64_t hash_on(uint64_t hash, struct slice text)
{
    return XXH3_64bits_withSeed(text.ptr, text.len, hash);
}

static inline void tally(struct cases *cases, enum cases_counter counter)
{
    cases->counters[counter].value++;
}

static inline bool is_full(const struct cases *cases)
{
    return cases->held_bytes > cases->options.max_held_bytes;
}

static inline bool is_too_much_for_a_case(const struct cases *cases, size_t bytes)
{
    return cases->options.max_case_bytes && bytes > cases->options.max_case_bytes;
}

/* An open turn cannot be cut, so it takes no more calls. */
static inline bool turn_is_overgrown(const struct cases *cases, const struct held_turn *turn)
{
    return !turn->owner && is_too_much_for_a_case(cases, turn->bytes);
}

/* Makes the turn answer for bytes that are held. */
static inline void turn_charge(struct held_turn *turn, size_t bytes)
{
    turn->bytes += bytes;
    if (turn->owner)
        turn->owner->bytes += bytes;
}

/* Times come from files, and may be anything. */
static inline int64_t time_after(int64_t time_ns, int64_t wait_ns)
{
    return time_ns > INT64_MAX - wait_ns ? INT64_MAX : time_ns + wait_ns;
}

static inline bool has_passed(const struct cases *cases, int64_t wait_ns, int64_t since_ns)
{
    return cases->now_ns >= time_after(since_ns, wait_ns);
}

/*
 * Bytes that waited behind a missing packet are reported late. Whether this request, only now reported, was
 * already there at `event_ns`. The margin is for a head that came in several packets.
 */
static inline bool was_overtaken(const struct message *request, int64_t event_ns)
{
    return event_ns > time_after(request->started_ns, NS_PER_MS);
}

static inline bool is_probe(const struct held_turn *turn)
{
    return turn->left_out == CASES_turn_health_check;
}

static inline bool only_asks(const struct message *request)
{
    return slice_is_one_of(request->method, "GET HEAD OPTIONS");
}

/* Agents make a call right after the turn arrives or the previous call returns. */
static inline int64_t last_event_before(const struct held_turn *turn, int64_t time_ns)
{
    return turn->placed_ns > turn->started_ns && turn->placed_ns <= time_ns ? turn->placed_ns
                                                                            : turn->started_ns;
}

/* turns.c */
struct held_turn *turn_begin(struct cases *cases, const struct exchange *exchange);
void turn_end(struct cases *cases, struct held_turn *turn, struct exchange *exchange);
void turn_set_phase(struct cases *cases, struct held_turn *turn, enum turn_phase phase);
/* Notes that the turn is surely at work. */
void turn_touch(struct cases *cases, struct held_turn *turn);
/* Moves on the turns whose time in their phase is over. */
void turns_age(struct cases *cases);
/* Takes the turn out of every list. Its arena is then the caller's. */
void turn_forget(struct cases *cases, struct held_turn *turn);

/* late.c. `id` is the call's trace id, if it has one. */
bool call_is_late(const struct cases *cases, const struct held_call *call, const uint8_t id[TRACE_ID_BYTES]);
/* For a case that leaves before its time. */
void doubt_if_calls_may_follow(struct cases *cases, struct held_case *held);

/* trace_id.c */
bool trace_id_read(const struct cases *cases, const struct message *request, uint8_t id[TRACE_ID_BYTES]);

/* filters.c: the first two give KEPT, or the reason to leave it out. */
enum cases_counter filter_turn(const struct cases *cases, const struct message *request);
enum cases_counter filter_call(const struct cases *cases, const struct message *request);
bool is_health_check(const struct message *request);
bool is_in_sample(const struct cases *cases, uint64_t id);
/* Whether what is kept of it could mislead. Its turns must be in order. */
bool case_is_cut_by_filter(const struct cases *cases, const struct held_case *held);

/* handles.c */
struct ties {
    struct held_turn *earlier; /* the turn that this one leads back to, or NULL */
    struct slice cookie;       /* the first that its response sets */
    struct slice opening;      /* the same for every turn of a conversation that sends its history */
    uint64_t history;          /* what the next such turn will show, or 0 */
};

/* Of a turn that has ended. If it names its conversation, only jobs matter. Borrows from `arena`. */
struct ties handles_read(struct cases *cases, struct arena *arena, const struct held_turn *turn,
                         bool is_named);
/* Once the turn has joined its case. */
void handles_issue(struct cases *cases, struct arena *arena, struct held_turn *turn, const struct ties *ties);
void handles_forget(struct cases *cases, struct held_turn *turn);
void handles_note_departure(struct cases *cases, const struct held_turn *turn);
/* Whether it sends a cookie of a conversation that left early, which is then remembered for longer. */
bool handles_lead_to_departed(struct cases *cases, const struct message *request);
/* The turn that issued what this request asks after, or NULL. */
struct held_turn *handles_find_job(const struct cases *cases, const struct message *request);
/* The same, or the one that set its cookie. */
struct held_turn *handles_find_issuer(const struct cases *cases, const struct message *request);
enum job_state { JOB_UNKNOWN, JOB_RUNNING, JOB_OVER };
/* What the answer to a poll says. `response` may be NULL. */
enum job_state job_state_read(const struct message *response);

/* candidates.c */
struct held_call *call_begin(struct cases *cases, struct exchange *exchange);
void call_end(struct cases *cases, struct held_call *call, struct exchange *exchange);
/* Whether to hold the turn because a call that may be its own cannot be decided yet. */
bool turn_awaits_calls(const struct cases *cases, const struct held_turn *turn);
/* Decides what calls the turn may have made, and gives up its claim to those that are still open. */
void turn_close_claims(struct cases *cases, struct held_turn *turn);

/* A stream that is opened in order to be told things, as MCP's is, may never end. */
bool call_is_subscription(const struct held_call *call);

/* waiting.c */
void waiting_add(struct cases *cases, struct held_call *call);
void waiting_remove(struct cases *cases, struct held_call *call);
/* Decides the calls that have nothing more to wait for. */
void waiting_decide_ripe(struct cases *cases);
/* Decides every call up to and including this one. */
void waiting_decide_through(struct cases *cases, const struct held_call *call);

/* content.c */
struct shortlist {
    size_t count;  /* at least one */
    bool evidence; /* the call points to them; otherwise the others were only ruled out */
};

/* Moves the candidates that best explain the call to the front. */
struct shortlist content_narrow(struct cases *cases, struct held_call *call);

/* twins.c: which of the first `count` candidates gets the call, if each of the others can have a twin of it.
 */
struct held_turn *twins_share_out(const struct cases *cases, struct held_call *call, size_t count);

/* placement.c: both take the exchange off a call that has ended. */
void call_decide(struct cases *cases, struct held_call *call);
void call_shed(struct cases *cases, struct held_call *call);
bool call_is_sign_of_work(const struct held_turn *turn, const struct held_call *call);

/* conversations.c */
void conversation_join(struct cases *cases, struct held_turn *turn);
struct held_turn *conversation_previous_turn(const struct cases *cases, struct held_turn *turn);
bool conversation_has_open_turn(struct cases *cases, const struct held_case *held);
/* Before it leaves early: what follows must not pass for a new conversation. */
void conversation_note_departure(struct cases *cases, const struct held_case *held);
void conversation_forget(struct cases *cases, struct held_case *held);
/* Gives `c` an id for want of a conversation, from where and when its first exchange began. */
uint64_t name_case_alone(struct cases *cases, struct agent_case *c, struct endpoint client,
                         int64_t started_ns);

/* settle.c */
void schedule_case(struct cases *cases, struct held_case *held);
void add_stray_call(struct cases *cases, const struct held_call *call);
void settle_due_cases(struct cases *cases);
void settle_all_cases(struct cases *cases);
enum fate { HAND_OVER, CUT /* handed over though it goes on */, SHED };
void let_go(struct cases *cases, struct held_case *held, enum fate fate);
void let_strays_go(struct cases *cases);

/* room.c */
bool case_is_overgrown(const struct cases *cases, const struct held_case *held);
/* After it has grown. */
void room_refile(struct cases *cases, struct held_case *held);
void room_remove(struct cases *cases, struct held_case *held);
/* Hands over or sheds cases until the rest fit in memory. False if open turns alone fill it. */
bool make_room(struct cases *cases);

/* beginnings.c */
void beginnings_read_history(struct beginnings *beginnings, struct held_turn *turn);
void beginnings_note_gone(struct beginnings *beginnings, uint64_t case_id);
bool beginnings_was_gone(const struct beginnings *beginnings, uint64_t case_id);
bool beginning_is_missing(const struct beginnings *beginnings, const struct held_case *held);
void beginnings_free(struct beginnings *beginnings);

/* blind_spots.c */
void agent_address_add(struct blind_spots *spots, struct endpoint host);
/* False only on evidence: a doubt too many is better than one too few. */
bool may_be_from_agent(const struct blind_spots *spots, struct endpoint client);
bool is_inbound(const struct blind_spots *spots, struct endpoint client, struct endpoint server);
/* The case's turns must be in order. */
bool case_has_gap(const struct blind_spots *spots, const struct held_case *held);
bool case_has_undecrypted_call(const struct blind_spots *spots, const struct held_case *held);
void blind_spots_free(struct blind_spots *spots);

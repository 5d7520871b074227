#include "cli/notify.h"

#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/thread.h"
#include "core/net/post.h"

#define COUNTERS(X) \
    X(sent, "notices reached the webhook", NULL) \
    X(retries, "times a notice was posted again", NULL) \
    X(failed, "notices were refused by the webhook, or could not reach it", "check the webhook and its URL") \
    X(dropped, "notices were not sent, because too many were waiting", "read the run, which has every case") \
    X(abandoned, "notices were still waiting at the end", "read the run, which has every case")

#define AS_INDEX(name, meaning, fix) COUNT_##name,
#define AS_ROW(name, meaning, fix) {#name, meaning, fix},

enum { COUNTERS(AS_INDEX) COUNTER_COUNT };
enum { MAX_WAITING = 100, BURST = 10, MAX_ATTEMPTS = 3, MAX_RETRY_AFTER_SECONDS = 30 };

#define PACE_NS NS_PER_SECOND /* what Slack allows a webhook, past a short burst */
#define FIRST_RETRY_NS (250 * NS_PER_MS)
#define ANSWER_NS (10 * NS_PER_SECOND)
#define FLUSH_NS (3 * NS_PER_SECOND)
#define JOIN_NS (500 * NS_PER_MS)
#define COMPLAINT_NS (60 * NS_PER_SECOND)

struct notifier {
    struct arena arena;
    struct post_target target;
    /* The owner's. */
    pthread_t thread;
    bool has_thread;
    struct counter shown[COUNTER_COUNT];
    /* The sender's. */
    int64_t paced_ns, quiet_until_ns;
    /* Under the lock. A notice stays in the ring while it is being sent. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct buffer ring[MAX_WAITING];
    uint64_t queued, settled;
    struct counter counters[COUNTER_COUNT];
    _Atomic bool given_up, is_dialing;
};

/* `--notify "$HOOK"` leaves the URL under a name that the candidate may inherit. */
static void forget_variables_with(struct slice url)
{
    AUTO_ARENA struct arena scratch = {0};
    slice_list names = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (slice_contains(slice_of(*entry), url))
            *list_push(&scratch, &names) = arena_copy(&scratch, slice_at(*entry, strcspn(*entry, "=")));
    EACH (name, names)
        unsetenv(name->ptr);
}

bool notifier_open(char *typed, struct notifier **opened, struct error *err)
{
    struct slice url = slice_trim(slice_of(typed ? typed : getenv(NOTIFY_VARIABLE)));
    if (!typed && !url.len)
        return true;
    struct notifier *n = must_alloc(sizeof(*n));
    *n = (struct notifier){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .counters = {COUNTERS(AS_ROW)}};
    if (!post_target_read(&n->arena, url, &n->target, err)) {
        notifier_free(n);
        error_prefix(err, "%s", typed ? "--notify" : NOTIFY_VARIABLE);
        return fail_hint(err, "give the webhook's whole URL, such as https://hooks.example/services/TOKEN");
    }
    /* A bare origin is no secret, and may be the start of a URL that the candidate needs. */
    if (n->target.target.len > 1 || n->target.authorization.len)
        forget_variables_with(url);
    unsetenv(NOTIFY_VARIABLE);
    if (typed)
        memset(typed, '*', strlen(typed)); /* any user can read a command line */
    *opened = n;
    return true;
}

/* With the lock held. False once the time has come. */
static bool await_change(struct notifier *n, int64_t until_ns)
{
    struct timespec until = timespec_of(until_ns);
    return clock_monotonic_ns() < until_ns &&
           pthread_cond_clockwait(&n->changed, &n->lock, CLOCK_MONOTONIC, &until) == 0;
}

/* With the lock held. Waits at least `delay_ns`, and for as long as the rate demands. */
static bool await_turn(struct notifier *n, int64_t delay_ns)
{
    int64_t ready_ns = clock_monotonic_ns() + delay_ns, allowed_ns = n->paced_ns - (BURST - 1) * PACE_NS;
    n->paced_ns = (n->paced_ns > ready_ns ? n->paced_ns : ready_ns) + PACE_NS;
    while (!n->given_up && await_change(n, allowed_ns > ready_ns ? allowed_ns : ready_ns))
        continue;
    return !n->given_up;
}

static void complain(struct notifier *n, struct post_result result)
{
    int64_t now_ns = clock_monotonic_ns();
    if (n->given_up || now_ns < n->quiet_until_ns)
        return;
    n->quiet_until_ns = now_ns + COMPLAINT_NS;
    flockfile(stderr);
    progress_clear();
    if (result.status)
        print_styled(stderr, STYLE_WARNING, "cannot notify the webhook: it answered %d", result.status);
    else
        print_styled(stderr, STYLE_WARNING, "cannot notify the webhook: %s", result.problem);
    fputc('\n', stderr);
    funlockfile(stderr);
}

static bool may_pass(int status)
{
    return status == 0 || status == 408 || status == 429 || status >= 500;
}

/* With the lock held, but for while it posts. */
static bool deliver(struct notifier *n, struct slice json)
{
    int64_t delay_ns = 0;
    for (unsigned attempt = 1; await_turn(n, delay_ns); attempt++) {
        n->counters[COUNT_retries].value += attempt > 1;
        n->is_dialing = true;
        pthread_mutex_unlock(&n->lock);
        struct post_result result = {0};
        int fd = post_dial(&n->target, &result.problem);
        n->is_dialing = false;
        if (fd >= 0)
            result = post_json(&n->target, fd, json, ANSWER_NS, &n->given_up);
        bool sent = result.status / 100 == 2,
             is_last = sent || attempt == MAX_ATTEMPTS || !may_pass(result.status);
        if (is_last && !sent)
            complain(n, result);
        pthread_mutex_lock(&n->lock);
        if (is_last)
            return sent;
        delay_ns =
            result.retry_after_seconds
                ? (int64_t)min_size(result.retry_after_seconds, MAX_RETRY_AFTER_SECONDS) * NS_PER_SECOND
                : FIRST_RETRY_NS * attempt * attempt;
    }
    return false;
}

static void *send_all(void *user)
{
    struct notifier *n = user;
    pthread_mutex_lock(&n->lock);
    while (!n->given_up) {
        if (n->settled == n->queued) {
            pthread_cond_wait(&n->changed, &n->lock);
            continue;
        }
        bool sent = deliver(n, buffer_slice(&n->ring[n->settled % MAX_WAITING]));
        if (n->given_up)
            break; /* it is counted as abandoned */
        n->counters[sent ? COUNT_sent : COUNT_failed].value++;
        n->settled++;
        pthread_cond_broadcast(&n->changed);
    }
    pthread_mutex_unlock(&n->lock);
    return NULL;
}

void notifier_send(struct notifier *n, struct slice json)
{
    struct error err;
    n->has_thread = n->has_thread || thread_start(&n->thread, send_all, n, &err);
    pthread_mutex_lock(&n->lock);
    if (!n->has_thread) {
        n->counters[COUNT_failed].value++;
    } else if (n->queued - n->settled == MAX_WAITING) {
        n->counters[COUNT_dropped].value++;
    } else {
        struct buffer *slot = &n->ring[n->queued++ % MAX_WAITING];
        slot->len = 0;
        buffer_add(slot, json);
        pthread_cond_broadcast(&n->changed);
    }
    pthread_mutex_unlock(&n->lock);
}

void notifier_finish(struct notifier *n)
{
    int64_t until_ns = clock_monotonic_ns() + FLUSH_NS;
    pthread_mutex_lock(&n->lock);
    while (!n->given_up && n->settled < n->queued && await_change(n, until_ns))
        continue;
    n->given_up = true;
    n->counters[COUNT_abandoned].value = n->queued - n->settled;
    pthread_cond_broadcast(&n->changed);
    pthread_mutex_unlock(&n->lock);
}

struct counters notifier_counters(struct notifier *n)
{
    pthread_mutex_lock(&n->lock);
    memcpy(n->shown, n->counters, sizeof(n->shown));
    pthread_mutex_unlock(&n->lock);
    return (struct counters){n->shown, COUNTER_COUNT};
}

void notifier_free(struct notifier *n)
{
    if (!n)
        return;
    notifier_finish(n);
    /* A look-up of the name cannot be interrupted. The process is ending, and need not wait for it;
     * but it must not end under a thread that is within OpenSSL. */
    struct timespec until = timespec_of(clock_wall_ns() + JOIN_NS);
    if (n->has_thread && pthread_timedjoin_np(n->thread, NULL, &until) != 0) {
        if (n->is_dialing) {
            pthread_detach(n->thread);
            return;
        }
        pthread_join(n->thread, NULL);
    }
    for (size_t i = 0; i < MAX_WAITING; i++)
        buffer_free(&n->ring[i]);
    arena_free(&n->arena);
    free(n);
}

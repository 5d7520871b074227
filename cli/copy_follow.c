/* The stream keeps each part until its whole case is stored, so the copy on our disk may die with us. */
#include "cli/copy_follow.h"

#include "cli/copy_hold.h"
#include "cli/copy_written.h"
#include "cli/fingerprint.h"
#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/terminal.h"
#include "core/base/clock.h"

/* So many cases may be unsynced, and as many more synced before the server has heard so. */
enum { BATCH_CASES = RECALLED_MESSAGES / 4 };

#define LOOK_EVERY_NS (100 * NS_PER_MS)

const struct option_def follow_options[] = {
    {.name = "follow",
     .type = OPTION_FLAG,
     .field = offsetof(struct follow_args, follow),
     .help = "Keep taking cases from a stream as they come, and join each conversation once it is quiet"},
    {.name = "settle",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct follow_args, settle_ns),
     .preset = "10m",
     .help = "With --follow: how long to wait for another part of a conversation"},
    {.name = "hold-size",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct follow_args, hold_bytes),
     .preset = "1G",
     .help = "With --follow: the most disk for parts that wait. Past it, the oldest are written early"},
    {0},
};

#define FOLLOW_COUNTERS(X) \
    X(parts_joined, "parts were joined into whole conversations", NULL) \
    X(turns_repeated, "turns were in more than one part, and were kept once", NULL) \
    X(parts_stored_before, "parts came again after they had been stored, and were not stored twice", NULL) \
    X(cases_late, "cases came after other parts of their conversation had been written, and carry a doubt", \
      "raise --settle") \
    X(cases_written_early, "conversations were written before they were quiet, to make room", \
      "raise --hold-size, or lower --settle")

#define AS_INDEX(name, meaning, fix) FOLLOW_##name,
#define AS_ROW(name, meaning, fix) {#name, meaning, fix},
enum { FOLLOW_COUNTERS(AS_INDEX) FOLLOW_COUNTER_COUNT };

struct follower {
    const struct follow_setup *setup;
    struct feeding feeding;
    struct hold hold;
    struct written *written;
    struct counter counters[FOLLOW_COUNTER_COUNT];
    /* A conversation is not quiet while its next part may be waiting in the stream. */
    int64_t caught_up_ns;         /* we have every part that was sent before this */
    int64_t goal_ns, look_due_ns; /* it becomes `goal_ns`... */
    uint64_t goal_taken;          /* ...once so many have been taken in all */
    uint64_t fewest_with_others;  /* since they last held none */
    int64_t others_since_ns;      /* when that last fell */
    size_t written_since_look;
    bool has_all, has_warned_of_others;
};

static struct counters counters_of(const struct follower *f)
{
    return (struct counters){f->counters, FOLLOW_COUNTER_COUNT};
}

static bool write_case(struct follower *f, struct agent_case *c, const struct held_part *parts, size_t count,
                       struct error *err)
{
    c->part_receipts = (slice_list){0};
    AUTO_BUFFER struct buffer identity = {0};
    for (size_t i = 0; i < count; i++) {
        *list_push(&c->arena, &c->part_receipts) = receipt_id(parts[i].receipt);
        buffer_add(&identity, receipt_id(parts[i].receipt));
    }
    f->counters[FOLLOW_cases_late].value += written_mark_if_late(f->written, c);
    while (!store_append_once(f->feeding.writer, c, buffer_slice(&identity), err))
        if (!feeding_outlasts(&f->feeding, err))
            return false;
    written_note(f->written, c);
    f->written_since_look++;
    for (size_t i = 0; i < count; i++)
        feeding_done(&f->feeding, parts[i].receipt);
    return feeding_commit(&f->feeding, f->feeding.unsynced.count >= BATCH_CASES, err);
}

static bool write_conversation(struct follower *f, struct held_conversation *held, struct error *err)
{
    AUTO_CASE struct agent_case *c = hold_read(held, &f->counters[FOLLOW_turns_repeated].value, err);
    if (!c)
        return false;
    if (held->count > 1) {
        redact_stored_case(f->setup->redactor, c); /* each part now meets what the others learned */
        f->counters[FOLLOW_parts_joined].value += held->count;
    }
    if (!write_case(f, c, held->parts, held->count, err))
        return false;
    hold_remove(&f->hold, held);
    return true;
}

static bool take_part(struct follower *f, struct agent_case *c, struct receipt *receipt, struct error *err)
{
    if (written_holds(f->written, receipt_id(receipt))) {
        f->counters[FOLLOW_parts_stored_before].value++;
        feeding_done(&f->feeding, receipt);
        return true;
    }
    struct part_name name = part_name_of(c);
    redact_stored_case(f->setup->redactor, c);
    if (!name.joins)
        return write_case(f, c, &(struct held_part){receipt}, 1, err);
    struct held_conversation *held = hold_add(&f->hold, name, c, receipt, clock_monotonic_ns(), err);
    if (!held)
        return false;
    for (held = held->json_bytes > MAX_JOINED_BYTES ? held : NULL; held || hold_is_overfull(&f->hold);) {
        f->counters[FOLLOW_cases_written_early].value++;
        if (!write_conversation(f, held ? TAKE(held) : TAILQ_FIRST(&f->hold.by_first), err))
            return false;
    }
    return true;
}

/* What a killed forerunner held comes back in time. What does not is with a rival, and is not waited for. */
static bool awaits_others(struct follower *f, uint64_t held_by_others, int64_t now_ns)
{
    if (f->fewest_with_others == 0 || held_by_others < f->fewest_with_others) {
        f->fewest_with_others = held_by_others;
        f->others_since_ns = now_ns;
    }
    if (!held_by_others || (now_ns - f->others_since_ns) / 4 < feed_ack_wait_ns(f->feeding.feed))
        return held_by_others;
    if (!f->has_warned_of_others)
        fputs("warning: another copy holds parts in this group, so conversations may stay split; run only "
              "one\n",
              stderr);
    f->has_warned_of_others = true;
    return false;
}

static void look_at_backlog(struct follower *f)
{
    int64_t now_ns = clock_monotonic_ns();
    f->has_all = false;
    if (f->feeding.taken >= f->goal_taken)
        f->caught_up_ns = f->goal_ns;
    if (now_ns < f->look_due_ns && f->written_since_look < BATCH_CASES)
        return;
    f->look_due_ns = now_ns + LOOK_EVERY_NS;
    monitor_count("follow", counters_of(f));
    monitor_gauge("follow_held_parts", "Parts that wait for the rest of their conversation",
                  (double)f->hold.parts);
    monitor_gauge("follow_held_bytes", "The disk that they take", (double)f->hold.bytes);
    struct feed_backlog backlog;
    if (!feed_backlog(f->feeding.feed, &backlog))
        return;
    f->written_since_look = 0;
    if (awaits_others(f, backlog.held_by_others, now_ns))
        return;
    f->has_all = backlog.waiting == 0;
    if (f->has_all || f->caught_up_ns == f->goal_ns) {
        f->goal_ns = now_ns;
        f->goal_taken = f->feeding.taken + backlog.waiting;
    }
}

static bool write_the_quiet(struct follower *f, struct error *err)
{
    bool is_ending = f->setup->args->feeding.drain && f->has_all;
    for (struct held_conversation *held; !interrupts_seen() && (held = TAILQ_FIRST(&f->hold.by_last));) {
        bool is_quiet = is_ending || f->caught_up_ns - held->last_ns >= f->setup->args->settle_ns;
        if (!is_quiet || f->written_since_look >= BATCH_CASES)
            break;
        if (!write_conversation(f, held, err))
            return false;
    }
    return feeding_commit(&f->feeding, is_ending, err);
}

static bool follow(struct follower *f, struct error *err)
{
    while (!interrupts_seen() && !(f->setup->args->feeding.drain && f->feeding.is_drained)) {
        AUTO_CASE struct agent_case *c = NULL;
        struct receipt *receipt;
        if (!feeding_take(&f->feeding, LOOK_EVERY_NS, &c, &receipt, err) ||
            (c && !take_part(f, c, receipt, err)))
            return false;
        look_at_backlog(f);
        if (!write_the_quiet(f, err))
            return false;
    }
    if (!feeding_commit(&f->feeding, true, err))
        return false;
    feed_is_drained(f->feeding.feed); /* so that what we have read may be purged */
    return true;
}

static bool finish(struct follower *f, struct error *err)
{
    struct store_writer *writer = f->feeding.writer;
    uint64_t count = store_cases_written(writer);
    if (!store_append_counters(writer, "follow", counters_of(f), err) ||
        !store_append_counters(writer, "copy", redactor_counters(f->setup->redactor), err))
        return false;
    struct slice path = arena_copy(f->setup->call->arena, slice_of(store_writer_path(writer)));
    if (!store_close(TAKE(f->feeding.writer), err))
        return false;
    print_styled(stderr, STYLE_PLAIN, "copied %s case%s to %s", count_text(count).text, plural(count),
                 path.ptr);
    fputc('\n', stderr);
    const struct counter left = {.meaning =
                                     "parts were not yet quiet, and wait in the stream for the next run",
                                 .value = f->hold.parts};
    print_counters(stderr, counters_of(f));
    print_counters(stderr, (struct counters){&left, 1});
    print_counters(stderr, feed_counters(f->feeding.feed));
    print_counters(stderr, redactor_counters(f->setup->redactor));
    if (feed_has_missed_any(f->feeding.feed))
        return fail(err, "the copy lacks the messages that were removed or could not be read");
    return true;
}

static void follower_free(struct follower *f)
{
    struct error ignored;
    /* Even with no case in it, it may hold an account that was acknowledged. */
    if (f->feeding.writer && f->feeding.acknowledged)
        (void)!store_close(TAKE(f->feeding.writer), &ignored);
    store_discard(f->feeding.writer);
    written_free(f->written);
    hold_close(&f->hold);
    feeding_close(&f->feeding);
}

bool copy_follow(const struct follow_setup *setup, struct error *err)
{
    AUTO(follower_free) struct follower f = {setup, .counters = {FOLLOW_COUNTERS(AS_ROW)}};
    if (!feeding_open(&f.feeding, setup->call, &setup->args->feeding, setup->output->path, "copy", false,
                      err) ||
        !hold_open(&f.hold, setup->temporary_folder, setup->args->hold_bytes, err) ||
        !(f.feeding.writer = output_open(setup->output, setup->target, err)) ||
        !store_sync(f.feeding.writer, err) || /* what a forerunner left in the spool is written too */
        !(f.written = written_recall(setup->output->path, err)))
        return false;
    f.feeding.key_id = setup->target.key_id;
    interrupts_catch(NULL);
    look_at_backlog(&f);
    monitor_log_losses();
    monitor_serve();
    print_styled(stderr, STYLE_PLAIN,
                 "following the stream '%.*s'; a conversation is written once it has been quiet for %s",
                 FMT(path_last_part(f.feeding.url)), duration_text(setup->args->settle_ns).text);
    fputc('\n', stderr);
    return follow(&f, err) && finish(&f, err);
}

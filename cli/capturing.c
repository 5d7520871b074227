#include "cli/capturing.h"

#include "cli/account.h"
#include "cli/monitor.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/reload.h"
#include "cli/terminal.h"
#include "cli/upsets.h"
#include "core/base/heap.h"
#include "core/base/spares.h"

#include <pthread.h>

struct capturing {
    struct key key;
    struct capture *capture;
    struct finishing *finishing;
    const struct world *world; /* whose tools name the calls, or NULL */
    bool is_live;
    const char *interface;
    struct capture_upsets upsets_told;
    struct reloader *reloader; /* NULL unless it is live */
    struct arena arena;
    LIST(struct counter) account;
    uint64_t cases_published;
    double last_case_time;

    pthread_mutex_t lock;          /* over the two below */
    bool is_account_wanted;        /* by the writer's thread, which may not look into the capture */
    struct buffer running_account; /* a record a line */
};

/* Valid until the next call. */
static struct counters all_counters(struct capturing *capturing)
{
    struct counters parts[] = {finishing_account(capturing->finishing, capture_counters(capturing->capture)),
                               reloader_counters(capturing->reloader)};
    capturing->account.count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        EACH (counter, parts[i])
            *list_push(&capturing->arena, &capturing->account) = *counter;
    return (struct counters){capturing->account.items, capturing->account.count};
}

static void publish(struct capturing *capturing)
{
    if (!monitor_is_wanted())
        return;
    struct capture_progress now = capture_progress(capturing->capture);
    if (now.cases > capturing->cases_published)
        capturing->last_case_time = monitor_now();
    capturing->cases_published = now.cases;
    monitor_gauge("last_case_timestamp_seconds", "When a case was last captured, in Unix time, or 0",
                  capturing->last_case_time);
    monitor_gauge("held_bytes", "Memory held by conversations that are not over", (double)now.held_bytes);
    monitor_gauge("unread_servers", "Servers whose traffic with the agent could not be read",
                  (double)capture_unread(capturing->capture).count);
    monitor_count("redact", finishing_counters(capturing->finishing));
    monitor_count("capture", all_counters(capturing));
}

/* A record a line. */
static void write_accounts(struct capturing *capturing, struct buffer *out)
{
    account_write(out, "capture", all_counters(capturing), capture_unread(capturing->capture));
    buffer_add_byte(out, '\n');
    struct counters redaction = finishing_counters(capturing->finishing);
    if (redaction.count)
        account_write(out, "redact", redaction, (unread_list){0});
}

static void on_capture_tick(void *user)
{
    struct capturing *capturing = user;
    upsets_tell(&capturing->upsets_told, capture_upsets(capturing->capture), capturing->interface);
    if (capturing->reloader)
        reloader_poll(capturing->reloader);
    publish(capturing);
    pthread_mutex_lock(&capturing->lock);
    if (capturing->is_account_wanted)
        write_accounts(capturing, &capturing->running_account);
    capturing->is_account_wanted = false;
    pthread_mutex_unlock(&capturing->lock);
    /* A pipe may be silent for as long as it likes. */
    if (capturing->is_live)
        monitor_beat("capture");
}

struct capturing *capturing_open(const struct capturing_args *args, const struct key *key,
                                 const struct rules *redaction, enum privacy privacy, struct error *err)
{
    struct capture_rules rules;
    if (!capturing_check_args(args, err) || !capturing_read_rules(args, &rules, err))
        return NULL;
    struct capturing *capturing = must_alloc(sizeof(*capturing));
    capturing->key = *key;
    struct budget budget =
        budget_of(args->memory_bytes - args->spared_bytes, args->interface || args->listen, args->threads);
    pthread_mutex_init(&capturing->lock, NULL);
    capturing->finishing = finishing_new(&(struct finishing_options){.threads = args->threads,
                                                                     .budget = budget,
                                                                     .privacy = privacy,
                                                                     .key = &capturing->key,
                                                                     .rules = redaction,
                                                                     .on_capture_tick = on_capture_tick,
                                                                     .user = capturing});
    capturing->interface = args->interface;
    capturing->is_live = args->interface || args->listen;
    struct capture_options options = {
        .interface = args->interface,
        .files = args->files.items,
        .file_count = args->files.count,
        .filter = args->filter,
        .listen = args->listen,
        .port = args->port,
        .settle_ns = args->settle_ns,
        .budget = budget,
        .is_threaded = args->threads > 1,
        .rules = rules,
        .key = &capturing->key,
        .keylogs = args->keylogs.items,
        .keylog_count = args->keylogs.count,
    };
    heap_expect_growth();
    spares_expect_threads(args->threads);
    heap_stay_under(budget.process_bytes);
    capturing->capture = capture_open(&options, err);
    monitor_gauge("max_memory_bytes", "The value of --max-memory", (double)args->memory_bytes);
    if (capturing->capture)
        publish(capturing);
    else
        capturing_close(TAKE(capturing));
    return capturing;
}

void capturing_close(struct capturing *capturing)
{
    if (!capturing)
        return;
    capture_close(capturing->capture);
    finishing_free(capturing->finishing);
    reloader_free(capturing->reloader);
    arena_free(&capturing->arena);
    key_wipe(&capturing->key);
    buffer_free(&capturing->running_account);
    pthread_mutex_destroy(&capturing->lock);
    free(capturing);
}

const char *capturing_listening_on(const struct capturing *capturing)
{
    return capture_listening_on(capturing->capture);
}

void capturing_name_tools(struct capturing *capturing, const struct world *world)
{
    capturing->world = world;
}

static bool adopt(void *user, const struct invocation *fresh, struct error *err)
{
    struct capturing *capturing = user;
    struct capture_rules rules;
    if (!capturing_read_rules(options_struct(fresh->command, fresh, capturing_options), &rules, err))
        return false;
    capture_change_filters(capturing->capture, rules);
    finishing_follow(capturing->finishing, fresh->rules);
    return true;
}

void capturing_reload_on_hangup(struct capturing *capturing, const struct invocation *call)
{
    if (capturing->is_live)
        capturing->reloader = reloader_new(call, adopt, capturing);
    publish(capturing);
}

const struct rules *capturing_rules_of_case(const struct capturing *capturing)
{
    return finishing_rules_of_case(capturing->finishing);
}

bool capturing_run(struct capturing *capturing, const struct capture_events *events, void *user,
                   struct error *err)
{
    bool whole = finishing_run(capturing->finishing, capturing->capture, capturing->world, events, user, err);
    monitor_beat_ended("capture");
    publish(capturing);
    return whole;
}

void capturing_stop(struct capturing *capturing)
{
    capture_stop(capturing->capture);
}

bool capturing_check_found_turns(const struct capturing *capturing, struct error *err)
{
    return capture_check_found_turns(capturing->capture, err);
}

void capturing_update_account(struct capturing *capturing, struct store_writer *writer)
{
    pthread_mutex_lock(&capturing->lock);
    for (struct slice rest = buffer_slice(&capturing->running_account); rest.len;)
        store_update_account(writer, slice_cut_line(&rest));
    capturing->running_account.len = 0;
    capturing->is_account_wanted = true;
    pthread_mutex_unlock(&capturing->lock);
}

bool capturing_store_account(struct capturing *capturing, struct store_writer *writer, struct error *err)
{
    AUTO_BUFFER struct buffer records = {0};
    write_accounts(capturing, &records);
    for (struct slice rest = buffer_slice(&records); rest.len;)
        if (!store_append_record(writer, slice_cut_line(&rest), err))
            return false;
    return true;
}

void capturing_print_summary(struct capturing *capturing)
{
    AUTO_BUFFER struct buffer records = {0};
    write_accounts(capturing, &records);
    progress_clear();
    for (struct slice rest = buffer_slice(&records); rest.len;)
        account_print(stderr, slice_cut_line(&rest));
}

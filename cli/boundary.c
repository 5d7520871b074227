#include "cli/boundary.h"

#include "cli/monitor.h"
#include "cli/terminal.h"
#include "core/base/json.h"

#include <inttypes.h>

enum { MAX_LINES = 10 };

bool boundary_check(const struct boundary_args *args, struct error *err)
{
    EACH (destination, args->harmless) {
        if (!destination_is_valid(*destination)) {
            error_set(err, "--harmless needs one host and its port, not '%s'", *destination);
            return fail_hint(err, "write it as --harmless statsd.internal:8125");
        }
    }
    return sandbox_test_quickly(err);
}

struct ledger *boundary_apply(struct arena *arena, const struct boundary_args *args,
                              struct replay_options *options)
{
    const char **mounts = arena_array(arena, const char *, args->mounts.count + 1);
    for (size_t i = 0; i < args->mounts.count; i++)
        mounts[i] = args->mounts.items[i];
    options->sandbox.mounts = mounts;
    options->sandbox.limits = args->limits;
    options->ledger = ledger_new();
    EACH (destination, args->harmless)
        ledger_excuse(options->ledger, *destination);
    return options->ledger;
}

void boundary_publish(struct ledger *ledger)
{
    const struct counter changed = {"changed_files",
                                    "files were changed in sandboxes that have since stopped", NULL,
                                    ledger_change_count(ledger)};
    monitor_count("sandbox", (struct counters){&changed, 1});
}

static void write_record(struct buffer *out, const struct ledger_entries *entries)
{
    buffer_add(out, S("{\"type\":\"sandbox\",\"refused\":["));
    EACH (refusal, entries->refusals) {
        json_write_comma(out);
        buffer_add(out, S("{\"destination\":"));
        json_write_string(out, refusal->destination);
        json_write_key(out, "what");
        json_write_string(out, refusal->what);
        buffer_printf(out, ",\"count\":%" PRIu64 ",\"harmless\":%s}", refusal->count,
                      refusal->harmless ? "true" : "false");
    }
    buffer_add(out, S("],\"changed_files\":["));
    EACH (change, entries->changes) {
        json_write_comma(out);
        buffer_add(out, S("{\"path\":"));
        json_write_string(out, change->path);
        buffer_printf(out, ",\"change\":\"%s\"}", change->how);
    }
    buffer_printf(out, "],\"unlisted_refusals\":%" PRIu64 ",\"unlisted_files\":%" PRIu64 "}",
                  entries->unlisted_refusals, entries->unlisted_changes);
}

static void print_refusals(const struct ledger_entries *entries)
{
    size_t lines = 0;
    EACH (refusal, entries->refusals) {
        if (refusal->harmless || lines++ >= MAX_LINES)
            continue;
        print_styled(stderr, STYLE_WARNING, "  outside any case: traffic for %.*s was refused: it was %.*s",
                     FMT(refusal->destination), FMT(refusal->what));
        fputc('\n', stderr);
    }
}

static void print_changes(const struct ledger_entries *entries)
{
    uint64_t count = entries->changes.count + entries->unlisted_changes;
    if (count)
        fprintf(stderr, "the agent changed %s file%s, in its sandbox only:\n", count_text(count).text,
                plural(count));
    for (size_t i = 0; i < min_size(entries->changes.count, MAX_LINES); i++) {
        const struct file_change *change = &entries->changes.items[i];
        print_styled(stderr, STYLE_PLAIN, "  %-8s %.*s", change->how, FMT(change->path));
        fputc('\n', stderr);
    }
    if (count > MAX_LINES)
        fprintf(stderr, "  and %s more: see the run's record of type \"sandbox\"\n",
                count_text(count - MAX_LINES).text);
}

bool boundary_report(struct ledger *ledger, struct store_writer *writer, struct error *err)
{
    const struct ledger_entries *entries = ledger_close(ledger);
    if (entries->refusals.count == 0 && entries->changes.count == 0)
        return true;
    print_refusals(entries);
    print_changes(entries);
    AUTO_BUFFER struct buffer record = {0};
    write_record(&record, entries);
    return store_append_record(writer, buffer_slice(&record), err);
}

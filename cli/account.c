#include "cli/account.h"

#include "cli/log.h"
#include "cli/terminal.h"
#include "core/base/json.h"

#include <inttypes.h>

enum { MAX_SERVERS_PRINTED = 12 };

static void write_unread(struct buffer *out, unread_list unread)
{
    buffer_add(out, S(",\"unread\":["));
    EACH (row, unread) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_member(out, "server", row->server);
        json_write_member(out, "protocol", slice_of(row->protocol));
        json_write_count(out, "connections", row->connections);
        if (row->reason)
            json_write_member(out, "reason", slice_of(row->reason));
        else
            json_write_count(out, "bytes", row->bytes);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

void account_write(struct buffer *out, const char *stage, struct counters counters, unread_list unread)
{
    store_write_account(out, stage, counters);
    out->len--; /* its closing brace */
    write_unread(out, unread);
    buffer_add_byte(out, '}');
}

static uint64_t count_at(const struct json *object, const char *key)
{
    int64_t count = 0;
    return json_to_int(json_get(object, key), &count) && count > 0 ? (uint64_t)count : 0;
}

/* Safe to print, since the record may come from any file. */
static const char *text_at(struct arena *arena, const struct json *object, const char *key)
{
    AUTO_BUFFER struct buffer visible = {0};
    make_visible(&visible, json_text(arena, json_get(object, key)));
    return arena_copy(arena, buffer_slice(&visible)).ptr;
}

static const char *counted(struct arena *arena, const struct json *object, const char *key, const char *noun)
{
    uint64_t count = count_at(object, key);
    return arena_printf(arena, "%s %s%s", count_text(count).text, noun, plural(count)).ptr;
}

static void print_totals(FILE *to, struct arena *arena, const struct json *counters)
{
    fprintf(to, "captured %s: %s and %s%s from ", counted(arena, counters, "cases", "case"),
            counted(arena, counters, "turns", "turn"), counted(arena, counters, "calls", "call"),
            log_takes(to) ? "" : "\n ");
    if (json_get(counters, "packets"))
        fprintf(to, "%s, ", counted(arena, counters, "packets", "packet"));
    if (json_get(counters, "kernel_drops"))
        fprintf(to, "%s, ", counted(arena, counters, "kernel_drops", "kernel drop"));
    uint64_t entries = count_at(counters, "entries");
    if (json_get(counters, "entries"))
        fprintf(to, "%s %s", count_text(entries).text, entries == 1 ? "entry" : "entries");
    else
        fputs(counted(arena, counters, "connections", "connection"), to);
    fprintf(to, " and %s", counted(arena, counters, "exchanges", "exchange"));
    uint64_t read = count_at(counters, "exchanges"), kept = count_at(counters, "exchanges_kept");
    if (json_get(counters, "exchanges_kept") && kept < read)
        fprintf(to, ", of which %s left out", count_text(read - kept).text);
    fputc('\n', to);
}

/* Distinct values, each counted once in every case that holds it. */
static void print_kinds(FILE *to, const struct json *counters)
{
    const char *lead = "redacted: ";
    EACH_JSON (counter, counters) {
        struct slice kind = counter->key;
        int64_t count;
        if (!slice_skip(&kind, S("redacted_")) || !json_to_int(counter, &count) || count <= 0)
            continue;
        print_styled(to, STYLE_PLAIN, "%s%.*s %s", lead, FMT(kind), count_text((uint64_t)count).text);
        lead = ", ";
    }
    fputs(lead[0] == ',' ? "\n" : "redacted: nothing personal was found\n", to);
}

static void print_unread(FILE *to, struct arena *arena, const struct json *list)
{
    size_t printed = 0;
    EACH_JSON (row, list) {
        if (printed == 0)
            fputs("not read, so whatever the agent does there is in no case:\n", to);
        if (printed++ == MAX_SERVERS_PRINTED) {
            fprintf(to, "  and %u more, which the fixture's account lists\n",
                    list->count - MAX_SERVERS_PRINTED);
            return;
        }
        fprintf(to, "  %-28s %-11s %s, %s\n", text_at(arena, row, "server"), text_at(arena, row, "protocol"),
                counted(arena, row, "connections", "connection"),
                json_get(row, "reason") ? text_at(arena, row, "reason")
                                        : size_text(count_at(row, "bytes")).text);
    }
}

void account_print(FILE *to, struct slice record)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *account = json_parse(&arena, record, NULL);
    if (log_takes(to) && json_get(account, "counters")) {
        log_add_text("stage", json_text(&arena, json_get(account, "stage")));
        log_add_json("counters", json_get(account, "counters")->raw);
    }
    if (json_path(account, "counters.exchanges"))
        print_totals(to, &arena, json_get(account, "counters"));
    if (slice_equal(json_text(&arena, json_get(account, "stage")), S("redact")))
        print_kinds(to, json_get(account, "counters"));
    EACH_JSON (loss, json_get(account, "losses")) {
        struct counter counter = {text_at(&arena, loss, "name"), text_at(&arena, loss, "meaning"),
                                  text_at(&arena, loss, "fix"), count_at(loss, "count")};
        print_losses(to, (struct counters){&counter, 1});
    }
    print_unread(to, &arena, json_get(account, "unread"));
}

void account_print_stream_lacks(FILE *to, const struct store_reader *reader)
{
    slice_list accounts = store_accounts(reader);
    if (!store_tally(reader)->streams || accounts.count == 0)
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct slice last = accounts.items[accounts.count - 1];
    if (!slice_equal(json_text(&scratch, json_get(json_parse(&scratch, last, NULL), "stage")), S("stream")))
        return;
    print_styled(to, STYLE_WARNING, "%s is incomplete:", store_file(reader, 0));
    fputc('\n', to);
    account_print(to, last);
}

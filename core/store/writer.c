/* Chooses the kind of output, and holds every kind to the same rules. */
#include "core/base/json.h"
#include "core/store/output_file.h"
#include "core/store/writer_kind.h"

#include <assert.h>

struct store_writer *store_create(const struct store_target *target, struct error *err)
{
    if (is_stream_url(target->path))
        return stream_writer_new(target, err);
    const struct store_rotation *limits = &target->rotation;
    bool rotates = limits->file_bytes || limits->file_age_ns || limits->retain_bytes || limits->retain_age_ns;
    enum output_place place = output_place(target->path);
    /* What a pipe has refused cannot be taken back and tried again. */
    if ((target->on_trouble && place != PLACE_STREAM) || (rotates && place == PLACE_FOLDER))
        return lasting_writer_new(target, err);
    return file_writer_new(target, err);
}

bool store_append(struct store_writer *w, const struct agent_case *c, struct error *err)
{
    if (w->redacted && !c->redacted)
        return fail(err, "refusing to write an unredacted case to %s, which is marked redacted",
                    store_writer_path(w));
    if (!w->kind->append(w, c, err))
        return false;
    w->cases++;
    return true;
}

bool store_append_once(struct store_writer *w, const struct agent_case *c, struct slice identity,
                       struct error *err)
{
    w->identity = identity;
    bool is_appended = store_append(w, c, err);
    w->identity = S("");
    return is_appended;
}

bool store_append_record(struct store_writer *w, struct slice json, struct error *err)
{
    assert(json.len < MAX_RECORD_BYTES && slice_find_byte(json, '\n') == NOT_FOUND);
    return w->kind->append_record(w, json, err);
}

static void begin_account(struct buffer *out, const char *stage, struct counters counters)
{
    buffer_add(out, S("{\"type\":\"account\""));
    json_write_member(out, "stage", slice_of(stage));
    buffer_add(out, S(",\"counters\":{"));
    EACH (counter, counters)
        json_write_count(out, counter->name, counter->value);
    buffer_add_byte(out, '}');
}

/* With their words, so that a reader needs no table of every release's counters. */
void store_write_account(struct buffer *out, const char *stage, struct counters counters)
{
    begin_account(out, stage, counters);
    buffer_add(out, S(",\"losses\":["));
    EACH (counter, counters) {
        if (!counter->fix || !counter->value)
            continue;
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_member(out, "name", slice_of(counter->name));
        json_write_count(out, "count", counter->value);
        json_write_member(out, "meaning", slice_of(counter->meaning));
        json_write_member(out, "fix", slice_of(counter->fix));
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

bool store_append_counters(struct store_writer *w, const char *stage, struct counters counters,
                           struct error *err)
{
    AUTO_BUFFER struct buffer record = {0};
    begin_account(&record, stage, counters);
    buffer_add_byte(&record, '}');
    return store_append_record(w, buffer_slice(&record), err);
}

void store_update_account(struct store_writer *w, struct slice account)
{
    if (w->kind->update_account)
        w->kind->update_account(w, account);
}

bool store_conclude(struct store_writer *w, struct error *err)
{
    if (w->kind->give_up_waiting) {
        w->kind->give_up_waiting(w);
        return true;
    }
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, "store", store_writer_counters(w));
    return !w->kind->counters || store_append_record(w, buffer_slice(&account), err);
}

bool store_tick(struct store_writer *w, int64_t now_ns, struct error *err)
{
    return w->kind->tick(w, now_ns, err);
}

bool store_flush(struct store_writer *w, struct error *err)
{
    return w->kind->flush(w, err);
}

bool store_sync(struct store_writer *w, struct error *err)
{
    return w->kind->flush(w, err) && (!w->kind->sync || w->kind->sync(w, err));
}

bool store_close(struct store_writer *w, struct error *err)
{
    return w->kind->close(w, err);
}

void store_discard(struct store_writer *w)
{
    if (w)
        w->kind->discard(w);
}

const char *store_writer_path(const struct store_writer *w)
{
    return w->kind->path(w);
}

uint64_t store_cases_written(const struct store_writer *w)
{
    return w->cases;
}

struct counters store_writer_counters(struct store_writer *w)
{
    return w->kind->counters ? w->kind->counters(w) : (struct counters){0};
}

/* Chooses the kind of output, and holds every kind to the same rules. */
#include "core/base/json.h"
#include "core/store/writer_kind.h"

#include <assert.h>
#include <inttypes.h>

struct store_writer *store_create(const struct store_target *target, struct error *err)
{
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

bool store_append_record(struct store_writer *w, struct slice json, struct error *err)
{
    assert(json.len < MAX_RECORD_BYTES && slice_find_byte(json, '\n') == NOT_FOUND);
    return w->kind->append_record(w, json, err);
}

bool store_append_counters(struct store_writer *w, const char *stage, struct counters counters,
                           struct error *err)
{
    AUTO_BUFFER struct buffer record = {0};
    buffer_add(&record, S("{\"type\":\"account\",\"stage\":"));
    json_write_string(&record, slice_of(stage));
    buffer_add(&record, S(",\"counters\":{"));
    EACH (counter, counters) {
        json_write_key(&record, counter->name);
        buffer_printf(&record, "%" PRIu64, counter->value);
    }
    buffer_add(&record, S("}}"));
    return store_append_record(w, buffer_slice(&record), err);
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

#include "cli/run_facts.h"

#include "cli/audit.h"
#include "cli/fingerprint.h"
#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/base/json.h"

static struct slice text_at(struct arena *arena, const struct json *record, const char *path)
{
    return arena_copy(arena, json_text(arena, json_path(record, path)));
}

static struct slice agent_command(struct arena *arena, const struct json *record)
{
    AUTO_BUFFER struct buffer words = {0};
    EACH_JSON (word, json_path(record, "agent.command"))
        buffer_printf(&words, "%s%.*s", words.len ? " " : "", FMT(json_text(arena, word)));
    return buffer_move(&words, arena);
}

static void add_files(struct arena *arena, struct run_facts *facts, const struct json *record)
{
    EACH_JSON (file, json_get(record, "files"))
        *list_push(arena, &facts->files) = (struct run_file){
            text_at(arena, file, "role"), text_at(arena, file, "name"), text_at(arena, file, "sha256")};
}

static bool has_label(struct arena *arena, const struct json *record, const struct header *label)
{
    EACH_JSON (other, json_get(record, "labels"))
        if (slice_equal(json_key(arena, other), label->name) &&
            slice_equal(json_text(arena, other), label->value))
            return true;
    return false;
}

static void read_first(struct arena *arena, struct run_facts *facts, const struct json *record)
{
    facts->written_by = text_at(arena, record, "written_by");
    if (!time_scan(text_at(arena, record, "written"), &facts->written_ns))
        facts->written_ns = 0;
    facts->version = text_at(arena, record, "understudy");
    facts->agent_command = agent_command(arena, record);
    facts->agent_commit = text_at(arena, record, "agent.commit");
    EACH_JSON (label, json_get(record, "labels"))
        *list_push(arena, &facts->labels) = (struct header){json_key(arena, label), json_text(arena, label)};
}

static void keep_if_equal(struct slice *fact, struct slice other, struct slice otherwise)
{
    *fact = slice_equal(*fact, other) ? *fact : otherwise;
}

/* Of concatenated runs, only what holds for all is said: one part must not speak for the others. */
static void keep_common(struct arena *arena, struct run_facts *facts, const struct json *record)
{
    keep_if_equal(&facts->written_by, text_at(arena, record, "written_by"), S("several"));
    keep_if_equal(&facts->version, text_at(arena, record, "understudy"), S(""));
    keep_if_equal(&facts->agent_command, agent_command(arena, record), S(""));
    keep_if_equal(&facts->agent_commit, text_at(arena, record, "agent.commit"), S(""));
    size_t kept = 0;
    EACH (label, facts->labels)
        if (has_label(arena, record, label))
            facts->labels.items[kept++] = *label;
    facts->labels.count = kept;
}

/* The same for two records only if they name one release. */
static struct slice release_text(struct arena *arena, const struct json *record)
{
    AUTO_BUFFER struct buffer text = {0};
    EACH_JSON (member, record)
        if (slice_is_one_of(member->key, "agent labels"))
            buffer_add(&text, member->raw);
    EACH_JSON (file, json_get(record, "files"))
        if (slice_equal(text_at(arena, file, "role"), S("agent")))
            buffer_add(&text, file->raw);
    return buffer_move(&text, arena);
}

static void read_provenance(struct arena *arena, struct run_facts *facts, const struct store_reader *reader)
{
    slice_list records = store_provenances(reader);
    struct slice first_release = {0};
    EACH (text, records) {
        const struct json *record = json_parse(arena, arena_copy(arena, *text), NULL);
        struct slice release = release_text(arena, record);
        first_release = text == records.items ? release : first_release;
        facts->mixes_releases |= !slice_equal(release, first_release);
        (text == records.items ? read_first : keep_common)(arena, facts, record);
        add_files(arena, facts, record);
        facts->is_narrowed |= slice_equal(text_at(arena, record, "written_by"), S("shrink"));
    }
    if (records.count && records.count < store_tally(reader)->sealed_fixtures) {
        keep_common(arena, facts, NULL);
        facts->mixes_releases = true;
    }
}

static bool has_count(const struct json *account, const char *path)
{
    int64_t count;
    return json_to_int(json_path(account, path), &count) && count > 0;
}

static void read_accounts(struct run_facts *facts, const struct store_reader *reader)
{
    slice_list accounts = store_accounts(reader);
    EACH (text, accounts) {
        AUTO_ARENA struct arena scratch = {0};
        const struct json *account = json_parse(&scratch, *text, NULL);
        struct slice stage = text_at(&scratch, account, "stage");
        /* A copy has no provenance, and always ends in an account of its own. */
        if (slice_equal(stage, S("copy")))
            facts->written_by = S("copy");
        if (slice_equal(stage, S("stream"))) /* a reader leaves one only if the stream lacks something */
            facts->is_unfinished = true;
        if (slice_equal(stage, S("partial"))) {
            facts->is_unfinished |= has_count(account, "counters.unfinished");
            facts->is_narrowed |= has_count(account, "counters.cases_named");
        }
    }
}

void run_facts_fill(struct arena *arena, struct run_facts *facts, const struct store_reader *reader,
                    slice_list trusted)
{
    const char *path = store_file(reader, 0);
    facts->name = strcmp(path, "-") == 0 ? S("standard input") : arena_copy(arena, path_last_part(path));
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, store_digest(reader));
    facts->sha256 = buffer_move(&hex, arena);

    struct audit audit = audit_file(arena, reader, trusted);
    facts->is_intact = audit.passes;
    facts->is_stream = store_tally(reader)->streams;
    facts->problem = audit.passes ? S("") : arena_printf(arena, "%s: %s", audit.state, audit.reason);
    facts->signer = audit.signer;
    facts->is_signer_trusted = audit.passes && trusted.count;
    facts->is_redacted = store_tally(reader)->raw_cases == 0;

    read_provenance(arena, facts, reader);
    read_accounts(facts, reader);
    facts->is_shadow = slice_equal(facts->written_by, S("watch"));
}

#include "cli/report_runs.h"

#include "cli/fingerprint.h"
#include "cli/progress.h"
#include "cli/report_receipts.h"
#include "cli/run_facts.h"
#include "core/base/clock.h"
#include "core/base/display.h"
#include "core/base/json.h"
#include "core/base/map.h"
#include "core/store/store.h"

#include <errno.h>
#include <sys/stat.h>

struct listing {
    struct report_runs *runs;
    struct arena *arena;
    struct map seen;          /* inodes and digests, each with its role */
    struct map first_of_size; /* paths, or `listing` once that file's digest is in `seen` */
};

static bool is_new(struct listing *l, bool is_baseline, struct slice identity)
{
    struct slice key = arena_printf(l->arena, "%d %.*s", is_baseline, FMT(identity));
    bool was_seen = identity.len && map_get(&l->seen, key);
    map_put(&l->seen, key, l);
    return !was_seen;
}

/* A copy would pass for a repeat of every case. Only files of equal size are read to find out. */
static bool is_copy(struct listing *l, const struct named_run *file, off_t size)
{
    struct slice key = arena_printf(l->arena, "%d %jd", file->is_baseline, (intmax_t)size);
    void *first = map_get(&l->first_of_size, key);
    map_put(&l->first_of_size, key, first ? (void *)l : (void *)file->path);
    if (first && first != l)
        is_new(l, file->is_baseline, digest_of_file(l->arena, first));
    return first && !is_new(l, file->is_baseline, digest_of_file(l->arena, file->path));
}

static void add_file(struct listing *l, const char *path, const struct stat *status, bool is_baseline)
{
    struct named_run file = {arena_copy(l->arena, slice_of(path)).ptr, is_baseline};
    if (!is_new(l, is_baseline,
                arena_printf(l->arena, "%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino)))
        return;
    if (strcmp(path, "-") != 0 && S_ISREG(status->st_mode) && is_copy(l, &file, status->st_size))
        *list_push(l->arena, &l->runs->warnings) = arena_printf(
            l->arena, "%.*s is a copy of another run, and is counted once", FMT(path_last_part(path)));
    else
        *list_push(l->arena, &l->runs->files) = file;
}

static bool add_path(struct listing *l, const char *path, bool is_baseline, struct error *err)
{
    if (is_stream_url(path)) {
        if (is_new(l, is_baseline, slice_of(path)))
            *list_push(l->arena, &l->runs->files) = (struct named_run){path, is_baseline};
        return true;
    }
    struct stat status = {0};
    bool is_standard = strcmp(path, "-") == 0;
    bool exists = (is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
    /* A look at a pipe would use up its beginning. */
    if (is_standard || (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
        add_file(l, path, &status, is_baseline);
        return true;
    }
    AUTO_STORE_READER struct store_reader *reader = store_open(path, err);
    if (!reader)
        return false;
    const char *file;
    for (size_t i = 0; (file = store_file(reader, i)); i++) {
        if (stat(file, &status) == 0)
            add_file(l, file, &status, is_baseline);
        else if (errno == ENOENT)
            *list_push(l->arena, &l->runs->files) =
                (struct named_run){arena_copy(l->arena, slice_of(file)).ptr, is_baseline};
        else
            return fail_errno(err, "cannot read %s", file);
    }
    return true;
}

bool report_runs_list(struct report_runs *runs, struct arena *arena, word_list baselines,
                      word_list candidates, struct error *err)
{
    if (candidates.count == 0) {
        error_set(err, "no run was named");
        return fail_hint(err, "name a file that `understudy replay` or `watch` wrote, a folder of them, or - "
                              "for standard input");
    }
    struct listing listing = {runs, arena};
    bool listed = true;
    EACH (path, baselines)
        listed = listed && add_path(&listing, *path, true, err);
    EACH (path, candidates)
        listed = listed && add_path(&listing, *path, false, err);
    map_free(&listing.seen);
    map_free(&listing.first_of_size);
    return listed;
}

/* Lists what may be kept, so that a field added to cases later is withheld too. */
static void score_verdict_alone(struct scoring *scoring, struct agent_case *c)
{
    const struct verdict *whole = c->verdict;
    struct verdict verdict = {
        .outcome = whole->outcome, .passed = whole->passed, .recovery = whole->recovery};
    EACH (d, whole->differences)
        *list_push(&c->arena, &verdict.differences) = (struct difference){.kind = d->kind,
                                                                          .turn = d->turn,
                                                                          .is_consequence = d->is_consequence,
                                                                          .is_excused = d->is_excused};
    EACH (violation, whole->violations)
        list_push(&c->arena, &verdict.violations)->kind = violation->kind;
    scoring_add(scoring, &(struct agent_case){.id = c->id,
                                              .doubts = c->doubts,
                                              .category = c->category,
                                              .market = c->market,
                                              .trial.seed = c->trial.seed,
                                              .repeat = c->repeat,
                                              .verdict = &verdict});
}

struct reading {
    struct report_runs *runs;
    struct arena *arena;
    struct scoring *scoring;
    struct map *parts; /* of every file so far: how many plays of each were scored */
    struct met_plays *met;
    const char *path;
    uint64_t plays, raw, copied, with_receipt, played_again, played_otherwise;
    uint64_t *scored_of_part, read_of_part; /* the first is NULL for a part that cannot be recognised */
};

static bool score_case(struct reading *r, struct agent_case *c, struct error *err)
{
    if (!c->verdict) {
        error_set(err, "%s is a fixture, not a run: case %ju has no verdict", r->path,
                  (uintmax_t)r->plays + 1);
        return fail_hint(
            err,
            "play it first, with `understudy replay FIXTURE --port N -o RUN -- COMMAND`, and report on RUN");
    }
    r->plays++;
    r->raw += !c->redacted;
    if (c->redacted || r->runs->allows_raw) {
        scoring_add(r->scoring, c);
        return true;
    }
    if (r->runs->needs_whole_cases && (c->turns.count || c->baseline.count)) {
        error_set(err, "%s is not redacted, and a gate or a review needs its recorded text", r->path);
        return fail_hint(err, "pass --allow-raw if it holds no personal data, or replay a redacted fixture");
    }
    score_verdict_alone(r->scoring, c);
    return true;
}

static void warn_of_file(struct reading *r, const struct store_reader *reader, const struct run_facts *facts)
{
    struct arena *arena = r->arena;
    slice_list *warnings = &r->runs->warnings;
    r->runs->is_damaged |= store_tally(reader)->damaged_places > 0;
    if (!facts->is_intact)
        *list_push(arena, warnings) =
            arena_printf(arena, "%.*s is %.*s", FMT(facts->name), FMT(facts->problem));
    if (r->with_receipt && store_tally(reader)->cut_tails)
        *list_push(arena, warnings) = arena_printf(arena,
                                                   "%.*s may be a killed worker's. Its plays are counted, "
                                                   "and what it had not stored went back to the stream",
                                                   FMT(facts->name));
    if (r->played_again)
        *list_push(arena, warnings) = arena_printf(
            arena, "%.*s repeats %s of workers' plays that were read before, which are counted once",
            FMT(facts->name), count_text(r->played_again).text);
    if (r->played_otherwise)
        *list_push(arena, warnings) = arena_printf(arena,
                                                   "%s of those passed one time and failed the other, so the "
                                                   "candidate is flaky. The first that was read counts",
                                                   count_text(r->played_otherwise).text);
    if (r->copied)
        *list_push(arena, warnings) =
            arena_printf(arena, "%.*s holds a copy of plays that were read before, which are counted once",
                         FMT(facts->name));
    if (r->raw && !r->runs->allows_raw)
        *list_push(arena, warnings) = arena_printf(arena,
                                                   "%.*s is not redacted, so only its verdicts are counted. "
                                                   "If it holds no personal data, add --allow-raw",
                                                   FMT(facts->name));
}

/*
 * Each part of a concatenated file has its own provenance, and --since needs its time before the cases.
 * With the first play, it also tells a run that was unpacked, piped or joined, whose digest has changed.
 */
static void begin_part(struct reading *r, struct run_facts *facts, struct slice provenance,
                       const struct agent_case *first)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice written = json_text(&scratch, json_get(json_parse(&scratch, provenance, NULL), "written"));
    r->scored_of_part = NULL;
    r->read_of_part = 0;
    if (!time_scan(written, &facts->written_ns)) {
        facts->written_ns = 0;
        return;
    }
    if (first->receipt.len)
        return;
    struct slice key =
        arena_printf(r->arena, "%d %ju %jd %.*s", facts->is_baseline, (uintmax_t)hash_bytes(provenance),
                     (intmax_t)case_started_ns(first), FMT(first->id));
    if (!map_get(r->parts, key))
        map_put(r->parts, key, arena_new(r->arena, uint64_t));
    r->scored_of_part = map_get(r->parts, key);
}

/* One copy may go on further than another. */
static bool is_copied_play(struct reading *r)
{
    if (!r->scored_of_part)
        return false;
    bool is_copied = ++r->read_of_part <= *r->scored_of_part;
    *r->scored_of_part += !is_copied;
    r->copied += is_copied;
    return is_copied;
}

/* Retention may take a file between the listing and its turn. The others are still worth a report. */
static void note_gone(struct reading *r, const struct named_run *file)
{
    struct run_facts *facts = scoring_begin_run(r->scoring, file->is_baseline);
    facts->path = slice_of(r->path);
    facts->name = path_last_part(r->path);
    facts->is_redacted = true;
    facts->problem = S("gone: it was removed before it could be read");
    r->runs->is_damaged = true;
    *list_push(r->arena, &r->runs->warnings) =
        arena_printf(r->arena, "%.*s is %.*s", FMT(facts->name), FMT(facts->problem));
}

/* Workers' plays come mixed in a stream, so it is not by its place that one of theirs is known again. */
static bool was_counted(struct reading *r, const struct agent_case *c, bool is_baseline)
{
    if (!c->receipt.len || !c->verdict)
        return is_copied_play(r);
    enum meeting meeting = meet_play(r->met, c, is_baseline);
    r->with_receipt++;
    r->played_again += meeting != MET_FIRST;
    r->played_otherwise += meeting == MET_AGAIN_OTHERWISE;
    return meeting != MET_FIRST;
}

static bool read_file(struct reading *r, const struct named_run *file, struct error *err)
{
    AUTO_STORE_READER struct store_reader *reader = store_open(r->path, err);
    if (!reader && strcmp(r->path, "-") != 0 && !is_stream_url(r->path) && access(r->path, F_OK) != 0 &&
        errno == ENOENT) {
        note_gone(r, file);
        return true;
    }
    if (!reader)
        return false;
    struct run_facts *facts = scoring_begin_run(r->scoring, file->is_baseline);
    facts->path = slice_of(r->path);

    struct progress progress = progress_start("scoring", "cases", store_case_count(reader));
    AUTO_BUFFER struct buffer provenance = {0};
    size_t parts_begun = 0;
    bool scored = true;
    for (struct agent_case *c; scored && (c = store_next(reader)); case_free(c)) {
        size_t parts = store_provenances(reader).count;
        if (parts != parts_begun || !slice_equal(buffer_slice(&provenance), store_provenance(reader))) {
            parts_begun = parts;
            provenance.len = 0;
            buffer_add(&provenance, store_provenance(reader));
            begin_part(r, facts, buffer_slice(&provenance), c);
        }
        scored = was_counted(r, c, file->is_baseline) || score_case(r, c, err);
        progress_update(&progress, r->plays);
    }
    progress_clear();
    if (!scored)
        return false;
    slice_list accounts = store_accounts(reader);
    EACH (account, accounts)
        scoring_add_account(r->scoring, *account);
    run_facts_fill(r->arena, facts, reader, r->runs->trusted_keys);
    facts->plays = r->plays;
    warn_of_file(r, reader, facts);
    return true;
}

static bool refuse_empty(const struct report_runs *runs, const char *what, struct error *err)
{
    error_set(err, "%s no case", what);
    if (runs->is_damaged)
        return fail_hint(err, "a file is damaged: `understudy verify` says where");
    return fail_hint(err,
                     "name a run that `understudy replay` or `watch` wrote; `understudy ls` lists its cases");
}

bool report_runs_read(struct report_runs *runs, struct arena *arena, struct scoring *scoring,
                      struct error *err)
{
    uint64_t plays = 0, baseline_plays = 0;
    AUTO_MAP struct map parts = {0};
    AUTO(met_plays_free) struct met_plays met = {0};
    EACH (file, runs->files) {
        struct reading reading = {runs, arena, scoring, &parts, &met, file->path};
        if (!read_file(&reading, file, err))
            return false;
        *(file->is_baseline ? &baseline_plays : &plays) += reading.plays;
    }
    if (plays == 0)
        return refuse_empty(runs, "there is nothing to report on: the runs hold", err);
    return baseline_plays || !runs->files.items[0].is_baseline ||
           refuse_empty(runs, "the baseline holds", err);
}

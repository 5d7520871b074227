/* JUnit XML. A suite's counts come before its cases, so the cases wait in a temporary file. */
#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/base/utf8.h"
#include "report/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MAX_SUITES = 256, CHUNK_BYTES = 16 * 1024, MAX_TEXT_BYTES = 1000, MAX_DETAILS = 20 };

enum result { RESULT_PASS, RESULT_FAILURE, RESULT_ERROR, RESULT_COUNT };

struct chunk {
    off_t offset;
    size_t len;
};

struct suite {
    struct slice name;
    uint64_t results[RESULT_COUNT];
    double seconds;
    LIST(struct chunk) chunks;
    struct buffer pending; /* follows the chunks */
};

struct junit {
    struct arena arena;
    LIST(struct suite *) suites;
    struct map by_name;
    int spool, spool_errno;
    off_t spool_size;
};

struct testcase {
    struct slice group, name;
    double seconds;
    enum result result;
    struct slice type, message;
    slice_list details;
};

/* Fit for an attribute too. XML has no way to write most controls, U+FFFE or U+FFFF, so they are spelled out.
 */
static void add_escaped(struct buffer *out, struct slice text)
{
    static const char *const escapes[][2] = {{"&", "&amp;"},
                                             {"<", "&lt;"},
                                             {">", "&gt;"},
                                             {"\"", "&quot;"},
                                             {"\xEF\xBF\xBE", "\\ufffe"},
                                             {"\xEF\xBF\xBF", "\\uffff"}};
    AUTO_BUFFER struct buffer visible = {0};
    add_visible_head(&visible, text, MAX_TEXT_BYTES);
    for (struct slice rest = buffer_slice(&visible); rest.len;) {
        struct slice from = slice_head(rest, 1), to = from;
        for (size_t i = 0; i < COUNT_OF(escapes); i++)
            if (rest.ptr[0] == escapes[i][0][0] && slice_starts_with(rest, slice_of(escapes[i][0]))) {
                from = slice_of(escapes[i][0]);
                to = slice_of(escapes[i][1]);
            }
        buffer_add(out, to);
        rest = slice_from(rest, from.len);
    }
}

static void add_attribute(struct buffer *out, const char *name, struct slice value)
{
    buffer_printf(out, " %s=\"", name);
    add_escaped(out, value);
    buffer_add_byte(out, '"');
}

static void add_lines(struct buffer *out, slice_list lines)
{
    EACH (line, lines) {
        add_escaped(out, *line);
        buffer_add_byte(out, '\n');
    }
}

static struct suite *add_suite(struct junit *j, struct slice name)
{
    struct suite *suite = arena_new(&j->arena, struct suite);
    suite->name = arena_copy(&j->arena, name);
    *list_push(&j->arena, &j->suites) = suite;
    return suite;
}

static struct suite *suite_of_category(struct junit *j, struct slice name)
{
    name = utf8_head(name, MAX_TEXT_BYTES);
    if (j->suites.count >= MAX_SUITES && !map_get(&j->by_name, name))
        name = S("other categories");
    struct suite *suite = map_get(&j->by_name, name);
    if (!suite) {
        suite = add_suite(j, name);
        map_put(&j->by_name, suite->name, suite);
    }
    return suite;
}

static void spool_pending(struct junit *j, struct suite *suite)
{
    *list_push(&j->arena, &suite->chunks) = (struct chunk){j->spool_size, suite->pending.len};
    j->spool_size += (off_t)suite->pending.len;
    for (struct slice rest = buffer_slice(&suite->pending); rest.len && !j->spool_errno;) {
        ssize_t written = write(j->spool, rest.ptr, rest.len);
        if (written >= 0)
            rest = slice_from(rest, (size_t)written);
        else if (errno != EINTR)
            j->spool_errno = errno;
    }
    suite->pending.len = 0;
}

static void add_testcase(struct junit *j, struct suite *suite, const struct testcase *t)
{
    static const char *const elements[] = {"system-out", "failure", "error"};
    struct buffer *out = &suite->pending;
    suite->results[t->result]++;
    suite->seconds += t->seconds;
    buffer_add(out, S("    <testcase"));
    add_attribute(out, "classname", t->group);
    add_attribute(out, "name", t->name);
    buffer_printf(out, " time=\"%.3f\"", t->seconds);
    if (t->result == RESULT_PASS && t->details.count == 0) {
        buffer_add(out, S("/>\n"));
    } else {
        buffer_printf(out, ">\n      <%s", elements[t->result]);
        if (t->result != RESULT_PASS) {
            add_attribute(out, "type", t->type);
            add_attribute(out, "message", t->message);
        }
        buffer_add_byte(out, '>');
        add_lines(out, t->details);
        buffer_printf(out, "</%s>\n    </testcase>\n", elements[t->result]);
    }
    if (out->len >= CHUNK_BYTES)
        spool_pending(j, suite);
}

/* CI follows a test by its name, so the name holds only what tells one play of a case from another. */
static struct slice play_name(struct arena *arena, const struct agent_case *c)
{
    struct slice name = c->id;
    if (c->trial.seed)
        add_clause(arena, &name, " ", arena_printf(arena, "seed %" PRIu64, c->trial.seed));
    if (c->repeat)
        add_clause(arena, &name, " ", arena_printf(arena, "repeat %u", c->repeat));
    return name;
}

static double play_seconds(const struct agent_case *c)
{
    double seconds = 0;
    EACH (turn, c->turns)
        if (turn->request && turn->response && turn->request->started_ns > 0 &&
            turn->response->ended_ns > turn->request->started_ns)
            seconds += (double)(turn->response->ended_ns - turn->request->started_ns) / (double)NS_PER_SECOND;
    return seconds;
}

/* An inconclusive play is an error, since CI shows a skipped test as fine. */
static void judge_play(struct testcase *t, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    bool fails_grade = a->grading != UNGRADED && !a->grade_passes;
    bool lacks_verdict = v->outcome == OUTCOME_ERROR || v->outcome == OUTCOME_INCONCLUSIVE;
    t->result = RESULT_FAILURE;
    if (v->violations.count)
        t->type = S("violation");
    else if (a->mark == MARK_WORSE)
        t->type = S("marked worse");
    else if (a->trusted || (v->passed && !fails_grade && !lacks_verdict))
        t->result = RESULT_PASS;
    else if (v->passed && fails_grade)
        t->type = S("failed its grade");
    else
        *t = (struct testcase){.result = lacks_verdict ? RESULT_ERROR : RESULT_FAILURE,
                               .type = slice_of(outcome_names[v->outcome])};
}

static void describe_play(struct arena *arena, struct testcase *t, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    t->message = v->reason.len ? v->reason : a->causes.count ? a->causes.items[0].title : t->type;
    for (size_t i = 0; i < min_size(a->causes.count, MAX_DETAILS); i++) {
        const struct cause *cause = &a->causes.items[i];
        struct slice line = cause->title;
        add_clause(arena, &line, " ", arena_printf(arena, "(change %.*s)", FMT(cause->id)));
        add_clause(arena, &line, ": ", cause->example);
        *list_push(arena, &t->details) = line;
    }
    if (a->causes.count > MAX_DETAILS)
        *list_push(arena, &t->details) = arena_printf(arena, "and %zu more", a->causes.count - MAX_DETAILS);
    if (a->at_risk.count)
        *list_push(arena, &t->details) =
            arena_printf(arena, "at risk: %s", money_words(arena, a->at_risk).ptr);
    if (a->mark != MARK_NONE)
        *list_push(arena, &t->details) =
            arena_printf(arena, "marked %s: %.*s", mark_names[a->mark], FMT(a->mark_reason));
    if (t->result == RESULT_PASS && !a->trusted)
        *list_push(arena, &t->details) = S("passed, but not trusted until its prose is graded");
    if (v->command.len)
        *list_push(arena, &t->details) = arena_printf(arena, "to play it again: %.*s", FMT(v->command));
}

static void junit_on_play(void *state, const struct assessment *a)
{
    AUTO_ARENA struct arena scratch = {0};
    struct testcase t = {0};
    judge_play(&t, a);
    describe_play(&scratch, &t, a);
    t.group = a->c->category.len ? a->c->category : S("cases");
    t.name = play_name(&scratch, a->c);
    t.seconds = play_seconds(a->c);
    add_testcase(state, suite_of_category(state, t.group), &t);
}

static void add_gate(struct junit *j, const struct gate_result *gate)
{
    struct arena *arena = &j->arena;
    struct suite *suite = add_suite(j, arena_printf(arena, "%s gate", stage_names[gate->stage]));
    EACH (criterion, gate->criteria) {
        struct testcase t = {
            suite->name, arena_printf(arena, "%s: %.*s", stage_names[criterion->stage], FMT(criterion->name)),
            .result = criterion->met ? RESULT_PASS : RESULT_FAILURE, .type = S("gate"),
            .message = criterion->wanted};
        add_clause(arena, &t.message, ": ", criterion->found);
        *list_push(arena, &t.details) = t.message;
        if (!criterion->met && criterion->remedy.len)
            *list_push(arena, &t.details) = criterion->remedy;
        add_testcase(j, suite, &t);
    }
}

/* Cases that could not be read must not look like a green build. */
static void add_missing_evidence(struct junit *j, const struct report *report)
{
    if (!report->is_damaged)
        return;
    struct suite *suite = add_suite(j, S("evidence"));
    add_testcase(j, suite,
                 &(struct testcase){suite->name, S("every case can be read"), .result = RESULT_ERROR,
                                    .type = S("evidence"), .message = S("a run is damaged"),
                                    .details = report->warnings});
}

static void add_counts(struct buffer *out, const struct suite *suite)
{
    const uint64_t *n = suite->results;
    add_attribute(out, "name", suite->name);
    buffer_printf(out, " tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64 "\" time=\"%.3f\"",
                  n[RESULT_PASS] + n[RESULT_FAILURE] + n[RESULT_ERROR], n[RESULT_FAILURE], n[RESULT_ERROR],
                  suite->seconds);
}

static void add_property(struct buffer *out, const char *name, struct slice value)
{
    buffer_printf(out, "      <property name=\"%s\"", name);
    add_attribute(out, "value", value);
    buffer_add(out, S("/>\n"));
}

static void add_properties(struct arena *arena, struct buffer *out, const struct report *report)
{
    buffer_add(out, S("    <properties>\n"));
    add_property(out, "decision", report->decision.headline);
    EACH (warning, report->warnings)
        add_property(out, "warning", *warning);
    EACH (run, report->card->runs)
        add_property(out, run->is_baseline ? "baseline" : "run",
                     arena_printf(arena, "%.*s  %.*s", FMT(run->sha256), FMT(run->name)));
    buffer_add(out, S("    </properties>\n"));
}

static void send(FILE *to, struct buffer *out)
{
    if (out->len)
        fwrite(out->ptr, 1, out->len, to);
    out->len = 0;
}

static bool send_cases(const struct junit *j, FILE *to, struct suite *suite, struct error *err)
{
    AUTO_BUFFER struct buffer bytes = {0};
    EACH (chunk, suite->chunks) {
        if (pread(j->spool, buffer_reserve(&bytes, chunk->len), chunk->len, chunk->offset) !=
            (ssize_t)chunk->len)
            return fail_errno(err, "cannot read the report's temporary file");
        bytes.len = chunk->len;
        send(to, &bytes);
    }
    send(to, &suite->pending);
    return true;
}

static bool cannot_spool(struct error *err)
{
    error_set_errno(err, "cannot write the report's temporary file");
    err->machine = true;
    return fail_hint(err, "set TMPDIR to a folder with room");
}

static bool junit_write(void *state, FILE *to, const struct report *report, struct error *err)
{
    struct junit *j = state;
    if (report->gate)
        add_gate(j, report->gate);
    add_missing_evidence(j, report);
    errno = j->spool_errno;
    if (errno)
        return cannot_spool(err);
    struct suite all = {S("understudy")};
    EACH (suite, j->suites) {
        for (int i = 0; i < RESULT_COUNT; i++)
            all.results[i] += (*suite)->results[i];
        all.seconds += (*suite)->seconds;
    }
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, S("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites"));
    add_counts(&out, &all);
    buffer_add(&out, S(">\n"));
    EACH (suite, j->suites) {
        buffer_add(&out, S("  <testsuite"));
        add_counts(&out, *suite);
        buffer_add(&out, S(" skipped=\"0\">\n"));
        if (suite == j->suites.items)
            add_properties(&j->arena, &out, report);
        send(to, &out);
        if (!send_cases(j, to, *suite, err))
            return false;
        buffer_add(&out, S("  </testsuite>\n"));
    }
    buffer_add(&out, S("</testsuites>\n"));
    send(to, &out);
    return true;
}

static void *junit_open(struct error *err)
{
    const char *folder = getenv("TMPDIR");
    AUTO_ARENA struct arena scratch = {0};
    char *path =
        (char *)arena_printf(&scratch, "%s/understudy-XXXXXX", folder && folder[0] ? folder : "/tmp").ptr;
    int spool = mkostemp(path, O_CLOEXEC);
    if (spool < 0) {
        cannot_spool(err);
        return NULL;
    }
    unlink(path);
    struct junit *j = must_alloc(sizeof(*j));
    j->spool = spool;
    return j;
}

static void junit_close(void *state)
{
    struct junit *j = state;
    EACH (suite, j->suites)
        buffer_free(&(*suite)->pending);
    close(j->spool);
    map_free(&j->by_name);
    arena_free(&j->arena);
    free(j);
}

const struct report_format junit_format = {"junit", junit_open, junit_on_play, junit_close, junit_write};

/* JUnit XML. A suite's counts come before its cases, so the cases wait in a temporary file. */
#include "core/base/map.h"
#include "core/base/utf8.h"
#include "report/junit_case.h"
#include "report/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MAX_SUITES = 256, CHUNK_BYTES = 16 * 1024, MAX_TEXT_BYTES = 1000 };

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
    size_t first_run; /* the baselines come before it */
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

static void junit_on_play(void *state, const struct assessment *a)
{
    struct junit *j = state;
    AUTO_ARENA struct arena scratch = {0};
    if (j->suites.count == 0)
        j->first_run = a->run;
    struct testcase t = testcase_of_play(&scratch, a, a->run - j->first_run);
    add_testcase(j, suite_of_category(j, t.group), &t);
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

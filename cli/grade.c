#include "cli/grade.h"

#include "cli/commands.h"
#include "cli/grade_book.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/key.h"
#include "core/base/reader.h"
#include "core/base/utf8.h"

#include <sys/stat.h>

enum { MAX_RUBRIC_BYTES = 64 * 1024, MAX_MISSES_IN_A_ROW = 10 };

#define SAVE_EVERY_NS (5 * NS_PER_SECOND)

struct grade_args {
    const char *rubric, *output, *reviewer;
    bool all;
    uint64_t sample, max_cases, max_tokens;
    struct model_grader model;
};

#define FIELD(name) offsetof(struct grade_args, name)

static const struct option_def grade_options[] = {
    {.name = "rubric",
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = FIELD(rubric),
     .help = "What good prose is, as plain text or Markdown"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = FIELD(output),
     .help = "The review file to add the grades to. What it has graded already is passed over"},
    {.name = "all",
     .type = OPTION_FLAG,
     .field = FIELD(all),
     .help = "Grade every case, not only the reworded ones"},
    {.name = "sample",
     .value = "N",
     .type = OPTION_COUNT,
     .field = FIELD(sample),
     .help = "Only so many cases, drawn by a hash of their ids: the same ones each time"},
    {.name = "reviewer",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = FIELD(reviewer),
     .help = "Who is grading, for the record"},
    {.name = "grader-url",
     .value = "URL",
     .type = OPTION_TEXT,
     .field = FIELD(model.endpoint.url),
     .help = "Have a model at this OpenAI-compatible base URL grade"},
    {.name = "grader-model",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = FIELD(model.endpoint.model),
     .help = "The model that grades"},
    {.name = "grader-key-env",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = FIELD(model.endpoint.key_env),
     .help = "The variable that holds its key. Without it, no key is sent"},
    {.name = "max-cases",
     .value = "N",
     .type = OPTION_COUNT,
     .field = FIELD(max_cases),
     .preset = "1000",
     .help = "Stop after sending the model so many; 0 for no cap"},
    {.name = "max-tokens",
     .value = "N",
     .type = OPTION_COUNT,
     .field = FIELD(max_tokens),
     .help = "Stop once the model has taken so many tokens"},
    {.name = "timeout",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = FIELD(model.timeout_ns),
     .preset = "2m",
     .help = "How long to wait for each of its answers"},
    {0},
};

/* One wording of a case. Repeats that said the same share it. */
struct task {
    uint64_t rank; /* of the case, in the draw */
    bool is_due;
};

struct session {
    const struct invocation *call;
    struct grade_args *args;
    struct slice rubric;
    struct grade_book book;
    struct map tasks; /* by wording_of() */
    LIST(struct task *) draw;
    uint64_t due, done_before, asked, graded, passed, misses_in_a_row;
    int64_t saved_ns;
};

static void session_free(struct session *s)
{
    grade_book_free(&s->book);
    map_free(&s->tasks);
}

static bool is_by_model(const struct session *s)
{
    return s->args->model.endpoint.url;
}

static bool check_usage(const struct invocation *call, const struct grade_args *args, struct error *err)
{
    if (!call->operands.count || !args->rubric || !args->output) {
        error_set(err, "%s is missing", !call->operands.count ? "a run" : !args->rubric ? "--rubric" : "-o");
        return fail_hint(err, "write it as: understudy grade RUN --rubric rubric.md -o grades.json");
    }
    EACH (path, call->operands) {
        struct stat found;
        if (strcmp(*path, "-") == 0 || (stat(*path, &found) == 0 && S_ISFIFO(found.st_mode))) {
            error_set(err, "a run is read twice, so it cannot come from a pipe");
            return fail_hint(err, "save it to a file first");
        }
    }
    return endpoint_check(&args->model.endpoint, "grader", err);
}

static bool read_rubric(struct session *s, struct error *err)
{
    struct slice text;
    if (!review_read_text(s->call->arena, s->args->rubric, MAX_RUBRIC_BYTES, &text, err))
        return false;
    AUTO_BUFFER struct buffer lines = {0};
    for (text = slice_without_bom(text); text.len; buffer_add_byte(&lines, '\n'))
        buffer_add(&lines, slice_cut_line(&text));
    s->rubric = slice_trim(buffer_move(&lines, s->call->arena));
    if (s->rubric.len && utf8_is_valid(s->rubric) && slice_find_byte(s->rubric, '\0') == NOT_FOUND)
        return true;
    error_set(err, "the rubric %s is %s", s->args->rubric, s->rubric.len ? "not UTF-8 text" : "empty");
    return fail_hint(err, "write what passes and what fails, and save it as UTF-8");
}

static bool is_wanted(const struct session *s, const struct agent_case *c)
{
    return c->verdict && (s->args->all || c->verdict->outcome == OUTCOME_REWORDED);
}

static struct slice wording_of(struct arena *arena, const struct agent_case *c, struct slice prose)
{
    return arena_printf(arena, "%.*s %.*s", FMT(prose), FMT(c->id));
}

static void add_task(struct session *s, struct agent_case *c)
{
    struct arena *arena = s->call->arena;
    struct slice prose = review_prose_digest(&c->arena, c), wording = wording_of(&c->arena, c, prose);
    if (map_get(&s->tasks, wording))
        return;
    uint8_t hash[KEY_BYTES];
    key_hash(&(struct key){0}, "sample to grade", c->id, hash);
    struct task *task = arena_new(arena, struct task);
    *task = (struct task){read_be(&(struct reader){slice_at(hash, sizeof(hash))}, sizeof(task->rank)),
                          !grade_book_has(&s->book, c->id, prose)};
    map_put(&s->tasks, arena_copy(arena, wording), task);
    *list_push(arena, &s->draw) = task;
}

static int by_rank(const void *a, const void *b)
{
    uint64_t x = (*(struct task *const *)a)->rank, y = (*(struct task *const *)b)->rank;
    return (x > y) - (x < y);
}

static void draw_sample(struct session *s)
{
    if (s->draw.count)
        qsort(s->draw.items, s->draw.count, sizeof(struct task *), by_rank);
    uint64_t cases = 0;
    EACH (task, s->draw) {
        cases += task == s->draw.items || task[-1]->rank != task[0]->rank;
        if (s->args->sample && cases > s->args->sample)
            (*task)->is_due = false;
        else
            ++*((*task)->is_due ? &s->due : &s->done_before);
    }
}

/* Reads every run through before anything is sent. */
static bool plan(struct session *s, struct error *err)
{
    AUTO_INPUTS struct inputs inputs = {0};
    if (!inputs_open(&inputs, s->call->arena, s->call->operands, (word_list){0}, err))
        return false;
    bool has_verdicts = false;
    for (;;) {
        AUTO_CASE struct agent_case *c = inputs_next(&inputs);
        if (!c)
            break;
        if (is_by_model(s) && !c->redacted) {
            error_set(err, "%s is not redacted, so nothing was sent to the model", inputs_path(&inputs));
            return fail_hint(err, "replay a redacted fixture, or grade this run without --grader-url");
        }
        has_verdicts = has_verdicts || c->verdict;
        if (is_wanted(s, c))
            add_task(s, c);
    }
    if (!inputs_intact(&inputs, err))
        return false;
    draw_sample(s);
    if (has_verdicts)
        return true;
    error_set(err, "no case has a verdict");
    return fail_hint(err, "give a run, as `understudy replay -o` writes");
}

static enum grade_result consult(struct session *s, struct agent_case *c, struct review_grade *grade,
                                 struct error *err)
{
    passage_list passages = passages_of(&c->arena, c);
    if (!passages.count) {
        error_set(err, "the run holds nothing that the candidate wrote");
        return GRADE_SKIPPED;
    }
    s->asked++;
    if (is_by_model(s)) {
        enum grade_result result =
            grade_by_model(&s->args->model, &c->arena, s->rubric, passages, grade, err);
        s->misses_in_a_row = result == GRADE_SKIPPED ? s->misses_in_a_row + 1 : 0;
        if (s->misses_in_a_row < MAX_MISSES_IN_A_ROW)
            return result;
        error_prefix(err, "giving up after %d cases in a row", MAX_MISSES_IN_A_ROW);
        error_hint(err, "check --grader-model, or try another model");
        return GRADE_FAILED;
    }
    if (s->asked == 1)
        print_lines(stdout, STYLE_PLAIN, s->rubric, 0);
    putchar('\n');
    print_styled(stdout, STYLE_BOLD, "case %.*s (%s of %s)", FMT(c->id), count_text(s->asked).text,
                 count_text(s->due).text);
    putchar('\n');
    return grade_by_person(&c->arena, s->rubric, passages, grade, err);
}

static bool has_met_cap(const struct session *s)
{
    const struct grade_args *args = s->args;
    const char *cap = args->max_cases && s->asked >= args->max_cases               ? "--max-cases"
                      : args->max_tokens && args->model.tokens >= args->max_tokens ? "--max-tokens"
                                                                                   : NULL;
    if (!is_by_model(s) || !cap)
        return false;
    progress_clear();
    fprintf(stderr, "stopped at %s; the same command carries on from here\n", cap);
    return true;
}

static enum grade_result grade_case(struct session *s, struct agent_case *c, struct error *err)
{
    struct review_grade grade = {.case_id = c->id, .prose = review_prose_digest(&c->arena, c)};
    struct task *task = map_get(&s->tasks, wording_of(&c->arena, c, grade.prose));
    if (!task || !task->is_due || (is_by_model(s) && !c->redacted))
        return GRADE_SKIPPED;
    if (has_met_cap(s))
        return GRADE_QUIT;
    task->is_due = false;
    enum grade_result result = consult(s, c, &grade, err);
    if (result == GRADE_SKIPPED) {
        progress_clear();
        print_styled(stderr, STYLE_WARNING, "case %.*s has no grade: %s", FMT(c->id), err->cause);
        fputc('\n', stderr);
    }
    if (result != GRADE_GIVEN)
        return result;
    grade_book_add(&s->book, &grade);
    s->graded++;
    s->passed += grade.grade >= PASSING_GRADE;
    if (is_by_model(s) && clock_monotonic_ns() - s->saved_ns < SAVE_EVERY_NS)
        return result;
    s->saved_ns = clock_monotonic_ns();
    return grade_book_save(&s->book, err) ? result : GRADE_FAILED;
}

static bool grade_all(struct session *s, struct error *err)
{
    AUTO_INPUTS struct inputs inputs = {0};
    if (!inputs_open(&inputs, s->call->arena, s->call->operands, (word_list){0}, err))
        return false;
    struct progress progress = progress_start("grading", "cases", s->due);
    enum grade_result result = GRADE_GIVEN;
    while (result != GRADE_QUIT && result != GRADE_FAILED && s->graded < s->due && !interrupts_seen()) {
        AUTO_CASE struct agent_case *c = inputs_next(&inputs);
        if (!c)
            break;
        if (is_wanted(s, c))
            result = grade_case(s, c, err);
        if (is_by_model(s))
            progress_update(&progress, s->asked);
    }
    progress_clear();
    return (!s->book.unsaved.count || grade_book_save(&s->book, err)) && result != GRADE_FAILED;
}

static void print_summary(const struct session *s)
{
    fflush(stdout);
    if (!s->draw.count) {
        fputs("no case was reworded; --all grades the others too\n", stderr);
        return;
    }
    fprintf(stderr, "%s graded (%s passed, %s failed), %s graded before, %s left", count_text(s->graded).text,
            count_text(s->passed).text, count_text(s->graded - s->passed).text,
            count_text(s->done_before).text, count_text(s->due - s->graded).text);
    if (is_by_model(s))
        fprintf(stderr, "; %s tokens", count_text(s->args->model.tokens).text);
    fputc('\n', stderr);
}

/* With a handler, Ctrl-C ends the wait for a person's answer. */
static void on_interrupt(void)
{
}

static enum exit_status run_grade(const struct invocation *call)
{
    struct grade_args *args = call->args;
    AUTO(session_free) struct session s = {.call = call, .args = args, .book.path = args->output};
    struct error err;
    if (!check_usage(call, args, &err) || !read_rubric(&s, &err))
        return report_error(&err);
    s.book.grader = (struct review_grade){.model = slice_trim(slice_of(args->model.endpoint.model)),
                                          .reviewer = slice_of(args->reviewer),
                                          .rubric = review_rubric_digest(call->arena, s.rubric)};
    /* The first save finds a place that cannot be written before any grade is at stake. */
    if (!grade_book_open(&s.book, &err) || !plan(&s, &err) || !grade_book_save(&s.book, &err))
        return report_error(&err);
    interrupts_catch(on_interrupt);
    bool went_well = grade_all(&s, &err);
    print_summary(&s);
    return !went_well ? report_error(&err) : s.graded < s.due ? EXIT_NOT_PASSED : EXIT_FINE;
}

const struct command grade_command = {
    .name = "grade",
    .summary = "Grade a run's prose against a rubric, yourself or with a model",
    .usage = "RUN... --rubric FILE -o GRADES [OPTION]...",
    .description =
        "Shows each reworded case beside production's words and asks for a grade, or has a model give it. "
        "`report --review GRADES` then counts the grades: a model's only once it agrees well enough with "
        "people's. Only redacted runs are sent to a model. Exits 1 while any chosen case has no grade; the "
        "same "
        "command carries on where it stopped.",
    .examples = "understudy grade run.jsonl.zst --rubric rubric.md --sample 40 -o grades.json\n"
                "understudy grade run.jsonl.zst --rubric rubric.md -o grades.json --grader-url "
                "http://localhost:11434/v1 --grader-model NAME",
    .groups = (const struct option_group[]){{grade_options, 0}, {0}},
    .args_size = sizeof(struct grade_args),
    .takes_operands = true,
    .run = run_grade,
};

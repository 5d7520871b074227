#include "cli/grade.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"

enum { INDENT = 12, MAX_ANSWER_BYTES = 8192 };

#define ANSWERS "p(ass), f(ail) or 0 to 1, then any reason; s(kip), r(ubric), q(uit)"

static void show(const char *who, enum style style, struct slice text)
{
    if (!text.len)
        return;
    print_styled(stdout, STYLE_DIM, "%-*s", INDENT, who);
    print_lines(stdout, style, text, INDENT);
}

/* False at the end of the input. */
static bool read_answer(struct buffer *line)
{
    fputs(ANSWERS "\n> ", stdout);
    fflush(stdout);
    line->len = 0;
    int byte;
    while ((byte = getchar()) != EOF && byte != '\n' && line->len <= MAX_ANSWER_BYTES)
        buffer_add_byte(line, (char)byte);
    if (!isatty(STDIN_FILENO) || byte == EOF)
        putchar('\n');
    return !interrupts_seen() && (byte != EOF || line->len);
}

static struct slice cut_word(struct slice *rest)
{
    size_t len = 0;
    while (len < rest->len && !is_space(rest->ptr[len]) && rest->ptr[len] != ':')
        len++;
    struct slice word = slice_head(*rest, len);
    *rest = slice_trim(slice_from(*rest, len + 1));
    return word;
}

enum grade_result grade_by_person(struct arena *arena, struct slice rubric, passage_list passages,
                                  struct review_grade *grade, struct error *err)
{
    EACH (passage, passages) {
        show("customer", STYLE_PLAIN, passage->customer);
        show("reworded", STYLE_PLAIN, passage->field);
        show("production", STYLE_PLAIN, passage->production);
        show("candidate", STYLE_ACCENT, passage->candidate.len ? passage->candidate : S("(nothing)"));
        putchar('\n');
    }
    AUTO_BUFFER struct buffer line = {0};
    while (read_answer(&line)) {
        if (line.len > MAX_ANSWER_BYTES) {
            error_set(err, "an answer is longer than %d bytes", MAX_ANSWER_BYTES);
            return GRADE_FAILED;
        }
        struct slice reason = slice_trim(slice_without_bom(buffer_slice(&line))), word = cut_word(&reason);
        word = slice_is_one_of(word, "p") ? S("pass") : slice_is_one_of(word, "f") ? S("fail") : word;
        if (review_parse_grade(word, &grade->grade)) {
            grade->reason = arena_copy(arena, reason);
            return GRADE_GIVEN;
        }
        if (slice_is_one_of(word, "q quit"))
            break;
        if (slice_is_one_of(word, "s skip")) {
            error_set(err, "it was skipped");
            return GRADE_SKIPPED;
        }
        if (slice_is_one_of(word, "r rubric")) {
            print_lines(stdout, STYLE_PLAIN, rubric, 0);
        } else if (word.len && !isatty(STDIN_FILENO)) {
            /* Asking again would give each later answer to the wrong case. */
            error_set(err, "the answer for case %.*s is no grade", FMT(grade->case_id));
            error_hint(err, "give a line for each case: " ANSWERS);
            return GRADE_FAILED;
        }
    }
    return GRADE_QUIT;
}

#include "cli/grade_book.h"

#include "core/store/output_file.h"

#include <sys/stat.h>

static struct slice key_of(struct arena *arena, struct slice case_id, struct slice prose)
{
    return arena_printf(arena, "%.*s %.*s", FMT(prose), FMT(case_id));
}

static bool read_if_there(struct arena *arena, const char *path, struct review_file *file, struct error *err)
{
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (strcmp(path, "-") == 0 || slice_ends_with(slice_of(path), S("/")) ||
        (exists && !S_ISREG(found.st_mode))) {
        error_set(err, "grades are kept in a file, and %s is none", path);
        return fail_hint(err, "write it as -o grades.json");
    }
    struct slice text = {0};
    if (exists && !review_read_text(arena, path, REVIEW_MAX_BYTES, &text, err))
        return false;
    if (!text.len)
        return true;
    /* Writing YAML back would lose its comments. */
    if (slice_starts_with(slice_trim(slice_without_bom(text)), S("{")) &&
        review_file_parse(arena, path, text, file, err))
        return true;
    error_set(err, "%s exists, and is no review in JSON that grades could be added to", path);
    return fail_hint(err, "name another file with -o");
}

/* The file is read afresh, so that a person and a model can add to it side by side. */
bool grade_book_save(struct grade_book *book, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct review_file file = {0};
    if (!read_if_there(&scratch, book->path, &file, err))
        return false;
    EACH (grade, book->unsaved)
        *list_push(&scratch, &file.grades) = *grade;
    AUTO_BUFFER struct buffer json = {0};
    review_file_write(&json, &file);
    if (json.len > REVIEW_MAX_BYTES) {
        error_set(err, "%s is full", book->path);
        return fail_hint(err, "grade the other runs into another file: --review can be repeated");
    }
    struct output_file out = {0};
    bool saved = output_file_open(&out, &(struct store_target){.path = book->path, .force = true}, err) &&
                 output_file_append(&out, buffer_slice(&json), err) && output_file_commit(&out, err);
    output_file_close(&out, saved);
    if (saved)
        book->unsaved.count = 0;
    return saved;
}

bool grade_book_open(struct grade_book *book, struct error *err)
{
    struct review_file file = {0};
    if (!read_if_there(&book->arena, book->path, &file, err))
        return false;
    EACH (grade, file.grades)
        if (slice_equal(grade->model, book->grader.model) && slice_equal(grade->rubric, book->grader.rubric))
            map_put(&book->graded, key_of(&book->arena, grade->case_id, grade->prose), book);
    return true;
}

bool grade_book_has(const struct grade_book *book, struct slice case_id, struct slice prose)
{
    AUTO_ARENA struct arena scratch = {0};
    return map_get(&book->graded, key_of(&scratch, case_id, prose));
}

void grade_book_add(struct grade_book *book, const struct review_grade *grade)
{
    struct review_grade *kept = list_push(&book->arena, &book->unsaved);
    *kept = book->grader;
    kept->case_id = arena_copy(&book->arena, grade->case_id);
    kept->prose = arena_copy(&book->arena, grade->prose);
    kept->reason = arena_copy(&book->arena, grade->reason);
    kept->grade = grade->grade;
    map_put(&book->graded, key_of(&book->arena, grade->case_id, grade->prose), book);
}

void grade_book_free(struct grade_book *book)
{
    map_free(&book->graded);
    arena_free(&book->arena);
}

/* Any input gives an error with its place, or a review that is read again as it was written. */
#include "cli/grade.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct review_grade answer = {0};
    if (grade_read_answer(&arena, slice_at(data, size), &answer))
        assert(answer.grade == 0 || answer.grade == 1);
    struct error err;
    struct review_file file = {0}, again = {0};
    if (!review_file_parse(&arena, "f", slice_at(data, size), &file, &err)) {
        assert(slice_starts_with(slice_of(err.cause), S("f:")));
        return 0;
    }
    AUTO_BUFFER struct buffer first = {0};
    review_file_write(&first, &file);
    bool is_read = review_file_parse(&arena, "f", buffer_slice(&first), &again, &err);
    assert(is_read);
    assert(again.marks.count == file.marks.count && again.grades.count == file.grades.count);
    for (size_t i = 0; i < file.grades.count; i++)
        assert((file.grades.items[i].grade >= PASSING_GRADE) ==
               (again.grades.items[i].grade >= PASSING_GRADE));
    return 0;
}

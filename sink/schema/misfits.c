/* Naming and collecting misfits. */
#include "core/base/utf8.h"
#include "sink/schema/checker.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_MISFITS = 8, MAX_SURVEYED = 256, MAX_NAME_BYTES = 100, MAX_PROBLEM_BYTES = 512 };

static bool is_full(const struct visit *v)
{
    return v->misfits->count >= (v->checker->how.surveys ? MAX_SURVEYED : MAX_MISFITS);
}

static void add(const struct visit *v, const struct misfit *misfit)
{
    bool by_shape = v->checker->how.surveys;
    EACH (known, *v->misfits)
        if (slice_equal(by_shape ? known->shape : known->field, by_shape ? misfit->shape : misfit->field) &&
            known->kind == misfit->kind &&
            (known->kind != MISFIT_WRONG || slice_equal(known->problem, misfit->problem)))
            return;
    if (!is_full(v))
        *list_push(&v->checker->arena, v->misfits) = *misfit;
}

void visit_adopt(const struct visit *v, misfit_list misfits)
{
    EACH (misfit, misfits)
        add(v, misfit);
}

static void write_place(struct buffer *out, const struct place *place, bool as_shape)
{
    if (!place->parent)
        return;
    write_place(out, place->parent, as_shape);
    if (place->step == STEP_ELEMENT && as_shape) {
        buffer_add(out, S("[]"));
    } else if (place->step == STEP_ELEMENT) {
        buffer_printf(out, "[%zu]", place->index);
    } else {
        if (place->depth > 1)
            buffer_add_byte(out, '.');
        buffer_add(out,
                   as_shape && place->step == STEP_KEY ? S("*") : utf8_head(place->name, MAX_NAME_BYTES));
    }
}

static struct slice name_of(struct arena *arena, const struct place *place, bool as_shape)
{
    AUTO_BUFFER struct buffer name = {0};
    write_place(&name, place, as_shape);
    return arena_copy(arena, buffer_slice(&name));
}

void report_at(const struct visit *v, const struct place *place, enum misfit_kind kind, const char *format,
               ...)
{
    if (is_full(v) || !checker_spend(v->checker, 1 + place->depth))
        return;
    struct arena *arena = &v->checker->arena;
    char problem[2 * MAX_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);
    add(v, &(struct misfit){
               .kind = kind,
               .field = name_of(arena, place, false),
               .problem = arena_copy(arena, utf8_head(slice_of(problem), MAX_PROBLEM_BYTES)),
               .shape = name_of(arena, place, true),
               .keyword = v->keyword,
               .depth = place->depth,
               .text = json_text(arena, place->value),
           });
}

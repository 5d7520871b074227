/* One run of schema_check(), which the check*.c files share. */
#pragma once

#include "sink/schema/document.h"

struct checker {
    const struct schemas *schemas;
    struct schema_check how;
    struct arena arena;
    struct map trials; /* a value meets a schema once, however many ways lead there */
    size_t steps;      /* that are left: at 0 the check has been given up */
    size_t nesting, cycles;
};

/* A value, and the way to it. */
struct place {
    const struct place *parent;
    const struct json *value;  /* NULL for a missing member */
    const struct json *schema; /* that its parent holds it to */
    struct slice name;
    size_t index, depth;
    enum { STEP_MEMBER, STEP_KEY, STEP_ELEMENT } step; /* a key is a name that the value chose */
};

/* One schema being applied to one value. */
struct visit {
    struct checker *checker;
    const struct json *schema, *value;
    const struct place *place;
    misfit_list *misfits;
    bool is_inherited; /* the schema is a base of another, so its discriminator has had its say */
    const char *keyword;
};

typedef void keyword_check(const struct visit *v, const struct json *argument);

/* check.c */
struct checker checker_for(const struct schemas *schemas, const struct json *value, struct schema_check how);
void checker_free(struct checker *checker);
/* False once the budget is spent. */
bool checker_spend(struct checker *checker, size_t steps);
bool checker_matches(struct checker *checker, struct slice pattern, struct slice text);
struct place place_of_child(struct checker *checker, const struct place *parent, const struct json *child,
                            size_t index);
/* The misfits of the visit's value under another schema, which are not yet the visit's own. */
misfit_list visit_try(const struct visit *v, const struct json *schema, bool is_inherited);
void visit_child(const struct visit *v, struct place child, const struct json *schema);
bool visit_child_fits(const struct visit *v, struct place child, const struct json *schema);

/* misfits.c */
void visit_adopt(const struct visit *v, misfit_list misfits);
PRINTF_LIKE(4)
void report_at(const struct visit *v, const struct place *place, enum misfit_kind kind, const char *format,
               ...);
#define report(v, ...) report_at(v, (v)->place, MISFIT_WRONG, __VA_ARGS__)

/* check_scalar.c */
bool type_admits(const struct json *type, const struct json *value);
keyword_check check_type, check_const, check_enum, check_minimum, check_maximum, check_exclusive_minimum,
    check_exclusive_maximum, check_multiple, check_least_size, check_most_size, check_pattern, check_format;

/* check_children.c */
keyword_check check_required, check_dependencies, check_property_names, check_unique, check_contains,
    check_unevaluated;
void check_members(const struct visit *v);
void check_elements(const struct visit *v);
/* Adds what `schema` holds a child to by its name or position; returns whether there was any. */
bool add_declared_schemas(struct checker *checker, const struct json *schema, const struct place *child,
                          schema_list *found);
/* What `schema` holds its other children to, or NULL. */
const struct json *schema_of_the_rest(const struct json *schema, const struct place *child);

/* check_choice.c */
keyword_check check_reference, check_all, check_any, check_one, check_not, check_if, check_discriminator;
/* Adds the visit's schema and all that apply to the same value through it. Of a choice that nothing fits,
 * that is every branch. */
void add_applicable_schemas(const struct visit *v, schema_list *found);

/* survey.c */
void report_undocumented(const struct visit *v);
/* What a form's `value` means under a `type`: itself, if that fits or nothing does. */
const struct json *value_from_text(struct arena *arena, const struct json *type, const struct json *value);

/* JSON Schema, as OpenAPI and MCP use it: whether a value fits, and a value that does. Private to sink/. */
#pragma once

#include "core/base/json.h"

enum schema_dialect {
    SCHEMA_OPENAPI_30, /* and Swagger 2: `nullable`, a boolean `exclusiveMinimum`, nothing beside a `$ref` */
    SCHEMA_2020,       /* OpenAPI 3.1 and MCP; also reads draft 7's `definitions` and arrays of `items` */
};

/* A request leaves out what is `readOnly`, and a response what is `writeOnly`. */
enum schema_direction { IN_REQUEST, IN_RESPONSE };

/* The document in which "#/..." references are looked up. Threads may share it. */
struct schemas;

/* Borrows `root`. */
struct schemas *schemas_new(const struct json *root, enum schema_dialect dialect);
/* Takes NULL. */
void schemas_free(struct schemas *schemas);
enum schema_dialect schemas_dialect(const struct schemas *schemas);
/* What a reference such as "#/components/schemas/Order" names, in constant time; or NULL. */
const struct json *schemas_look_up(const struct schemas *schemas, struct slice reference);
/* Follows `$ref` for as long as there is one. NULL if it leads nowhere or in a circle, or is given NULL. */
const struct json *schema_resolve(const struct schemas *schemas, const struct json *schema);

enum misfit_kind { MISFIT_WRONG, MISFIT_MISSING, MISFIT_UNKNOWN, MISFIT_READ_ONLY };

/* Checking has a budget that is linear in the value. A value that exhausts it has this one misfit. */
#define KEYWORD_UNCHECKED "unchecked"

struct misfit {
    enum misfit_kind kind;
    struct slice field;   /* "items[0].sku"; empty for the whole value */
    struct slice problem; /* follows the field's name, "must be an integer"; never quotes the value */
    struct slice shape;   /* the field without its indexes and the keys of maps: "items[].tags.*" */
    const char *keyword;  /* that was broken, "maxLength"; or KEYWORD_UNCHECKED */
    size_t depth;         /* of the field: 0 for the whole value */
    struct slice text;    /* of the string or number at fault, for excusing it: never show it */
};

typedef LIST(struct misfit) misfit_list;

struct schema_check {
    enum schema_direction direction;
    bool from_text; /* of a form, query or header: a string may spell a number or a boolean, or be a list of
                       one */
    bool finds_undocumented; /* a field that no schema names is MISFIT_UNKNOWN, even where it is allowed */
    bool ignores_direction;  /* `readOnly` and `writeOnly` are only remarks, as in plain JSON Schema */
    bool skips_read_only;    /* in a request, so that such a field cannot fail a branch of a `oneOf` */
    bool surveys;            /* finds hundreds of misfits, but each problem only once for a shape */
};

/* The first few ways in which `value` does not fit; none if it does. A NULL schema takes anything. */
misfit_list schema_check(const struct schemas *schemas, struct arena *arena, const struct json *schema,
                         const struct json *value, struct schema_check how);
/* The schema of an object's member, found through `$ref`, `allOf`, `oneOf` and `anyOf`; or NULL. Resolved. */
const struct json *schema_member(const struct schemas *schemas, const struct json *schema, struct slice name);
/* The same for the elements of an array. */
const struct json *schema_element(const struct schemas *schemas, const struct json *schema);
/* Writes a form's tree with the numbers, booleans and lists that the schema makes of its strings. */
void schema_write_typed(const struct schemas *schemas, struct buffer *out, const struct json *schema,
                        const struct json *from_text);
/* Whether `text` has a match for a `pattern`. One that cannot be compiled matches anything. */
bool schema_pattern_matches(const struct schemas *schemas, struct slice pattern, struct slice text);

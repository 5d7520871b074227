/* What the files of this folder share of a document of schemas. */
#pragma once

#include "core/base/map.h"
#include "sink/schema/schema.h"

typedef LIST(const struct json *) schema_list;

struct schemas {
    const struct json *root;
    enum schema_dialect dialect;
    struct arena arena;
    struct map indexes; /* from the address of a large object to a map of its members */
    struct map anchors; /* from "#anchor" or an `$id` to its schema */
    struct patterns *patterns;
};

/* Like json_get(), but by hash in the document's large objects. */
const struct json *schemas_get(const struct schemas *schemas, const struct json *object, struct slice name);
/* One step along a `$ref`; NULL if there is none, or it leads nowhere. */
const struct json *schema_referent(const struct schemas *schemas, const struct json *schema);
/* Whether the member's schema says `readOnly`, or whichever `flag` is, itself or through `$ref` or `allOf`.
 */
bool schema_flags_member(const struct schemas *schemas, const struct json *schema, struct slice name,
                         const char *flag);

enum pattern_result { PATTERN_MATCHES, PATTERN_DIFFERS, PATTERN_TOO_COSTLY };

struct patterns *patterns_new(void);
void patterns_free(struct patterns *patterns);
/* Takes what it spends from `*steps`. */
enum pattern_result patterns_match(struct patterns *patterns, struct slice pattern, struct slice text,
                                   size_t *steps);

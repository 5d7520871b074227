/* The files of a contract while it loads, and the references between their parts. Private to sink/contract/.
 */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/base/yaml_large.h"

struct source {
    const char *path;           /* as it was named */
    struct converted_yaml text; /* a JSON file has no line starts */
    const struct json *root;
    bool is_indexed; /* by its `$id` and `$anchor` names */
};

struct sources {
    struct arena *arena; /* the contract's */
    struct error *err;
    bool may_open_files;
    LIST(struct source *) files;
    size_t total_bytes;
    struct map by_real_path;
    struct map referents; /* by the address of each `$ref` string that has been followed */
    /* By their owner's address: the members of large objects, and each file's `$id` and `$anchor` names. */
    struct map names;
};

/* Reads a file, or finds that it has been read. A pipe serves only as the first. */
struct source *source_open(struct sources *sources, const char *path);
/* `text` must last as long as the arena. */
struct source *source_parse(struct sources *sources, const char *path, struct slice text);
void sources_free(struct sources *sources);

/* The member or element of `parent` whose text holds that of `node`, or NULL. */
const struct json *child_towards(const struct json *parent, const struct json *node);
/* Puts the file, line and path of `node` before the error's cause. Returns false. */
bool sources_locate(const struct sources *sources, const struct json *node);
/* For `return refuse_at(...)`. */
bool refuse_at(const struct sources *sources, const struct json *node, const char *problem, const char *hint);

/*
 * Checks the shape of all that the paths reach, and follows each reference there. Other files become part of
 * the first one's tree, and references to them are rewritten, so that afterwards each starts with "#/".
 */
MUST_CHECK bool sources_link(struct sources *sources);
/* What `node` stands for: itself, unless it is a reference. Takes NULL. */
const struct json *sources_resolve(const struct sources *sources, const struct json *node);

struct referent {
    struct source *file;
    const struct json *node;
};

/* What the string `reference`, which stands in `file`, names. */
const struct referent *reference_follow(struct sources *sources, struct source *file,
                                        const struct json *reference);

/* A key for a map, from an address and a name under it. */
struct slice address_key(struct arena *arena, const void *address, struct slice name);

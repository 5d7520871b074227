/* What MCP servers have said of themselves. A client asks once, and relies on it in every later case. */
#pragma once

#include "core/base/map.h"
#include "core/case/case.h"

/* A zeroed catalog is an empty one. Once it holds 16 MiB, it takes no new tool or result. */
struct catalog {
    struct arena arena;
    struct map entries;
    bool overflowed;
};

void catalog_free(struct catalog *catalog);

/* Takes in the answer to an `initialize` or to a list, and passes over any other call. */
void catalog_learn(struct catalog *catalog, const struct message *request, const struct message *response);
void catalog_learn_case(struct catalog *catalog, const struct agent_case *c);

/* These take a NULL catalog. */

/* Whether a request calls only tools that their server last listed with `readOnlyHint`. */
bool catalog_says_read_only(const struct catalog *catalog, const struct message *request);
/* The JSON of the result that such an `initialize` or list last had, or empty. */
struct slice catalog_result(const struct catalog *catalog, const struct message *request);

struct listed_tool {
    enum {
        LISTING_UNKNOWN, /* the catalog lacks its server's list, or a page of it */
        LISTING_LACKS_IT,
        LISTING_HAS_IT,
    } listing;
    struct slice input_schema, output_schema; /* JSON, or empty */
};

/* What the server that `request` goes to last said of a tool. */
struct listed_tool catalog_tool(const struct catalog *catalog, const struct message *request,
                                struct slice name);

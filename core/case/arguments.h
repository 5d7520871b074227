/* What a request asks for as one JSON value, however it was sent. */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"

/*
 * A form or query with its brackets unfolded: `a[b]=1&c[]=2&d[0]=3` is {"a":{"b":"1"},"c":["2"],"d":["3"]},
 * and a name that is repeated holds an array. Every scalar is a string.
 */
const struct json *arguments_of_form(struct arena *arena, struct slice form);
/* The same with brackets left in the names. */
const struct json *arguments_of_flat_form(struct arena *arena, struct slice form);
/* An MCP tool's arguments, else a JSON or form body, else the query. NULL for a body of another kind. */
const struct json *arguments_of_request(struct arena *arena, const struct message *request);

/* The records that a resource starts with, from a file or a generator. Threads may share them. Part of
 * state.h. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/case/case.h"

struct dataset;

size_t dataset_count(const struct dataset *data);
/* The JSON of a record, an object, in the order of the file. */
struct slice dataset_record(const struct dataset *data, size_t index);
struct slice dataset_id(const struct dataset *data, size_t index);
/* The index of the record that has this id, or NOT_FOUND. */
size_t dataset_find(const struct dataset *data, struct slice id);
/* The name of the field that holds the id. */
struct slice dataset_id_field(const struct dataset *data);

/* Making one. It lives in `arena`, and copies what it is given. */

enum { DATASET_MAX_RECORDS = 1000 * 1000 };

struct dataset *dataset_new(struct arena *arena, struct slice id_field);
/* `record` is a JSON object. Fails if it has no id, or one that is taken. The error quotes no value. */
MUST_CHECK bool dataset_add(struct dataset *data, struct slice record, struct error *err);
/* The same for a record that is known to be well-formed, with an id that is new. */
void dataset_append(struct dataset *data, struct slice id, struct slice record);

/* Notes the surrogates that redaction put in the last record. */
void dataset_keep_surrogates(struct dataset *data, const struct agent_case *redacted);
bool dataset_has_surrogates(const struct dataset *data);
/* Adds those of a record to the case, unless their tags are in `listed`, to which it adds them too. */
void dataset_lend_surrogates(const struct dataset *data, size_t index, struct agent_case *c,
                             struct map *listed);

/* The records that a resource starts with, from a file or a generator. Threads may share them. Part of
 * state.h. */
#pragma once

#include "core/base/json.h"

struct dataset;

size_t dataset_count(const struct dataset *data);
/* The JSON of a record, an object, in the order of the file. */
struct slice dataset_record(const struct dataset *data, size_t index);
struct slice dataset_id(const struct dataset *data, size_t index);
/* The index of the record that has this id, or NOT_FOUND. */
size_t dataset_find(const struct dataset *data, struct slice id);
/* The name of the field that holds the id. */
struct slice dataset_id_field(const struct dataset *data);

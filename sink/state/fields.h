/* What a request puts into a record, and what a contract adds to that. Private to sink/state/. */
#pragma once

#include "sink/state/place.h"

/* The body as JSON, out of any envelope. A form's values are typed by the contract, or else like those of
 * `like`. */
const struct json *sent_fields(const struct place *p, const struct json *like);
/* `record` after the request's PUT, PATCH or POST. Empty if its JSON Patch does not apply. */
struct slice updated_record(const struct place *p, struct slice record);
/* The request's fields over `base`, or over what the contract gives a new record if that is empty. */
struct slice created_record(const struct place *p, struct slice base);
/* `record` with the status that the contract has for the outcome of `verb`. Empty if none is evident. */
struct slice record_after_verb(const struct place *p, struct slice record, struct slice verb);

/* Whether a value fits a response's schema. Anything fits a NULL one. */
bool value_fits(const struct place *p, const struct json *schema, struct slice value);
struct slice generated_value(const struct place *p, const struct json *schema, uint64_t seed, bool sparse);
/* `value`, with whatever does not fit the schema left out or generated. */
struct slice fitted_value(const struct place *p, const struct json *schema, struct slice value);
/* Whether fitted_value() would take from `record` something that the request put there. */
bool fitting_loses_values(const struct place *p, struct slice record);
/* The same of updated_record(). */
bool update_loses_values(const struct place *p, struct slice record);

/* An id that the collection does not know, as JSON, in the shape of `sample` or else of its other ids. */
struct slice mint_id(const struct place *p, const struct json *sample);
/* An id from a path as JSON: a number where the collection's are. */
struct slice spelled_id(const struct place *p, struct slice id);

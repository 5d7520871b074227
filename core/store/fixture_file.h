/* The cases in one file, plain or compressed. */
#pragma once

#include "core/store/findings.h"
#include "core/store/index.h"

struct fixture_file;

/*
 * Refuses a file whose first record shows it to be foreign or too new. Other faults go to `findings`.
 * If any frames are `wanted`, no others are read. Borrows all three.
 */
struct fixture_file *fixture_file_open(const char *path, extent_list wanted, struct findings *findings,
                                       struct error *err);
/* From now on it may pass over cases whose ids do not start with `prefix`, which it borrows. */
void fixture_file_narrow(struct fixture_file *file, struct slice prefix);
/* NULL at the end. */
struct agent_case *fixture_file_next(struct fixture_file *file);
/* Takes NULL. */
void fixture_file_close(struct fixture_file *file);

/* A case packed small, so that thousands can wait in memory. Threads may share one. */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"

struct parcel;

#define AUTO_PARCEL AUTO(parcel_release_pointed_to)

/* Holds what a fixture would of the case, and whether it is redacted. The caller has one share in it. */
struct parcel *parcel_of(const struct agent_case *c);
struct parcel *parcel_share(struct parcel *p);
/* Takes NULL. */
void parcel_release(struct parcel *p);
void parcel_release_pointed_to(struct parcel **p);
size_t parcel_bytes(const struct parcel *p);
/* A new case, which borrows nothing. */
struct agent_case *parcel_open(const struct parcel *p, struct error *err);

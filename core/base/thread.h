#pragma once

#include "core/base/error.h"

#include <pthread.h>

/* The thread takes no signals, which are left for one whose waiting they should end. */
MUST_CHECK bool thread_start(pthread_t *thread, void *(*run)(void *user), void *user, struct error *err);

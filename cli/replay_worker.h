/* `replay` as one of any number of workers that share the cases of a stream. */
#pragma once

#include "cli/feeding.h"
#include "cli/replaying.h"

/* Completes `setup`, and runs until it is interrupted or the stream is drained. */
enum exit_status replay_as_worker(struct replaying_setup setup, const struct feeding_args *args);

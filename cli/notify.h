/* --notify: notices wait in a short queue, and a thread of their own posts them. Calls are from one thread.
 */
#pragma once

#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/base/slice.h"

#define NOTIFY_VARIABLE "UNDERSTUDY_NOTIFY"

struct notifier;

/*
 * Takes the URL from `typed`, or if that is NULL from the variable; with neither, leaves `*opened` NULL. The
 * URL is then gone from the command line and the environment, so call this before any thread starts.
 */
MUST_CHECK bool notifier_open(char *typed, struct notifier **opened, struct error *err);
/* Copies `json`, or counts it as dropped. Never waits for the webhook. */
void notifier_send(struct notifier *n, struct slice json);
/* Sends for a few seconds more, if any notice waits, and counts the rest as abandoned. */
void notifier_finish(struct notifier *n);
/* Valid until the next call. */
struct counters notifier_counters(struct notifier *n);
/* Takes NULL. */
void notifier_free(struct notifier *n);

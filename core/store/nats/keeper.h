/*
 * Looks after the messages that a feed has out, from a thread and a connection of its own: it tells the
 * server that they are still in progress, and then what became of them, until the server has heard it.
 */
#pragma once

#include "core/store/feed.h"
#include "core/store/nats/client.h"

enum fate { FATE_IN_PROGRESS, FATE_ACKNOWLEDGED, FATE_RELEASED };

struct keeper;

/* Borrows the address. */
struct keeper *keeper_open(const struct stream_address *address, int64_t ack_wait_ns, struct error *err);
/* Copies both. NULL if a message with that `id` is in our hands already: this one then shares its fate. */
struct receipt *keeper_take(struct keeper *k, struct slice id, uint64_t sequence, struct slice reply_to);
/* The keeper frees the receipt. */
void keeper_settle(struct keeper *k, struct receipt *receipt, enum fate fate);
/* Waits until the server has heard of all that is settled, or an attempt fails. */
void keeper_catch_up(struct keeper *k);
/* How many messages the server still takes to be ours. */
size_t keeper_count(struct keeper *k);
/* Releases what is still out. Takes NULL. */
void keeper_stop(struct keeper *k);

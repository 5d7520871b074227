/* A name server that gives every name an IPv4 address of its own, so that an address tells the name. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"

/* Addresses are in host byte order, and come from 198.18.0.0/15, which RFC 2544 keeps off real networks. */
#define OWN_ADDRESS 0xc6120001U /* the sandbox itself */
#define FIRST_NAMED_ADDRESS 0xc6120002U

/* Past this many names, a new one gets a server failure. */
enum { DNS_MAX_NAMES = 65000 };

/* A zeroed one knows no names yet. */
struct dns {
    struct arena arena;
    struct map by_name;
    LIST(const char *) names; /* in the order of their addresses */
};

/* Appends the reply to `query`. False, with nothing appended, if that is no DNS query. */
bool dns_answer(struct dns *dns, struct slice query, struct buffer *reply);
/* The name, in lower case and safe to print, that was given `address`; or NULL. */
const char *dns_name_of(const struct dns *dns, uint32_t address);
void dns_free(struct dns *dns);

/* Numbers that identify a person or an account, and secrets: how each is found, and what replaces it. */
#pragma once

#include "redact/scan.h"

void detect_card(struct scan *s, struct span word);
void detect_iban(struct scan *s, struct span word);
void detect_identifier(struct scan *s, struct span word);
void detect_ip_address(struct scan *s, struct span word);
void detect_token(struct scan *s, struct span word);
void detect_curl_user(struct scan *s, struct span word);
void detect_announced_secret(struct scan *s, struct span word);
/* The words that announce one, separated by spaces. */
extern const char password_names[], key_names[];

/* Readers of fields, as read_as() calls them. */
bool read_card(struct scan *s, struct span span);
bool read_card_expiry(struct scan *s, struct span span);
bool read_identifier(struct scan *s, struct span span);
bool read_private_key(struct scan *s, struct span span);

void make_card(struct buffer *out, struct dice *dice, struct slice original);
void make_card_expiry(struct buffer *out, struct dice *dice, struct slice original);
void make_iban(struct buffer *out, struct dice *dice, struct slice original);
void make_ip_address(struct buffer *out, struct dice *dice, struct slice original);
void make_private_key(struct buffer *out, struct dice *dice, struct slice original);
/* False, with nothing appended, if `original` is no national id. */
bool make_national_id(struct buffer *out, struct dice *dice, struct slice original);

void canonical_card_expiry(struct buffer *out, struct slice text);
void canonical_ip_address(struct buffer *out, struct slice text);
/* Whether the host of a URL, with or without its port, is an address and not a name. */
bool is_ip_literal(struct slice host);
bool is_iban(struct slice text);

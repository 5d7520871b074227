/* What the name of a header or of a JSON, form or query field says about its value. */
#pragma once

#include "core/base/slice.h"

enum role {
    ROLE_TEXT,
    ROLE_SCRAP,         /* a key, a host or a piece of a stream: one word here is no ground for a guess */
    ROLE_LABEL,         /* a town, a type or a model: a word here is not somebody's name */
    ROLE_TOKEN_SUBJECT, /* whom a JWT is about */
    ROLE_EMAIL,
    ROLE_BARE_NAME, /* of a person or a thing: only the fields beside it can tell */
    ROLE_NAME,
    ROLE_PERSON, /* a name if it looks like one, else an id or prose */
    ROLE_USERNAME,
    ROLE_PHONE,
    ROLE_CARD,
    ROLE_CARD_EXPIRY,
    ROLE_STREET,
    ROLE_ADDRESS, /* postal if it looks so, else of a host or a mailbox */
    ROLE_POSTCODE,
    ROLE_BIRTH_DATE,
    ROLE_IDENTIFIER,
    ROLE_SECRET,
    ROLE_PRIVATE_KEY, /* between the lines of its armour */
    ROLE_AUTHORIZATION,
    ROLE_COOKIES,
    ROLE_SET_COOKIE,
    ROLE_COUNT
};

/* What an object describes. It gives meaning to members such as "name" and "number". */
enum subject {
    SUBJECT_UNKNOWN,
    SUBJECT_PERSON,
    SUBJECT_THING,
    SUBJECT_NAME,
    SUBJECT_ADDRESS,
    SUBJECT_PHONE,
    SUBJECT_BIRTH,
    SUBJECT_CARD,
    SUBJECT_DOCUMENT,
    SUBJECT_SECRET,
    SUBJECT_COUNT
};

struct field {
    enum role role;       /* if the value is a scalar, or an array of them */
    enum subject subject; /* if it is an object */
};

/* The name is decoded, and may be a path: "passengers[0][firstName]". `within` is the enclosing object's. */
struct field field_named(struct slice text, enum subject within);
/* What the resource at a path is: a person at "/v1/customers/42". */
enum subject subject_of_path(struct slice path);
/* Whether a number in a field of this name is an amount, a count or a time. */
bool names_quantity(struct slice text);

/* Finds the few handshake messages that a listener needs, however records cut them. */
#pragma once

#include "capture/tls/secrets.h"
#include "core/base/buffer.h"

enum handshake_type {
    CLIENT_HELLO = 1,
    SERVER_HELLO = 2,
    END_OF_EARLY_DATA = 5,
    ENCRYPTED_EXTENSIONS = 8,
    FINISHED = 20,
    KEY_UPDATE = 24,
};

enum { NO_COMPRESSION, DEFLATE_COMPRESSION };
enum { TLS_1_2 = 0x0303, TLS_1_3 = 0x0304 };

/* A zeroed one stands before a message. */
struct handshake_reader {
    struct buffer message;
    size_t skipping;
};

/* Slices are valid until the reader's next use. */
struct handshake {
    enum handshake_type type;
    bool malformed;
    struct slice random, server_name;
    uint16_t version, suite; /* of a ServerHello */
    uint8_t compression;
    bool asks_retry, encrypt_then_mac, early_data;
};

/* Takes from `bytes` up to the end of the next message of a listed type. False if they ran out first. */
bool handshake_next(struct handshake_reader *reader, struct slice *bytes, struct handshake *message);
/* Frees it too. */
void handshake_reader_reset(struct handshake_reader *reader);

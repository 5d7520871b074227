/* TLS for the sink and the driver. Private to core/net/. */
#pragma once

#include "core/net/net.h"

#include <openssl/ssl.h>

/* Presents a certificate for the name that the client asks for, else for `host`, which must outlive it. */
SSL *tls_server_new(struct authority *authority, const char *host);
/* Verifies nothing: the peer is the candidate in its sandbox, with whatever certificate it has. */
SSL *tls_client_new(const char *host, bool offers_http2);
/* For HTTP/1.1 to a real server, whose certificate must bear `host` and come from an authority of this
 * machine. */
SSL *tls_verifying_client_new(const char *host);
bool tls_chose_http2(const SSL *ssl);

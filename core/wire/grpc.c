#include "core/wire/grpc.h"

#include "core/base/reader.h"

struct slice grpc_next_message(struct slice *rest)
{
    struct reader r = reader_of(*rest);
    read_u8(&r);
    read_bytes(&r, read_be32(&r));
    struct slice message = slice_head(*rest, r.failed ? 0 : rest->len - r.rest.len);
    *rest = slice_from(*rest, message.len);
    return message;
}

int grpc_status(const struct message *response)
{
    struct slice text = message_header(&(struct message){.headers = response->trailers}, "grpc-status");
    uint64_t status;
    return slice_to_u64(text.ptr ? text : message_header(response, "grpc-status"), &status) && status < 100
               ? (int)status
               : 0;
}

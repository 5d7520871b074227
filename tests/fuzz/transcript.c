#include "core/case/transcript.h"
#include "core/base/json.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct slice types[] = {S_INIT("application/grpc"), S_INIT("application/x-protobuf")};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        AUTO_ARENA struct arena arena = {0};
        struct message m = {.body = slice_at(data, size)};
        message_add_header(&arena, &m, S("content-type"), types[i]);
        struct slice transcript = transcribe_body(&arena, &m);
        assert(transcript.len == 0 || json_parse(&arena, transcript, NULL));
    }
    return 0;
}

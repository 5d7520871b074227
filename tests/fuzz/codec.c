/* Encoding is undone by decoding, and a decoder either reads all of its text or writes nothing. */
#include "core/base/codec.h"
#include "tests/support/fuzz.h"

static void check(struct slice input, void (*encode)(struct buffer *, struct slice),
                  bool (*decode)(struct buffer *, struct slice))
{
    AUTO_BUFFER struct buffer text = {0}, bytes = {0};
    encode(&text, input);
    bool decoded = decode(&bytes, buffer_slice(&text));
    assert(decoded && slice_equal(buffer_slice(&bytes), input));

    decoded = decode(&bytes, input);
    assert(slice_starts_with(buffer_slice(&bytes), input));
    assert(bytes.len - input.len <= (decoded ? input.len * 3 / 4 : 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(slice_at(data, size), base64_encode, base64_decode);
    check(slice_at(data, size), hex_encode, hex_decode);
    return 0;
}

/* What the token count sees of Bedrock's frames. */
#include "core/wire/bedrock.h"
#include "replay/live/ledger.h"
#include "tests/support/bedrock.h"
#include "tests/support/support.h"

static void add_event(struct buffer *body, const char *json)
{
    eventstream_write(body, S("\13:event-type\7\0\10metadata"), slice_of(json));
}

static void assert_spends(struct buffer *body, uint64_t input, uint64_t output)
{
    struct message reply = reply_of(body);
    struct live_spend spend = spend_of(&(struct live_host){0}, &(struct message){0}, &reply);
    assert_int_equal(spend.input_tokens, input);
    assert_int_equal(spend.output_tokens, output);
    body->len = 0;
}

static void usage_is_read_from_frames(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer body = {0};
    add_event(&body, "{\"usage\":{\"inputTokens\":700,\"outputTokens\":30}}");
    assert_spends(&body, 700, 30);
    add_chunk(&body, "{\"amazon-bedrock-invocationMetrics\":{\"inputTokenCount\":9,\"outputTokenCount\":4}}");
    assert_spends(&body, 9, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_is_read_from_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

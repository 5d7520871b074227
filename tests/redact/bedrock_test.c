/* What the last pass sees of Bedrock's frames. */
#include "core/wire/bedrock.h"
#include "redact/audit.h"
#include "tests/support/bedrock.h"
#include "tests/support/support.h"

static bool last_pass_finds(const struct buffer *body)
{
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, S("Rossi"), true);
    struct message reply = reply_of(body);
    return audit_finds_in_stream(&audit, &reply);
}

static void the_last_pass_joins_and_decodes(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer body = {0};
    add_chunk(&body, "{\"generation\":\"Dear Ro\"}");
    assert_false(last_pass_finds(&body));
    add_chunk(&body, "{\"generation\":\"ssi\"}");
    assert_true(last_pass_finds(&body));
    body.len = 0;
    add_chunk(&body, "{\"note\":\"Rossi\"}");
    assert_true(last_pass_finds(&body));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_pass_joins_and_decodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

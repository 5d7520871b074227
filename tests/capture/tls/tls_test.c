/* The bounds on what all connections share. tests/e2e/test_tls.py has the real conversations. */
#include "capture/tls/shared.h"
#include "tests/support/support.h"

#include <stdio.h>

static bool knows(struct tls *tls, uint32_t session)
{
    uint8_t random[RANDOM_BYTES] = {0};
    for (size_t i = 0; i < sizeof(session); i++)
        random[RANDOM_BYTES - 1 - i] = (uint8_t)(session >> 8 * i);
    return secrets_find(&tls->secrets, random, SECRET_MASTER, MAX_SECRET_BYTES) != NULL;
}

TEST(the_oldest_secrets_make_room)
{
    struct tally tally;
    tally_init(&tally);
    struct tls *tls = tls_new(&tally);
    for (uint32_t session = 0; session < MAX_LOGGED_SESSIONS + 2; session++) {
        char line[256];
        snprintf(line, sizeof(line), "CLIENT_RANDOM %064x %096x", session, session);
        assert_int_equal(tls_add_secrets(tls, slice_of(line)), 1);
        assert_true(session || knows(tls, session));
    }
    assert_false(knows(tls, 0) || knows(tls, 1));
    assert_true(knows(tls, 2) && knows(tls, MAX_LOGGED_SESSIONS + 1));
    assert_int_equal(tally_of(&tally, tls_secrets_forgotten), 1);
    tls_free(tls);
}

TEST(the_account_is_by_server_and_reason_and_bounded)
{
    struct tally tally;
    tally_init(&tally);
    struct tls *tls = tls_new(&tally);
    tls_note_undecrypted(tls, S("0.test"), TALLY_tls_bad_record);
    for (int i = 0; i < 2000; i++)
        tls_note_undecrypted(tls, arena_printf(test_arena(), "%d.test", i / 2), TALLY_tls_no_key);
    struct undecrypted_list list = tls_undecrypted(tls);
    assert_int_equal(list.count, 257);
    assert_text(list.items[1].server, "0.test");
    assert_string_equal(list.items[1].reason.name, "tls_no_key");
    assert_int_equal(list.items[1].reason.value, 2);
    assert_text(list.items[256].server, "other servers");
    assert_int_equal(list.items[256].reason.value, 2000 - 2 * 255);
    assert_int_equal(tally_of(&tally, tls_no_key), 2000);
    tls_free(tls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_secrets_make_room),
        cmocka_unit_test(the_account_is_by_server_and_reason_and_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

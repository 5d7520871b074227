#include "core/wire/credential.h"
#include "tests/support/support.h"

static void assert_all(const char *names, bool expected)
{
    for (struct slice rest = slice_of(names); rest.len;) {
        struct slice name = slice_cut(&rest, ' ');
        if (is_credential_name(name) != expected)
            fail_msg("%.*s is misjudged", FMT(name));
    }
}

TEST(credentials_are_known_however_their_words_are_joined)
{
    assert_all("Authorization Proxy-Authorization X-API-Key api_key apiKey client_secret refreshToken "
               "user[password] X-Amz-Signature Set-Cookie auth sig OTP password2",
               true);
}

TEST(a_token_that_says_what_to_act_on_is_no_credential)
{
    assert_all("page_token nextToken idempotency-key payment_token max_tokens has_password is_secret author "
               "prior_authorization email_signature design key Access-Control-Allow-Credentials",
               false);
    assert_false(is_credential_name(S("")));
}

TEST(a_long_name_is_judged_by_its_end)
{
    char name[400];
    memset(name, 'x', sizeof(name));
    assert_false(is_credential_name(slice_at(name, sizeof(name))));
    memcpy(name + sizeof(name) - sizeof("secret"), "secret", sizeof("secret"));
    assert_true(is_credential_name(slice_at(name, sizeof(name) - 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_known_however_their_words_are_joined),
        cmocka_unit_test(a_token_that_says_what_to_act_on_is_no_credential),
        cmocka_unit_test(a_long_name_is_judged_by_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

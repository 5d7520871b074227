/* Where the authority is put. That real clients accept it is shown by tests/e2e/test_protocols_tls.py. */
#include "tests/replay/sandbox/stage.h"

#include <fcntl.h>
#include <stdio.h>

#define AUTHORITY \
    "-----BEGIN CERTIFICATE-----\n" \
    "MIIBSDCB+6ADAgECAhRu5x9Az8HqwzxtPQcnmi8abba+nzAFBgMrZXAwGTEXMBUG\n" \
    "A1UEAwwOYXV0aG9yaXR5LnRlc3QwIBcNMjYxMjI1MDkxNTA4WhgPMjEyNjEyMDEw\n" \
    "OTE1MDhaMBkxFzAVBgNVBAMMDmF1dGhvcml0eS50ZXN0MCowBQYDK2VwAyEANfHY\n" \
    "6YQMbVgkpObDc/g8jPXPc0qxzdVxQkmSepBxwZejUzBRMB0GA1UdDgQWBBRgbBF8\n" \
    "6z1rBXYjJHy3XSxcAO+vdzAfBgNVHSMEGDAWgBRgbBF86z1rBXYjJHy3XSxcAO+v\n" \
    "dzAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBADfmXwA9SfRbONBXxRVmyRBoGv+4\n" \
    "p7FxnLNgvliF1zP1KhexVUL+YMZphd7hEdcvouU1tHoz1M6WLmBDjVhdaQ8=\n" \
    "-----END CERTIFICATE-----\n"

static char own_path[8192]; /* with node on it, wherever that is installed */

static struct slice output_of(const char *script, const char *const *env)
{
    assert_true(start((struct sandbox_options){
        .command = COMMAND("sh", "-c", script), .env = env, .authority = S(AUTHORITY)}));
    return await_exit();
}

TEST(every_usual_place_holds_the_authority_alone)
{
    assert_text(
        output_of("cd /etc; cat $SSL_CERT_FILE; test -w $SSL_CERT_FILE && echo writable\n"
                  "for f in ssl/certs/ca-certificates.crt ssl/cert.pem pki/tls/certs/ca-bundle.crt"
                  "  ssl/certs/cfbb0b88.0 \"$NODE_EXTRA_CA_CERTS\" \"$DENO_CERT\" \"$REQUESTS_CA_BUNDLE\""
                  "  \"$CURL_CA_BUNDLE\" \"$GRPC_DEFAULT_SSL_ROOTS_FILE_PATH\"\n"
                  "do cmp $SSL_CERT_FILE \"$f\"; done; cmp ssl/certs/java/cacerts pki/java/cacerts",
                  NULL),
        AUTHORITY);
}

TEST(bundles_in_packages_are_covered_inside_only)
{
    const char *bundles[] = {
        "env/lib/python3.12/site-packages/certifi/cacert.pem",
        "env/lib/python3.12/site-packages/stripe/data/ca-certificates.crt",
        "vendor/certifi/cacert.pem",
        "../odd [1]/lib/python3.9/site-packages/botocore/cacert.pem",
    };
    put_file("../odd [1]/bin/python", "#!/bin/sh\n");
    put_file("pinned/cacert.pem", "its own\n");
    const char *path = arena_printf(test_arena(), "PATH=%s:/usr/bin:/bin", in_home("odd [1]/bin")).ptr;
    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        put_file(bundles[i], "public\n");
        const char *script = arena_printf(test_arena(), "cat '%s' pinned/cacert.pem", bundles[i]).ptr;
        assert_text(output_of(script, STRINGS(path)), AUTHORITY "its own\n");
        char outside[64] = "";
        AUTO_CLOSE int fd = open(bundles[i], O_RDONLY);
        assert_int_equal(read(fd, outside, sizeof(outside) - 1), strlen("public\n"));
    }
}

TEST(the_users_java_options_are_added)
{
    assert_text(output_of("echo $JAVA_TOOL_OPTIONS $DENO_CERT",
                          STRINGS("JAVA_TOOL_OPTIONS=-Xmx1g", "DENO_CERT=mine")),
                "-Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts -Xmx1g mine\n");
}

TEST(node_trusts_the_authority_though_its_parent_passes_on_only_path)
{
    assert_text(output_of("show='process.env.NODE_EXTRA_CA_CERTS + process.argv[1]'\n"
                          "env -i PATH=$PATH node -p \"$show\" ' a b'\n"
                          "NODE_EXTRA_CA_CERTS=/etc/ssl/cert.pem node -p \"$show\" ''",
                          STRINGS(own_path)),
                "/etc/ssl/certs/ca-certificates.crt a b\n/etc/ssl/cert.pem\n");
}

TEST(an_agent_on_node_keeps_variables_that_a_shell_would_drop)
{
    assert_true(start((struct sandbox_options){.command = COMMAND("node", "-p", "process.env['log.level']"),
                                               .env = STRINGS(own_path, "log.level=high"),
                                               .authority = S(AUTHORITY)}));
    assert_text(await_exit(), "high\n");
}

TEST(a_shim_for_node_is_not_wrapped)
{
    put_file("shims/node", "#!/bin/sh\n");
    assert_text(output_of("echo $PATH", STRINGS("PATH=shims:/usr/bin:/bin")), "shims:/usr/bin:/bin\n");
}

TEST(only_a_certificate_will_do)
{
    struct sandbox_options options = {.command = COMMAND("true"), .authority = S("nonsense")};
    assert_false(start(options));
    assert_non_null(strstr(run.err.cause, "not a PEM certificate"));
    options.authority = S(AUTHORITY "-----BEGIN PRIVATE KEY-----\n");
    assert_false(start(options));
    assert_non_null(strstr(run.err.cause, "must stay outside"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        STAGED(every_usual_place_holds_the_authority_alone),
        STAGED(bundles_in_packages_are_covered_inside_only),
        STAGED(the_users_java_options_are_added),
        STAGED(node_trusts_the_authority_though_its_parent_passes_on_only_path),
        STAGED(an_agent_on_node_keeps_variables_that_a_shell_would_drop),
        STAGED(a_shim_for_node_is_not_wrapped),
        STAGED(only_a_certificate_will_do),
    };
    snprintf(own_path, sizeof(own_path), "PATH=%.*s", FMT(slice_of(getenv("PATH"))));
    return stage_main(argc, argv, tests, COUNT_OF(tests));
}

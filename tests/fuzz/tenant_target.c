/* Any target that may leave stays under the tenant's base path, and an answer that quotes it holds no key. */
#include "core/wire/url.h"
#include "replay/tenant/outbound.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct tenant tenant = {.key = S("s3cr/et-key")};
    bool is_url = tenant_set_url(&tenant, "https://sandbox.test/v2");
    assert(is_url);
    struct slice authorization = slice_at(data, size);
    struct message request = {
        .method = S("GET"), .host = S("crm.test"), .target = slice_cut_line(&authorization)};
    if (!path_stays_put(target_path(request.target)) || overrides_method(&request))
        return 0;
    message_add_header(&arena, &request, S("authorization"), authorization);
    struct outbound sent = outbound_for(&arena, &tenant, &request);
    struct slice path = arena_printf(&arena, "%.*s/", FMT(target_path(sent.request->target)));
    assert(slice_equal(sent.request->host, S("sandbox.test")) && slice_starts_with(path, S("/v2/")));
    assert(!slice_contains(url_decode(&arena, path, URL_PATH), S("/../")));
    struct message echo = {.status = 200,
                           .body = arena_printf(&arena, "%.*s %.*s", FMT(sent.request->target),
                                                FMT(message_header(sent.request, "authorization")))};
    struct slice body = outbound_answer(&arena, &sent, &echo)->body;
    assert(!slice_contains(body, tenant.key) && !slice_contains(body, S("s3cr%2Fet-key")));
    return 0;
}

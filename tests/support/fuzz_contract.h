/* Any request can be routed, read and checked, and each misfit has a name. */
#pragma once

#include "sink/contract/contract.h"
#include "tests/support/fuzz.h"

/* `text` has a method, a target and a content type, a line each, and then a body. */
static inline void check_request(const struct contract *contract, struct slice text)
{
    AUTO_ARENA struct arena arena = {0};
    struct message request = {.method = slice_cut_line(&text)};
    request.target = slice_cut_line(&text);
    message_add_header(&arena, &request, S("content-type"), slice_cut_line(&text));
    message_add_header(&arena, &request, S("cookie"), text);
    request.body = text;
    struct route route = contract_route(contract, &request);
    assert(slice_starts_with(request.target, route.base) && (route.path_is_known || !route.endpoint));
    if (!route.endpoint)
        return;
    misfit_list misfits = contract_check_request(contract, &arena, route.endpoint, &request, true);
    EACH (misfit, misfits)
        assert(misfit->field.len && misfit->problem.len);
    const struct json *body = contract_read_body(contract, &arena, route.endpoint, &request);
    assert(!body || json_parse(&arena, body->raw, NULL));
}

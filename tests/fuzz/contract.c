/* A contract, a form feed and a request. The contract is refused with a place and a hint, or else it serves.
 */
#include "tests/support/fuzz_contract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice request = slice_at(data, size);
    struct error err;
    struct contract *contract = contract_parse("f", slice_cut(&request, '\f'), &err);
    if (!contract) {
        assert(slice_starts_with(slice_of(err.cause), S("f:")) && err.hint[0]);
        return 0;
    }
    endpoint_list endpoints = contract_endpoints(contract);
    EACH (endpoint, endpoints) {
        assert(slice_starts_with(endpoint->path, S("/")) && slice_is_one_of(endpoint->method, HTTP_METHODS));
        EACH (payload, endpoint->bodies)
            assert(!payload->schema || schema_resolve(contract_schemas(contract), payload->schema));
    }
    check_request(contract, request);
    contract_free(contract);
    return 0;
}

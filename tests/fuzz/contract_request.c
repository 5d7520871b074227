/* Requests against one contract that has every style of parameter and kind of body. */
#include "tests/support/fuzz_contract.h"

static const char document[] = "openapi: 3.0.3\n"
                               "servers: [{url: '/v1/{tenant}'}]\n"
                               "x-list: &list {type: array, items: {type: integer}}\n"
                               "x-form: &form {schema: &object {type: object, properties: {list: *list, "
                               "self: {$ref: '#/x-form/schema'}}}}\n"
                               "paths:\n"
                               "  /a/{label}/{x}-{matrix}/{rest+}:\n"
                               "    post:\n"
                               "      parameters:\n"
                               "      - {name: label, in: path, style: label, explode: true, schema: *list}\n"
                               "      - {name: matrix, in: path, style: matrix, schema: *object}\n"
                               "      - {name: rest, in: path, schema: {maxLength: 3}}\n"
                               "      - {name: list, in: query, explode: false, schema: *list}\n"
                               "      - {name: deep, in: query, style: deepObject, schema: *object}\n"
                               "      - {name: spread, in: query, schema: *object}\n"
                               "      - {name: cart, in: cookie, schema: *list}\n"
                               "      requestBody:\n"
                               "        required: true\n"
                               "        content: {application/json: *form, "
                               "application/x-www-form-urlencoded: *form, multipart/*: *form}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct contract *contract;
    struct error err;
    contract = contract ? contract : contract_parse("f", slice_of(document), &err);
    assert(contract);
    check_request(contract, slice_at(data, size));
    return 0;
}

/* The first line is a template and the rest an action's answer. Whatever they hold, the body is valid JSON.
 */
#include "core/base/utf8.h"
#include "core/case/document.h"
#include "replay/webhooks/template.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer body = {0};
    struct error err;
    struct slice rest = slice_at(data, size), text = slice_cut_line(&rest);
    if (!template_check(text, &err)) {
        assert(err.hint[0]);
        return 0;
    }
    struct message action = {.method = S("POST"), .target = S("/"), .body = rest};
    message_add_header(&arena, &action, S("content-type"), S("application/x-www-form-urlencoded"));
    struct filling filling = {&arena, request_fields_of(&arena, NULL, &action),
                              document_of_body(&arena, &action), S("evt_1")};
    template_write_json(&body, &filling, &(struct yaml){.type = YAML_TEXT, .text = text});
    assert(json_parse(&arena, buffer_slice(&body), NULL) && utf8_is_valid(buffer_slice(&body)));
    return 0;
}

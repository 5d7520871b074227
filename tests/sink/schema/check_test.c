/* What is OpenAPI's own, and how misfits are named. tests/e2e/test_schemas.py compares the rest with a peer.
 */
#include "sink/schema/schema.h"
#include "sink/schema/values.h"
#include "tests/support/support.h"

/* Single quotes stand for double ones. */
static const struct json *parse(struct slice text)
{
    char *copy = arena_bytes(test_arena(), text.len);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)(text.ptr[i] == '\'' ? '"' : text.ptr[i]);
    const struct json *value = json_parse(test_arena(), slice_at(copy, text.len), NULL);
    if (!value)
        fail_msg("not JSON: %.*s", FMT(text));
    return value;
}

static struct slice misfits_of(enum schema_dialect dialect, struct slice schema, struct slice value,
                               struct schema_check how)
{
    const struct json *root = parse(schema);
    struct schemas *schemas = schemas_new(root, dialect);
    misfit_list misfits = schema_check(schemas, test_arena(), root, parse(value), how);
    schemas_free(schemas);
    AUTO_BUFFER struct buffer out = {0};
    EACH (misfit, misfits)
        buffer_printf(&out, "%s%.*s: %.*s", out.len ? "; " : "",
                      FMT((how.surveys ? misfit->shape : misfit->field)), FMT(misfit->problem));
    return buffer_move(&out, test_arena());
}

#define expect(dialect, schema, value, misfits, ...) \
    assert_text(misfits_of(dialect, slice_of(schema), slice_of(value), (struct schema_check){__VA_ARGS__}), \
                misfits)
#define expect_30(...) expect(SCHEMA_OPENAPI_30, __VA_ARGS__)
#define expect_2020(...) expect(SCHEMA_2020, __VA_ARGS__)

#define TOO_MUCH_WORK ": takes too much work to check against its schema"

TEST(openapi_30_has_its_own_words)
{
    expect_30("{'type':'string','nullable':true,'enum':['a']}", "null", "");
    expect_30("{'type':'string','x-nullable':true}", "null", "");
    expect_30("{'type':'string'}", "null", ": must be a string");
    expect_30("{'minimum':1,'exclusiveMinimum':true}", "1.0", ": must be greater than 1");
    expect_30("{'maximum':1,'exclusiveMaximum':false}", "1.0", "");
    expect_30("{'type':'file'}", "'x'", "");
    const char *beside = "{'$ref':'#/a~1b%20c','maximum':1,'a/b c':{'type':'integer'}}";
    expect_30(beside, "2", "");
    expect_30(beside, "true", ": must be an integer");
    expect_2020(beside, "2", ": must be at most 1");
}

TEST(direction_leaves_fields_out)
{
    const char *user = "{'allOf':[{'properties':{'id':{'$ref':'#/id'},'pin':{'writeOnly':true}}},"
                       "{'required':['id','pin']}],'id':{'readOnly':true}}";
    expect_30(user, "{'pin':1}", "", .direction = IN_REQUEST);
    expect_30(user, "{'id':1}", "id: is read-only; pin: is required", .direction = IN_REQUEST);
    expect_30(user, "{'id':1}", "", .direction = IN_RESPONSE);
    expect_30(user, "{'pin':1}", "pin: is write-only; id: is required", .direction = IN_RESPONSE);
    expect_30(user, "{'id':1,'pin':1}", "", .ignores_direction = true);
}

TEST(a_choice_names_the_nearest_branchs_field)
{
    const char *payment = "{'items':{'oneOf':[{'type':'null'},"
                          "{'type':'object','properties':{'by':{'const':'bank'}}},"
                          "{'type':'object','required':['card'],'properties':{'by':{'enum':['card']},"
                          "'card':{'properties':{'month':{'maximum':12}}}}}]}}";
    expect_2020(payment, "[null,{'by':'card','card':{'month':13}}]", "[1].card.month: must be at most 12");
    expect_2020(payment, "[{'by':'card'}]", "[0].card: is required");
    expect_2020(payment, "[7]", "[0]: must be null or an object");
}

TEST(a_discriminator_picks_the_schema)
{
    const char *choice = "{'oneOf':[{'$ref':'#/definitions/Cat'},{'$ref':'#/definitions/Dog'}],"
                         "'discriminator':{'propertyName':'is','mapping':{'hound':'#/definitions/Dog'}},"
                         "'definitions':{'Cat':{},'Dog':{'required':['bark']}}}";
    expect_30(choice, "{'is':'hound'}", "bark: is required");
    expect_30(choice, "{'is':'Cat','bark':1}", "");
    const char *base =
        "{'$ref':'#/definitions/Pet','definitions':{'Pet':{'discriminator':'is','required':['name']},"
        "'Dog':{'allOf':[{'$ref':'#/definitions/Pet'},{'required':['bark']}]}}}";
    expect_30(base, "{'is':'Dog'}", "name: is required; bark: is required");
}

TEST(only_schemas_that_fit_evaluate)
{
    const char *object = "{'anyOf':[{'properties':{'a':{'type':'string'}}},{'properties':{'b':true}}],"
                         "'unevaluatedProperties':false}";
    expect_2020(object, "{'a':'x','b':1}", "");
    expect_2020(object, "{'a':1,'b':1}", "a: is not allowed");
    const char *array = "{'allOf':[{'items':[true]}],'contains':{'const':2},'unevaluatedItems':false}";
    expect_2020(array, "[1,2,3]", "[2]: is not allowed");
}

TEST(numbers_are_exact)
{
    expect_2020("{'multipleOf':0.01}", "0.07", "");
    expect_2020("{'multipleOf':0.01}", "1e999999999999999999999", "");
    expect_2020("{'multipleOf':0.01}", "0.075", ": must be a multiple of 0.01");
    expect_2020("{'maximum':9007199254740992}", "9007199254740993", ": must be at most 9007199254740992");
    expect_2020("{'type':'integer','const':120}", "1.20e2", "");
    expect_2020("{'uniqueItems':true}", "[{'a':1,'b':-0},{'b':0.0,'\\u0061':10e-1}]",
                ": must not repeat an item");
    expect_2020("{'format':'int32'}", "2147483648", ": must be a valid int32");
}

TEST(formats_are_checked)
{
    static const char *const rows[][3] = {
        {"date", "2024-02-29", "2100-02-29"},
        {"time", "23:59:60.5+01:00", "24:00:00Z"},
        {"date-time", "2024-02-29T10:00:00Z", "2024-02-29T10:00:00"},
        {"email", "a.b+c@shop.test", "a..b@shop.test"},
        {"hostname", "a-b.test", "-a.test"},
        {"uuid", "123e4567-E89b-12d3-a456-426614174000", "123e4567e89b12d3a456426614174000"},
        {"uri", "https://shop.test/a?b=%20", "/relative"},
        {"ipv4", "192.0.2.1", "192.0.2.256"},
        {"ipv6", "2001:db8::1", "2001:db8:::1"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_true(text_has_format(slice_of(rows[i][1]), slice_of(rows[i][0])));
        assert_false(text_has_format(slice_of(rows[i][2]), slice_of(rows[i][0])));
        assert_false(text_has_format(S(""), slice_of(rows[i][0])));
    }
}

TEST(patterns_are_read_as_in_javascript)
{
    expect_2020("{'pattern':'^\\\\u00e9.[^]$'}", "'\\u00e9\\ud83d\\ude00\\n'", "");
    expect_2020("{'pattern':'^a$'}", "'a\\n'", ": must match the pattern ^a$");
    expect_2020("{'pattern':'('}", "'x'", "");
    expect_2020("{'not':{'pattern':'^(a+)+$'}}", "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab'",
                TOO_MUCH_WORK);
}

/* Each of 60 levels has two ways to the next, and `extra` as a third. */
static const char *ladder(const char *extra)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, S("{'$ref':'#/0'"));
    for (int i = 0; i < 60; i++)
        buffer_printf(&out, ",'%d':{'allOf':[{'$ref':'#/%d'},{'oneOf':[{'$ref':'#/%d'},false]}%s]}", i, i + 1,
                      i + 1, extra);
    return arena_printf(test_arena(), "%.*s,'60':{'type':'string'}}", FMT(out)).ptr;
}

TEST(cycles_and_ladders_end)
{
    expect_2020("{'$ref':'#'}", "1", "");
    expect_2020("{'$anchor':'n','type':'object','properties':{'up':{'$ref':'#n'}}}", "{'up':{'up':3}}",
                "up.up: must be an object");
    expect_2020(ladder(""), "'x'", "");
    expect_2020(ladder(",{'$ref':'#/0'}"), "'x'", TOO_MUCH_WORK);
}

TEST(a_survey_finds_what_no_schema_names)
{
    const char *order = "{'allOf':[{'properties':{'lines':{'items':{'properties':{'sku':{}}}}}},"
                        "{'properties':{'lines':{'items':{'properties':{'n':{}}}},'free':{'type':'object'},"
                        "'tags':{'additionalProperties':{'type':'string'}}}}]}";
    const char *value = "{'lines':[{'sku':1,'n':1,'tax':1},{'tax':1}],'free':{'a':1},'tags':{'k':1,'l':2}}";
    expect_30(order, value, "tags.*: must be a string; lines[].tax: is not documented",
              .finds_undocumented = true, .surveys = true);
    expect_30(order, value, "tags.k: must be a string; tags.l: must be a string");
}

TEST(a_form_is_typed_by_its_schema)
{
    const char *schema = "{'properties':{'n':{'anyOf':[{'type':'integer','minimum':1},{'enum':['']}]},"
                         "'ok':{'type':'boolean'},'zip':{'type':'string'},"
                         "'ids':{'type':'array','items':{'type':'number'}}}}";
    const char *form = "{'n':'7','ok':'True','zip':'007','ids':'1.5','other':'1'}";
    expect_30(schema, form, "", .from_text = true);
    expect_30(schema, "{'n':'0','ids':{'0':'1','1':'x'}}", "n: must be at least 1; ids[1]: must be a number",
              .from_text = true);
    const struct json *root = parse(slice_of(schema));
    struct schemas *schemas = schemas_new(root, SCHEMA_OPENAPI_30);
    AUTO_BUFFER struct buffer out = {0};
    schema_write_typed(schemas, &out, root, parse(slice_of(form)));
    assert_slice(buffer_slice(&out), parse(S("{'n':7,'ok':true,'zip':'007','ids':[1.5],'other':'1'}"))->raw);
    assert_ptr_equal(schema_element(schemas, schema_member(schemas, root, S("ids"))),
                     json_path(root, "properties.ids.items"));
    schemas_free(schemas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openapi_30_has_its_own_words),
        cmocka_unit_test(direction_leaves_fields_out),
        cmocka_unit_test(a_choice_names_the_nearest_branchs_field),
        cmocka_unit_test(a_discriminator_picks_the_schema),
        cmocka_unit_test(only_schemas_that_fit_evaluate),
        cmocka_unit_test(numbers_are_exact),
        cmocka_unit_test(formats_are_checked),
        cmocka_unit_test(patterns_are_read_as_in_javascript),
        cmocka_unit_test(cycles_and_ladders_end),
        cmocka_unit_test(a_survey_finds_what_no_schema_names),
        cmocka_unit_test(a_form_is_typed_by_its_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

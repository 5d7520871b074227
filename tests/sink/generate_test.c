#include "sink/schema/generate.h"
#include "tests/support/support.h"

/* Schemas are written with single quotes. */
static const struct json *parsed(const char *text)
{
    struct slice copy = arena_copy(test_arena(), slice_of(text));
    for (char *c = (char *)copy.ptr; *c; c++)
        if (*c == '\'')
            *c = '"';
    const struct json *value = json_parse(test_arena(), copy, NULL);
    if (!value)
        fail_msg("not JSON: %s", text);
    return value;
}

/* NULL if the generator found none that fits. */
static const struct json *generated_in(enum schema_dialect dialect, const char *text, struct generation how)
{
    const struct json *schema = parsed(text);
    struct schemas *schemas = schemas_new(schema, dialect);
    AUTO_BUFFER struct buffer out = {0};
    bool fits = schema_generate(schemas, &out, schema, how);
    const struct json *value = json_parse(test_arena(), buffer_move(&out, test_arena()), NULL);
    assert_non_null(value);
    struct schema_check check = {.direction = how.direction};
    if (fits && schema_check(schemas, test_arena(), schema, value, check).count)
        fail_msg("%.*s does not fit %s", FMT(value->raw), text);
    schemas_free(schemas);
    return fits ? value : NULL;
}

static const struct json *generated(const char *text, uint64_t seed)
{
    return generated_in(SCHEMA_2020, text, (struct generation){.direction = IN_RESPONSE, .seed = seed});
}

static void assert_always_met(enum schema_dialect dialect, const char *text)
{
    for (uint64_t seed = 0; seed < 6; seed++)
        if (!generated_in(dialect, text, (struct generation){.seed = seed, .sparse = seed % 2}))
            fail_msg("nothing found for %s with seed %d", text, (int)seed);
}

TEST(meets_each_keyword)
{
    static const char *const cases[] = {
        "true",
        "{'type':'integer','exclusiveMinimum':10,'exclusiveMaximum':12}",
        "{'type':'integer','maximum':-5000000,'multipleOf':7}",
        "{'type':'integer','minimum':1e15}",
        "{'type':'integer','multipleOf':2.5}",
        "{'type':'number','exclusiveMinimum':0,'exclusiveMaximum':0.001}",
        "{'type':'number','minimum':0.07,'maximum':0.07,'multipleOf':0.01}",
        "{'allOf':[{'multipleOf':6},{'multipleOf':10},{'minimum':31,'maximum':89}]}",
        "{'type':'string','minLength':300}",
        "{'type':'string','maxLength':0}",
        "{'format':'email','maxLength':10}",
        "{'format':'uri','minLength':60}",
        "{'allOf':[{'enum':['a','b','c']},{'enum':['c','d']}]}",
        ("{'type':'array','minItems':10,'uniqueItems':true,'items':{'type':'integer','minimum':1,'maximum':"
         "10}"
         "}"),
        "{'minItems':2,'uniqueItems':true,'items':{'type':'boolean','example':true}}",
        "{'minItems':3,'uniqueItems':true,'items':{'required':['a'],'properties':{'a':{'enum':[1,2,3]}}}}",
        "{'prefixItems':[{'const':1},{'format':'date'}],'items':false,'minItems':2}",
        "{'type':'array','items':{'type':'integer'},'contains':{'minimum':100},'minContains':2}",
        "{'type':'object','required':['undescribed']}",
        "{'type':'object','minProperties':3,'additionalProperties':{'type':'integer'}}",
        "{'type':'object','minProperties':2,'propertyNames':{'pattern':'^[A-Z]{3}$'}}",
        "{'minProperties':1,'patternProperties':{'^x-\\\\d$':{'const':1}},'additionalProperties':false}",
        "{'properties':{'a':{},'b':{},'c':{}},'required':['c'],'maxProperties':1}",
        "{'required':['a'],'dependentRequired':{'a':['b'],'b':['c']}}",
        ("{'allOf':[{'properties':{'a':{'minimum':50}}},{'properties':{'a':{'type':'integer'}},'required':['"
         "a'"
         "]}]}"),
        "{'type':'object','properties':{'a':{},'b':{}},'oneOf':[{'required':['a']},{'required':['b']}]}",
        "{'oneOf':[{'type':'number'},{'type':'integer'}]}",
        ("{'type':'object','oneOf':[{'properties':{'a':{'type':'string'}}},{'properties':{'b':{'type':'"
         "object'"
         "}}}]}"),
        ("{'type':'object','oneOf':[{'properties':{'a':{'type':'array','items':{'const':1}}}},{'properties':{"
         "'"
         "a':{'type':'array','items':{'const':2}}}}]}"),
        "{'oneOf':[{'type':'object','properties':{'a':{}}},{'type':'object','additionalProperties':false}]}",
        "{'anyOf':[false,{'type':'string','minLength':2,'maxLength':1},{'const':3}]}",
        "{'not':{'type':['string','object','array']}}",
        "{'enum':['a','b'],'not':{'const':'a'}}",
        "{'required':['k'],'if':{'properties':{'k':{'const':1}}},'then':false,'else':{'required':['x']}}",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_always_met(SCHEMA_2020, cases[i]);
    assert_always_met(SCHEMA_OPENAPI_30,
                      "{'type':'integer','minimum':10,'exclusiveMinimum':true,'maximum':11}");
    assert_always_met(SCHEMA_OPENAPI_30,
                      "{'type':'object','required':['up'],'nullable':true,'properties':{'up':{'$ref':'#'}}}");
}

TEST(spells_patterns)
{
    static const char *const cases[] = {
        "'^[A-Z]{2}\\\\d{2}[A-Z0-9]{11,30}$'",
        "'^(cus|acct)_[a-zA-Z0-9]+$','minLength':40,'maxLength':40",
        "'^\\\\+?[1-9]\\\\d{1,14}$','maxLength':3",
        "'^(?:\\\\d{1,3}\\\\.){3}\\\\d{1,3}(?<bits>/\\\\d\\\\d?)?$'",
        "'^(?=.*[A-Z])(?=.*\\\\d)(?=.*[!@#])[A-Za-z\\\\d!@#]{8,}$'",
        "'^(?!a)[ab][^\\\\w\\\\s][\\\\]\\\\-]\\\\u00e9\\\\x41$'",
        "'^\\\\p{Lu}\\\\p{Ll}+ [à-ü]$'",
        "'^ab','minLength':20",
        "'^(a*)*$','minLength':5",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_always_met(SCHEMA_2020,
                          arena_printf(test_arena(), "{'type':'string','pattern':%s}", cases[i]).ptr);
}

TEST(says_when_nothing_fits)
{
    static const char *const cases[] = {
        "false",
        "{'type':'integer','minimum':3,'maximum':2}",
        "{'oneOf':[{'type':'string'},{'type':'string'}]}",
        "{'type':'object','required':['a','b'],'properties':{'a':{'$ref':'#'},'b':{'$ref':'#'}}}",
        "{'type':'string','minLength':4000000000}",
        "{'type':'string','pattern':'^a{9999}b$','maxLength':5}",
        "{'type':'array','minItems':4000,'items':{'type':'array','minItems':4000}}",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_null(generated(cases[i], 1));
}

TEST(takes_an_example_only_if_it_fits)
{
    assert_text(generated("{'type':'integer','example':'7','examples':[1.5,8]}", 1)->raw, "8");
    assert_text(generated("{'type':'integer','minimum':5,'example':1,'default':6}", 1)->raw, "6");
    assert_text(generated("{'example':[ 1,\n {'a b' : []} ]}", 1)->raw, "[1,{\"a b\":[]}]");
    assert_text(generated("{'properties':{'a':{'enum':[1],'nullable':true}},'example':{'a':null}}", 1)->raw,
                "{\"a\":1}");
    assert_text(generated("{'format':'email','examples':['a@b','a@b.test']}", 1)->raw, "\"a@b.test\"");
}

TEST(a_category_of_categories_is_finite_and_follows_the_seed)
{
    const char *category = "{'type':'object','required':['id'],'properties':{'id':{'type':'string'},"
                           "'parent':{'$ref':'#'},'children':{'type':'array','items':{'$ref':'#'}}}}";
    const struct json *value = generated(category, 1);
    assert_non_null(json_path(value, "parent.id"));
    assert_non_null(json_path(value, "children.0.id"));
    assert_in_range(value->raw.len, 1, 200);
    assert_slice(generated(category, 1)->raw, value->raw);
    assert_false(slice_equal(generated(category, 2)->raw, value->raw));
}

TEST(an_expandable_field_is_its_id)
{
    const char *schema =
        "{'properties':{'customer':{'anyOf':[{'$ref':'#'},{'type':'string'}]}},'type':'object'}";
    assert_true(json_is(json_get(generated(schema, 1), "customer"), JSON_STRING));
}

TEST(a_discriminator_names_the_branch)
{
    const char *schema = "{'oneOf':[{'$ref':'#/$defs/Cat'}],'discriminator':{'propertyName':'kind','mapping':"
                         "{'dog':'#/$defs/Dog','cat':'#/$defs/Cat'}},'$defs':{'Cat':{'type':'object'}}}";
    assert_text(generated(schema, 1)->raw, "{\"kind\":\"cat\"}");
}

TEST(direction_and_sparseness_choose_the_fields)
{
    const char *schema =
        "{'required':['r','w','n','l'],'properties':{'r':{'readOnly':true,'const':1},'o':{},"
        "'w':{'writeOnly':true,'const':2},'n':{'type':['string','null']},'l':{'type':'array'}}}";
    struct generation how = {.direction = IN_RESPONSE, .sparse = true};
    assert_slice(generated_in(SCHEMA_2020, schema, how)->raw, parsed("{'r':1,'n':null,'l':[]}")->raw);
    how.direction = IN_REQUEST;
    assert_slice(generated_in(SCHEMA_2020, schema, how)->raw, parsed("{'w':2,'n':null,'l':[]}")->raw);
}

TEST(values_suit_their_names)
{
    const struct json *value = generated("{'properties':{'avatarUrl':{},'contact_email':{},'currency':{},"
                                         "'created_at':{},'created':{'type':'integer'}}}",
                                         1);
    assert_true(slice_starts_with(json_get(value, "avatarUrl")->raw, S("\"https://example.test/")));
    assert_true(slice_ends_with(json_get(value, "contact_email")->raw, S("@example.test\"")));
    assert_text(json_get(value, "currency")->raw, "\"usd\"");
    assert_true(slice_starts_with(json_get(value, "created_at")->raw, S("\"2024-01-")));
    assert_int_equal(json_get(value, "created")->raw.len, 10);
}

/* One that some value fits. */
static void write_random_schema(struct buffer *out, uint64_t *random, int depth)
{
    size_t low = test_random(random, 40), span = test_random(random, 9) + 1;
    static const char *const wrappers[][2] = {
        {"{'type':'array','minItems':2,'items':", "}"},
        {"{'type':'object','required':['a'],'properties':{'up':{'$ref':'#'},'a':", "}}"},
        {"{'type':'object','minProperties':2,'additionalProperties':", "}"},
        {"{'oneOf':[{'const':'twice'},{'const':'twice'},", "]}"},
        {"{'allOf':[{'not':{'type':'null'}},", "]}"},
    };
    size_t kind = test_random(random, depth ? 3 + 3 * COUNT_OF(wrappers) : 3);
    if (kind == 0) {
        buffer_printf(out, "{'type':'integer','minimum':%zu,'maximum':%zu,'multipleOf':%zu}", low, low + span,
                      span);
    } else if (kind == 1) {
        buffer_printf(out, "{'type':'number','exclusiveMinimum':-%zu.5,'exclusiveMaximum':-%zu}", low, low);
    } else if (kind == 2) {
        buffer_printf(out,
                      "{'type':'string','pattern':'^x[a-f]+-\\\\d{%zu}$','minLength':%zu,'maxLength':%zu}",
                      span, low + span + 3, low + span + 4);
    } else {
        buffer_add(out, slice_of(wrappers[kind % COUNT_OF(wrappers)][0]));
        write_random_schema(out, random, depth - 1);
        buffer_add(out, slice_of(wrappers[kind % COUNT_OF(wrappers)][1]));
    }
}

TEST(meets_random_schemas)
{
    uint64_t random = 1;
    for (int i = 0; i < 60; i++) {
        AUTO_BUFFER struct buffer schema = {0};
        write_random_schema(&schema, &random, 4);
        assert_always_met(SCHEMA_2020, arena_copy(test_arena(), buffer_slice(&schema)).ptr);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meets_each_keyword),
        cmocka_unit_test(spells_patterns),
        cmocka_unit_test(says_when_nothing_fits),
        cmocka_unit_test(takes_an_example_only_if_it_fits),
        cmocka_unit_test(a_category_of_categories_is_finite_and_follows_the_seed),
        cmocka_unit_test(an_expandable_field_is_its_id),
        cmocka_unit_test(a_discriminator_names_the_branch),
        cmocka_unit_test(direction_and_sparseness_choose_the_fields),
        cmocka_unit_test(values_suit_their_names),
        cmocka_unit_test(meets_random_schemas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

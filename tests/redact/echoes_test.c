#include "core/wire/stencil.h"
#include "redact/audit.h"
#include "tests/redact/redacting.h"
#include "tests/support/echoes.h"

#define TEXT "Listed as available for Ava Okafor in Bali, at ana.rossi@corp.test or +1 415 555 0134 today"

/* "$" is the next piece of the text. "@" is a string, "#" a number and "%" a small one, which now and then
 * change. */
static const char *const shapes[] = {
    ("{'id':'@','created':#,'choices':[{'index':%,'delta':{'content':'$'},'logprobs':null}],'obfuscation':'@'"
     "}"),
    "{'user':'Ava Okafor','choices':[{'delta':{'content':'$'}}],'n':#,'cc':'ana.rossi@corp.test'}",
    "{'choices':[{'delta':{'content':'$'}},{'index':%,'delta':{'content':'$'}}]}",
    "{'choices':[{'text':'$'},{'index':0,'delta':{'content':'$'}}]}",
    "{'choices':[{'ind\\u0065x':%,'delta':{'content':'$'}}]}",
    "{'choices':[{'delta':{'tool_calls':[{'index':%,'id':'@','function':{'name':'@','arguments':'$'}}]}}]}",
    ("{'choices':[{'delta':{'tool_calls':[{'index':0,'id':'a'},{'index':0,'id':'b','function':{'arguments':'$"
     "'"
     "}}]}}]}"),
    "{'choices':[{'delta':{'content':'$'},'logprobs':{'content':[{'token':'@','logprob':#}]}}]}",
    ("{'type':'response.output_text.delta','sequence_number':#,'item_id':'@','output_index':%,'delta':'$','"
     "logprobs':[]}"),
    "{'type':'@','delta':'$'}",
    "{'delta':'$','a':[{'field':'@','value':'zubrowka'},{'system':'@','value':'qwyzzle'}]}",
    "{'type':'response.audio.delta','delta':'@'}",
    "{'type':'content_block_delta','index':%,'delta':{'type':'text_delta','text':'$'}  }",
    "{'candidates':[{'content':{'parts':[{'text':'$'}]}}],'usageMetadata':{'totalTokenCount':#}}",
    "{'candidates':[{'content':{'parts':[{'text':'$'},{'functionCall':{'name':'f'}}]}}]}",
    "{'candidates':[{'content':{'parts':[{'text':'$'},{'functionCall':{'args':{'a':'@'}}}]}}]}",
    "{'message':{'content':'$'},'done':false,'zip':#,'last_name':'@','city':'@'}",
    "{'serverContent':{'modelTurn':{'parts':[{'text':'$'}]},'turnComplete':true}}",
    "{'token':{'id':#,'text':'$'},'key':'@','value':'Rossini','audio':{'data':'@'}}",
    "{'jsonrpc':'2.0','method':'notifications/progress','params':{'progress':#,'message':'@','name':'@'}}",
};

static const char *const strings[] = {"",
                                      "x7Kq",
                                      "Okafor",
                                      "surname",
                                      "b@corp.test",
                                      "\\u0041va\\n",
                                      "bad\\escape",
                                      "response.text.delta",
                                      "response.refusal.delta",
                                      "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4v"};
static const char *const numbers[] = {"0", "1", "12", "7875", "4111111111111111", "-3", "1.5", "01", "null"};

static slice_list random_events(uint64_t *seed, const char *shape)
{
    slice_list events = {0};
    size_t choices[256] = {0}, calm = 2 + test_random(seed, 12);
    for (struct slice rest = S(TEXT); rest.len;) {
        AUTO_BUFFER struct buffer event = {0};
        for (size_t i = 0; shape[i]; i++) {
            if (events.count == 0 || test_random(seed, calm) == 0)
                choices[i] = test_random(seed, 1000);
            struct slice text = shape[i] == '\'' ? S("\"") : slice_at(shape + i, 1);
            if (shape[i] == '@' && shape[i - 1] == '\'')
                text = slice_of(strings[choices[i] % COUNT_OF(strings)]);
            else if (shape[i] == '#' || shape[i] == '%')
                text = slice_of(numbers[choices[i] % (shape[i] == '#' ? COUNT_OF(numbers) : 3)]);
            else if (shape[i] == '$')
                text = slice_head(rest, test_random(seed, 8));
            buffer_add(&event, text);
            if (shape[i] == '$' || (i == 0 && !strchr(shape, '$')))
                rest = slice_from(rest, shape[i] == '$' ? text.len : 4);
        }
        *list_push(test_arena(), &events) = buffer_move(&event, test_arena());
    }
    return events;
}

static const struct framing {
    const char *before, *after;
} framings[] = {{"data: ", "\n\n"}, {"event: e\r\ndata:", "\r\n\r\n"}, {"data: ", "\r\r"}, {"", "\n"}};

static struct slice outcome(slice_list events, const struct framing *f, bool set_apart)
{
    struct slice apart = *f->before ? APART_IN_EVENTS : APART_IN_LINES;
    AUTO_BUFFER struct buffer body = {0};
    EACH (event, events)
        buffer_printf(&body, "%s%.*s%s%.*s", f->before, FMT(*event), f->after,
                      FMT(set_apart ? apart : S("")));
    return stream_outcome(test_arena(), buffer_slice(&body), apart);
}

static struct slice outcome_on_socket(slice_list events, bool set_apart)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "{\"last_name\":\"Okafor\"}", "")->response;
    EACH (event, events) {
        list_push(&c->arena, &m->messages)->body = *event;
        if (set_apart)
            (void)list_push(&c->arena, &m->messages);
    }
    redact_counting_omissions(c);
    AUTO_BUFFER struct buffer out = {0};
    EACH (message, m->messages)
        buffer_add(&out, message->body);
    return buffer_move(&out, test_arena());
}

TEST(echoes_are_read_and_redacted_as_they_would_be_alone)
{
    uint64_t seed = 9;
    for (size_t round = 0; round < 10 * COUNT_OF(shapes); round++) {
        slice_list events = random_events(&seed, shapes[round % COUNT_OF(shapes)]);
        const struct framing *f = &framings[test_random(&seed, COUNT_OF(framings))];
        assert_slice(outcome(events, f, false), outcome(events, f, true));
        assert_slice(outcome_on_socket(events, false), outcome_on_socket(events, true));
    }
}

TEST(the_last_pass_finds_in_events_what_it_would_in_any_text)
{
    static const char *const bits[] = {",",   ",",      ":",   "\n\n",  " ", "\\", "\"", "Oka",
                                       "for", "Okafor", "%4F", "kafor", "x", "x",  "x"};
    uint64_t seed = 4;
    size_t found = 0, rounds = 4000;
    for (size_t round = 0; round < rounds; round++) {
        AUTO_BUFFER struct buffer text = {0};
        const char *event[8] = {0};
        buffer_add(&text, S(" ")); /* with this before it, it is no stream */
        for (size_t i = 0; i < 4 * COUNT_OF(event); i++) {
            size_t place = i % COUNT_OF(event);
            if (!event[place] || test_random(&seed, 6) == 0)
                event[place] = bits[test_random(&seed, COUNT_OF(bits))];
            buffer_printf(&text, "%s%s", place ? "" : i ? "\n\ndata:" : "data:", event[place]);
        }
        text.len -= test_random(&seed, 4);
        AUTO(audit_free) struct audit audit = {0};
        audit_add(&audit, S("Okafor"), true);
        audit_add(&audit, S("x Okafor x"), false);
        bool in_events = audit_finds(&audit, slice_from(buffer_slice(&text), 1));
        assert_int_equal(in_events, audit_finds(&audit, buffer_slice(&text)));
        found += in_events;
    }
    assert_in_range(found, rounds / 10, rounds / 2);
}

static void *all_but_fixed(void *user, const struct json *value)
{
    return slice_equal(value->key, S("fixed")) ? NULL : user;
}

TEST(a_stencil_fits_what_differs_only_in_its_holes)
{
    struct slice event = S("{\"n\":9,\"fixed\":1,\"s\":[\"a\"]}\n");
    struct stencil s = {0};
    stencil_cut(test_arena(), &s, event, json_parse(test_arena(), event, NULL), all_but_fixed, &s);
    assert_int_equal(stencil_fit(&s, S("{\"n\":90,\"fixed\":1,\"s\":[\"\\\"b\"]}\nmore")), event.len + 3);
    assert_text(s.holes.items[0].now, "90");
    assert_text(s.holes.items[1].now, "\"\\\"b\"");
    assert_int_equal(stencil_fit(&s, S("{\"n\":9,\"fixed\":2,\"s\":[\"a\"]}\n")), 0);
    assert_int_equal(stencil_fit(&s, S("{\"n\":9,\"fixed\":1,\"s\":[\"a\",\"b\"]}\n")), 0);
    for (size_t len = 0; len < event.len; len++)
        assert_int_equal(stencil_fit(&s, slice_head(event, len)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(echoes_are_read_and_redacted_as_they_would_be_alone),
        cmocka_unit_test(the_last_pass_finds_in_events_what_it_would_in_any_text),
        cmocka_unit_test(a_stencil_fits_what_differs_only_in_its_holes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

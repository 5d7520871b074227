#include "core/wire/sse.h"
#include "tests/redact/redacting.h"

#define KNOWN "{\"first_name\":\"Ava\",\"last_name\":\"Li\",\"surname\":\"Okafor\"}"
#define TEXT "Listed as available for Ava Okafor in Bali, at ana.rossi@corp.test today"

static struct slice redacted_reply(struct slice body)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, KNOWN, "")->response;
    m->body = body;
    assert_int_equal(redact_counting_omissions(c), 0);
    struct slice once = arena_copy(test_arena(), m->body);
    redact_counting_omissions(c);
    assert_slice(m->body, once);
    return once;
}

/* An event is a line, in which "$" stands for the piece and "#" for its bytes. */
static const struct dialect {
    const char *event, *path, *start;
} dialects[] = {
    {"data: {'choices':[{'index':0,'delta':{'content':'$'}}]}\n\n", "choices.0.delta.content"},
    {"data: {'choices':[{'delta':{'tool_calls':[{'index':0,'function':{'arguments':'$'}}]}}]}\r\n\r\n",
     "choices.0.delta.tool_calls.0.function.arguments"},
    {"data: {'choices':[{'delta':{'reasoning':'$','reasoning_details':[{'index':0,'text':'$'}]}}]}\n\n",
     "choices.0.delta.reasoning_details.0.text"},
    {"data: {'choices':[{'delta':{'reasoning_details':[{'summary':'$'}]}}]}\n\n",
     "choices.0.delta.reasoning_details.0.summary"},
    {"data: {'type':'response.output_text.delta','item_id':'m','delta':'$'}\n\n", "delta"},
    {"data: {'type':'content_block_delta','index':0,'delta':{'type':'text_delta','text':'$'}}\n\n",
     "delta.text"},
    {"data: {'type':'content_block_delta','index':1,'delta':{'partial_json':'$'}}\n\n", "delta.partial_json"},
    {"data: {'candidates':[{'content':{'parts':[{'text':'$'}]}}]}\n\n", "candidates.0.content.parts.0.text"},
    {"{'candidates':[{'content':{'parts':[{'text':'$'}]}}]},\n", "candidates.0.content.parts.0.text", "["},
    {"{'message':{'content':'$'},'done':false}\n", "message.content"},
    {"{'response':'$','done':false}\n", "response"},
    {"data: {'type':'text-delta','delta':'$'}\n\n", "delta"},
    {"data: "
     "{'choices':[{'delta':{'content':'$'},'logprobs':{'content':[{'token':'$','logprob':-0.5,'bytes':[#],"
     "'top_logprobs':[{'token':'$','bytes':[#]},{'token':' Okafor'}]}],'refusal':null}}]}\n\n",
     "choices.0.logprobs.content.0.token"},
    {"data: {'type':'response.output_text.delta','delta':'$','logprobs':[{'token':'$','logprob':-1}]}\n\n",
     "logprobs.0.token"},
};

static void add_event(struct buffer *out, const char *event, struct slice piece)
{
    for (; *event; event++) {
        if (*event == '$')
            buffer_add(out, piece);
        else if (*event != '#')
            buffer_add_byte(out, (char)(*event == '\'' ? '"' : *event));
        for (size_t i = 0; *event == '#' && i < piece.len; i++)
            buffer_printf(out, "%s%d", i ? "," : "", piece.ptr[i]);
    }
}

static void assert_no_word(struct slice piece, const char *words)
{
    for (size_t start = 0, end = 0; end <= piece.len; end++) {
        if (end < piece.len && is_alnum(piece.ptr[end]))
            continue;
        assert_false(end > start && slice_is_one_of(slice_between(piece, start, end), words));
        start = end + 1;
    }
}

static void check_stream(const struct dialect *d, uint64_t *seed, struct slice expected)
{
    AUTO_BUFFER struct buffer body = {0};
    AUTO_BUFFER struct buffer joined = {0};
    buffer_add(&body, slice_of(d->start));
    size_t events = 0;
    for (struct slice rest = S(TEXT); rest.len; events++) {
        struct slice piece = slice_head(rest, test_random(seed, 7));
        add_event(&body, d->event, piece);
        rest = slice_from(rest, piece.len);
    }
    for (struct slice rest = redacted_reply(buffer_slice(&body)); rest.len;) {
        struct slice line = slice_cut_line(&rest);
        if (line.len == 0)
            continue;
        line = slice_between(line, slice_find_byte(line, '{'), slice_find_last_byte(line, '}') + 1);
        struct slice piece = field(line, d->path);
        assert_no_word(line, "ava li okafor rossi");
        if (strchr(d->event, '#')) {
            AUTO_BUFFER struct buffer event = {0};
            add_event(&event, "{'token':'$','logprob':-0.5,'bytes':[#],'top_logprobs':[]}", piece);
            assert_true(slice_contains(line, buffer_slice(&event)));
            assert_slice(field(line, "choices.0.delta.content"), piece);
        }
        buffer_add(&joined, piece);
        events--;
    }
    assert_int_equal(events, 0);
    assert_slice(buffer_slice(&joined), expected);
}

TEST(any_cut_gives_the_same_text_in_as_many_events_and_no_name)
{
    struct slice expected = redacted_reply(S(TEXT));
    assert_true(slice_starts_with(expected, S("Listed as available for ")));
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        for (int round = 0; round < 30; round++)
            check_stream(&dialects[i], &seed, expected);
}

static struct slice quoted(const char *text)
{
    AUTO_BUFFER struct buffer out = {0};
    add_event(&out, text, S(""));
    return buffer_move(&out, test_arena());
}

TEST(a_stream_without_personal_data_keeps_every_byte)
{
    struct slice body = quoted("data: {'choices':[{'delta':{'content':'caf\\u00e9 op'},'logprobs':{'content':"
                               "[{'token':'yes', 'top_logprobs':[{'token':'no','bytes':[110,111]}]}]}}]}\n\n"
                               "data: {'choices':[{'delta':{'content':'en'}}]}\n\ndata: [DONE]\n\n");
    assert_slice(redacted_reply(body), body);
}

TEST(tokens_of_whole_replies_and_whole_messages_spell_no_name)
{
    static const char *const rows[] = {
        "{'choices':[{'logprobs':{'content':[{'token':'Oka','bytes':[79,107,97]},{'token':'for'}]}}]}",
        "{'choices':[{'logprobs':{'tokens':['Oka','for'],'top_logprobs':[{'Oka':-1},{'for':-1}]}}]}",
        ("{'logprobsResult':{'topCandidates':[{'candidates':[{'token':'Oka'}]}],"
         "'chosenCandidates':[{'token':'Oka','tokenId':7},{'token':'for'}]}}"),
        "{'choices':[{'logprobs':{'content':[{'token':'Oka','bytes':[79,107,97]},{'tok",
        "{'message':{'content':'for Okafor'}}\n{'message':{'content':'ok'}}\n",
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_gone(redacted_reply(quoted(rows[i])), "oka|79,107,97");
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, KNOWN, "")->response->body = quoted(rows[1]);
    assert_int_equal(redact_counting(c, "logprobs_dropped"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_gives_the_same_text_in_as_many_events_and_no_name),
        cmocka_unit_test(a_stream_without_personal_data_keeps_every_byte),
        cmocka_unit_test(tokens_of_whole_replies_and_whole_messages_spell_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Names that only the words around them give away. */
#include "core/base/utf8.h"
#include "redact/words.h"
#include "tests/redact/redacting.h"

/* Brackets mark each word that must change. All else must stay. */
static const char *const marked[] = {
    "Could you move the table for [Imogen] [Achterberg] to eight?",
    "hi im [priya] [raman], pls send the receipt to [tobias]",
    "Send $40 to [Farid] from my savings.",
    "I spoke to [José] [Núñez] and [Zoë] [Kowalczyk] yesterday.",
    "The form was signed by [Pieter] van der [Meulen] and [Harriet] J. [Lindqvist]-[Obi].",
    "Please ask [MARIA] [GONZALEZ] about it.",
    "Меня зовут [Иван] [Петров], я живу в Москве. Передайте [Анне] привет.",
    "Please call [Аслан] [Дудаев] tomorrow.",
    "Με λένε [Γιώργος] [Παπαδόπουλος] και μένω στην Αθήνα.",
    "اسمي [محمد] [الخطيب] وأريد حجز رحلة إلى دبي",
    "मेरा नाम [राहुल] [शर्मा] है और मुझे दिल्ली जाना है",
    "我叫[王小明]，想订一张去北京的机票。请联系[李]先生。",
    "[田中太郎]と申します。[佐藤]さんに東京で会います。",
    "제 이름은 [김민수]입니다. 고객님 서울에서 [박지훈] 님을 만나요.",
    "ผมชื่อ[สมชาย] [ใจดี] ครับ ต้องการจองตั๋วไปเชียงใหม่",
    "Will you bill me in May? Bill me later. I will mark it as paid.",
    "I want to fly from Charlotte to Austin with Delta, then on to Orlando.",
    "You are a helpful assistant for Acme. Use the Zendesk API and Kubernetes. Respond in Markdown.",
    "It's HXDUBJ, from BOS to MCO. Merci! They aren't booked. Maybe DEN, or IFOYYZ.",
    "- Business Price: $282 on the same day as my departure, which is May 27th.",
    "A WebSocket message may hold 4 MiB. Derivative Works must keep the notice.",
    "See https://wiki.test/Harriet_Tubman, lookup_jones and claude-3-opus.",
    "Я хочу забронировать билет из Москвы в Казань. Спасибо.",
    "أريد إلغاء الطلب من فضلك في أقرب وقت",
    "我是会员，想要高级房间。请问你的名字是什么？お客様、皆さん、仕様を確認。",
};

static struct slice unmarked(const char *text)
{
    AUTO_BUFFER struct buffer out = {0};
    for (; *text; text++)
        if (!is_any_of(*text, "[]"))
            buffer_add_byte(&out, *text);
    return buffer_move(&out, test_arena());
}

static struct message *redacted_in(struct agent_case *c, struct slice text)
{
    struct message *m = test_add_turn(c, "text", "{}")->request;
    m->body = text;
    assert_int_equal(redact_counting_omissions(c), 0);
    return m;
}

static struct slice redacted(struct slice text)
{
    AUTO_CASE struct agent_case *c = case_new();
    return arena_copy(test_arena(), redacted_in(c, text)->body);
}

/* Near enough: the scripts that we write lie in different blocks of 128, other than Chinese and Korean. */
static uint32_t script_of(struct slice word)
{
    uint32_t c = glyph_at(word, 0).folded;
    return c >= 0xAC00 ? 0xAC00 : c >= 0x3400 ? 0x3400 : c >> 7;
}

TEST(names_change_in_their_own_case_and_script_and_nothing_else_does)
{
    for (size_t i = 0; i < COUNT_OF(marked); i++) {
        struct slice rest = slice_of(marked[i]), out = redacted(unmarked(marked[i]));
        while (rest.len) {
            struct slice plain = slice_cut(&rest, '['), name = slice_cut(&rest, ']');
            assert_slice(slice_head(out, plain.len), plain);
            out = slice_from(out, plain.len);
            if (name.len == 0)
                break;
            struct slice ahead = rest, next = slice_cut(&ahead, '[');
            struct slice surrogate = next.len ? slice_head(out, slice_find(out, next)) : out;
            if (slice_equal(surrogate, name))
                fail_msg("%.*s is still in sentence %zu", FMT(name), i);
            assert_int_equal(letter_case_of(surrogate), letter_case_of(name));
            assert_int_equal(script_of(surrogate), script_of(name));
            out = slice_from(out, surrogate.len);
        }
        assert_int_equal(out.len, 0);
    }
}

TEST(a_name_spreads_but_not_to_where_it_is_a_word)
{
    struct slice out =
        redacted(S("{\"a\":\"My friend Hope Adeyemi is coming too.\",\"id\":\"adeyemi-7\","
                   "\"b\":\"I hope so.\",\"surname\":\"Kettle\",\"c\":\"Put the kettle on.\"}"));
    assert_gone(field(out, "a"), "hope|adeyemi");
    assert_gone(field(out, "id"), "adeyemi");
    assert_text(field(out, "b"), "I hope so.");
    assert_text(field(out, "c"), "Put the kettle on.");
}

static struct slice redacted_beside(const char *first_name, const char *last_name, const char *text)
{
    struct slice out =
        redacted(arena_printf(test_arena(), "{\"first_name\":\"%s\",\"last_name\":\"%s\",\"tag\":\"%s\"}",
                              first_name, last_name, text));
    assert_true(utf8_is_valid(out));
    return field(out, "tag");
}

TEST(names_run_together_are_found_in_any_spelling)
{
    static const char *const logins[][4] = {
        {"Emond", "Zqorvan", "ezqorvan", "qorvan"},
        {"Émond", "Zqorvan", "ézqorvan", "qorvan"},
        {"Émond", "Zqorvan", "Ézqorvan42", "qorvan"},
        {"Émond", "Zqorvan", "e\u0301zqorvan", "qorvan"},
        {"Иван", "Щука", "ищука", "щука"},
        {"Юрий", "Цой", "юцой1", "цой"},
        {"Ян", "Ли", "янли", "ян|ли"},
        {"محمد", "الخطيب", "لمحمد", "محمد"},
        {"דוד", "שרון", "לדוד", "דוד"},
        {"Łukasz", "Zqorvan", "łukaszzqorvan", "ukasz|qorvan"},
        {"Weiß", "Zqorvan", "weißzqorvan", "wei|qorvan"},
        {"Émond", "Zqorvan", "émondzqorvan", "mond|qorvan"},
        {"Zoé", "Zqorvan", "zoézqorvan", "zoé|qorvan"},
        {"Zoé", "Zqorvan", "zoe\u0301zqorvan", "zoe|qorvan"},
        {"Zoé", "Zqorvan", "caféZqorvan", "qorvan"},
        {"Zoé", "Ázqorvan", "dearÁzqorvan", "qorvan"},
        {"Руфина", "Щукорван", "Руфинащукорван", "уфина|укорван"},
        {"Руфина", "Щукорван", "почтаЩукорван", "укорван"},
        {"Александрина", "Щукорванова", "александринащукорванова", "ександр|укорван"},
    };
    for (size_t i = 0; i < COUNT_OF(logins); i++)
        assert_gone(redacted_beside(logins[i][0], logins[i][1], logins[i][2]), logins[i][3]);
}

TEST(a_word_that_only_ends_in_a_name_stays)
{
    assert_text(redacted_beside("Emma", "Ames", "gemma2 names1"), "gemma2 names1");
}

TEST(a_name_has_one_surrogate_with_or_without_the_marks_on_its_letters)
{
    static const char *const spellings[][2] = {
        {"Yılmaz", "YILMAZ"},       {"Щёкорван", "ЩЕКОРВАН"}, {"Йорван", "И\u0306ОРВАН"},
        {"Ζκορβάνος", "ΖΚΟΡΒΑΝΟΣ"}, {"Złorvan", "ZLORVAN"},   {"Zqørvan", "ZQORVAN"},
        {"Đqorvan", "DQORVAN"},     {"Zqorvaß", "ZQORVASS"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *both = arena_printf(test_arena(), "%s-7/%s-7", spellings[i][0], spellings[i][1]).ptr;
        struct slice second = redacted_beside("Emond", spellings[i][0], both),
                     first = slice_cut(&second, '/');
        assert_gone(second, spellings[i][1]);
        AUTO_BUFFER struct buffer a = {0}, b = {0};
        fold(&a, first);
        fold(&b, second);
        assert_slice(buffer_slice(&a), buffer_slice(&b));
    }
}

TEST(one_word_is_no_name_in_a_key_a_label_or_a_code)
{
    const char *text = "{\"Imogen\":1,\"city\":\"Harriet\",\"origin\":\"Charlotte\",\"name\":\"ada\","
                       "\"plan\":\"tobias-v2\",\"status\":\"Confirmed\",\"to\":\"MIA\"}";
    assert_text(redacted(slice_of(text)), text);
    assert_gone(redacted(S("well done #ThanksPriyaSharma")), "priya|sharma");
    assert_gone(redacted(S("{\"text\":\"Imogen\",\"Harriet Lindqvist\":2}")), "imogen|harriet|lindqvist");
}

/* A surrogate looks like a name, so the words beside it would look more like one the second time. */
TEST(a_second_redaction_and_a_candidate_agree_with_the_first)
{
    slice_list words = {0};
    for (size_t i = 0; i < COUNT_OF(marked); i++)
        for (struct slice rest = unmarked(marked[i]); rest.len;)
            *list_push(test_arena(), &words) = slice_cut(&rest, ' ');
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        AUTO_BUFFER struct buffer text = {0};
        for (size_t n = 0, at = 0; n < 12; n++) {
            at = test_random(&seed, 2) && n ? (at + 1) % words.count : test_random(&seed, words.count);
            buffer_printf(&text, "%.*s ", FMT(words.items[at]));
        }
        AUTO_CASE struct agent_case *recording = case_new();
        struct slice once = redacted_in(recording, buffer_slice(&text))->body;
        const struct slice inputs[] = {once, buffer_slice(&text)};
        for (size_t i = 0; i < COUNT_OF(inputs); i++) {
            AUTO_CASE struct agent_case *candidate = case_new();
            EACH (listed, recording->surrogates)
                *list_push(&candidate->arena, &candidate->surrogates) = *listed;
            assert_slice(redacted_in(candidate, inputs[i])->body, once);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_change_in_their_own_case_and_script_and_nothing_else_does),
        cmocka_unit_test(a_name_spreads_but_not_to_where_it_is_a_word),
        cmocka_unit_test(names_run_together_are_found_in_any_spelling),
        cmocka_unit_test(a_word_that_only_ends_in_a_name_stays),
        cmocka_unit_test(a_name_has_one_surrogate_with_or_without_the_marks_on_its_letters),
        cmocka_unit_test(one_word_is_no_name_in_a_key_a_label_or_a_code),
        cmocka_unit_test(a_second_redaction_and_a_candidate_agree_with_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

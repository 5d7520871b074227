/* The report as one HTML file. Only the decision is written as HTML: the script draws the rest from JSON. */
#include "report/formats.h"

#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "report/html/assets.h"
#include "report/html/shelf.h"

#include <openssl/sha.h>

static void add_text(struct buffer *out, struct slice text)
{
    while (text.len) {
        uint32_t code = 0;
        size_t len = utf8_decode(text, &code);
        bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
        bool turns_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
        if (len == 0 || is_control || turns_text)
            utf8_encode(out, len && code < ' ' && is_space((char)code) ? ' ' : UTF8_REPLACEMENT);
        else if (code < 0x80 && strchr("<>&\"'", (int)code))
            buffer_printf(out, "&#%u;", code);
        else
            utf8_encode(out, code);
        text = slice_from(text, len ? len : 1);
    }
}

static void add_hash(struct buffer *out, const char *directive, const struct buffer *source)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)source->ptr, source->len, hash);
    buffer_printf(out, "%s 'sha256-", directive);
    base64_encode(out, slice_at(hash, sizeof(hash)));
    buffer_add(out, S("'; "));
}

static void add_head(struct buffer *out, const struct decision *decision, const struct buffer *script)
{
    AUTO_BUFFER struct buffer style = {0};
    assets_write_style(&style);
    buffer_add(out, S("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "));
    add_hash(out, "script-src", script);
    add_hash(out, "style-src", &style);
    buffer_add(out, S("base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
                      "trusted-types 'none'\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>"));
    add_text(out, decision->headline);
    buffer_printf(out, " · understudy</title>\n<style>%.*s</style>\n</head>\n", FMT(style));
}

static void add_sentences(struct buffer *out, const char *start_tag, slice_list sentences,
                          const char *end_tag)
{
    EACH (sentence, sentences) {
        buffer_add(out, slice_of(start_tag));
        add_text(out, *sentence);
        buffer_printf(out, "%s\n", end_tag);
    }
}

static void add_decision(struct buffer *out, const struct report *report)
{
    static const char *const tones[] = {
        [DECISION_YES] = "good", [DECISION_NO] = "bad", [DECISION_UNSURE] = "warn"};
    buffer_printf(out,
                  "<body>\n<header id=\"bar\"><span class=\"brand\">understudy</span></header>\n"
                  "<main>\n<div id=\"overview\">\n<section id=\"decision\" class=\"%s\">\n"
                  "<p class=\"eyebrow\">Decision</p>\n<h1 tabindex=\"-1\">",
                  tones[report->decision.answer]);
    add_text(out, report->decision.headline);
    buffer_add(out, S("</h1>\n<ul>\n"));
    add_sentences(out, "<li>", report->decision.reasons, "</li>");
    buffer_add(out, S("</ul>\n</section>\n"));
    add_sentences(out, "<p class=\"note\"><strong>Warning:</strong> ", report->warnings, "</p>");
    buffer_add(out, S("<noscript><p class=\"note\">The charts and cases need JavaScript. "
                      "<code>understudy report</code> prints the figures as text.</p></noscript>\n"
                      "</div>\n<article id=\"play\" hidden></article>\n</main>\n"));
}

/* One line of a data block. With no "<" in it, nothing can end the block or open a comment. */
static void put_json(void *to, struct slice json)
{
    for (size_t at; (at = slice_find_byte(json, '<')) != NOT_FOUND; json = slice_from(json, at + 1))
        (void)fprintf(to, "%.*s\\u003c", FMT(slice_head(json, at)));
    (void)fprintf(to, "%.*s\n", FMT(json));
}

static bool put_plays(FILE *to, const char *id, struct shelf *shelf, enum shelf_part part, struct error *err)
{
    (void)fprintf(to, "<script type=\"application/x-ndjson\" id=\"%s\">", id);
    if (!shelf_read(shelf, part, put_json, to, err))
        return false;
    (void)fputs("</script>\n", to);
    return true;
}

static bool write_page(void *shelf, FILE *to, const struct report *report, struct error *err)
{
    AUTO_BUFFER struct buffer script = {0}, top = {0}, card = {0};
    assets_write_script(&script);
    add_head(&top, &report->decision, &script);
    add_decision(&top, report);
    report_write_json(&card, report);

    (void)fprintf(to, "%.*s<script type=\"application/json\" id=\"card-data\">", FMT(top));
    put_json(to, buffer_slice(&card));
    (void)fputs("</script>\n", to);
    if (!put_plays(to, "row-data", shelf, SHELF_ROWS, err) ||
        !put_plays(to, "detail-data", shelf, SHELF_DETAILS, err))
        return false;
    (void)fprintf(to, "<script type=\"module\">%.*s</script>\n</body>\n</html>\n", FMT(script));
    return !ferror(to) || fail_errno(err, "cannot write the page");
}

static void *open_page(struct error *err)
{
    return shelf_open(err);
}

static void add_play(void *shelf, const struct assessment *a)
{
    shelf_add(shelf, a);
}

static void close_page(void *shelf)
{
    shelf_close(shelf);
}

const struct report_format html_format = {"html", open_page, add_play, close_page, write_page};

#include "report/html/assets.h"

#define EMBED(file) ".incbin \"" PAGE_FOLDER "/" file "\"\n"

extern const char page_style[], page_script[];

// clang-format off
__asm__(".pushsection .rodata\n"
        "page_style:\n"
        EMBED("style/theme.css")
        EMBED("style/parts.css")
        EMBED("style/overview.css")
        EMBED("style/play.css")
        EMBED("style/media.css")
        ".byte 0\n"
        "page_script:\n" /* each file after those that it imports */
        EMBED("script/dom.js")
        EMBED("script/words.js")
        EMBED("script/data.js")
        EMBED("script/recorded.js")
        EMBED("script/charts.js")
        EMBED("script/review.js")
        EMBED("script/measures.js")
        EMBED("script/evidence.js")
        EMBED("script/changes.js")
        EMBED("script/list.js")
        EMBED("script/timeline.js")
        EMBED("script/findings.js")
        EMBED("script/effects.js")
        EMBED("script/play.js")
        EMBED("script/main.js")
        ".byte 0\n"
        ".popsection");
// clang-format on

/*
 * The scripts become one module, which needs no imports. A browser hashes the text with its carriage
 * returns removed, so none may come from a checkout.
 */
static void write_lines(struct buffer *out, struct slice rest)
{
    while (rest.len) {
        if (slice_starts_with(rest, S("import "))) {
            slice_cut(&rest, ';');
            slice_cut_line(&rest);
            continue;
        }
        struct slice line = slice_cut_line(&rest);
        buffer_add(out, line);
        buffer_add_byte(out, '\n');
    }
}

void assets_write_style(struct buffer *out)
{
    write_lines(out, slice_of(page_style));
}

void assets_write_script(struct buffer *out)
{
    write_lines(out, slice_of(page_script));
}

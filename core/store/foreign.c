#include "core/store/foreign.h"

static const char capture_first[] = "make a fixture of it: understudy capture -r FILE --port N -o OUT";
static const char unpack_first[] = "unpack it first; a fixture is plain JSON Lines, or compressed with zstd";
static const char convert_first[] = "save it as UTF-8, or convert it: iconv -f UTF-16 -t UTF-8 FILE";

static const struct {
    struct slice magic;
    const char *what, *hint;
} kinds[] = {
    {S_INIT("\xd4\xc3\xb2\xa1"), "a pcap packet capture", capture_first},
    {S_INIT("\xa1\xb2\xc3\xd4"), "a pcap packet capture", capture_first},
    {S_INIT("\x4d\x3c\xb2\xa1"), "a pcap packet capture", capture_first},
    {S_INIT("\xa1\xb2\x3c\x4d"), "a pcap packet capture", capture_first},
    {S_INIT("\n\r\r\n"), "a pcapng packet capture", capture_first},
    {S_INIT("\x1f\x8b"), "compressed with gzip", unpack_first},
    {S_INIT("\3757zXZ"), "compressed with xz", unpack_first},
    {S_INIT("BZh"), "compressed with bzip2", unpack_first},
    {S_INIT("PK\3\4"), "a zip archive", unpack_first},
    {S_INIT("\xff\xfe"), "UTF-16 text", convert_first},
    {S_INIT("\xfe\xff"), "UTF-16 text", convert_first},
};

void describe_foreign_file(const char *name, struct slice head, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (slice_starts_with(head, kinds[i].magic)) {
            error_set(err, "%s is %s, not a fixture", name, kinds[i].what);
            error_hint(err, "%s", kinds[i].hint);
            return;
        }
    }
    head = slice_trim(slice_without_bom(head));
    struct slice first_line = slice_trim(slice_cut_line(&head));
    error_set(err, "%s is not a fixture: its first line is no JSON record with a \"type\"", name);
    if (slice_starts_with(first_line, S("[")))
        error_hint(err, "if it is an array of cases, put each on a line of its own: jq -c '.[]' FILE");
    else if (slice_equal(first_line, S("{")))
        error_hint(err, "if it holds cases, put each on a line of its own: jq -c . FILE");
    else
        error_hint(err, "fixtures are written by 'understudy capture', and runs by 'understudy replay'");
}

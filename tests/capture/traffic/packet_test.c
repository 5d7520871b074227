#include "core/base/codec.h"
#include "tests/capture/traffic/tap.h"

#include <pcap/dlt.h>

/* From port 40000 to 80: sequence 1, acknowledgement 2, four bytes of options, and then "hi". */
#define TCP \
    "9c400050" \
    "00000001" \
    "00000002" \
    "6018ffff" \
    "00000000" \
    "01010101" \
    "6869"
#define IPV4_WITH(length, fragment, protocol) \
    "4500" length "0000" fragment "40" protocol "0000" \
    "0a000001" \
    "0a000002"
#define IPV4 IPV4_WITH("002e", "4000", "06")
#define LOOPBACK6 "00000000000000000000000000000001"
#define IPV6_WITH(length, next) "60000000" length next "40" LOOPBACK6 LOOPBACK6
#define IPV6 IPV6_WITH("001a", "06")
#define MACS "020000000001020000000002"

static struct packet packet_of(int link_type, const char *hex)
{
    AUTO_BUFFER struct buffer bytes = {0};
    assert_true(hex_decode(&bytes, slice_of(hex)));
    struct slice frame = buffer_move(&bytes, test_arena());
    return (struct packet){link_type, frame, frame.len, 5};
}

static const char *why_not(struct packet packet)
{
    struct tally tally;
    struct segment segment;
    tally_init(&tally);
    struct fragments *fragments = fragments_new(&tally);
    assert_int_not_equal(packet_decode(&packet, fragments, &segment, &tally), PACKET_TCP);
    fragments_free(fragments);
    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (tally.items[i].value)
            return tally.items[i].name;
    return "uncounted";
}

static struct segment segment_in(struct packet packet)
{
    struct tally tally;
    struct segment segment;
    tally_init(&tally);
    struct fragments *fragments = fragments_new(&tally);
    assert_int_equal(packet_decode(&packet, fragments, &segment, &tally), PACKET_TCP);
    fragments_free(fragments);
    return segment;
}

TEST(the_segment_is_found_under_every_link)
{
    static const struct {
        int link_type;
        const char *hex, *to;
    } frames[] = {
        {DLT_EN10MB, MACS "0800" IPV4 TCP "00000000", "10.0.0.2:80"},
        {DLT_EN10MB, MACS "88a80001810000020800" IPV4 TCP, "10.0.0.2:80"},
        {DLT_EN10MB, MACS "86dd" IPV6 TCP "00000000", "[::1]:80"},
        {DLT_LINUX_SLL, "00000304000600000000000000000800" IPV4 TCP, "10.0.0.2:80"},
        {DLT_LINUX_SLL2, "86dd000000000001030400060000000000000000" IPV6 TCP, "[::1]:80"},
        {DLT_NULL, "1e000000" IPV6 TCP, "[::1]:80"},
        {DLT_LOOP, "00000002" IPV4 TCP, "10.0.0.2:80"},
        {DLT_RAW, "4600003200004000400600000a0000010a00000201010101" TCP, "10.0.0.2:80"},
        {DLT_IPV4, IPV4_WITH("0000", "4000", "06") TCP, "10.0.0.2:80"},
        {DLT_IPV6, IPV6_WITH("0000", "00") "0600c20400000022" TCP, "[::1]:80"},
        {DLT_RAW,
         IPV6_WITH("0036", "3c") "2c00000000000000330000000000000106010000000000000000000"
                                 "0" TCP,
         "[::1]:80"},
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        struct segment segment = segment_in(packet_of(frames[i].link_type, frames[i].hex));
        assert_text(endpoint_text(test_arena(), segment.to), frames[i].to);
        assert_text(segment.payload, "hi");
        assert_true(segment.from.port == 40000 && segment.seq == 1 && segment.ack == 2);
        assert_true(segment.flags & SEGMENT_ACK && segment.missing_len == 0 && segment.time_ns == 5);
    }
}

TEST(a_cut_packet_tells_how_much_is_missing)
{
    struct packet packet = packet_of(DLT_RAW, IPV4 TCP);
    while (--packet.bytes.len >= 40) {
        struct segment segment = segment_in(packet);
        assert_int_equal(segment.missing_len, packet.bytes.len == 45 ? 1 : 2);
        assert_int_equal(segment.payload.len, 2 - segment.missing_len);
    }
    assert_string_equal(why_not(packet), "packets_cut_short");
}

TEST(any_other_packet_is_counted_by_name)
{
    static const struct {
        int link_type;
        const char *hex, *counter;
    } frames[] = {
        {DLT_IEEE802_11, IPV4 TCP, "packets_unknown_link"},
        {DLT_EN10MB, MACS "08060001", "packets_not_ip"},
        {DLT_RAW, IPV4_WITH("002e", "0000", "11") TCP, "packets_udp"},
        {DLT_RAW, IPV4_WITH("002e", "0000", "01") TCP, "packets_not_tcp"},
        {DLT_RAW,
         IPV4_WITH("0036", "0000", "11") "9c4001bb00220000"
                                         "40" TCP,
         "packets_quic"},
        {DLT_RAW,
         IPV4_WITH("0036", "0000", "11") "9c4020fb00220000"
                                         "c000000001" TCP,
         "packets_quic"},
        {DLT_RAW,
         IPV4_WITH("0036", "0000", "11") "9c40ca6c00220000"
                                         "04000000" TCP,
         "packets_tunnelled"},
        {DLT_RAW, IPV4_WITH("002e", "0000", "32") TCP, "packets_tunnelled"},
        {DLT_RAW, IPV4_WITH("001c", "0000", "11") "9c4012b500080000", "packets_udp"},
        {DLT_RAW, IPV4_WITH("002c", "2000", "06") TCP, "packets_fragmented"},
        {DLT_RAW, IPV4_WITH("002e", "2000", "06") TCP, "packets_malformed"},
        {DLT_RAW, IPV4_WITH("002e", "1fff", "06") TCP, "packets_malformed"},
        {DLT_RAW, IPV6_WITH("0022", "2c") "0600000800000001" TCP, "packets_fragmented"},
        {DLT_RAW, IPV4_WITH("0010", "0000", "06") TCP, "packets_malformed"},
        {DLT_RAW, IPV4_WITH("0029", "0000", "06") TCP, "packets_malformed"},
        {DLT_EN10MB, MACS, "packets_malformed"},
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        assert_string_equal(why_not(packet_of(frames[i].link_type, frames[i].hex)), frames[i].counter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_segment_is_found_under_every_link),
        cmocka_unit_test(a_cut_packet_tells_how_much_is_missing),
        cmocka_unit_test(any_other_packet_is_counted_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

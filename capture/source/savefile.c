/* The formats are those of draft-ietf-opsawg-pcap and draft-ietf-opsawg-pcapng. */
#include "capture/source/savefile.h"

#include "core/base/clock.h"
#include "core/base/reader.h"

#include <pcap/dlt.h>

#define SECTION_MAGIC S("\n\r\r\n")

enum { PCAP_HEADER_BYTES = 24, BLOCK_FRAME_BYTES = 12, MAX_INTERFACES = 65536, MICROSECONDS = 1000000 };
enum { BYTE_ORDER_MAGIC = 0x1A2B3C4D, SECRETS_TLS_KEY_LOG = 0x544C534B, LINKTYPE_RAW = 101 };
enum { OPTION_END = 0, OPTION_RESOLUTION = 9, OPTION_OFFSET = 14 };
enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OLD_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_PACKET = 6,
    BLOCK_SECRETS = 10,
    BLOCK_SECTION = 0x0A0D0D0A,
};

static const struct pcap_variant {
    uint32_t magic;
    uint64_t ticks_per_second;
    size_t record_header_len;
} pcap_variants[] = {
    {0xA1B2C3D4, MICROSECONDS, 16},
    {0xA1B23C4D, NS_PER_SECOND, 16},
    {0xA1B2CD34, MICROSECONDS, 24}, /* Kuznetzov's, which some routers still write */
};

static const struct pcap_variant *pcap_variant_of(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    uint32_t magic = read_be32(&r);
    for (size_t i = 0; i < COUNT_OF(pcap_variants); i++)
        if (magic == pcap_variants[i].magic || __builtin_bswap32(magic) == pcap_variants[i].magic)
            return &pcap_variants[i];
    return NULL;
}

bool savefile_has_magic(struct slice first_bytes)
{
    return pcap_variant_of(first_bytes) || slice_starts_with(first_bytes, SECTION_MAGIC);
}

static inline uint64_t read_number(const struct savefile *file, struct reader *r, size_t width)
{
    return file->big_endian ? read_be(r, width) : read_le(r, width);
}

static enum record_kind damaged(struct record *record, const char *damage)
{
    record->damage = damage;
    return RECORD_DAMAGED;
}

static bool lacks(struct record *record, struct slice bytes, size_t len)
{
    record->len = len;
    return bytes.len < len;
}

/* Of the links that are read, only raw IP has one number in files and another in libpcap. */
static int link_type_of(uint64_t stored)
{
    return (uint16_t)stored == LINKTYPE_RAW ? DLT_RAW : (uint16_t)stored;
}

/* Seconds are cut to 32 bits: a damaged file may claim any time, and later sums must not overflow. */
static int64_t time_of(const struct savefile_interface *interface, uint64_t ticks)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t rate = interface->ticks_per_second;
    uint32_t seconds = (uint32_t)(ticks / rate + (uint64_t)interface->offset_seconds);
    return seconds * NS_PER_SECOND + (int64_t)((wide)(ticks % rate) * NS_PER_SECOND / rate);
}

static enum record_kind parse_pcap_header(struct savefile *file, struct slice bytes, struct record *record)
{
    const struct pcap_variant *variant = pcap_variant_of(bytes);
    if (!variant)
        return damaged(record, "it starts as neither pcap nor pcapng does");
    if (lacks(record, bytes, PCAP_HEADER_BYTES))
        return RECORD_PARTIAL;
    struct reader r = reader_of(bytes);
    file->big_endian = read_be32(&r) == variant->magic;
    if (read_number(file, &r, 2) != 2)
        return damaged(record, "its version of pcap is not 2");
    read_bytes(&r, 14); /* minor version, two unused fields and snapshot length */
    file->format = SAVEFILE_PCAP;
    file->record_header_len = variant->record_header_len;
    *list_push(&file->arena, &file->interfaces) = (struct savefile_interface){
        .link_type = link_type_of(read_number(file, &r, 4)),
        .ticks_per_second = variant->ticks_per_second,
    };
    return RECORD_OTHER;
}

static enum record_kind parse_pcap_record(struct savefile *file, struct slice bytes, struct record *record)
{
    if (lacks(record, bytes, file->record_header_len))
        return RECORD_PARTIAL;
    struct reader r = reader_of(bytes);
    int64_t seconds = (int64_t)read_number(file, &r, 4), ticks = (int64_t)read_number(file, &r, 4);
    size_t captured_len = read_number(file, &r, 4), original_len = read_number(file, &r, 4);
    if (captured_len > SAVEFILE_MAX_RECORD_BYTES - file->record_header_len)
        return damaged(record, "a packet claims to be over 64 MiB");
    if (lacks(record, bytes, file->record_header_len + captured_len))
        return RECORD_PARTIAL;
    const struct savefile_interface *interface = file->interfaces.items;
    record->packet = (struct packet){
        .link_type = interface->link_type,
        .bytes = slice_between(bytes, file->record_header_len, record->len),
        .original_len = original_len,
        .time_ns = seconds * NS_PER_SECOND + ticks * (interface->ticks_per_second == MICROSECONDS ? 1000 : 1),
    };
    return RECORD_PACKET;
}

static enum record_kind parse_section(struct savefile *file, struct reader *r, struct record *record)
{
    read_bytes(r, 4); /* the byte order */
    if (read_number(file, r, 2) != 1)
        return damaged(record, "its version of pcapng is not 1");
    file->format = SAVEFILE_PCAPNG;
    file->interfaces.count = 0;
    return RECORD_OTHER;
}

/* A power of two if the top bit is set, and else of ten. 0 if it is too large. */
static uint64_t ticks_per_second_of(uint8_t resolution)
{
    uint64_t rate = 1, base = resolution & 0x80 ? 2 : 10;
    for (int power = resolution & 0x7F; power > 0; power--)
        if (__builtin_mul_overflow(rate, base, &rate))
            return 0;
    return rate;
}

static enum record_kind parse_interface(struct savefile *file, struct reader *r, struct record *record)
{
    struct savefile_interface interface = {.ticks_per_second = MICROSECONDS};
    interface.link_type = link_type_of(read_number(file, r, 2));
    read_bytes(r, 2); /* reserved */
    interface.snapshot_len = (uint32_t)read_number(file, r, 4);
    for (uint64_t code; r->rest.len && (code = read_number(file, r, 2)) != OPTION_END;) {
        size_t len = read_number(file, r, 2);
        struct reader value = reader_of(read_bytes(r, len));
        read_bytes(r, -len % 4);
        if (code == OPTION_RESOLUTION)
            interface.ticks_per_second = ticks_per_second_of(read_u8(&value));
        else if (code == OPTION_OFFSET)
            interface.offset_seconds = (int64_t)read_number(file, &value, 8);
    }
    if (!interface.ticks_per_second)
        return damaged(record, "an interface has an impossible unit of time");
    if (file->interfaces.count == MAX_INTERFACES)
        return damaged(record, "a section has over 65,536 interfaces");
    *list_push(&file->arena, &file->interfaces) = interface;
    return RECORD_OTHER;
}

#define NO_INTERFACE "a packet is from an interface that the file has not described"

static enum record_kind parse_packet(struct savefile *file, struct reader *r, size_t id_width,
                                     struct record *record)
{
    size_t id = read_number(file, r, id_width);
    read_bytes(r, 4 - id_width);
    if (id >= file->interfaces.count)
        return damaged(record, NO_INTERFACE);
    const struct savefile_interface *interface = &file->interfaces.items[id];
    uint64_t high_ticks = read_number(file, r, 4), low_ticks = read_number(file, r, 4);
    size_t captured_len = read_number(file, r, 4), original_len = read_number(file, r, 4);
    file->last_time_ns = time_of(interface, high_ticks << 32 | low_ticks);
    record->packet =
        (struct packet){interface->link_type, read_bytes(r, captured_len), original_len, file->last_time_ns};
    return RECORD_PACKET;
}

/* It has no time, so it is given the next nanosecond: the order is kept. */
static enum record_kind parse_simple_packet(struct savefile *file, struct reader *r, struct record *record)
{
    if (!file->interfaces.count)
        return damaged(record, NO_INTERFACE);
    const struct savefile_interface *interface = file->interfaces.items;
    size_t original_len = read_number(file, r, 4);
    size_t len = interface->snapshot_len ? min_size(original_len, interface->snapshot_len) : original_len;
    record->packet =
        (struct packet){interface->link_type, read_bytes(r, len), original_len, ++file->last_time_ns};
    return RECORD_PACKET;
}

static enum record_kind parse_secrets(const struct savefile *file, struct reader *r, struct record *record)
{
    uint64_t type = read_number(file, r, 4);
    record->secrets = read_bytes(r, read_number(file, r, 4));
    return type == SECRETS_TLS_KEY_LOG ? RECORD_SECRETS : RECORD_OTHER;
}

static enum record_kind parse_body(struct savefile *file, uint64_t type, struct reader *r,
                                   struct record *record)
{
    switch (type) {
    case BLOCK_SECTION:
        return parse_section(file, r, record);
    case BLOCK_INTERFACE:
        return parse_interface(file, r, record);
    case BLOCK_PACKET:
        return parse_packet(file, r, 4, record);
    case BLOCK_OLD_PACKET:
        return parse_packet(file, r, 2, record);
    case BLOCK_SIMPLE_PACKET:
        return parse_simple_packet(file, r, record);
    case BLOCK_SECRETS:
        return parse_secrets(file, r, record);
    default:
        return RECORD_OTHER;
    }
}

static enum record_kind parse_block(struct savefile *file, struct slice bytes, struct record *record)
{
    if (lacks(record, bytes, BLOCK_FRAME_BYTES))
        return RECORD_PARTIAL;
    if (slice_starts_with(bytes, SECTION_MAGIC)) {
        struct reader ahead = reader_of(slice_from(bytes, 8));
        uint32_t magic = read_be32(&ahead);
        file->big_endian = magic == BYTE_ORDER_MAGIC;
        if (!file->big_endian && __builtin_bswap32(magic) != BYTE_ORDER_MAGIC)
            return damaged(record, "a section states no byte order");
    }
    struct reader r = reader_of(bytes);
    uint64_t type = read_number(file, &r, 4);
    size_t len = read_number(file, &r, 4);
    if (len < BLOCK_FRAME_BYTES || len % 4 || len > SAVEFILE_MAX_RECORD_BYTES)
        return damaged(record, "a block has an impossible length, or one over 64 MiB");
    if (lacks(record, bytes, len))
        return RECORD_PARTIAL;
    struct reader body = reader_of(read_bytes(&r, len - BLOCK_FRAME_BYTES));
    if (read_number(file, &r, 4) != len)
        return damaged(record, "a block's two lengths differ");
    enum record_kind kind = parse_body(file, type, &body, record);
    return body.failed ? damaged(record, "a block is too short for what it holds") : kind;
}

enum record_kind savefile_parse(struct savefile *file, struct slice bytes, struct record *record)
{
    if (file->format == SAVEFILE_PCAP)
        return parse_pcap_record(file, bytes, record);
    if (file->format == SAVEFILE_PCAPNG || slice_starts_with(bytes, SECTION_MAGIC))
        return parse_block(file, bytes, record);
    return lacks(record, bytes, SAVEFILE_MAGIC_BYTES) ? RECORD_PARTIAL
                                                      : parse_pcap_header(file, bytes, record);
}

void savefile_free(struct savefile *file)
{
    arena_free(&file->arena);
    *file = (struct savefile){0};
}

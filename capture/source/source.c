#include "capture/source/kind.h"
#include "core/base/clock.h"

enum source_status source_next(struct source *source, struct packet *packet, struct error *err)
{
    return source->ops->next(source, packet, err);
}

int source_fd(const struct source *source)
{
    return source->fd;
}

void source_stop(struct source *source)
{
    source->stopping = true;
}

struct source_progress source_progress(const struct source *source)
{
    return source->progress;
}

struct counters source_counters(struct source *source)
{
    return source->ops->counters ? source->ops->counters(source) : (struct counters){0};
}

void source_close(struct source *source)
{
    if (source)
        source->ops->close(source);
}

/* Classic pcap holds 32 bits of seconds. A damaged file may claim any time, and later sums must not overflow.
 */
static int64_t time_of(pcap_t *pcap, struct timeval time)
{
    int64_t unit_ns = pcap_get_tstamp_precision(pcap) == PCAP_TSTAMP_PRECISION_NANO ? 1 : 1000;
    return (uint32_t)time.tv_sec * NS_PER_SECOND + (uint32_t)time.tv_usec * unit_ns;
}

enum source_status next_from_pcap(pcap_t *pcap, struct packet *packet)
{
    struct pcap_pkthdr *header;
    const u_char *bytes;
    int status = pcap_next_ex(pcap, &header, &bytes);
    if (status != 1)
        return status == 0 ? SOURCE_IDLE : status == PCAP_ERROR_BREAK ? SOURCE_END : SOURCE_FAILED;
    *packet = (struct packet){
        .link_type = pcap_datalink(pcap),
        .bytes = slice_at(bytes, header->caplen),
        .original_len = header->len,
        .time_ns = time_of(pcap, header->ts),
    };
    return SOURCE_PACKET;
}

bool check_link_type(pcap_t *pcap, struct error *err)
{
    int link_type = pcap_datalink(pcap);
    if (packet_link_is_read(link_type))
        return true;
    error_set(err, "its link type, %s, is not one that understudy reads",
              pcap_datalink_val_to_description_or_dlt(link_type));
    return fail_hint(err, "capture on an Ethernet or loopback interface, or on \"any\"");
}

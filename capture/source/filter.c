#include "capture/source/filter.h"

#include <limits.h>

struct compiled {
    int link_type;
    struct bpf_program program;
};

struct packet_filter {
    struct arena arena;
    const char *expression;
    LIST(struct compiled) programs;
};

bool filter_compile(pcap_t *pcap, const char *expression, struct bpf_program *program, struct error *err)
{
    if (pcap_compile(pcap, program, expression, 1, PCAP_NETMASK_UNKNOWN) == 0)
        return true;
    error_set(err, "cannot use the filter '%s' on %s: %s", expression,
              pcap_datalink_val_to_description_or_dlt(pcap_datalink(pcap)), pcap_geterr(pcap));
    return fail_hint(
        err, "write it as for tcpdump, in quotes: --filter 'tcp and not port 22' (see `man pcap-filter`)");
}

static const struct bpf_program *program_for(struct packet_filter *filter, int link_type, struct error *err)
{
    EACH (compiled, filter->programs)
        if (compiled->link_type == link_type)
            return &compiled->program;
    pcap_t *pcap = pcap_open_dead(link_type, INT_MAX);
    if (!pcap)
        abort();
    struct bpf_program program;
    bool suits = filter_compile(pcap, filter->expression, &program, err);
    pcap_close(pcap);
    if (!suits)
        return NULL;
    struct compiled *compiled = list_push(&filter->arena, &filter->programs);
    *compiled = (struct compiled){link_type, program};
    return &compiled->program;
}

struct packet_filter *packet_filter_new(const char *expression, struct error *err)
{
    struct packet_filter *filter = must_alloc(sizeof(*filter));
    filter->expression = arena_copy(&filter->arena, slice_of(expression)).ptr;
    if (!program_for(filter, DLT_LINUX_SLL2, err) && !program_for(filter, DLT_EN10MB, err))
        packet_filter_free(TAKE(filter));
    return filter;
}

void packet_filter_free(struct packet_filter *filter)
{
    if (!filter)
        return;
    EACH (compiled, filter->programs)
        pcap_freecode(&compiled->program);
    arena_free(&filter->arena);
    free(filter);
}

bool packet_filter_test(struct packet_filter *filter, struct packet packet, bool *passes, struct error *err)
{
    *passes = true;
    if (!packet_link_is_read(packet.link_type)) /* it goes on, to be counted as that */
        return true;
    packet = packet_without_host_header(packet);
    const struct bpf_program *program = program_for(filter, packet.link_type, err);
    if (!program)
        return false;
    struct pcap_pkthdr header = {.caplen = (uint32_t)packet.bytes.len, .len = (uint32_t)packet.original_len};
    *passes = pcap_offline_filter(program, &header, (const u_char *)packet.bytes.ptr) != 0;
    return true;
}

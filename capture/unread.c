#include "capture/unread.h"

#include "core/base/reader.h"

enum { FIRST_EPHEMERAL_PORT = 32768 };

static const struct {
    uint16_t port;
    const char *protocol;
} well_known[] = {
    {22, "SSH"},          {25, "SMTP"},         {53, "DNS"},          {143, "IMAP"},   {389, "LDAP"},
    {587, "SMTP"},        {1433, "SQL Server"}, {1521, "Oracle"},     {1883, "MQTT"},  {2049, "NFS"},
    {3306, "MySQL"},      {4222, "NATS"},       {5432, "PostgreSQL"}, {5672, "AMQP"},  {6379, "Redis"},
    {6432, "PostgreSQL"}, {7687, "Neo4j"},      {9042, "Cassandra"},  {9092, "Kafka"}, {11211, "Memcached"},
    {27017, "MongoDB"},
};

/* A length, then version 3.x, or a request for TLS or GSS, which have the major number 1234. */
static bool opens_postgresql(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    uint32_t len = read_be32(&r);
    uint16_t major = read_be16(&r), minor = read_be16(&r);
    return !r.failed && len == bytes.len &&
           (major == 1234 || (major == 3 && minor <= 2 && bytes.len > 8 && is_lower(bytes.ptr[8])));
}

/* The server's greeting: a length, sequence number 0, protocol 10 and a version. */
static bool opens_mysql(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    return read_le(&r, 4) + 4 == bytes.len && read_u8(&r) == 10 && is_digit((char)read_u8(&r));
}

/* A length, two ids, and OP_QUERY or OP_MSG. */
static bool opens_mongodb(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    uint64_t len = read_le(&r, 4);
    read_bytes(&r, 8);
    uint64_t opcode = read_le(&r, 4);
    return len == bytes.len && (opcode == 2004 || opcode == 2013);
}

/* Clients first send ApiVersions, whose key is 18. */
static bool opens_kafka(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    return (uint64_t)read_be32(&r) + 4 == bytes.len && read_be16(&r) == 18;
}

const char *protocol_by_opening(struct slice bytes)
{
    struct slice start = slice_head(bytes, 128);
    if (slice_starts_with(start, S("AMQP")))
        return "AMQP";
    if (slice_starts_with(start, S("SSH-")))
        return "SSH";
    if (slice_starts_with(start, S("INFO {")))
        return "NATS";
    if (slice_starts_with(start, S("220")) && slice_contains(start, S("SMTP")))
        return "SMTP";
    if (slice_starts_with(start, S("*")) && slice_contains(slice_head(start, 8), S("\r\n$")))
        return "Redis";
    if (opens_postgresql(bytes))
        return "PostgreSQL";
    if (opens_mysql(bytes))
        return "MySQL";
    if (opens_mongodb(bytes))
        return "MongoDB";
    return opens_kafka(bytes) ? "Kafka" : NULL;
}

static const char *protocol_by_port(uint16_t port)
{
    for (size_t i = 0; i < COUNT_OF(well_known); i++)
        if (well_known[i].port == port)
            return well_known[i].protocol;
    return NULL;
}

static struct unread_server *find(const struct unread *unread, struct slice name)
{
    EACH (row, unread->servers)
        if (slice_equal(row->server, name))
            return row;
    return NULL;
}

void unread_add(struct unread *unread, struct endpoint client, struct endpoint server, const char *protocol,
                uint64_t bytes)
{
    if (!unread->is_agents || !unread->is_agents(unread->user, client, server))
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct slice name = endpoint_text(&scratch, server);
    protocol = protocol ? protocol : protocol_by_port(server.port);
    /* On a connection joined midway the sides are a guess, and a customer's address must not be kept. */
    bool surely_a_server =
        protocol || (client.port >= FIRST_EPHEMERAL_PORT && server.port < FIRST_EPHEMERAL_PORT);
    if (!find(unread, name) && (!surely_a_server || unread->servers.count >= MAX_UNREAD_SERVERS)) {
        name = S("others");
        protocol = NULL;
    }
    struct unread_server *row = find(unread, name);
    if (!row) {
        row = list_push(&unread->arena, &unread->servers);
        *row = (struct unread_server){.server = arena_copy(&unread->arena, name), .protocol = "unknown"};
    }
    row->protocol = protocol ? protocol : row->protocol;
    row->connections++;
    row->bytes += bytes;
}

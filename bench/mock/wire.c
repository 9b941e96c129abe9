#include "bench/mock/wire.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { TABLE_OID = 16384, TEXT_OID = 25, FIRST_XID = 1000, TXN_WAL_SIZE = 1 << 16 };

void require(bool holds, const char *claim)
{
    if (!holds) {
        fprintf(stderr, "mock: expected that %s\n", claim);
        exit(EXIT_FAILURE);
    }
}

struct sockaddr_in loopback_address(uint16_t port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

void send_at_once(int fd)
{
    require(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0,
            "TCP_NODELAY can be set");
}

void send_all(int fd, struct span bytes)
{
    while (bytes.size) {
        ssize_t sent = send(fd, bytes.at, bytes.size, MSG_NOSIGNAL);
        if (sent <= 0)
            exit(EXIT_FAILURE); /* The other side has gone, and says why if that is wrong. */
        bytes = span_skip(bytes, (size_t)sent);
    }
}

void send_frame(int fd, uint8_t type, struct span body)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    size_t start = frame_start(frame, type);
    put_span(frame, body);
    frame_finish(frame, start);
    send_all(fd, span_of_array(frame));
}

static bool receive_all(int fd, uint8_t *buffer, size_t size)
{
    return size == 0 || recv(fd, buffer, size, MSG_WAITALL) == (ssize_t)size;
}

static void receive_body(int fd, uint32_t length, GByteArray *body)
{
    require(length >= sizeof length && length <= FIRST_PACKET_LENGTH_MAX, "a length is sane");
    g_byte_array_set_size(body, length - sizeof length);
    require(receive_all(fd, body->data, body->len), "a message arrives whole");
}

int receive_frame(int fd, GByteArray *body)
{
    uint8_t header[FRAME_HEADER_SIZE];
    if (!receive_all(fd, header, sizeof header))
        return EOF;
    receive_body(fd, load_u32(header + 1), body);
    return header[0];
}

void receive_first_packet(int fd, GByteArray *body)
{
    uint8_t header[FIRST_PACKET_HEADER_SIZE];
    require(receive_all(fd, header, sizeof header), "a start-up packet arrives");
    receive_body(fd, load_u32(header), body);
}

static size_t start_message(GByteArray *out, uint64_t lsn, uint8_t tag)
{
    size_t start = frame_start(out, FRAME_COPY_DATA);
    put_u8(out, 'w');
    put_u64(out, lsn);
    put_u64(out, lsn);
    put_u64(out, 0);
    put_u8(out, tag);
    return start;
}

static void put_relation(GByteArray *out)
{
    const char *const columns[] = { "id", "note" };
    size_t start = start_message(out, 0, 'R');
    put_u32(out, TABLE_OID);
    put_string(out, span_of_text("public"));
    put_string(out, span_of_text("items"));
    put_u8(out, 'd');
    put_u16(out, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        put_u8(out, i == 0);
        put_string(out, span_of_text(columns[i]));
        put_u32(out, TEXT_OID);
        put_u32(out, UINT32_MAX);
    }
    frame_finish(out, start);
}

static void put_value(GByteArray *out, const char *text)
{
    put_u8(out, 't');
    put_u32(out, (uint32_t)strlen(text));
    put_span(out, span_of_text(text));
}

static void put_insert(GByteArray *out, uint64_t lsn, unsigned row)
{
    g_autofree char *id = g_strdup_printf("%08u", row);
    size_t size_before = out->len;
    size_t start = start_message(out, lsn, 'I');
    put_u32(out, TABLE_OID);
    put_u8(out, 'N');
    put_u16(out, 2);
    put_value(out, id);
    put_value(out, "a note that brings the message to 100 bytes.");
    frame_finish(out, start);
    require(out->len - size_before == INSERT_FRAME_SIZE, "an insert has the stated size");
}

static void put_txn(GByteArray *out, unsigned number)
{
    uint64_t first_lsn = (uint64_t)(number + 1) * TXN_WAL_SIZE;
    uint64_t end_lsn = first_lsn + TXN_WAL_SIZE;
    uint64_t commit_lsn = end_lsn - 48;

    size_t start = start_message(out, first_lsn, 'B');
    put_u64(out, commit_lsn);
    put_u64(out, 0);
    put_u32(out, FIRST_XID + number);
    frame_finish(out, start);
    if (number == 0)
        put_relation(out);
    for (unsigned i = 0; i < INSERTS_PER_TXN; i++)
        put_insert(out, first_lsn + (uint64_t)i * 128, number * INSERTS_PER_TXN + i);

    start = start_message(out, end_lsn, 'C');
    put_u8(out, 0);
    put_u64(out, commit_lsn);
    put_u64(out, end_lsn);
    put_u64(out, 0);
    frame_finish(out, start);
}

GByteArray *block_new(void)
{
    GByteArray *block = g_byte_array_new();
    for (unsigned number = 0; number < TXNS_PER_BLOCK; number++)
        put_txn(block, number);
    return block;
}

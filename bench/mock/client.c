/* client.c: reads a slot of the mock walsender, checks every byte, and prints one figure.
 *
 * The figure is messages a second, or for the slot "idle" the median round trip in microseconds. */
#include "bench/mock/wire.h"
#include "decoder/stream.h"

#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

enum { RECEIVE_SIZE = 256 << 10, PROTOCOL_3_0 = 3 << 16, ROUND_TRIPS = 3001 };

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void await_frame(int fd, int wanted)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (int type = 0; type != wanted; type = receive_frame(fd, body))
        require(type != EOF && type != FRAME_ERROR, "the server accepts the client");
}

static int start_replication(uint16_t port, const char *slot)
{
    const struct sockaddr_in address = loopback_address(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(fd, (const struct sockaddr *)&address, sizeof address) == 0,
            "the port is listened on");
    send_at_once(fd);

    static const char parameters[] = "user\0bench\0database\0bench\0replication\0database\0";
    g_autoptr(GByteArray) packet = g_byte_array_new();
    put_u32(packet, FIRST_PACKET_LENGTH_MIN + sizeof parameters);
    put_u32(packet, PROTOCOL_3_0);
    put_span(packet, (struct span){ (const uint8_t *)parameters, sizeof parameters });
    send_all(fd, span_of_array(packet));
    await_frame(fd, FRAME_READY);

    g_autofree char *command = g_strdup_printf(
        "START_REPLICATION SLOT %s LOGICAL 0/0 (proto_version '1', publication_names 'pub')", slot);
    send_frame(fd, FRAME_QUERY, (struct span){ (uint8_t *)command, strlen(command) + 1 });
    await_frame(fd, FRAME_COPY_BOTH);
    return fd;
}

/* The stream as far as it has been checked. What follows the last block gathers in `ending`. */
struct progress {
    struct span block;
    size_t offset;
    unsigned blocks;
    GByteArray *ending;
};

static void check_input(struct progress *progress, struct span input)
{
    while (input.size && !progress->ending->len &&
           (progress->offset || input.at[0] != FRAME_COPY_DONE)) {
        struct span due = span_first(span_skip(progress->block, progress->offset), input.size);
        require(span_equal(span_first(input, due.size), due), "the stream arrives unchanged");
        input = span_skip(input, due.size);
        progress->offset = (progress->offset + due.size) % progress->block.size;
        progress->blocks += progress->offset == 0;
    }
    put_span(progress->ending, input);
}

static double messages_per_second(int fd, struct span block)
{
    static uint8_t buffer[RECEIVE_SIZE];
    g_autoptr(GByteArray) ending = g_byte_array_new();
    struct progress progress = { .block = block, .ending = ending };
    double start = seconds_now();
    for (ssize_t size = 0; (size = recv(fd, buffer, sizeof buffer, 0)) > 0;)
        check_input(&progress, (struct span){ buffer, (size_t)size });
    double seconds = seconds_now() - start;

    g_autofree char *expected = g_strdup_printf("COPY %u", progress.blocks);
    struct cursor tag = { .rest = span_skip(span_of_array(ending), 2 * FRAME_HEADER_SIZE) };
    require(span_is(cursor_string(&tag), expected), "as many blocks arrive as were sent");
    return (double)progress.blocks * BLOCK_MESSAGE_COUNT / seconds;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_round_trip_us(int fd)
{
    static double seconds[ROUND_TRIPS];
    g_autoptr(GByteArray) reply = g_byte_array_new();
    uint8_t update[STATUS_UPDATE_SIZE] = { TAG_STATUS_UPDATE, [STATUS_UPDATE_SIZE - 1] = 1 };
    for (unsigned i = 0; i < ROUND_TRIPS; i++) {
        const uint64_t position = GUINT64_TO_BE(i);
        memcpy(update + 1, &position, sizeof position);
        double start = seconds_now();
        send_frame(fd, FRAME_COPY_DATA, (struct span){ update, sizeof update });
        require(receive_frame(fd, reply) == FRAME_COPY_DATA && reply->len == KEEPALIVE_SIZE &&
                    memcmp(reply->data + 1, &position, sizeof position) == 0,
                "a keepalive answers each status update");
        seconds[i] = seconds_now() - start;
    }
    qsort(seconds, ROUND_TRIPS, sizeof *seconds, compare_doubles);
    return seconds[ROUND_TRIPS / 2] * 1e6;
}

int main(int argc, char **argv)
{
    require(argc == 3, "the arguments are PORT and bulk, long, single or idle");
    g_autoptr(GByteArray) block = block_new();
    int fd = start_replication((uint16_t)g_ascii_strtoull(argv[1], NULL, 10), argv[2]);
    printf("%f\n", strcmp(argv[2], "idle") == 0 ? median_round_trip_us(fd)
                                                : messages_per_second(fd, span_of_array(block)));
    return EXIT_SUCCESS;
}

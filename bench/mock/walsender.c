/* walsender.c: a mock walsender. Prints its port, then serves each client in a process.
 *
 * The slot's name chooses what it does for MILLISECONDS: "bulk" sends a block at a time, "single" a
 * message at a time, and "idle" only answers status updates, until the client leaves. "long"
 * is bulk for 10 GB, however long that takes. */
#include "bench/mock/wire.h"
#include "decoder/stream.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static const uint64_t long_stream_size = UINT64_C(10) << 30;

static void send_singly(int fd, struct span block)
{
    struct frame frame;
    for (; frame_find(block, &frame) == FRAME_FOUND; block = span_skip(block, frame.size))
        send_all(fd, frame.bytes);
}

/* The stream ends with the number of blocks, so that the client can tell if one went missing. */
static void stream_blocks(int fd, struct span block, void (*send_block)(int, struct span),
                          int64_t duration_us, uint64_t size_min)
{
    unsigned count = 0;
    for (int64_t end_us = g_get_monotonic_time() + duration_us;
         g_get_monotonic_time() < end_us || count * block.size < size_min; count++)
        send_block(fd, block);
    g_autofree char *tag = g_strdup_printf("COPY %u", count);
    send_frame(fd, FRAME_COPY_DONE, (struct span){ 0 });
    send_frame(fd, FRAME_COMMAND_COMPLETE, (struct span){ (uint8_t *)tag, strlen(tag) + 1 });
}

/* Each keepalive carries the position of the status update that it answers. */
static void answer_status_updates(int fd)
{
    g_autoptr(GByteArray) update = g_byte_array_new();
    while (receive_frame(fd, update) == FRAME_COPY_DATA) {
        require(update->len == STATUS_UPDATE_SIZE && update->data[STATUS_UPDATE_SIZE - 1],
                "a status update asks for a reply");
        uint8_t keepalive[KEEPALIVE_SIZE] = { TAG_KEEPALIVE };
        memcpy(keepalive + 1, update->data + 1, sizeof(uint64_t));
        send_frame(fd, FRAME_COPY_DATA, (struct span){ keepalive, sizeof keepalive });
    }
}

static void serve(int fd, struct span block, int64_t duration_us)
{
    static const uint8_t zeros[8];
    g_autoptr(GByteArray) body = g_byte_array_new();
    send_at_once(fd);
    receive_first_packet(fd, body);
    if (body->len == sizeof(uint32_t)) { /* a request for TLS */
        send_all(fd, span_of_text("N"));
        receive_first_packet(fd, body);
    }
    send_frame(fd, FRAME_AUTHENTICATION, (struct span){ zeros, 4 });
    send_frame(fd, FRAME_BACKEND_KEY, (struct span){ zeros, 8 });
    send_frame(fd, FRAME_READY, span_of_text("I"));
    require(receive_frame(fd, body) == FRAME_QUERY, "START_REPLICATION follows the start-up");
    send_frame(fd, FRAME_COPY_BOTH, (struct span){ zeros, 3 });

    g_autofree char *command = span_dup(span_of_array(body));
    if (strstr(command, "SLOT bulk "))
        stream_blocks(fd, block, send_all, duration_us, 0);
    else if (strstr(command, "SLOT long "))
        stream_blocks(fd, block, send_all, 0, long_stream_size);
    else if (strstr(command, "SLOT single "))
        stream_blocks(fd, block, send_singly, duration_us, 0);
    else
        answer_status_updates(fd);
}

int main(int argc, char **argv)
{
    require(argc == 2, "the only argument is MILLISECONDS");
    int64_t duration_us = g_ascii_strtoll(argv[1], NULL, 10) * 1000;
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *)&address, size) == 0 &&
                listen(listener, SOMAXCONN) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &size) == 0,
            "a loopback port is free");
    printf("%u\n", ntohs(address.sin_port));
    fflush(stdout);

    signal(SIGCHLD, SIG_IGN);
    g_autoptr(GByteArray) block = block_new();
    for (int fd = 0; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        if (fork() == 0) {
            serve(fd, span_of_array(block), duration_us);
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}

/* startup.h: reads the first packets of a connection. Spans borrow from the packet. */
#pragma once

#include "decoder/wire/frame.h"

enum { POSTGRES_PORT = 5432 };
enum { CANCEL_CODE = 80877102, SSL_REQUEST_CODE = 80877103, GSS_REQUEST_CODE = 80877104 };

enum first_packet {
    PACKET_UNKNOWN,
    PACKET_STARTUP,
    PACKET_CANCEL,
    PACKET_SSL_REQUEST,
    PACKET_GSS_REQUEST,
};

enum connection_kind { CONNECTION_ORDINARY, CONNECTION_PHYSICAL, CONNECTION_LOGICAL };

struct startup {
    enum connection_kind kind;
    struct span user;
    struct span database;
    struct span application;
};

/* A client that opens with this byte speaks TLS without asking first. */
enum { TLS_HANDSHAKE_BYTE = 0x16 };

enum first_packet first_packet_kind(const struct frame *frame);

/* Reads the parameters of a PACKET_STARTUP, up to the first that is malformed. */
struct startup startup_parse(const struct frame *frame);

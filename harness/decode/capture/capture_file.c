#include "harness/decode/capture/capture_file.h"

#include "base/terminal.h"
#include "harness/decode/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcap_t, pcap_close)

/* libpcap reads through this, which tells where a file ends and when the sink should flush. */
struct source {
    const struct capture_file *file;
    int fd;
    uint64_t size_read;
    bool is_gzip;
    bool at_end;
    bool stopped;
    int failure;
    char buffer[1 << 17];
};

static volatile sig_atomic_t was_signalled;

static void note_signal(int number G_GNUC_UNUSED)
{
    was_signalled = true;
}

/* Without SA_RESTART, so that a read from a quiet pipe ends too. A second signal is fatal. */
static void catch_signals(void)
{
    const struct sigaction action = { .sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND };
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static ssize_t read_source(void *cookie, char *buffer, size_t size_max)
{
    struct source *source = cookie;
    const struct capture_file *file = source->file;
    source->stopped =
        was_signalled || (file->before_read && !file->before_read(file->sink.context));
    ssize_t size = source->stopped ? 0 : read(source->fd, buffer, size_max);
    source->stopped |= size < 0 && was_signalled;
    source->failure = size < 0 ? errno : 0;
    source->at_end = size == 0;
    source->is_gzip |= source->size_read == 0 && size >= 2 && memcmp(buffer, "\x1f\x8b", 2) == 0;
    source->size_read += (uint64_t)MAX(size, 0);
    return size;
}

const char *capture_file_name(const struct capture_file *file)
{
    return strcmp(file->path, "-") == 0 ? "stdin" : file->path;
}

void capture_file_remark(const struct capture_file *file, const char *text, bool is_flaw)
{
    print_note("%s%s: %s", is_flaw ? "walfault: " : "", capture_file_name(file), text);
}

static bool explain_bad_start(const struct source *source, const char *cause, GError **error)
{
    const char *name = capture_file_name(source->file);
    if (source->failure)
        return bad_input(error, "cannot read %s: %s", name, g_strerror(source->failure));
    if (source->is_gzip)
        return fail(error, "%s is compressed; pipe it through gunzip into walfault decode -", name);
    if (source->at_end)
        return fail(error, "%s is truncated at byte %" G_GUINT64_FORMAT ", inside its header", name,
                    source->size_read);
    return fail(error, "%s: byte 0: it is not a pcap or pcapng capture (%s)", name, cause);
}

static bool explain_bad_packet(const struct source *source, uint64_t packet, const char *cause,
                               GError **error)
{
    const char *name = capture_file_name(source->file);
    if (source->at_end)
        return fail(error,
                    "%s: packet %" G_GUINT64_FORMAT ": the file is truncated at byte "
                    "%" G_GUINT64_FORMAT ", inside this packet",
                    name, packet, source->size_read);
    return fail(error, "%s: packet %" G_GUINT64_FORMAT ": %s", name, packet, cause);
}

static int64_t unix_us_of(struct timeval time)
{
    return (int64_t)(uint32_t)time.tv_sec * G_USEC_PER_SEC + (uint32_t)time.tv_usec;
}

static bool read_packets(struct source *source, pcap_t *pcap, struct capture_totals *totals,
                         GError **error)
{
    const struct capture_file *file = source->file;
    int link_type = pcap_datalink(pcap);
    if (!link_type_is_known(link_type))
        return fail(error,
                    "%s: its link type is %s; walfault reads Ethernet, loopback, Linux cooked and "
                    "raw IP captures",
                    capture_file_name(file), pcap_datalink_val_to_description_or_dlt(link_type));

    struct capture *capture = capture_new(file->sink, file->plugin);
    struct pcap_pkthdr *header = NULL;
    const uint8_t *bytes = NULL;
    int status = 0;
    while ((status = pcap_next_ex(pcap, &header, &bytes)) == 1)
        capture_feed(capture, &(struct packet){ link_type,
                                                unix_us_of(header->ts),
                                                { bytes, header->caplen },
                                                header->len });
    *totals = capture_finish(capture);
    return status != PCAP_ERROR || source->stopped ||
           explain_bad_packet(source, totals->packets + 1, pcap_geterr(pcap), error);
}

static bool read_open_file(struct source *source, struct capture_totals *totals, GError **error)
{
    FILE *stream = fopencookie(source, "r", (cookie_io_functions_t){ .read = read_source });
    setvbuf(stream, source->buffer, _IOFBF, sizeof source->buffer);
    char cause[PCAP_ERRBUF_SIZE] = "";
    g_autoptr(pcap_t) pcap = pcap_fopen_offline(stream, cause);
    if (pcap)
        return read_packets(source, pcap, totals, error);
    fclose(stream);
    return source->stopped || explain_bad_start(source, cause, error);
}

bool capture_file_read(const struct capture_file *file, struct capture_totals *totals,
                       GError **error)
{
    *totals = (struct capture_totals){ 0 };
    g_autofree struct source *source = g_new0(struct source, 1);
    source->file = file;
    source->fd =
        strcmp(file->path, "-") == 0 ? dup(STDIN_FILENO) : open(file->path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0)
        return bad_input(error, "cannot open %s: %s", capture_file_name(file), g_strerror(errno));
    if (file->ends_at_signal)
        catch_signals();
    bool is_whole = read_open_file(source, totals, error);
    close(source->fd);
    return is_whole;
}

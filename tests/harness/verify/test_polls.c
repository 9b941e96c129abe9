#include "tests/support/suite.h"

#include "decoder/stream.h"
#include "harness/verify/system/source/poll_queries.h"
#include "harness/verify/system/source/poll_row.h"

#define PEEK "select * from PG_LOGICAL_SLOT_PEEK_CHANGES('s', null, null)"
#define BYTES(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })

/* The frame borrows from `out`. */
static struct frame make_frame(GByteArray *out, uint8_t type, struct span body)
{
    struct frame frame;
    size_t start = frame_start(g_byte_array_set_size(out, 0), type);
    put_span(out, body);
    frame_finish(out, start);
    ck_assert_int_eq(frame_find(span_of_array(out), &frame), FRAME_FOUND);
    return frame;
}

/* Returns what is being answered afterwards. */
static unsigned pass(struct poll_queries *queries, uint8_t type, struct span body)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    const struct frame frame = make_frame(out, type, body);
    (type == FRAME_READY ? poll_queries_note_reply : poll_queries_note_request)(queries, 1, &frame);
    return poll_queries_answering(queries, 1);
}

static const struct {
    const char *text;
    unsigned effects;
} texts[] = {
    { PEEK, POLL_PEEKS },
    { "select data from pg_catalog.pg_logical_slot_get_binary_changes($1, null, 5)", POLL_GETS },
    { PEEK "; select pg_replication_slot_advance('s', '0/1')", POLL_PEEKS | POLL_ADVANCES },
    { "select * from pg_replication_slots", 0 },
    { "declare c cursor for " PEEK, 0 },
    { "fetch 5 from c", 0 },
    { "begin; /* c */ declare \"c\" cursor for " PEEK "; FETCH FORWARD 5 FROM \"c\"", POLL_PEEKS },
    { "prepare p as " PEEK
      "; prepare a as select pg_replication_slot_advance($1, $2); execute a('s', '0/1')",
      POLL_ADVANCES },
};

TEST_EACH(knows_a_simple_query_by_its_function, texts)
{
    struct poll_queries *queries = poll_queries_new();
    struct span body = { (const uint8_t *)texts[_i].text, strlen(texts[_i].text) + 1 };
    ck_assert_uint_eq(pass(queries, FRAME_QUERY, body), texts[_i].effects);
    ck_assert_uint_eq(pass(queries, FRAME_READY, BYTES("I")), 0);
    ck_assert(poll_queries_is_idle(queries, 1));
    poll_queries_free(queries);
}

TEST(follows_a_prepared_statement_through_a_pipeline)
{
    struct poll_queries *queries = poll_queries_new();
    pass(queries, FRAME_PARSE, BYTES("p\0" PEEK "\0\0\0"));
    pass(queries, FRAME_SYNC, BYTES(""));
    pass(queries, FRAME_BIND, BYTES("portal\0p\0"));
    pass(queries, 'E', BYTES("portal\0\0\0\0\0"));
    ck_assert_uint_eq(pass(queries, FRAME_SYNC, BYTES("")), 0);
    ck_assert_uint_eq(pass(queries, FRAME_READY, BYTES("I")), POLL_PEEKS);
    ck_assert_uint_eq(pass(queries, FRAME_READY, BYTES("T")), 0);
    ck_assert(!poll_queries_is_idle(queries, 1));
    poll_queries_free(queries);
}

static const struct {
    struct span body;
    uint64_t lsn;
    const char *message;
} rows[] = {
#define ROW(text)                                                                                  \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }
    { ROW("\0\3"
          "\0\0\0\0030/A"
          "\0\0\0\01312345678901"
          "\0\0\0\5BEGIN"),
      10, "BEGIN" },
    { ROW("\0\2"
          "\0\0\0\010BEGIN 12"
          "\0\0\0\010\0\0\0\0\0\0\1\0"),
      256, "BEGIN 12" },
    { ROW("\0\2"
          "\xff\xff\xff\xff"
          "\0\0\0\6\\x4142"),
      0, "AB" },
    { ROW("\0\1"
          "\0\0\0\00242"),
      0, NULL },
    { ROW("\0\2"
          "\0\0\1\0cut short"),
      0, NULL },
};

TEST_EACH(knows_a_rows_columns_by_their_looks, rows)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    const struct frame frame = make_frame(out, FRAME_DATA_ROW, rows[_i].body);
    g_auto(PollRow) row = poll_row_read(&frame);
    g_autofree char *message =
        row.body ? span_dup(span_skip(span_of_array(row.body), XLOG_HEADER_SIZE)) : NULL;
    ck_assert_uint_eq(row.lsn, rows[_i].lsn);
    ck_assert_pstr_eq(message, rows[_i].message);
}

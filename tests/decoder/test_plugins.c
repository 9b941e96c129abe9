/* The plugins other than pgoutput. To keep the tables readable, ` stands for a double quote. */
#include "tests/support/messages.h"
#include "tests/support/suite.h"

#define TIME "`time`:`2000-01-01T00:00:00.500000Z`"
#define IN_T "`schema`:`s`,`table`:`t`,"
#define F1_INSERT                                                                                  \
    "{`kind`:`insert`,`schema`:`s`,`table`:`t`,`columnnames`:[`a`],`columnvalues`:[1]}"
#define F1_START "{`xid`:7,`nextlsn`:`0/30`,`timestamp`:`2000-01-01 01:00:00.5+01`,`change`:["
#define F1_EVENTS(end)                                                                             \
    "begin,`xid`:7," TIME "\ninsert,`xid`:7," IN_T "`new`:{`a`:`1`}\ninsert,`xid`:7," IN_T         \
    "`new`:{`a`:`1`}\ncommit,`xid`:7,`end_lsn`:`" end "`," TIME

/* Table s."T" in decoderbufs: xid, table and op, then columns of name, type and value. */
#define ROW(op) "x0807 1a05732e225422 20" op

static const struct {
    const char *plugin;
    const char *messages; /* separated by |; hex after an x */
    const char *events;   /* one a line, without the envelope */
} cases[] = {
    { "test_decoding", "BEGIN 7|table s.t: INSERT:|COMMIT 7 (at 2000-01-01 00:00:00.5+00)",
      "begin,`xid`:7\ninsert,`xid`:7," IN_T "`new`:{}\ncommit,`xid`:7,`end_lsn`:`0/10`," TIME },
    { "test_decoding", "BEGIN|COMMIT", "begin\ncommit,`end_lsn`:`0/10`" },
    { "test_decoding",
      "table `a.``b`.`T: x`: INSERT: `c d`[`x]:y`]:'it''s \\' e[text[]]:'{}' f[bit]:B'10' "
      "g[boolean]:false h[real]:-Infinity i[text]:null j[text]:'null'",
      "insert,`schema`:`a.\\`b`,`table`:`T: x`,`new`:{`c d`:`it's \\\\`,`e`:`{}`,`f`:`10`,`g`:`f`,"
      "`h`:`-Infinity`,`i`:null,`j`:`null`}" },
    { "test_decoding",
      "table s.t: UPDATE: old-key: b[int]:1 new-tuple: a[text]:unchanged-toast-datum b[int]:2",
      "update," IN_T "`key`:{`b`:`1`},`new`:{`b`:`2`},`unchanged`:[`a`]" },
    { "test_decoding", "table s.t: DELETE: (no-tuple-data)", "delete,`schema`:`s`,`table`:`t`" },
    { "test_decoding", "table s.t, s.u: TRUNCATE: cascade",
      "truncate,`tables`:[{`schema`:`s`,`table`:`t`},{`schema`:`s`,`table`:`u`}],`cascade`:true,"
      "`restart_identity`:false" },
    { "test_decoding", "message: transactional: 1 prefix: p, sz: 1 content:, sz: 2 content:hi",
      "message,`transactional`:true,`prefix`:`p, sz: 1 content:`,`content`:`hi`" },
    { "test_decoding", "PREPARE TRANSACTION E'a\\\\''b', txid 7|COMMIT PREPARED 'g'",
      "prepare,`xid`:7,`gid`:`a\\\\'b`,`end_lsn`:`0/10`\ncommit_prepared,`gid`:`g`,`end_lsn`:`0/"
      "10`" },
    { "test_decoding",
      "opening a streamed block for transaction TXN 7|streaming change for TXN 7|"
      "closing a streamed block for transaction TXN 7|aborting streamed (sub)transaction TXN 8|"
      "committing streamed transaction TXN 7",
      "stream_start,`xid`:7\nraw,`data`:`streaming change for TXN 7`\nstream_stop,`xid`:7\n"
      "stream_abort,`subxid`:8\nstream_commit,`xid`:7,`end_lsn`:`0/10`" },
    { "test_decoding", "BEGIN|table s.t: INSERT: a[text]:'x",
      "begin\nraw,`data`:`table s.t: INSERT: a[text]:'x`,`error`:`the line is malformed`" },

    { "wal2json", F1_START F1_INSERT "," F1_INSERT "]}", F1_EVENTS("0/30") },
    { "wal2json", F1_START "|" F1_INSERT "|," F1_INSERT "|]}", F1_EVENTS("0/10") },
    { "wal2json", "{\n\t`change`: [\n\t]\n}", "begin\ncommit" },
    { "wal2json",
      "{\n\t`change`: [|\t\t,{\n\t`kind`: `delete`,\n`table`: `}[\\``,`oldkeys`: {\n"
      "`keynames`: [`a`, `b`],`keytypes`: [`bytea`, `text`],`keyvalues`: [`00ff`, "
      "`00ff`]\n}\n}|\t]\n}",
      "begin\ndelete,`table`:`}[\\``,`key`:{`a`:`\\\\x00ff`,`b`:`00ff`}\ncommit,`end_lsn`:`0/10`" },
    { "wal2json",
      "{`change`:[{`kind`:`message`,`transactional`:false,`prefix`:`p`,`content`:`\xff`}]}",
      "message,`transactional`:false,`prefix`:`p`,`content`:{`hex`:`ff`}" },
    { "wal2json",
      "{`action`:`B`,`xid`:7,`lsn`:`0/20`}|{`action`:`U`," IN_T "`columns`:[{`name`:`n`,`value`:"
      "12345678901234567890.10},{`name`:`b`,`value`:true}],`identity`:[{`name`:`big`,`value`:"
      "`\\u00e9\\n`},{`name`:`n`,`value`:null}],`pk`:[{`name`:`z`}]}|{`action`:`T`,`table`:`t`}|"
      "{`action`:`C`,`lsn`:`0/20`}",
      "begin,`xid`:7,`final_lsn`:`0/20`\nupdate,`xid`:7," IN_T "`key`:{`n`:null,`big`:`é\\n`},"
      "`new`:{`n`:`12345678901234567890.10`,`b`:`t`}\ntruncate,`xid`:7,`tables`:[{`table`:`t`}]\n"
      "commit,`xid`:7,`commit_lsn`:`0/20`,`end_lsn`:`0/10`" },
    { "wal2json", "{`action`:`B`}|{`action`:1|{`action`:`C`}",
      "begin\nraw,`data`:`{\\`action\\`:1`,`error`:`it is not well-formed JSON`\n"
      "commit,`end_lsn`:`0/10`" },

    { "decoderbufs", "x0807 10a082fed993a0d701 2003|x0807 2004",
      "begin,`xid`:7," TIME "\ncommit,`xid`:7,`end_lsn`:`0/10`" },
    { "decoderbufs",
      ROW("01") "2a10 0a0161 1015 18fbffffffffffffffff01 2a08 0a0162 10ba08 1800 "
                "2a07 0a0163 1019 5801 2a08 0a0164 1011 4a01ff 2a08 0a0165 109606 2001"
                "3207 0a0161 1015 1802 3205 0a0163 1019",
      "update,`xid`:7,`schema`:`s`,`table`:`T`,`key`:{`a`:`2`},`new`:{`a`:`-5`,`b`:`1970-01-01`,"
      "`d`:`\\\\xff`,`e`:{`binary`:`0000000000000001`}},`unchanged`:[`c`]" },

    { NULL, "BEGIN;|BEGIN", "raw,`data`:`BEGIN;`\nraw,`data`:`BEGIN`" },
    { NULL, "{`rows`:[1]}", "raw,`data`:`{\\`rows\\`:[1]}`" },
    { NULL, "E", "raw,`data`:`E`" },
};

static GByteArray *message_from(const char *text)
{
    g_autofree char *unquoted = g_strdelimit(g_strdup(text), "`", '"');
    g_autoptr(GByteArray) hex = bytes_from_hex(*text == 'x' ? text + 1 : "");
    return xlog_data(0x10, *text == 'x' ? span_of_array(hex) : span_of_text(unquoted));
}

/* Reads every event of the message, each of which must encode to it. */
static void read_message(struct stream *stream, struct span body, GString *events)
{
    g_autofree uint8_t *copy = g_memdup2(body.at, body.size);
    struct wal_event event;
    stream_read(stream, SIDE_SERVER, (struct span){ copy, body.size }, &event);
    do {
        g_string_append_printf(events, "%s%s", events->len ? "\n" : "",
                               json_of(&event) + strlen("{`type`:`"));
        g_string_truncate(events, events->len - 1);
        g_autoptr(GByteArray) encoded = g_byte_array_new();
        stream_encode(stream, &event, encoded);
        require(span_equal(span_of_array(encoded), body), "encoding changed %s", events->str);
    } while (stream_read_next(stream, &event));
    g_strdelimit(events->str, "\"", '`');
    g_string_replace(events, "`,`lsn`:`0/10`", "", 0);
}

TEST_EACH(plugins_are_recognised_and_give_the_same_events, cases)
{
    g_autoptr(Stream) stream = stream_new(NULL);
    g_autoptr(GString) events = g_string_new(NULL);
    g_auto(GStrv) messages = g_strsplit(cases[_i].messages, "|", 0);
    for (char **text = messages; *text; text++) {
        g_autoptr(GByteArray) body = message_from(*text);
        bool is_begin = stream_classify(stream, SIDE_SERVER, span_of_array(body)) == EVENT_BEGIN;
        size_t start = events->len + (events->len > 0);
        read_message(stream, span_of_array(body), events);
        ck_assert_int_eq(is_begin, g_str_has_prefix(events->str + start, "begin"));
    }
    ck_assert_str_eq(events->str, cases[_i].events);
    ck_assert_pstr_eq(stream->plugin ? stream->plugin->name : NULL, cases[_i].plugin);
}

TEST_EACH(damaged_messages_stay_whole_and_give_valid_text, cases)
{
    g_autoptr(GRand) random = seeded_random(_i);
    g_autoptr(Stream) stream = stream_new_named(cases[_i].plugin ? cases[_i].plugin : "other");
    g_autoptr(GString) events = g_string_new(NULL);
    g_auto(GStrv) messages = g_strsplit(cases[_i].messages, "|", 0);
    for (char **text = messages; *text; text++) {
        g_autoptr(GByteArray) body = message_from(*text);
        for (guint at = XLOG_HEADER_SIZE; at < body->len; at++) {
            read_message(stream, span_first(span_of_array(body), at), g_string_truncate(events, 0));
            uint8_t original = body->data[at];
            body->data[at] = body->data[g_rand_int_range(random, 20, (int)body->len)];
            read_message(stream, span_of_array(body), events);
            body->data[at] = original;
            require(g_utf8_validate(events->str, -1, NULL), "%s", events->str);
        }
    }
}

/* Each sets the first column of the key to `key`, and of the new row to `new`. */
static const struct {
    const char *before;
    const char *key;
    const char *new;
    const char *after;
} edits[] = {
    { "table s.t: UPDATE: old-key: a[int]:1 new-tuple: a[int]:2 b[text]:'x'", "-7.5", "it's",
      "table s.t: UPDATE: old-key: a[int]:-7.5 new-tuple: a[int]:'it''s' b[text]:'x'" },
    { "table s.t: UPDATE: old-key: a[bool]:true new-tuple: a[bool]:true", "f", NULL,
      "table s.t: UPDATE: old-key: a[bool]:false new-tuple: a[bool]:null" },
    { "{`action`:`U`,`table`:`t`,`columns`:[{`name`:`a`,`value`: `\\n`}],`identity`:[{`name`:`a`,"
      "`type`:`bytea`,`value`:`00`}]}",
      "\\xff", "7\"",
      "{`action`:`U`,`table`:`t`,`columns`:[{`name`:`a`,`value`: `7\\``}],`identity`:[{`name`:`a`,"
      "`type`:`bytea`,`value`:`ff`}]}" },
    { ",{`kind`:`update`,`table`:`t`,`columnnames`:[`a`,`b`],`columnvalues`:[1,2],`oldkeys`:{"
      "`keynames`:[`a`],`keyvalues`:[3]}}",
      "30", "x",
      ",{`kind`:`update`,`table`:`t`,`columnnames`:[`a`,`b`],`columnvalues`:[`x`,2],`oldkeys`:{"
      "`keynames`:[`a`],`keyvalues`:[30]}}" },
    { ROW("01") "2a07 0a0161 1017 1801 3207 0a0161 1017 1802", "9", "x",
      ROW("01") "2a08 0a0161 1017 420178 3207 0a0161 1017 1809" },
};

static struct value value_of(const char *text)
{
    return (struct value){ text ? VALUE_TEXT : VALUE_NULL, span_of_text(text) };
}

TEST_EACH(set_values_are_written_in_the_plugins_own_way, edits)
{
    g_autoptr(Stream) stream = stream_new(NULL);
    g_autoptr(GByteArray) before = message_from(edits[_i].before);
    g_autoptr(GByteArray) after = message_from(edits[_i].after);
    struct wal_event event;
    stream_read(stream, SIDE_SERVER, span_of_array(before), &event);
    *event_row_value(&event, &event.key, 0) = value_of(edits[_i].key);
    *event_row_value(&event, &event.new, 0) = value_of(edits[_i].new);
    g_autoptr(GByteArray) encoded = g_byte_array_new();
    stream_encode(stream, &event, encoded);
    require(span_equal(span_of_array(encoded), span_of_array(after)), "got %.*s",
            SPAN_FORMAT(span_skip(span_of_array(encoded), XLOG_HEADER_SIZE)));
}

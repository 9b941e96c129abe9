#include "decoder/plugins/wal2json/object.h"

#include "decoder/values/binary.h"

#include <yajl/yajl_parse.h>

enum { DEPTH_MAX = 8 };

enum column_part { PART_NONE, PART_NAME, PART_TYPE, PART_TYPE_OID, PART_VALUE };

#define MEMBER(name) #name, offsetof(struct wal2json_object, name)

static const struct {
    const char *key;
    size_t offset;
} members[] = {
    { MEMBER(action) },        { MEMBER(kind) },   { MEMBER(schema) },  { MEMBER(table) },
    { MEMBER(xid) },           { MEMBER(lsn) },    { MEMBER(nextlsn) }, { MEMBER(timestamp) },
    { MEMBER(transactional) }, { MEMBER(prefix) }, { MEMBER(content) },
};

/* Format 1 has a list for each part of the columns. Format 2 has one list, of objects. */
static const struct list {
    const char *key;
    enum named_row row;
    enum column_part part;
} lists[] = {
    { "columns", NAMED_NEW, PART_NONE },
    { "identity", NAMED_OLD, PART_NONE },
    { "columnnames", NAMED_NEW, PART_NAME },
    { "columntypes", NAMED_NEW, PART_TYPE },
    { "columntypeoids", NAMED_NEW, PART_TYPE_OID },
    { "columnvalues", NAMED_NEW, PART_VALUE },
    { "keynames", NAMED_OLD, PART_NAME },
    { "keytypes", NAMED_OLD, PART_TYPE },
    { "keytypeoids", NAMED_OLD, PART_TYPE_OID },
    { "keyvalues", NAMED_OLD, PART_VALUE },
};

static const char *const part_keys[] = {
    [PART_NAME] = "name", [PART_TYPE] = "type", [PART_TYPE_OID] = "typeoid", [PART_VALUE] = "value"
};

static struct walk {
    yajl_handle parser;
    struct context *context;
    struct span json;
    struct wal2json_object *object;
    unsigned depth;
    bool closed;
    size_t token_end; /* of the last key, value or bracket */

    struct span *member;     /* that the last key named */
    const struct list *list; /* that the last key named, or that is open */
    unsigned list_depth;     /* 0 until the list opens */
    size_t column;
    enum column_part part;
} walk; /* static, so that the parser can be kept and reading does not allocate */

/* Returns the token that has just been read, without the punctuation before it. */
static struct span take_token(void)
{
    struct span token = span_first(walk.json, yajl_get_bytes_consumed(walk.parser));
    size_t start = walk.token_end;
    walk.token_end = token.size;
    token = span_skip(token, start);
    while (token.size && (g_ascii_isspace(*token.at) || *token.at == ',' || *token.at == ':'))
        token = span_skip(token, 1);
    return token;
}

static int on_key(void *unused G_GNUC_UNUSED, const unsigned char *text, size_t size)
{
    const struct span key = { text, size };
    take_token();
    if (walk.list_depth) {
        walk.part = PART_VALUE;
        while (walk.part != PART_NONE && !span_is(key, part_keys[walk.part]))
            walk.part--;
        return true;
    }
    walk.member = NULL;
    walk.list = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(members) && walk.depth == 1 && !walk.member; i++) {
        if (span_is(key, members[i].key))
            walk.member = (void *)((char *)walk.object + members[i].offset);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && !walk.member && !walk.list; i++) {
        if (span_is(key, lists[i].key))
            walk.list = &lists[i];
    }
    return true;
}

static int on_open(void *unused G_GNUC_UNUSED)
{
    take_token();
    walk.depth++;
    walk.member = NULL;
    if (walk.list && !walk.list_depth) {
        walk.list_depth = walk.depth;
        walk.column = 0;
        walk.part = walk.list->part;
    }
    return walk.depth <= DEPTH_MAX && !walk.closed;
}

static int on_close(void *unused G_GNUC_UNUSED)
{
    take_token();
    if (walk.depth == walk.list_depth) {
        walk.list_depth = 0;
        walk.list = NULL;
    }
    walk.column += walk.depth == walk.list_depth + 1;
    walk.closed = --walk.depth == 0;
    return true;
}

static bool set_column_part(struct span text, struct span token)
{
    struct named_value *named = named_at(walk.context, walk.list->row, walk.column);
    if (!named)
        return false;
    walk.column += walk.depth == walk.list_depth;
    if (walk.part == PART_NAME) {
        named->name = text;
    } else if (walk.part == PART_TYPE && span_is(text, "bytea")) {
        named->type_oid = TYPE_BYTEA;
    } else if (walk.part == PART_TYPE_OID) {
        named->type_oid = (uint32_t)cursor_decimal(&(struct cursor){ .rest = text });
    } else if (walk.part == PART_VALUE) {
        named->value = (struct value){ text.at ? VALUE_TEXT : VALUE_NULL, text };
        named->wire = token;
    }
    return true;
}

/* `text` is absent for null. */
static int on_scalar(struct span text)
{
    struct span token = take_token();
    /* Text that had escapes is in yajl's own buffer, until the next token. */
    if (text.at && (uintptr_t)text.at - (uintptr_t)walk.json.at >= walk.json.size)
        text = scratch_copy(&walk.context->scratch, text);
    if (walk.list_depth)
        return set_column_part(text, token);
    if (walk.member)
        *walk.member = text;
    return walk.depth > 0;
}

static int on_null(void *unused G_GNUC_UNUSED)
{
    return on_scalar((struct span){ 0 });
}

static int on_boolean(void *unused G_GNUC_UNUSED, int value)
{
    return on_scalar(span_of_text(value ? "t" : "f"));
}

static int on_number(void *unused G_GNUC_UNUSED, const char *text, size_t size)
{
    g_assert(text);
    return on_scalar((struct span){ (const uint8_t *)text, size });
}

static int on_string(void *unused G_GNUC_UNUSED, const unsigned char *text, size_t size)
{
    g_assert(text);
    return on_scalar((struct span){ text, size });
}

static yajl_handle new_parser(void)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
    yajl_config(parser, yajl_allow_multiple_values, 1);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    return parser;
}

/* wal2json leaves the \x out. */
static void restore_bytea(struct context *context, GArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        struct named_value *named = &g_array_index(list, struct named_value, i);
        struct span hex = named->value.bytes;
        if (named->type_oid != TYPE_BYTEA || !hex.at || span_starts_with(hex, "\\"))
            continue;
        uint8_t *text = scratch_alloc(&context->scratch, hex.size + 2);
        text[0] = '\\';
        text[1] = 'x';
        memcpy(text + 2, hex.at, hex.size);
        named->value.bytes = (struct span){ text, hex.size + 2 };
    }
}

bool wal2json_read_object(struct context *context, struct span json, const char *ending,
                          struct wal2json_object *object)
{
    *object = (struct wal2json_object){ 0 };
    walk =
        (struct walk){ walk.parser ? walk.parser : new_parser(), context, json, .object = object };
    /* After a closing bracket no token is half read, to run on into the next message. */
    bool ends_well = *ending || (json.size && json.at[json.size - 1] == '}');
    if (ends_well && yajl_parse(walk.parser, json.at, json.size) == yajl_status_ok &&
        yajl_parse(walk.parser, (const uint8_t *)ending, strlen(ending)) == yajl_status_ok &&
        walk.closed && (*ending || walk.token_end == json.size)) {
        restore_bytea(context, context->named[NAMED_OLD]);
        restore_bytea(context, context->named[NAMED_NEW]);
        return true;
    }
    g_clear_pointer(&walk.parser, yajl_free);
    return false;
}

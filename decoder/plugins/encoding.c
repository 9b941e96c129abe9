#include "decoder/plugins/encoding.h"

static const char *const charsets[][2] = {
    { "LATIN1", "ISO-8859-1" },
    { "LATIN2", "ISO-8859-2" },
    { "LATIN3", "ISO-8859-3" },
    { "LATIN4", "ISO-8859-4" },
    { "LATIN5", "ISO-8859-9" },
    { "LATIN6", "ISO-8859-10" },
    { "LATIN7", "ISO-8859-13" },
    { "LATIN8", "ISO-8859-14" },
    { "LATIN9", "ISO-8859-15" },
    { "LATIN10", "ISO-8859-16" },
    { "ISO_8859_5", "ISO-8859-5" },
    { "ISO_8859_6", "ISO-8859-6" },
    { "ISO_8859_7", "ISO-8859-7" },
    { "ISO_8859_8", "ISO-8859-8" },
    { "KOI8R", "KOI8-R" },
    { "KOI8U", "KOI8-U" },
    { "WIN866", "CP866" },
    { "WIN874", "CP874" },
    { "WIN1250", "CP1250" },
    { "WIN1251", "CP1251" },
    { "WIN1252", "CP1252" },
    { "WIN1253", "CP1253" },
    { "WIN1254", "CP1254" },
    { "WIN1255", "CP1255" },
    { "WIN1256", "CP1256" },
    { "WIN1257", "CP1257" },
    { "WIN1258", "CP1258" },
    { "EUC_JP", "EUC-JP-MS" },
    { "EUC_JIS_2004", "EUC-JISX0213" },
    { "EUC_CN", "EUC-CN" },
    { "EUC_KR", "EUC-KR" },
    { "EUC_TW", "EUC-TW" },
};

struct converter {
    const char *to;
    const char *from;
    struct scratch *scratch;
};

const char *charset_of_server_encoding(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(charsets); i++) {
        if (strcmp(charsets[i][0], name) == 0)
            return charsets[i][1];
    }
    return NULL;
}

static bool is_ascii(struct span text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.at[i];
    return bits < 0x80;
}

static void convert(const struct converter *converter, struct span *text)
{
    if (is_ascii(*text))
        return;
    gsize size = 0;
    g_autofree char *converted = g_convert((const char *)text->at, (gssize)text->size,
                                           converter->to, converter->from, NULL, &size, NULL);
    if (converted)
        *text = scratch_copy(converter->scratch, (struct span){ (uint8_t *)converted, size });
}

static void convert_relation(const struct converter *converter, struct relation *relation)
{
    convert(converter, &relation->schema);
    convert(converter, &relation->table);
    for (size_t i = 0; i < relation->column_count; i++)
        convert(converter, &relation->columns[i].name);
}

static void convert_row(const struct converter *converter, const struct row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->values[i].kind != VALUE_TEXT)
            continue;
        convert(converter, &row->values[i].bytes);
        ((struct sent_value *)row->sent)[i].as_read = row->values[i];
    }
}

void event_convert_to_utf8(struct wal_event *event, const char *charset, struct scratch *scratch)
{
    const struct converter converter = { "UTF-8", charset, scratch };
    struct span *names[] = { &event->schema, &event->table, &event->gid, &event->prefix };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        convert(&converter, names[i]);
    if (event->relation)
        convert_relation(&converter, (struct relation *)event->relation);
    for (size_t i = 0; i < event->table_count; i++)
        convert_relation(&converter, (struct relation *)event->tables[i].relation);
    convert_row(&converter, &event->key);
    convert_row(&converter, &event->new);
}

static void convert_edits(const struct converter *converter, struct row *row)
{
    const struct value *values = row->values;
    row->values = scratch_alloc(converter->scratch, row->count * sizeof *values);
    for (size_t i = 0; i < row->count; i++) {
        row->values[i] = values[i];
        if (row_value_was_set(row, i))
            convert(converter, &row->values[i].bytes);
    }
}

void event_convert_edits(struct wal_event *event, const char *charset, struct scratch *scratch)
{
    const struct converter converter = { charset, "UTF-8", scratch };
    convert_edits(&converter, &event->key);
    convert_edits(&converter, &event->new);
}

/* field.h: the named fields of events.
 *
 * One table gives each field's name, kind and the event types that have it. JSON output, rule
 * filters, `set` and scenario variables all go through it, so they cannot disagree. */
#pragma once

#include "decoder/events/event.h"

enum field_kind {
    FIELD_LSN,
    FIELD_TIME,
    FIELD_NUMBER,
    FIELD_FLAG,
    FIELD_TEXT,
    FIELD_IDENTITY,
    FIELD_ROW,
    FIELD_UNCHANGED,
    FIELD_COLUMNS,
    FIELD_TABLES,
};

enum field_trait {
    FIELD_OPTIONAL = 1 << 0, /* absent when zero */
    FIELD_QUIET = 1 << 1,    /* can be matched and set, but is not printed */
    FIELD_IN_HEAD = 1 << 2,  /* known without reading a long message to its end */
};

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset;
    event_types found_in;
    event_types encoded_in; /* where it is on the wire, and not filled in from earlier messages */
    unsigned traits;
    uint8_t flag; /* the bit of a FIELD_FLAG */
};

/* In the order of printing, and ended by an entry without a name. */
extern const struct field event_fields[];

/* Finds a field that one of `types` has, in any letter case. Returns NULL if there is none. */
const struct field *field_find(const char *name, event_types types);

bool field_is_present(const struct field *field, const struct wal_event *event);

/* Returns the fields that an event of `type` may print, in order and ended by NULL. */
const struct field *const *fields_printed(enum event_type type);

/* For one of those. */
bool field_is_printed(const struct field *field, const struct wal_event *event);

/* Whether a change to the field would show in the encoded event. */
bool field_is_encoded(const struct field *field, const struct wal_event *event);

/* For positions, times, numbers and flags. */
uint64_t field_number(const struct field *field, const struct wal_event *event);
void field_set_number(const struct field *field, struct wal_event *event, uint64_t number);

/* For text and replica identities. Only text can be set. */
struct span field_text(const struct field *field, const struct wal_event *event);
void field_set_text(const struct field *field, struct wal_event *event, struct span text);

const struct row *field_row(const struct field *field, const struct wal_event *event);

/* Whether the field holds a single value rather than a row or a list. */
bool field_is_scalar(const struct field *field);

/* Appends the text form of a scalar field, without quotes. */
void field_append(GString *out, const struct field *field, const struct wal_event *event);

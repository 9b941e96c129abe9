/* term.h: FIELD=VALUE, as a test of an event or as a change to it.
 *
 * The value is parsed once, by the field's kind, so that "0/01A" equals "0/1A" and a mistake is
 * found before any message comes. */
#pragma once

#include "decoder/events/field.h"
#include "proxy/rules/words.h"

#define POSITION_EXPECTED "a position such as 0/16B3748 or 0/16B3748+1"

struct term {
    const struct field *field;
    char *column;    /* for a row's field */
    char *text;      /* NULL stands for SQL's NULL */
    uint64_t number; /* for the kinds that field_number reads */
    int direction;   /* +1 or -1 if `number` is added to a position or taken from it, else 0 */
};

/* Finds the field that a word's key names, such as "flush" or "new.id". Returns NULL if none of
 * `types` has it. */
const struct field *term_find_field(const struct word *word, event_types types);

/* Returns the key that names `field`, with the column that `word` named if the field is a row. */
char *term_key_like(const struct field *field, const struct word *word);

bool term_parse(struct term *term, const struct field *field, const struct words *words,
                const struct word *word, GError **error);
void term_clear(void *term);

/* Returns the value that a term about a row's column refers to, or NULL if the event lacks it. */
struct value *term_value(const struct term *term, const struct wal_event *event);

bool term_holds(const struct term *term, const struct wal_event *event);

/* Changes the event, which then borrows from the term. Returns false if it lacks the field. */
bool term_assign(const struct term *term, struct wal_event *event);

/* Reads a position, with an optional +SIZE or -SIZE after it. */
bool parse_position(const char *text, uint64_t *lsn);

/* Whether `name` is the table's, alone or after its schema and a dot. */
bool table_has_name(struct span schema, struct span table, const char *name);

/* Whether a truncate lists a table that has this name. */
bool event_truncates(const struct wal_event *event, const char *name);

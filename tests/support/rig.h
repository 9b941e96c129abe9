/* rig.h: a relay between two byte arrays, on a clock that jumps to whatever is due next. */
#pragma once

#include "proxy/relay/relay.h"

struct rig_end {
    struct rig *rig;
    GByteArray *received;
    GArray *marks;  /* the pauses and stops between the bytes */
    GArray *writes; /* the size of each, as size_t */
    int64_t last_us;
    bool is_full; /* takes nothing */
};

struct rig {
    struct rule_set *rules;
    struct journal journal;
    struct relay relay;
    struct rig_end ends[2]; /* by the side that receives */
    GString *notes;
    GString *log;
    GString *story;
    GRand *random; /* if set, reads and writes are cut at random. Borrowed. */
    int64_t now_us;
    bool closed;
};

/* `rules` are separated by semicolons. */
struct rig *rig_new(const char *rules, bool keeps_log);

/* A rig on which slot s has started to stream, with nothing received yet. */
struct rig *rig_new_streaming(const char *rules, bool keeps_log);

void rig_free(struct rig *rig);

typedef struct rig Rig;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

void rig_add_rules(struct rig *rig, const char *rules);
struct rule *rig_rule(const struct rig *rig, unsigned id);

/* Each goes on until nothing more is due. */
void rig_send(struct rig *rig, enum side from, struct span bytes);
void rig_play(struct rig *rig, enum side from, const char *script);
void rig_run(struct rig *rig);

/* What a side has received, in the words of script.h. Among them, "+2s" is a pause, "~" an
 * unfinished message, and "|" a freeze or a close. */
const char *rig_story(struct rig *rig, enum side to);

/* views.h: the fleet as JSON, in the shapes that Toxiproxy's clients expect. Each appends a value.
 */
#pragma once

#include "proxy/control/fleet.h"

void view_fleet(GString *out, const struct fleet *fleet);
void view_member(GString *out, const struct member *member);
void view_members(GString *out, const GPtrArray *members);
void view_toxic(GString *out, const struct toxic *toxic);
void view_toxics(GString *out, const struct member *member);
void view_rule(GString *out, const struct rule *rule);
void view_rules(GString *out, const struct member *member);
void view_connections(GString *out, const struct member *member);
void view_findings(GString *out, const struct member *member);
void view_diagnoses(GString *out, const struct member *member);

/* Toxiproxy's name for what a side sends. */
static inline const char *stream_name(enum side from)
{
    return from == SIDE_CLIENT ? "upstream" : "downstream";
}

/* strv.h: adds several strings to a GStrvBuilder, which GLib itself can only from 2.70. */
#pragma once

#include <glib.h>

/* `strings` ends with NULL. */
static inline void strv_add_all(GStrvBuilder *builder, const char *const *strings)
{
    for (; *strings; strings++)
        g_strv_builder_add(builder, *strings);
}

#define STRV_ADD(builder, ...) strv_add_all(builder, (const char *[]){ __VA_ARGS__, NULL })

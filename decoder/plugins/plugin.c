#include "decoder/plugins/plugin.h"

/* pgoutput is recognised by the least, so it comes last. */
static const struct plugin *const plugins[] = { &plugin_test_decoding, &plugin_wal2json,
                                                &plugin_decoderbufs, &plugin_pgoutput };

const char *const *plugin_names(void)
{
    static const char *names[G_N_ELEMENTS(plugins) + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++)
        names[i] = plugins[i]->name;
    return names;
}

const struct plugin *plugin_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        if (strcmp(plugins[i]->name, name) == 0)
            return plugins[i];
    }
    return NULL;
}

const struct plugin *plugin_recognise(struct span payload)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        if (plugins[i]->recognises(payload))
            return plugins[i];
    }
    return NULL;
}

const struct plugin *plugin_for_command(const struct command *start)
{
    bool is_pgoutput = command_find_option(start, "proto_version") &&
                       command_find_option(start, "publication_names");
    return is_pgoutput ? &plugin_pgoutput : NULL;
}

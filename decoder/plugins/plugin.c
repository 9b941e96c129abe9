#include "decoder/plugins/plugin.h"

const struct plugin *plugin_for_command(const struct command *start)
{
    bool is_pgoutput = command_find_option(start, "proto_version") &&
                       command_find_option(start, "publication_names");
    return is_pgoutput ? &plugin_pgoutput : NULL;
}

#include "harness/verify/suite/verify.h"

static struct history *load_history(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &text, &size, &cause))
        return history_parse(path, (struct span){ (uint8_t *)text, size }, error);
    set_error(error, STATUS_BAD_INPUT, "%s", cause->message);
    return NULL;
}

struct verification *verify_history(const struct settings *settings, const char *path)
{
    struct played played = { 0 };
    played.history = load_history(path, &played.error);
    const struct terms *terms =
        played.history ? &played.history->terms : &(struct terms){ .title = "" };
    struct verification *verification = verification_new(settings, terms->promise, terms->sink);
    verification->rechecked = path;
    verification_set_postgres(verification, terms->postgres, false);
    g_autofree char *title = g_strdup(terms->title);
    g_autoptr(Result) result = result_of_played(played, true);
    if (result->error)
        verification_note_error(verification, result->totals.status, result->error);
    else
        verification_count(verification, result);
    if (result->totals.status == STATUS_PASSED)
        verification_add_outcome(verification, title, result->totals.duration_us, result);
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++) {
        if (result_has(result, problem))
            verification_report(verification,
                                (struct reported){ .story = story_tell(result, problem) }, result);
    }
    verification_finish(verification);
    return verification;
}

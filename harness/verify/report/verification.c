#include "harness/verify/report/verification.h"

#include "base/text.h"
#include "harness/verify/report/picture.h"

static void reported_free(void *data)
{
    struct reported *reported = data;
    story_free(reported->story);
    g_free(reported->stem);
    g_free(reported->without);
    g_free(reported);
}

struct verification *verification_new(const struct settings *settings, enum promise promise,
                                      const char *sink)
{
    const struct verification verification = {
        settings,
        promise,
        g_strdup(sink),
        .started_us = g_get_monotonic_time(),
        .findings = g_ptr_array_new_with_free_func(reported_free),
        .advice = g_ptr_array_new_with_free_func(reported_free),
        .outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free),
        .grid = grid_new(),
        .coverage = g_string_new(NULL),
        .notes = g_string_new(NULL),
        .tried = g_string_new(NULL),
        .walk_finished = true,
    };
    return g_memdup2(&verification, sizeof verification);
}

void verification_free(struct verification *verification)
{
    g_ptr_array_unref(verification->findings);
    g_ptr_array_unref(verification->advice);
    g_ptr_array_unref(verification->outcomes);
    g_string_free(verification->coverage, true);
    g_string_free(verification->notes, true);
    g_string_free(verification->tried, true);
    g_clear_error(&verification->error);
    grid_free(verification->grid);
    g_free(verification->sink);
    g_free(verification->postgres);
    g_free(verification);
}

void verification_set_postgres(struct verification *verification, const char *version,
                               bool is_one_of_several)
{
    g_free(verification->postgres);
    verification->postgres = g_strdup(version);
    verification->names_postgres = is_one_of_several;
}

void verification_count(struct verification *verification, const struct result *result)
{
    verification->trials++;
    verification->faults += result->totals.faults;
    verification->duplicates += result->totals.duplicates;
}

void verification_count_plan(struct verification *verification, unsigned planned, unsigned not_run,
                             bool is_finished)
{
    verification->planned += planned;
    verification->not_run += not_run;
    verification->walk_finished &= is_finished;
}

static struct outcome *add_outcome(struct verification *verification, const char *name,
                                   bool names_postgres)
{
    struct outcome *outcome = g_new0(struct outcome, 1);
    const struct settings *settings = verification->settings;
    GString *title = g_string_new(name);
    if (names_postgres)
        g_string_append_printf(title, " on %s", verification->postgres);
    /* Where the reports of several shards are read together, equal names would hide one another. */
    if (settings->shard.count > 1)
        g_string_append_printf(title, " (shard %s)", settings->shard_text);
    outcome->name = g_string_free(title, false);
    outcome->postgres = g_strdup(verification->postgres ? verification->postgres : "");
    g_ptr_array_add(verification->outcomes, outcome);
    return outcome;
}

struct outcome *verification_add_outcome(struct verification *verification, const char *name,
                                         int64_t duration_us, const struct result *drawn)
{
    struct outcome *outcome = add_outcome(
        verification, name, verification->names_postgres && !g_str_has_prefix(name, "advice"));
    outcome->duration_us = duration_us;
    outcome->timeline =
        drawn && verification->settings->html ? picture_draw(drawn, NULL, timeline_new()) : NULL;
    return outcome;
}

char *reported_details(const struct reported *reported, enum detail detail)
{
    const struct story *story = reported->story;
    GString *out = g_string_new(detail == DETAIL_WHOLE_STORY ? story->text : NULL);
    if (detail == DETAIL_BRIEF_STORY)
        g_string_append_printf(out, "%s%s", story->brief, story->cause);
    if (reported->without)
        g_string_append_printf(
            out, "If the consumer need not support this part of the workload, give --without %s.\n",
            reported->without);
    g_autofree char *path =
        reported->stem ? g_strconcat(reported->stem, REPLAY_ENDING, NULL) : NULL;
    if (path) {
        append_shell_word(g_string_append(out, "Replay: walfault run "), path);
        g_string_append_c(out, reported->reruns ? ' ' : '\n');
    }
    if (reported->reruns)
        g_string_append_printf(out, "(reproduced %u of %u)\n", reported->reproduced,
                               reported->reruns);
    if (path && detail != DETAIL_NO_STORY)
        g_string_append_printf(out, "History and log: %s" HISTORY_ENDING ", %s" LOG_ENDING "\n",
                               reported->stem, reported->stem);
    return g_string_free(out, false);
}

void verification_report(struct verification *verification, struct reported reported,
                         const struct result *result)
{
    const struct story *story = reported.story;
    const char *kind = problems[story->problem].name;
    g_autofree char *name =
        is_advice(story->problem)
            ? g_strconcat("advice: ", kind, NULL)
            : g_strconcat(kind, ": ", story->title, reported.without ? ", in " : NULL,
                          reported.without, NULL);
    g_autofree char *message = g_strconcat(story->summary, "\n", story->cause, NULL);
    g_autofree char *details = reported_details(&reported, DETAIL_WHOLE_STORY);
    struct outcome *outcome =
        verification_add_outcome(verification, name, result->totals.duration_us, NULL);
    outcome->timeline =
        verification->settings->html ? picture_draw(result, story, timeline_new()) : NULL;
    outcome_set(outcome,
                settings_fail_on(verification->settings, story->problem) ? STATUS_FAILED
                                                                         : STATUS_PASSED,
                g_strchomp(message), details);
    outcome->file = reported.stem ? g_strconcat(reported.stem, REPLAY_ENDING, NULL) : NULL;
    reported.outcome = outcome;
    g_ptr_array_add(is_advice(story->problem) ? verification->advice : verification->findings,
                    g_memdup2(&reported, sizeof reported));
}

void verification_note(struct verification *verification, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    size_t start = verification->coverage->len;
    verification_detail(verification, "%s", text);
    /* Most notes are the same on every source of servers. */
    if (!strstr(verification->notes->str, verification->coverage->str + start))
        g_string_append(verification->notes, verification->coverage->str + start);
}

void verification_detail(struct verification *verification, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    append_wrapped(verification->coverage, "", "    ", text);
}

void verification_count_tried(struct verification *verification, unsigned kinds,
                              unsigned kinds_left_out, unsigned parts_left_out)
{
    GString *out = verification->tried;
    g_string_append_printf(out, "%sTried %u of %u kinds of fault", out->len ? "\n" : "", kinds,
                           kinds + kinds_left_out);
    if (verification->names_postgres)
        g_string_append_printf(out, " on %s", verification->postgres);
    if (parts_left_out)
        g_string_append_printf(out, ", and left out %u part%s of the workload", parts_left_out,
                               plural(parts_left_out));
    g_string_append_c(out, '.');
}

void verification_note_error(struct verification *verification, enum status status,
                             const char *message)
{
    if (verification->error && error_status(verification->error) <= status)
        return;
    g_clear_error(&verification->error);
    set_error(&verification->error, status, "%s", message);
}

void verification_finish(struct verification *verification)
{
    const GError *error = verification->error;
    verification->walk_finished &= !error;
    verification->duration_us = g_get_monotonic_time() - verification->started_us;
    if (verification->duplicates && verification->promise == AT_LEAST_ONCE &&
        !verification->findings->len)
        verification_note(verification,
                          "The sink got %u repeat%s, which at-least-once allows and --expect "
                          "exactly-once forbids.",
                          verification->duplicates, plural(verification->duplicates));
    if (error)
        outcome_set(add_outcome(verification, "verify", false), error_status(error), error->message,
                    NULL);
}

unsigned verification_count_of(const struct verification *verification, enum problem problem)
{
    const GPtrArray *all = is_advice(problem) ? verification->advice : verification->findings;
    unsigned count = 0;
    for (guint i = 0; i < all->len; i++)
        count += ((const struct reported *)all->pdata[i])->story->problem == problem;
    return count;
}

enum status verification_status(const struct verification *verification)
{
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++) {
        if (verification_count_of(verification, problem) &&
            settings_fail_on(verification->settings, problem))
            return STATUS_FAILED;
    }
    return verification->error ? error_status(verification->error) : STATUS_PASSED;
}

#include "harness/suite.h"

#include "harness/scenario/play.h"
#include "harness/system/processes/worker.h"

#include <signal.h>

/* Later passes lose their timeline, which no page would have room for. */
enum { PASSES_DRAWN_MAX = 1000 };

struct job {
    struct loop *loop;
    const struct scenario *scenario;
    const struct source *source;
    guint index;
    bool keeps_timeline;
    struct outcome *outcome;
    struct worker *worker;
    int64_t started_us;
};

struct runner {
    struct loop *loop;
    const struct suite_run *run;
    GPtrArray *outcomes; /* by job; NULL until it has ended */
    GPtrArray *running;
    unsigned ended;
    bool is_stopped;
};

static void work(struct channel *channel, void *context)
{
    const struct job *job = context;
    g_autofree char *name = g_strdup_printf("%u-%.60s", job->index + 1, job->scenario->name);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    g_autofree char *directory = g_build_filename(job->source->workspace->path, name, NULL);
    struct outcome *outcome = job->outcome;
    outcome->timeline = job->keeps_timeline ? timeline_new() : NULL;
    scenario_play(job->loop, job->scenario, job->source, directory, outcome);
    /* After an interrupt every wait ends early, so the outcome means nothing. */
    if (!job->loop->interrupted_by)
        channel_send(channel, outcome_pack(outcome));
}

static struct job *job_new(const struct runner *runner, guint index)
{
    const struct suite_run *run = runner->run;
    guint round = index / run->scenarios->len;
    struct job *job = g_new(struct job, 1);
    *job = (struct job){
        .loop = runner->loop,
        .scenario = run->scenarios->pdata[index % run->scenarios->len],
        .source = run->sources->pdata[round % run->sources->len],
        .index = index,
        .keeps_timeline = run->keeps_timelines,
        .outcome = g_new0(struct outcome, 1),
        .started_us = g_get_monotonic_time(),
    };
    GString *name = g_string_new(job->scenario->name);
    if (run->sources->len > 1)
        g_string_append_printf(name, " on %s", job->source->version);
    if (run->repeats > 1)
        g_string_append_printf(name, " #%u", round / run->sources->len + 1);
    job->outcome->name = g_string_free(name, false);
    job->outcome->file = g_strdup(job->scenario->root->path);
    job->outcome->group = g_strdup(job->scenario->group);
    job->outcome->postgres = g_strdup(job->source->version);
    return job;
}

static void conclude(struct runner *runner, struct job *job)
{
    job->outcome->duration_us = g_get_monotonic_time() - job->started_us;
    if (job->outcome->status == STATUS_PASSED && runner->ended >= PASSES_DRAWN_MAX)
        g_clear_pointer(&job->outcome->timeline, timeline_free);
    runner->outcomes->pdata[job->index] = job->outcome;
    runner->is_stopped |= !runner->run->on_outcome(job->outcome, ++runner->ended);
    g_free(job);
}

static void start(struct runner *runner, guint index)
{
    struct job *job = job_new(runner, index);
    g_autoptr(GError) error = NULL;
    g_autofree char *reason = scenario_skip_reason(job->scenario, job->source->major);
    if (!reason && (job->worker = worker_start(runner->loop, work, job, &error))) {
        g_ptr_array_add(runner->running, job);
        return;
    }
    if (reason)
        outcome_skip(job->outcome, reason);
    else
        outcome_set(job->outcome, STATUS_NO_VERDICT, error->message, NULL);
    conclude(runner, job);
}

static void collect(struct runner *runner, struct job *job)
{
    g_autoptr(GVariant) packed = channel_receive(job->worker->channel);
    g_autofree char *death = worker_finish(job->worker);
    if (packed)
        outcome_unpack(job->outcome, packed);
    if (!packed || death) {
        g_autofree char *message =
            g_strdup_printf("the worker %s", death ? death : "was interrupted");
        outcome_set(job->outcome, STATUS_NO_VERDICT, message, NULL);
    }
    conclude(runner, job);
}

static bool any_has_news(void *context)
{
    const GPtrArray *running = context;
    for (guint i = 0; i < running->len; i++) {
        if (worker_has_news(((struct job *)running->pdata[i])->worker))
            return true;
    }
    return running->len == 0;
}

static void collect_finished(struct runner *runner)
{
    if (!loop_wait(runner->loop, any_has_news, runner->running, NEVER))
        return;
    for (guint i = runner->running->len; i-- > 0;) {
        if (worker_has_news(((struct job *)runner->running->pdata[i])->worker))
            collect(runner, g_ptr_array_steal_index(runner->running, i));
    }
}

static void abandon_running(const struct runner *runner)
{
    for (guint i = 0; i < runner->running->len; i++)
        process_signal(&((struct job *)runner->running->pdata[i])->worker->process, SIGTERM);
    for (guint i = 0; i < runner->running->len; i++) {
        struct job *job = runner->running->pdata[i];
        g_free(worker_finish(job->worker));
        outcome_free(job->outcome);
        g_free(job);
    }
}

GPtrArray *suite_run(struct loop *loop, const struct suite_run *run)
{
    guint count = suite_run_size(run);
    g_autoptr(GPtrArray) by_job = g_ptr_array_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_ptr_array_set_size(by_job, (gint)count);
    struct runner runner = { loop, run, by_job, running, 0, false };
    for (guint next = 0; runner.ended < count && !runner.is_stopped && !loop->interrupted_by;) {
        if (next < count && running->len < run->workers)
            start(&runner, next++);
        else
            collect_finished(&runner);
    }
    abandon_running(&runner);

    GPtrArray *outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    for (guint i = 0; i < count; i++) {
        if (by_job->pdata[i])
            g_ptr_array_add(outcomes, by_job->pdata[i]);
    }
    return outcomes;
}

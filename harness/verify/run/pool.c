#include "harness/verify/run/pool.h"

#include "harness/system/processes/worker.h"
#include "harness/verify/trial/play.h"

#include <signal.h>

enum {
    CORES_MAX = 16,
    BUSY_PER_CORE = 2,
    IDLE_MAX = 14,
    NARROW_MAX = 6,
    SLOW_IDLE_MAX = 5, /* one that is slow to start is also large */
};

/* A worker, and what it is doing. */
struct seat {
    struct worker *worker;     /* NULL if it could not be started */
    const struct trial *trial; /* NULL while it has none */
    bool is_idling;
    GError *error;
};

struct pool {
    const struct exam *exam;
    GPtrArray *seats;
    unsigned busy_max;
    unsigned running_max;
};

static void say_idle(void *channel, bool is_idle)
{
    channel_send(channel, g_variant_new_boolean(is_idle));
}

static void work(struct channel *channel, void *context)
{
    const struct exam *exam = context;
    g_auto(Rig) rig = { exam, .on_idle = say_idle, .context = channel };
    for (GVariant *job; (job = channel_receive(channel)); g_variant_unref(job)) {
        g_autoptr(Trial) trial = trial_unpack(job);
        g_autoptr(Result) result = trial_play(&rig, trial);
        if (!exam->loop->interrupted_by)
            channel_send(channel, result_pack(result));
    }
}

static unsigned core_count(void)
{
    return MIN(g_get_num_processors(), CORES_MAX);
}

unsigned pool_size_max(const struct settings *settings)
{
    return settings->jobs ? (unsigned)settings->jobs : BUSY_PER_CORE * core_count() + IDLE_MAX;
}

struct pool *pool_new(const struct exam *exam)
{
    const struct settings *settings = exam->settings;
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){ exam, g_ptr_array_new(), BUSY_PER_CORE * core_count(),
                           pool_size_max(settings) };
    if (settings->jobs) {
        pool->busy_max = pool->running_max;
    } else if (baseline_starts_slowly(exam->baseline)) {
        pool->busy_max = core_count();
        pool->running_max = core_count() + SLOW_IDLE_MAX;
    }
    /* Slots' names are common to a whole server, and it has only so many. */
    if (exam->source->is_given)
        pool->running_max =
            settings->slot ? 1
                           : MIN(pool->running_max, settings->jobs ? settings->jobs : NARROW_MAX);
    return pool;
}

static void dismiss(struct seat *seat)
{
    if (seat->worker)
        g_free(worker_finish(seat->worker));
    g_clear_error(&seat->error);
    g_free(seat);
}

static void dismiss_all(struct pool *pool, bool only_running)
{
    g_autoptr(GPtrArray) leaving = g_ptr_array_new_with_free_func((GDestroyNotify)dismiss);
    for (guint i = pool->seats->len; i-- > 0;) {
        struct seat *seat = pool->seats->pdata[i];
        if (only_running && !seat->trial)
            continue;
        if (seat->worker)
            process_signal(&seat->worker->process, SIGTERM);
        g_ptr_array_add(leaving, g_ptr_array_steal_index(pool->seats, i));
    }
}

void pool_abandon(struct pool *pool)
{
    dismiss_all(pool, true);
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    dismiss_all(pool, false);
    g_ptr_array_unref(pool->seats);
    g_free(pool);
}

static unsigned count_running(const struct pool *pool, bool with_idling)
{
    unsigned count = 0;
    for (guint i = 0; i < pool->seats->len; i++) {
        const struct seat *seat = pool->seats->pdata[i];
        count += seat->trial && (with_idling || !seat->is_idling);
    }
    return count;
}

unsigned pool_running(const struct pool *pool)
{
    return count_running(pool, true);
}

bool pool_has_room(const struct pool *pool)
{
    return count_running(pool, false) < pool->busy_max && pool_running(pool) < pool->running_max;
}

unsigned pool_idling(const struct pool *pool, const struct fault_kind *kind)
{
    unsigned count = 0;
    for (guint i = 0; i < pool->seats->len; i++) {
        const struct seat *seat = pool->seats->pdata[i];
        count += seat->trial && seat->is_idling && seat->trial->faults->len &&
                 trial_fault(seat->trial, 0)->kind == kind;
    }
    return count;
}

bool pool_is_narrow(const struct pool *pool)
{
    return pool->running_max <= NARROW_MAX;
}

bool pool_make_serial(struct pool *pool)
{
    bool was_parallel = pool->running_max > 1;
    pool->running_max = 1;
    return was_parallel;
}

void pool_submit(struct pool *pool, const struct trial *trial)
{
    struct seat *seat = NULL;
    for (guint i = 0; i < pool->seats->len && !seat; i++)
        seat = ((struct seat *)pool->seats->pdata[i])->trial ? NULL : pool->seats->pdata[i];
    if (!seat) {
        g_ptr_array_add(pool->seats, seat = g_new0(struct seat, 1));
        seat->worker = worker_start(pool->exam->loop, work, (void *)pool->exam, &seat->error);
    }
    seat->trial = trial;
    seat->is_idling = false;
    if (seat->worker)
        channel_send(seat->worker->channel, trial_pack(trial));
}

static struct seat *seat_with_news(const struct pool *pool)
{
    for (guint i = 0; i < pool->seats->len; i++) {
        struct seat *seat = pool->seats->pdata[i];
        if (seat->trial && (!seat->worker || worker_has_news(seat->worker)))
            return seat;
    }
    return NULL;
}

static bool has_news(void *pool)
{
    return seat_with_news(pool) != NULL;
}

static struct result *bury(struct pool *pool, struct seat *seat)
{
    g_autofree char *death = seat->worker ? worker_finish(g_steal_pointer(&seat->worker)) : NULL;
    if (!seat->error)
        set_error(&seat->error, STATUS_NO_VERDICT, "the worker %s",
                  death ? death : "was interrupted");
    struct result *result = result_of_error(seat->error);
    g_ptr_array_remove(pool->seats, seat);
    dismiss(seat);
    return result;
}

struct result *pool_collect(struct pool *pool, int64_t deadline_us, const struct trial **trial)
{
    if (!loop_wait(pool->exam->loop, has_news, pool, deadline_us))
        return NULL;
    struct seat *seat = seat_with_news(pool);
    g_autoptr(GVariant) news = seat->worker ? channel_receive(seat->worker->channel) : NULL;
    if (news && g_variant_is_of_type(news, G_VARIANT_TYPE_BOOLEAN)) {
        seat->is_idling = g_variant_get_boolean(news);
        return NULL;
    }
    *trial = g_steal_pointer(&seat->trial);
    return news ? result_unpack(news) : bury(pool, seat);
}

#include "harness/verify/run/pool.h"

#include "harness/system/worker.h"
#include "harness/verify/trial/play.h"

#include <signal.h>

enum {
    CORES_MAX = 16,
    BUSY_PER_CORE = 2,
    IDLE_MAX = 14,
    NARROW_MAX = 6,
    SLOW_IDLE_MAX = 5, /* one that is slow to start is also large */
};

struct hand {
    struct worker *worker;     /* NULL if it could not be started */
    const struct trial *trial; /* NULL while it has none */
    bool is_idling;
    GError *error;
};

struct pool {
    const struct exam *exam;
    GPtrArray *hands;
    unsigned busy_max;
    unsigned running_max;
};

static void say_idle(void *channel)
{
    channel_send(channel, g_variant_new_boolean(true));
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
    } else if (exam->baseline && exam->baseline->startup_us > SECONDS(1)) {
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

static void dismiss(struct hand *hand)
{
    if (hand->worker)
        g_free(worker_finish(hand->worker));
    g_clear_error(&hand->error);
    g_free(hand);
}

static void dismiss_all(struct pool *pool, bool only_running)
{
    g_autoptr(GPtrArray) leaving = g_ptr_array_new_with_free_func((GDestroyNotify)dismiss);
    for (guint i = pool->hands->len; i-- > 0;) {
        struct hand *hand = pool->hands->pdata[i];
        if (only_running && !hand->trial)
            continue;
        if (hand->worker)
            process_signal(&hand->worker->process, SIGTERM);
        g_ptr_array_add(leaving, g_ptr_array_steal_index(pool->hands, i));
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
    g_ptr_array_unref(pool->hands);
    g_free(pool);
}

static unsigned count_running(const struct pool *pool, bool with_idling)
{
    unsigned count = 0;
    for (guint i = 0; i < pool->hands->len; i++) {
        const struct hand *hand = pool->hands->pdata[i];
        count += hand->trial && (with_idling || !hand->is_idling);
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
    for (guint i = 0; i < pool->hands->len; i++) {
        const struct hand *hand = pool->hands->pdata[i];
        count += hand->trial && hand->is_idling && hand->trial->faults->len &&
                 trial_fault(hand->trial, 0)->kind == kind;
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
    struct hand *hand = NULL;
    for (guint i = 0; i < pool->hands->len && !hand; i++)
        hand = ((struct hand *)pool->hands->pdata[i])->trial ? NULL : pool->hands->pdata[i];
    if (!hand) {
        g_ptr_array_add(pool->hands, hand = g_new0(struct hand, 1));
        hand->worker = worker_start(pool->exam->loop, work, (void *)pool->exam, &hand->error);
    }
    hand->trial = trial;
    hand->is_idling = false;
    if (hand->worker)
        channel_send(hand->worker->channel, trial_pack(trial));
}

static struct hand *hand_with_news(const struct pool *pool)
{
    for (guint i = 0; i < pool->hands->len; i++) {
        struct hand *hand = pool->hands->pdata[i];
        if (hand->trial && (!hand->worker || worker_has_news(hand->worker)))
            return hand;
    }
    return NULL;
}

static bool has_news(void *pool)
{
    return hand_with_news(pool) != NULL;
}

static struct result *bury(struct pool *pool, struct hand *hand)
{
    g_autofree char *death = hand->worker ? worker_finish(g_steal_pointer(&hand->worker)) : NULL;
    if (!hand->error)
        set_error(&hand->error, STATUS_NO_VERDICT, "the worker %s",
                  death ? death : "was interrupted");
    struct result *result = result_of_error(hand->error);
    g_ptr_array_remove(pool->hands, hand);
    dismiss(hand);
    return result;
}

struct result *pool_collect(struct pool *pool, int64_t deadline_us, const struct trial **trial)
{
    if (!loop_wait(pool->exam->loop, has_news, pool, deadline_us))
        return NULL;
    struct hand *hand = hand_with_news(pool);
    g_autoptr(GVariant) news = hand->worker ? channel_receive(hand->worker->channel) : NULL;
    if (news && g_variant_is_of_type(news, G_VARIANT_TYPE_BOOLEAN)) {
        hand->is_idling = true;
        return NULL;
    }
    *trial = g_steal_pointer(&hand->trial);
    return news ? result_unpack(news) : bury(pool, hand);
}

#include "harness/verify/suite/pool.h"

#include "base/linux.h"
#include "harness/system/processes/worker.h"

#include <signal.h>

enum {
    CORES_MAX = 16,
    BUSY_PER_CORE = 2,
    IDLE_MAX = 14,
    NARROW_MAX = 6,
    SLOW_IDLE_MAX = 44,         /* for a consumer that sleeps through most of a slow start */
    SLEEPING_BUSY_PER_CORE = 6, /* it is seen to be asleep only after a while */
    COMPUTING_START_US = 500000,
    SERVERS_BYTES = 80 << 20,
};

struct member {
    struct worker *worker;     /* NULL if it could not be started */
    const struct trial *trial; /* NULL while it has none */
    bool is_idling;
    GError *error;
};

struct pool {
    const struct trial_context *context;
    GPtrArray *members;
    unsigned busy_max;
    unsigned running_max;
};

static void say_idle(void *channel, bool is_idle)
{
    channel_send(channel, g_variant_new_boolean(is_idle));
}

static void work(struct channel *channel, void *data)
{
    const struct trial_context *context = data;
    g_auto(Servers) servers = { .context = context };
    for (GVariant *job; (job = channel_receive(channel)); g_variant_unref(job)) {
        g_autoptr(Trial) trial = trial_unpack(job, context->workload);
        g_autoptr(Result) result = result_of_played(
            trial_play(&servers, trial, (struct idle_listener){ say_idle, channel }),
            context->settings->html || (trial_fault_traits(trial) & FAULT_IS_SURVEY));
        if (!context->loop->interrupted_by)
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

/* Half of what is free is left to others. */
static unsigned count_that_fits(const struct baseline *baseline)
{
    uint64_t trial_bytes = SERVERS_BYTES + (baseline ? baseline->measures.peak_bytes : 0);
    uint64_t count = available_memory_bytes() / 2 / trial_bytes;
    return (unsigned)CLAMP(count, 2, UINT16_MAX);
}

struct pool *pool_new(const struct trial_context *context)
{
    const struct settings *settings = context->settings;
    const struct baseline *baseline = context->baseline;
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){ context, g_ptr_array_new(), BUSY_PER_CORE * core_count(),
                           pool_size_max(settings) };
    bool computes =
        baseline && (baseline->measures.startup_cpu_us > COMPUTING_START_US || settings->kill);
    if (settings->jobs) {
        pool->busy_max = pool->running_max;
    } else if (baseline_starts_slowly(baseline) && (computes || baseline->is_batch)) {
        pool->busy_max = core_count();
    } else if (baseline_starts_slowly(baseline)) {
        pool->busy_max = SLEEPING_BUSY_PER_CORE * core_count();
        pool->running_max += SLOW_IDLE_MAX - IDLE_MAX;
    }
    unsigned fitting = settings->jobs ? UINT_MAX : count_that_fits(baseline);
    /* The size of a container cannot be seen. */
    pool->running_max =
        MIN(pool->running_max, settings->kill && !settings->jobs && baseline_starts_slowly(baseline)
                                   ? core_count() + NARROW_MAX - 1
                                   : fitting);
    /* Slots' names are common to a whole server, and it has only so many. */
    if (context->source->is_given)
        pool->running_max =
            settings->slot && !strchr(settings->slot, '{')
                ? 1
                : MIN(pool->running_max, settings->jobs ? settings->jobs : NARROW_MAX);
    return pool;
}

static void member_stop(struct member *member)
{
    if (member->worker)
        g_free(worker_finish(member->worker));
    g_clear_error(&member->error);
    g_free(member);
}

static void stop_all(struct pool *pool, bool only_running)
{
    g_autoptr(GPtrArray) leaving = g_ptr_array_new_with_free_func((GDestroyNotify)member_stop);
    for (guint i = pool->members->len; i-- > 0;) {
        struct member *member = pool->members->pdata[i];
        if (only_running && !member->trial)
            continue;
        if (member->worker)
            process_signal(&member->worker->process, SIGTERM);
        g_ptr_array_add(leaving, g_ptr_array_steal_index(pool->members, i));
    }
}

void pool_abandon(struct pool *pool)
{
    stop_all(pool, true);
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    stop_all(pool, false);
    g_ptr_array_unref(pool->members);
    g_free(pool);
}

static unsigned count_running(const struct pool *pool, bool with_idling)
{
    unsigned count = 0;
    for (guint i = 0; i < pool->members->len; i++) {
        const struct member *member = pool->members->pdata[i];
        count += member->trial && (with_idling || !member->is_idling);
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
    for (guint i = 0; i < pool->members->len; i++) {
        const struct member *member = pool->members->pdata[i];
        count += member->trial && member->is_idling && member->trial->faults->len &&
                 trial_fault(member->trial, 0)->kind == kind;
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

static struct member *free_member(const struct pool *pool)
{
    for (guint i = 0; i < pool->members->len; i++) {
        struct member *member = pool->members->pdata[i];
        if (!member->trial)
            return member;
    }
    return NULL;
}

void pool_submit(struct pool *pool, const struct trial *trial)
{
    struct member *member = free_member(pool);
    if (!member) {
        member = g_new0(struct member, 1);
        g_ptr_array_add(pool->members, member);
        member->worker =
            worker_start(pool->context->loop, work, (void *)pool->context, &member->error);
    }
    member->trial = trial;
    member->is_idling = false;
    if (member->worker)
        channel_send(member->worker->channel, trial_pack(trial));
}

static struct member *member_with_news(const struct pool *pool)
{
    for (guint i = 0; i < pool->members->len; i++) {
        struct member *member = pool->members->pdata[i];
        if (member->trial && (!member->worker || worker_has_news(member->worker)))
            return member;
    }
    return NULL;
}

static bool has_news(void *pool)
{
    return member_with_news(pool) != NULL;
}

static struct result *result_of_death(struct pool *pool, struct member *member)
{
    g_autofree char *death =
        member->worker ? worker_finish(g_steal_pointer(&member->worker)) : NULL;
    if (!member->error)
        set_error(&member->error, STATUS_NO_VERDICT, "the worker %s",
                  death ? death : "was interrupted");
    struct result *result = result_of_error(member->error);
    g_ptr_array_remove(pool->members, member);
    member_stop(member);
    return result;
}

struct result *pool_collect(struct pool *pool, int64_t deadline_us, const struct trial **trial)
{
    if (!loop_wait(pool->context->loop, has_news, pool, deadline_us))
        return NULL;
    struct member *member = member_with_news(pool);
    g_autoptr(GVariant) news = member->worker ? channel_receive(member->worker->channel) : NULL;
    if (news && g_variant_is_of_type(news, G_VARIANT_TYPE_BOOLEAN)) {
        member->is_idling = g_variant_get_boolean(news);
        return NULL;
    }
    *trial = g_steal_pointer(&member->trial);
    return news ? result_unpack(news) : result_of_death(pool, member);
}

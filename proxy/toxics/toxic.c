#include "proxy/toxics/toxic.h"

enum { BANDWIDTH_TICK_MS = 100, LATENCY_QUEUE_SIZE = 4 << 20 };

void toxic_free(struct toxic *toxic)
{
    if (!toxic)
        return;
    g_free(toxic->name);
    g_free(toxic->stream);
    g_free(toxic);
}

/* A wait of more than thirty years is as good as for ever, and cannot overflow a sum. */
static int64_t after_ms(int64_t start_us, double wait_ms)
{
    return wait_ms < 1e12 ? start_us + (int64_t)(MAX(wait_ms, 0) * 1000) : NEVER;
}

static double draw_within(struct exposure *exposure, double spread)
{
    return spread * g_rand_double_range(exposure->random, -1, 1);
}

static void limit_size(struct piece *piece, double size_max)
{
    if ((double)piece->size > size_max)
        piece->size = (size_t)size_max;
}

static void plan_latency(struct exposure *exposure, struct piece *piece)
{
    double latency = exposure->attributes[0];
    double jitter = MAX(exposure->attributes[1], 0);
    piece->due_us = after_ms(piece->due_us, latency + draw_within(exposure, jitter));
}

static void plan_bandwidth(struct exposure *exposure, struct piece *piece)
{
    double bytes_per_ms = exposure->attributes[0];
    if (bytes_per_ms <= 0) {
        piece->due_us = NEVER;
        return;
    }
    limit_size(piece, bytes_per_ms * BANDWIDTH_TICK_MS);
    piece->due_us =
        after_ms(MAX(piece->due_us, exposure->last_due_us), (double)piece->size / bytes_per_ms);
}

static int64_t delay_close(struct exposure *exposure, int64_t ended_us)
{
    double delay = exposure->attributes[0];
    return after_ms(ended_us, delay);
}

static void start_timeout(struct exposure *exposure, int64_t now_us)
{
    double timeout = exposure->attributes[0];
    exposure->deadline_us = timeout > 0 ? after_ms(now_us, timeout) : NEVER;
}

static void plan_timeout(struct exposure *exposure, struct piece *piece)
{
    start_timeout(exposure, piece->due_us);
    piece->dropped = true;
}

static int64_t schedule_reset(struct exposure *exposure, int64_t now_us)
{
    double timeout = exposure->attributes[0];
    exposure->deadline_us = MIN(exposure->deadline_us, after_ms(now_us, timeout));
    return NEVER;
}

static void plan_reset(struct exposure *exposure, struct piece *piece)
{
    schedule_reset(exposure, piece->due_us);
    piece->dropped = true;
}

static void plan_slice(struct exposure *exposure, struct piece *piece)
{
    double average = exposure->attributes[0];
    double variation = MAX(exposure->attributes[1], 0);
    double delay_us = exposure->attributes[2];
    while ((double)piece->size > MAX(average + variation, 1)) {
        double size = (double)piece->size;
        double cut = size / 2 + draw_within(exposure, variation);
        limit_size(piece, CLAMP(cut, 1, size - 1));
    }
    if (exposure->passed)
        piece->due_us = MAX(piece->due_us, after_ms(exposure->last_due_us, delay_us / 1000));
}

static void plan_limit(struct exposure *exposure, struct piece *piece)
{
    double bytes = exposure->attributes[0];
    double left = MAX(bytes - (double)exposure->passed, 0);
    piece->is_last = (double)piece->size >= left;
    limit_size(piece, left);
}

static void plan_loss(struct exposure *exposure, struct piece *piece)
{
    double loss_rate = MAX(exposure->attributes[0], 0);
    double correlation = exposure->dropped_last ? MAX(exposure->attributes[1], 0) : 0;
    piece->dropped = g_rand_double(exposure->random) < loss_rate + correlation;
}

static const struct toxic_kind kinds[] = {
    { "latency", { "latency", "jitter" }, .queue_size = LATENCY_QUEUE_SIZE, .plan = plan_latency },
    { "bandwidth", { "rate" }, .plan = plan_bandwidth },
    { "slow_close", { "delay" }, .close_due = delay_close },
    { "timeout",
      { "timeout" },
      .at_deadline = ENDING_CUT,
      .cuts_on_removal = true,
      .start = start_timeout,
      .plan = plan_timeout },
    { "reset_peer",
      { "timeout" },
      .at_deadline = ENDING_RESET,
      .plan = plan_reset,
      .close_due = schedule_reset },
    { "slicer", { "average_size", "size_variation", "delay" }, .plan = plan_slice },
    { "limit_data", { "bytes" }, .plan = plan_limit },
    { "packet_loss", { "loss_rate", "correlation" }, .takes_fractions = true, .plan = plan_loss },
    { .name = "noop" },
};

const struct toxic_kind *toxic_kind_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(kinds[i].name, name) == 0)
            return &kinds[i];
    }
    return NULL;
}

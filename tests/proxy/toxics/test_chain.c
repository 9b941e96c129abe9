#include "proxy/toxics/chain.h"
#include "tests/support/suite.h"

/* A chain into a byte array, on a clock that jumps to whatever is due next. */
static struct {
    struct chain chain;
    GRand *random;
    GByteArray *received;
    GString *story; /* "SIZE@MILLISECONDS" for each write */
    int64_t now_us;
    bool is_fickle; /* takes a random part of each write */
} bench;

static size_t receive(void *context G_GNUC_UNUSED, const struct iovec *pieces, int count)
{
    require(count == 1, "the tests write one piece at a time");
    size_t size = pieces->iov_len;
    if (bench.is_fickle && g_rand_boolean(bench.random))
        size = (size_t)g_rand_int_range(bench.random, 0, (int)size + 1);
    put_span(bench.received, (struct span){ pieces->iov_base, size });
    g_string_append_printf(bench.story, "%zu@%g ", size, (double)bench.now_us / 1000);
    return size;
}

static void set_up(int round)
{
    bench.random = seeded_random(round);
    bench.received = g_byte_array_new();
    bench.story = g_string_new(NULL);
    chain_init(&bench.chain, receive, NULL);
}

static struct toxic *attach(const char *type, double first, double second, double third)
{
    struct toxic *toxic = g_new(struct toxic, 1);
    *toxic = (struct toxic){ toxic_kind_named(type), .toxicity = 1,
                             .attributes = { first, second, third } };
    chain_attach(&bench.chain, toxic, bench.random, bench.now_us);
    chain_run(&bench.chain, bench.now_us);
    return toxic;
}

static void detach(struct toxic *toxic)
{
    chain_detach(&bench.chain, toxic, bench.now_us);
    chain_run(&bench.chain, bench.now_us);
    toxic_free(toxic);
}

static size_t write_zeros(size_t size)
{
    g_autofree char *zeros = g_malloc0(size);
    return chain_write(&bench.chain, &(struct iovec){ zeros, size }, 1, bench.now_us);
}

/* Stops early if the direction ends. */
static void run_until(int64_t end_us)
{
    while (bench.chain.wake_us <= end_us && !chain_ending(&bench.chain))
        chain_run(&bench.chain, bench.now_us = bench.chain.wake_us);
    if (!chain_ending(&bench.chain))
        bench.now_us = end_us;
}

static const char *story(void)
{
    static const char *const endings[] = { "open", "close", "cut", "reset" };
    run_until(SECONDS(3600));
    enum ending ending = chain_ending(&bench.chain);
    g_string_append(bench.story, endings[ending]);
    if (ending)
        g_string_append_printf(bench.story, "@%g", (double)bench.now_us / 1000);
    return bench.story->str;
}

/* 250 bytes come at once, 50 more after 10 ms, and the close after 20 ms. */
static const struct {
    const char *type;
    double attributes[TOXIC_ATTRIBUTES_MAX];
    const char *story;
} kinds[] = {
    { "noop", { 0 }, "250@0 50@10 close@20" },
    { "latency", { 100 }, "250@100 50@110 close@110" },
    { "latency", { -5, -5 }, "250@0 50@10 close@20" },
    { "latency", { 9e18 }, "open" },
    { "bandwidth", { 1 }, "100@100 100@200 50@250 50@300 close@300" },
    { "bandwidth", { 0 }, "open" },
    { "bandwidth", { -1 }, "open" },
    { "slow_close", { 500 }, "250@0 50@10 close@520" },
    { "timeout", { 5 }, "cut@5" },
    { "timeout", { 0 }, "close@20" },
    { "reset_peer", { 0 }, "reset@0" },
    { "reset_peer", { 70 }, "reset@70" },
    { "slicer", { 125, 0, 2000 }, "125@0 125@2 50@10 close@20" },
    { "limit_data", { 260 }, "250@0 10@10 cut@10" },
    { "limit_data", { 250 }, "250@0 cut@0" },
    { "limit_data", { 0 }, "cut@0" },
    { "packet_loss", { 1 }, "close@20" },
    { "packet_loss", { 0, 1 }, "250@0 50@10 close@20" },
};

TEST_EACH(each_kind_keeps_its_timetable, kinds)
{
    set_up(0);
    const double *attributes = kinds[_i].attributes;
    attach(kinds[_i].type, attributes[0], attributes[1], attributes[2]);
    write_zeros(250);
    run_until(10000);
    write_zeros(50);
    run_until(20000);
    chain_end(&bench.chain, bench.now_us);
    ck_assert_str_eq(story(), kinds[_i].story);
}

TEST(a_slicer_with_no_sizes_sends_single_bytes)
{
    set_up(0);
    attach("slicer", 0, 0, 0);
    write_zeros(3);
    ck_assert_str_eq(story(), "1@0 1@0 1@0 open");
}

TEST(each_chunk_restarts_a_timeout)
{
    set_up(0);
    attach("timeout", 100, 0, 0);
    run_until(90000);
    write_zeros(1);
    ck_assert_str_eq(story(), "cut@190");
}

TEST(removing_a_timeout_cuts_since_bytes_were_lost)
{
    set_up(0);
    detach(attach("timeout", 0, 0, 0));
    ck_assert_str_eq(story(), "cut@0");
}

TEST(latencies_add_up)
{
    set_up(0);
    attach("latency", 100, 0, 0);
    attach("latency", 50, 0, 0);
    write_zeros(1);
    ck_assert_str_eq(story(), "1@150 open");
}

TEST(jitter_spreads_to_both_sides_within_its_bounds)
{
    set_up(0);
    attach("latency", 100, 30, 0);
    int64_t least_us = NEVER;
    int64_t most_us = 0;
    for (int i = 0; i < 200; i++) {
        write_zeros(1);
        least_us = MIN(least_us, bench.chain.wake_us - bench.now_us);
        most_us = MAX(most_us, bench.chain.wake_us - bench.now_us);
        run_until(bench.now_us + SECONDS(1));
    }
    ck_assert(least_us >= 70000 && least_us < 80000 && most_us > 120000 && most_us <= 130000);
}

TEST(an_update_releases_the_chunk_in_hand_and_applies_to_the_rest)
{
    set_up(0);
    struct toxic *toxic = attach("latency", 9000, 0, 0);
    write_zeros(1);
    write_zeros(2);
    run_until(10000);
    toxic->attributes[0] = 50;
    chain_update(&bench.chain, toxic, bench.now_us);
    chain_run(&bench.chain, bench.now_us);
    ck_assert_str_eq(story(), "1@10 2@50 open");
}

TEST(a_limit_keeps_its_count_over_an_update)
{
    set_up(0);
    struct toxic *toxic = attach("limit_data", 100, 0, 0);
    write_zeros(60);
    toxic->attributes[0] = 70;
    chain_update(&bench.chain, toxic, 0);
    write_zeros(60);
    ck_assert_str_eq(story(), "60@0 10@0 cut@0");
}

TEST(toxicity_is_the_share_of_connections)
{
    set_up(0);
    const struct toxic toxic = { toxic_kind_named("bandwidth"), .toxicity = 0.25 };
    for (int i = 0; i < 1000; i++) {
        chain_init(&bench.chain, receive, NULL);
        chain_attach(&bench.chain, &toxic, bench.random, 0);
        size_t before = bench.received->len;
        write_zeros(1);
        write_zeros(1);
        require(bench.received->len - before != 1, "it was drawn for a chunk");
        chain_clear(&bench.chain);
    }
    ck_assert_double_eq_tol(bench.received->len / 2.0, 750, 60);
}

TEST(a_stalled_toxic_pushes_back_and_its_removal_releases_everything)
{
    set_up(0);
    struct toxic *toxic = attach("bandwidth", 0, 0, 0);
    size_t taken = write_zeros(8 << 20);
    ck_assert_uint_le(taken, 128 << 10);
    ck_assert_uint_eq(write_zeros(1), 0);
    detach(toxic);
    ck_assert_uint_eq(bench.received->len, taken);
    ck_assert(chain_is_bypassed(&bench.chain));
}

static void change_at_random(GPtrArray *toxics)
{
    static const char *const types[] = { "latency", "bandwidth", "slicer", "slow_close", "noop" };
    GRand *random = bench.random;
    guint place = (guint)g_rand_int_range(random, 0, 4);
    if (place >= toxics->len) {
        g_ptr_array_add(toxics, attach(types[g_rand_int_range(random, 0, G_N_ELEMENTS(types))],
                                       g_rand_int_range(random, 1, 500),
                                       g_rand_int_range(random, 0, 99), 10));
    } else if (g_rand_boolean(random)) {
        detach(g_ptr_array_remove_index(toxics, place));
    } else {
        ((struct toxic *)toxics->pdata[place])->attributes[0] = g_rand_int_range(random, 1, 500);
        chain_update(&bench.chain, toxics->pdata[place], bench.now_us);
    }
}

TEST_ROUNDS(no_change_of_harmless_toxics_loses_or_reorders_a_byte, 20)
{
    set_up(_i);
    bench.is_fickle = true;
    g_autoptr(GPtrArray) toxics = g_ptr_array_new();
    g_autoptr(GByteArray) sent = g_byte_array_new();
    while (sent->len < 200000)
        put_u32(sent, g_rand_int(bench.random));

    struct span rest = span_of_array(sent);
    for (int steps = 0; !chain_ending(&bench.chain); steps++) {
        require(steps < 1000000, "it has stalled");
        if (steps < 200 && g_rand_int_range(bench.random, 0, 3) == 0)
            change_at_random(toxics);
        struct span part = span_first(rest, (size_t)g_rand_int_range(bench.random, 1, 9000));
        chain_run(&bench.chain, bench.now_us);
        if (part.size)
            rest = span_skip(rest, chain_write(&bench.chain,
                                               &(struct iovec){ (void *)part.at, part.size }, 1,
                                               bench.now_us));
        else
            chain_end(&bench.chain, bench.now_us);
        run_until(bench.now_us + g_rand_int_range(bench.random, 0, 50000));
    }
    ck_assert_int_eq(chain_ending(&bench.chain), ENDING_PASSED_ON);
    ck_assert(span_equal(span_of_array(bench.received), span_of_array(sent)));
}

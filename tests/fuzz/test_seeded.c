/* A short run of every fuzz target that is the same each time, and needs no libFuzzer. */
#include "tests/fuzz/target.h"
#include "tests/support/suite.h"

enum { MUTANTS = 600 };

static const GByteArray *pick(GRand *random, const GPtrArray *seeds)
{
    return seeds->pdata[g_rand_int_range(random, 0, (gint32)seeds->len)];
}

static struct span random_stretch(GRand *random, const GByteArray *bytes)
{
    struct span rest = span_skip(span_of_array(bytes), g_rand_int(random) % (bytes->len + 1));
    return span_first(rest, (size_t)1 << g_rand_int_range(random, 0, 8));
}

/* Replaces a stretch by one from another seed, or changes one byte to a telling value. */
static GByteArray *mutate(GRand *random, GByteArray *input, const GPtrArray *seeds)
{
    static const uint8_t edges[] = { 0, 1, 0x7F, 0x80, 0xFF, '"', '\'', '\\', '\n', ' ' };
    if (input->len && g_rand_boolean(random)) {
        uint8_t *byte = &input->data[g_rand_int(random) % input->len];
        *byte = g_rand_boolean(random) ? edges[g_rand_int(random) % sizeof edges] : *byte + 1;
        return input;
    }
    struct span whole = span_of_array(input);
    size_t start = g_rand_int(random) % (whole.size + 1);
    GByteArray *mutant = g_byte_array_new();
    put_span(mutant, span_first(whole, start));
    put_span(mutant, random_stretch(random, pick(random, seeds)));
    put_span(mutant, span_skip(whole, start + g_rand_int(random) % 8));
    g_byte_array_unref(input);
    return mutant;
}

static void run_on_exact_copy(const struct fuzz_target *target, const GByteArray *input)
{
    g_autofree uint8_t *copy = g_memdup2(input->data, input->len);
    target->run((struct span){ copy, input->len });
}

TEST_ROUNDS(each_target_survives_its_seeds_and_their_mutants, (int)fuzz_targets()->len)
{
    const struct fuzz_target *target = fuzz_targets()->pdata[_i];
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    g_autoptr(GPtrArray) seeds = fuzz_seeds(target);
    g_autoptr(GRand) random = seeded_random(0);
    for (guint i = 0; i < seeds->len; i++)
        run_on_exact_copy(target, seeds->pdata[i]);
    for (int i = 0; i < MUTANTS; i++) {
        g_autoptr(GByteArray) input = g_byte_array_new();
        put_span(input, span_of_array(pick(random, seeds)));
        for (int changes = g_rand_int_range(random, 1, 4); changes > 0; changes--)
            input = mutate(random, input, seeds);
        run_on_exact_copy(target, input);
    }
}

/* target.h: declares fuzz targets that register themselves.
 *
 * A target takes any bytes, and aborts if the product breaks one of its promises. An input that
 * stands for several messages holds them as parts with a separator in between, so that a mutation
 * can lengthen one without upsetting the others. */
#pragma once

#include "decoder/bytes.h"

struct fuzz_target {
    const char *name;
    void (*run)(struct span input);
    void (*add_seeds)(GPtrArray *seeds); /* of GByteArray */
};

/* In the order of their names. */
const GPtrArray *fuzz_targets(void);
void fuzz_register(const struct fuzz_target *target);

/* The priority puts targets ahead of the tests that count them. */
#define FUZZ_TARGET(name, run, add_seeds)                                                          \
    __attribute__((constructor(101))) static void register_##name(void)                            \
    {                                                                                              \
        static const struct fuzz_target target = { #name, run, add_seeds };                        \
        fuzz_register(&target);                                                                    \
    }

GPtrArray *fuzz_seeds(const struct fuzz_target *target);

void put_part(GByteArray *out, struct span part);

/* Returns the parts as GBytes, each in memory of its own so that the sanitizer guards its end. */
GPtrArray *split_parts(struct span input);

/* Returns the path of a file that holds `contents` until the next call. */
const char *fuzz_file(struct span contents);

/* Aborts unless `text` is JSON in UTF-8. */
void require_json(struct span text);

/* Aborts unless `error` is set just when the input was refused, and blames the input. */
void require_reason(bool accepted, const GError *error);

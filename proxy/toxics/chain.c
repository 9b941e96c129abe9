#include "proxy/toxics/chain.h"

enum {
    CHUNK_SIZE_MAX = 32 << 10,
    CHUNK_OVERHEAD = 128, /* counted as queued, so that tiny chunks are bounded too */
    QUEUE_SIZE = 64 << 10,
    ROUNDS_MAX = 256, /* in one run, so that other connections get their turn */
};

struct chunk {
    int64_t arrived_us;
    struct span rest;
    uint8_t bytes[];
};

static void push_chunk(struct chain_stage *stage, struct span bytes, int64_t now_us)
{
    if (!bytes.size || stage->ending)
        return;
    struct chunk *chunk = g_malloc(sizeof *chunk + bytes.size);
    chunk->arrived_us = now_us;
    chunk->rest = (struct span){ memcpy(chunk->bytes, bytes.at, bytes.size), bytes.size };
    g_queue_push_tail(&stage->chunks, chunk);
    stage->size += bytes.size + CHUNK_OVERHEAD;
}

/* Takes `size` bytes off the first chunk. */
static void consume(struct chain_stage *stage, size_t size)
{
    struct chunk *chunk = g_queue_peek_head(&stage->chunks);
    chunk->rest = span_skip(chunk->rest, size);
    stage->size -= size;
    stage->planned = false;
    if (!chunk->rest.size) {
        g_free(g_queue_pop_head(&stage->chunks));
        stage->size -= CHUNK_OVERHEAD;
    }
}

static void drop_chunks(struct chain_stage *stage)
{
    g_queue_clear_full(&stage->chunks, g_free);
    stage->size = 0;
}

static void end_input(struct chain_stage *stage, enum ending ending, int64_t now_us)
{
    if (!stage->ending)
        stage->ended_us = now_us;
    stage->ending = MAX(stage->ending, ending);
}

/* A toxic that passed over this connection acts like one that does nothing. */
static const struct toxic_kind *kind_of(const struct chain_stage *stage)
{
    static const struct toxic_kind idle;
    return stage->active ? stage->toxic->kind : &idle;
}

static bool has_room(const struct chain_stage *stage)
{
    return stage->size < MAX(kind_of(stage)->queue_size, QUEUE_SIZE);
}

static struct chain_stage *stage_at(struct chain *chain, const GList *node)
{
    return node ? node->data : &chain->exit;
}

static void stage_free(void *stage)
{
    drop_chunks(stage);
    g_free(stage);
}

void chain_init(struct chain *chain, outbox_writer write, void *context)
{
    *chain = (struct chain){ .write = write, .context = context, .wake_us = NEVER };
}

void chain_clear(struct chain *chain)
{
    g_queue_clear_full(&chain->stages, stage_free);
    drop_chunks(&chain->exit);
}

static void expose(struct chain_stage *stage, int64_t now_us)
{
    stage->active = g_rand_double(stage->exposure.random) < stage->toxic->toxicity;
    stage->exposure.last_due_us = now_us;
    if (kind_of(stage)->start)
        kind_of(stage)->start(&stage->exposure, now_us);
}

void chain_attach(struct chain *chain, const struct toxic *toxic, GRand *random, int64_t now_us)
{
    struct chain_stage *stage = g_new0(struct chain_stage, 1);
    stage->toxic = toxic;
    stage->exposure = (struct exposure){ toxic->attributes, random, .deadline_us = NEVER };
    expose(stage, now_us);
    if (chain->exit.ending)
        end_input(stage, chain->exit.ending, now_us);
    g_queue_push_tail(&chain->stages, stage);
}

static GList *node_of(const struct chain *chain, const struct toxic *toxic)
{
    GList *node = chain->stages.head;
    while (((struct chain_stage *)node->data)->toxic != toxic)
        node = node->next;
    return node;
}

void chain_update(struct chain *chain, const struct toxic *toxic, int64_t now_us)
{
    struct chain_stage *stage = node_of(chain, toxic)->data;
    expose(stage, now_us);
    /* The piece in hand goes at once, unless it was stalled: then it is planned afresh. */
    stage->planned &= stage->piece.due_us != NEVER && !stage->piece.is_last;
    stage->piece.due_us = now_us;
    if (!stage->active && toxic->kind->start)
        stage->exposure.deadline_us = NEVER;
}

void chain_detach(struct chain *chain, const struct toxic *toxic, int64_t now_us)
{
    GList *node = node_of(chain, toxic);
    struct chain_stage *stage = node->data;
    struct chain_stage *next = stage_at(chain, node->next);
    if (kind_of(stage)->cuts_on_removal || stage->exposure.deadline_us != NEVER)
        end_input(next, toxic->kind->at_deadline, now_us);
    for (const GList *held = stage->chunks.head; held; held = held->next)
        push_chunk(next, ((const struct chunk *)held->data)->rest, now_us);
    if (stage->ending)
        end_input(next, stage->ending, now_us);
    stage_free(stage);
    g_queue_delete_link(&chain->stages, node);
    chain->wake_us = NEVER;
}

static bool is_due(struct chain *chain, int64_t due_us, int64_t now_us)
{
    if (due_us > now_us)
        chain->wake_us = MIN(chain->wake_us, due_us);
    return due_us <= now_us;
}

static bool pass_piece(struct chain *chain, struct chain_stage *stage, struct chain_stage *next,
                       int64_t now_us)
{
    const struct chunk *chunk = g_queue_peek_head(&stage->chunks);
    struct piece *piece = &stage->piece;
    if (!stage->planned) {
        *piece = (struct piece){ .size = chunk->rest.size, .due_us = chunk->arrived_us };
        if (kind_of(stage)->plan)
            kind_of(stage)->plan(&stage->exposure, piece);
        stage->planned = true;
    }
    if (!(piece->dropped || has_room(next)) || !is_due(chain, piece->due_us, now_us))
        return false;
    if (!piece->dropped)
        push_chunk(next, span_first(chunk->rest, piece->size), now_us);
    if (piece->is_last)
        end_input(next, ENDING_CUT, now_us);
    stage->exposure.last_due_us = piece->due_us;
    stage->exposure.passed += piece->size;
    stage->exposure.dropped_last = piece->dropped;
    consume(stage, piece->size);
    return true;
}

/* Takes one step. Returns whether there was one to take. */
static bool run_stage(struct chain *chain, struct chain_stage *stage, struct chain_stage *next,
                      int64_t now_us)
{
    if (next->ending >= ENDING_CUT) {
        drop_chunks(stage);
        return false;
    }
    if (stage->size && pass_piece(chain, stage, next, now_us))
        return true;
    const struct toxic_kind *kind = kind_of(stage);
    if (!stage->size && stage->ending > next->ending &&
        (!kind->close_due ||
         is_due(chain, kind->close_due(&stage->exposure, stage->ended_us), now_us))) {
        end_input(next, stage->ending, now_us);
        return true;
    }
    if (!is_due(chain, stage->exposure.deadline_us, now_us))
        return false;
    end_input(next, stage->toxic->kind->at_deadline, now_us);
    return true;
}

/* Each chunk gets a write of its own, so that slices stay apart. Returns whether all were taken. */
static bool run_exit(struct chain *chain)
{
    while (chain->exit.size) {
        struct span rest = ((const struct chunk *)g_queue_peek_head(&chain->exit.chunks))->rest;
        size_t taken =
            chain->write(chain->context, &(struct iovec){ (void *)rest.at, rest.size }, 1);
        consume(&chain->exit, taken);
        if (taken < rest.size)
            return false;
    }
    return true;
}

void chain_run(struct chain *chain, int64_t now_us)
{
    bool writable = run_exit(chain);
    for (int round = 0; round < ROUNDS_MAX; round++) {
        bool moved = false;
        chain->wake_us = NEVER;
        for (const GList *node = chain->stages.head; node; node = node->next)
            moved |= run_stage(chain, node->data, stage_at(chain, node->next), now_us);
        if (!moved)
            return;
        writable = writable && run_exit(chain);
    }
    chain->wake_us = now_us;
}

size_t chain_write(struct chain *chain, const struct iovec *pieces, int count, int64_t now_us)
{
    if (chain_is_bypassed(chain))
        return chain->write(chain->context, pieces, count);
    struct chain_stage *first = stage_at(chain, chain->stages.head);
    size_t taken = 0;
    for (int i = 0; i < count; i++) {
        struct span rest = { pieces[i].iov_base, pieces[i].iov_len };
        while (rest.size) {
            if (!has_room(first))
                return taken;
            struct span chunk = span_first(rest, CHUNK_SIZE_MAX);
            push_chunk(first, chunk, now_us);
            chain_run(chain, now_us);
            rest = span_skip(rest, chunk.size);
            taken += chunk.size;
        }
    }
    return taken;
}

void chain_end(struct chain *chain, int64_t now_us)
{
    end_input(stage_at(chain, chain->stages.head), ENDING_PASSED_ON, now_us);
    chain_run(chain, now_us);
}

bool chain_holds_bytes(const struct chain *chain)
{
    for (const GList *node = chain->stages.head; node; node = node->next) {
        if (((const struct chain_stage *)node->data)->size)
            return true;
    }
    return chain->exit.size != 0;
}

/* One loaded version of a model, with the parts of replies that never change. */
#ifndef NCRF_DAEMON_SERVED_H
#define NCRF_DAEMON_SERVED_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "infer/tagger.h"
#include "model/store.h"

/* What a model has tagged, over all its versions. */
typedef struct {
    atomic_size_t sentences, tokens, unknown_tokens;
} ncrf_usage;

/* Immutable once it is in the registry, bar the counters. */
typedef struct ncrf_served {
    ncrf_model_name name;
    uint32_t version;
    ncrf_tagger *tagger;
    ncrf_buffer description; /* Its object in GET /v1/models. */
    ncrf_buffer identity;    /* "model":"en","version":3 */
    ncrf_buffer *tags;       /* Each tag as a JSON string. */
    size_t longest_tag;      /* The greatest size among those. */

    /* The registry's. */
    ncrf_usage *usage;
    atomic_size_t users;
    struct ncrf_served *next_retired;
} ncrf_served;

/* Takes the tagger, even on failure. */
ncrf_status ncrf_served_new(const char *name, uint32_t version, ncrf_tagger *tagger,
                            ncrf_served **out, ncrf_error *err);
void ncrf_served_free(ncrf_served *served); /* Accepts NULL. */

/* ncrf_tagger_tag, counted in the model's usage. */
ncrf_status ncrf_served_tag(const ncrf_served *served, ncrf_work *work, const ncrf_batch *batch,
                            ncrf_tag *tags, ncrf_error *err);

static inline size_t ncrf_batch_size(const ncrf_batch *batch)
{
    return batch->starts[batch->sentences] - batch->starts[0];
}

#endif

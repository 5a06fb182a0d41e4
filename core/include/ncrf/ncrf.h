/* libncrf: open a model, tag sentences, close it. */
#ifndef NCRF_NCRF_H
#define NCRF_NCRF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    NCRF_OK = 0,
    NCRF_ERR_USAGE,       /* A wrong flag, setting or argument. */
    NCRF_ERR_INPUT,       /* Text or a corpus that cannot be read as what it should be. */
    NCRF_ERR_LIMIT,       /* Input past a stated limit. */
    NCRF_ERR_NOT_FOUND,   /* No such file, model or version. */
    NCRF_ERR_DAMAGED,     /* A snapshot that does not verify. */
    NCRF_ERR_UNSUPPORTED, /* A later format version, or a back end that this machine lacks. */
    NCRF_ERR_IO,
    NCRF_ERR_MEMORY,
    NCRF_ERR_CANCELLED,
    NCRF_ERR_REJECTED /* A trained model that is worse than the one being served. */
} ncrf_status;

/* A function that can fail returns a status, and on failure fills one of these. */
typedef struct {
    ncrf_status status;
    char message[1024];
} ncrf_error;

/* UTF-8 that someone else owns. It may hold NUL, and need not end in one. */
typedef struct {
    const char *data;
    size_t size;
} ncrf_str;

/* Sentence s is tokens[starts[s]] up to tokens[starts[s + 1]], and may be empty. starts[0] need
 * not be 0, so a part of a batch is {tokens, starts + first, count}. */
typedef struct {
    const ncrf_str *tokens;
    const size_t *starts;
    size_t sentences;
} ncrf_batch;

typedef uint16_t ncrf_tag; /* An index into a model's tags. */

typedef struct ncrf_tagger ncrf_tagger; /* Immutable: threads may share it. */
typedef struct ncrf_work ncrf_work;     /* Scratch: one for each thread, good for any tagger. */

/* Opens DIR/NAME (the version that the daemon would serve) or DIR/NAME/VERSION: verifies it,
 * compiles it and reproduces its canaries. `backend` is "auto" (or NULL), "cpu" or "reference".
 * On success the caller owns *out; on failure it is NULL. */
ncrf_status ncrf_tagger_open(const char *model, const char *backend, ncrf_tagger **out,
                             ncrf_error *err);
void ncrf_tagger_close(ncrf_tagger *tagger); /* Accepts NULL. */

size_t ncrf_tagger_tag_count(const ncrf_tagger *tagger);
/* The name ends in NUL, and lives as long as the tagger. */
ncrf_str ncrf_tagger_tag_name(const ncrf_tagger *tagger, ncrf_tag tag);

ncrf_work *ncrf_work_new(void);       /* NULL without memory. */
void ncrf_work_free(ncrf_work *work); /* Accepts NULL. */

/* Writes the tag of batch->tokens[i] to tags[i]. A sentence's tags depend on nothing but the
 * model and its tokens: not on the batch, the thread or the back end. */
ncrf_status ncrf_tagger_tag(const ncrf_tagger *tagger, ncrf_work *work, const ncrf_batch *batch,
                            ncrf_tag *tags, ncrf_error *err);

#ifdef __cplusplus
}
#endif

#endif

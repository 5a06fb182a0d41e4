/* Sentences copied out of a reader, to be tagged together. */
#ifndef NCRF_CLI_CHUNK_H
#define NCRF_CLI_CHUNK_H

#include "base/buffer.h"
#include "text/reader.h"

/* Starts zeroed. */
typedef struct {
    size_t sentences;
    ncrf_buffer text;                 /* The sentences' sources, end to end. */
    NCRF_ARRAY(size_t) source_starts; /* In `text`, for each sentence and for the end. */
    NCRF_ARRAY(size_t) starts;        /* In `tokens`, likewise. */
    NCRF_ARRAY(size_t) token_offsets; /* In `text`, which moves until the chunk is sealed. */
    NCRF_ARRAY(ncrf_str) tokens;
    NCRF_ARRAY(ncrf_tag) tags; /* Room for one for each token. */
} cli_chunk;

ncrf_status cli_chunk_add(cli_chunk *chunk, const ncrf_sentence *sentence, ncrf_error *err);
/* Points the tokens into the text. The batch is valid until the chunk changes. */
ncrf_batch cli_chunk_seal(cli_chunk *chunk);
void cli_chunk_empty(cli_chunk *chunk); /* Keeps the memory. */
void cli_chunk_free(cli_chunk *chunk);

#endif

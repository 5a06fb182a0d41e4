#include "cli/chunk.h"

#include <stdlib.h>

ncrf_status cli_chunk_add(cli_chunk *chunk, const ncrf_sentence *sentence, ncrf_error *err)
{
    size_t index = chunk->sentences;
    size_t first = chunk->tokens.count;
    size_t total = first + sentence->length;
    size_t offset = chunk->text.size;
    ncrf_buffer_add(&chunk->text, sentence->source.data, sentence->source.size);
    if (chunk->text.failed || !NCRF_RESERVE(chunk->source_starts, index + 2) ||
        !NCRF_RESERVE(chunk->starts, index + 2) || !NCRF_RESERVE(chunk->token_offsets, total) ||
        !NCRF_RESERVE(chunk->tokens, total) || !NCRF_RESERVE(chunk->tags, total))
        return ncrf_fail_memory(err);

    for (size_t t = 0; t < sentence->length; t++) {
        ncrf_str token = sentence->tokens[t];
        chunk->token_offsets.items[first + t] =
            offset + (size_t)(token.data - sentence->source.data);
        chunk->tokens.items[first + t].size = token.size;
    }
    chunk->source_starts.items[index] = offset;
    chunk->source_starts.items[index + 1] = chunk->text.size;
    chunk->starts.items[index] = first;
    chunk->starts.items[index + 1] = total;
    chunk->tokens.count = total;
    chunk->sentences++;
    return NCRF_OK;
}

ncrf_batch cli_chunk_seal(cli_chunk *chunk)
{
    for (size_t t = 0; t < chunk->tokens.count; t++)
        chunk->tokens.items[t].data = chunk->text.data + chunk->token_offsets.items[t];
    return (ncrf_batch){chunk->tokens.items, chunk->starts.items, chunk->sentences};
}

void cli_chunk_empty(cli_chunk *chunk)
{
    chunk->sentences = chunk->text.size = chunk->tokens.count = 0;
}

void cli_chunk_free(cli_chunk *chunk)
{
    ncrf_buffer_free(&chunk->text);
    free(chunk->source_starts.items);
    free(chunk->starts.items);
    free(chunk->token_offsets.items);
    free(chunk->tokens.items);
    free(chunk->tags.items);
    *chunk = (cli_chunk){0};
}

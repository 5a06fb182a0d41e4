/* Tagged sentences as CoNLL-U, TSV or JSON. */
#ifndef NCRF_CLI_WRITER_H
#define NCRF_CLI_WRITER_H

#include "cli/chunk.h"
#include "text/vocab.h"

#define CLI_OUTPUT_CHOICES "conllu|tsv|json"
typedef enum {
    CLI_OUTPUT_CONLLU,
    CLI_OUTPUT_TSV,
    CLI_OUTPUT_JSON
} cli_output;

/* Threads may share one once it is set up. */
typedef struct {
    const ncrf_tagger *tagger;
    cli_output output;
    size_t column;      /* The CoNLL-U column that takes the tag, from 1. */
    ncrf_vocab phrases; /* For each tag, what the format puts after a token or in a list. */
} cli_writer;

/* Fills in the phrases, once the other members are set. Needs cli_writer_free in any case. */
ncrf_status cli_writer_prepare(cli_writer *writer, ncrf_error *err);
void cli_writer_free(cli_writer *writer);

/* Adds a sealed and tagged chunk that was read as `input`. `number` is its first sentence's. */
void cli_writer_add(const cli_writer *writer, const cli_chunk *chunk, ncrf_format input,
                    size_t number, ncrf_buffer *out);

#endif

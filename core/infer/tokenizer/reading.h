/* A reader's sentences, with `text` and `lines` cut by a tokenizer. Other formats pass through. */
#ifndef NCRF_INFER_TOKENIZER_READING_H
#define NCRF_INFER_TOKENIZER_READING_H

#include "infer/tokenizer/tokenizer.h"
#include "text/reader.h"

/* Set the first two members, which it borrows, and leave the rest zeroed. */
typedef struct {
    ncrf_reader *reader;
    const ncrf_tokenizer *tokenizer;

    ncrf_tokenized result;
    size_t given;     /* Of the result's sentences. */
    ncrf_buffer text; /* Lines that have been read... */
    size_t used;      /* ...of which the result covers so many bytes. */
    size_t line;      /* The last of them. */
    bool ended;
} ncrf_reading;

/* As ncrf_reader_next. In running text `line` is the last that was read, and `source` is empty. */
ncrf_status ncrf_reading_next(ncrf_reading *reading, ncrf_sentence *sentence, ncrf_error *err);
void ncrf_reading_free(ncrf_reading *reading); /* Leaves the reader open. */

#endif

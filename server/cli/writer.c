#include "cli/writer.h"

#include "text/rows.h"

typedef struct {
    const ncrf_str *tokens;
    const ncrf_tag *tags;
    size_t length;
    ncrf_str source;
} sentence;

static void add_str(ncrf_buffer *out, ncrf_str text)
{
    ncrf_buffer_add(out, text.data, text.size);
}

/* Every CoNLL-U row has a number, and printf would take longer than the tagging. */
static void add_number(ncrf_buffer *out, size_t number)
{
    char digits[sizeof "18446744073709551615"];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    ncrf_buffer_add(out, digits + at, sizeof digits - at);
}

static void add_phrase(const cli_writer *writer, ncrf_str tag, ncrf_buffer *out)
{
    switch (writer->output) {
    case CLI_OUTPUT_CONLLU:
        for (size_t column = NCRF_CONLLU_FORM + 1; column <= NCRF_CONLLU_COLUMNS; column++)
            ncrf_buffer_printf(out, "\t%s", column == writer->column ? tag.data : "_");
        ncrf_buffer_add_text(out, "\n");
        break;
    case CLI_OUTPUT_TSV:
        ncrf_buffer_printf(out, "\t%s\n", tag.data);
        break;
    case CLI_OUTPUT_JSON:
        ncrf_buffer_add_json(out, tag);
        break;
    }
}

ncrf_status cli_writer_prepare(cli_writer *writer, ncrf_error *err)
{
    ncrf_buffer phrase = {0};
    bool whole = true;
    for (size_t tag = 0; whole && tag < ncrf_tagger_tag_count(writer->tagger); tag++) {
        phrase.size = 0;
        add_phrase(writer, ncrf_tagger_tag_name(writer->tagger, (ncrf_tag)tag), &phrase);
        whole = !phrase.failed &&
                ncrf_vocab_add(&writer->phrases, (ncrf_str){phrase.data, phrase.size}) == tag;
    }
    ncrf_buffer_free(&phrase);
    return whole ? NCRF_OK : ncrf_fail_memory(err);
}

void cli_writer_free(cli_writer *writer)
{
    ncrf_vocab_free(&writer->phrases);
}

static void add_rows(const cli_writer *writer, const sentence *s, ncrf_buffer *out)
{
    for (size_t t = 0; t < s->length; t++) {
        if (writer->output == CLI_OUTPUT_CONLLU) {
            add_number(out, t + 1);
            ncrf_buffer_add_text(out, "\t");
        }
        add_str(out, s->tokens[t]);
        add_str(out, ncrf_vocab_get(&writer->phrases, s->tags[t]));
    }
    ncrf_buffer_add_text(out, "\n");
}

static void add_comments(const sentence *s, size_t number, ncrf_buffer *out)
{
    ncrf_buffer_add_text(out, "# sent_id = ");
    add_number(out, number);
    ncrf_buffer_add_text(out, "\n# text =");
    for (size_t t = 0; t < s->length; t++) {
        ncrf_buffer_add_text(out, " ");
        add_str(out, s->tokens[t]);
    }
    ncrf_buffer_add_text(out, "\n");
}

/* Copies CoNLL-U as it came, but for the tag column. The reader has checked that each token lies in
 * the FORM of a row with all its columns. */
static void add_filled_source(const cli_writer *writer, const sentence *s, ncrf_buffer *out)
{
    const char *copied = s->source.data;
    for (size_t t = 0; t < s->length; t++) {
        const char *field = s->tokens[t].data;
        for (size_t column = NCRF_CONLLU_FORM; column < writer->column; field++)
            column += *field == '\t';
        ncrf_buffer_add(out, copied, (size_t)(field - copied));
        add_str(out, ncrf_tagger_tag_name(writer->tagger, s->tags[t]));
        for (copied = field; *copied != '\t' && *copied != '\n';)
            copied++;
    }
    ncrf_buffer_add(out, copied, (size_t)(s->source.data + s->source.size - copied));
    if (s->length > 0)
        ncrf_buffer_add_text(out, "\n");
}

static void add_json(const cli_writer *writer, const sentence *s, ncrf_buffer *out)
{
    ncrf_buffer_add_text(out, "{\"tokens\":[");
    for (size_t t = 0; t < s->length; t++) {
        ncrf_buffer_add(out, ",", t > 0);
        ncrf_buffer_add_json(out, s->tokens[t]);
    }
    ncrf_buffer_add_text(out, "],\"tags\":[");
    for (size_t t = 0; t < s->length; t++) {
        ncrf_buffer_add(out, ",", t > 0);
        add_str(out, ncrf_vocab_get(&writer->phrases, s->tags[t]));
    }
    ncrf_buffer_add_text(out, "]}\n");
}

void cli_writer_add(const cli_writer *writer, const cli_chunk *chunk, ncrf_format input,
                    size_t number, ncrf_buffer *out)
{
    for (size_t i = 0; i < chunk->sentences; i++) {
        const size_t *starts = &chunk->starts.items[i];
        const size_t *source = &chunk->source_starts.items[i];
        sentence s = {.length = starts[1] - starts[0],
                      .source = {chunk->text.data + source[0], source[1] - source[0]}};
        if (s.length > 0) {
            s.tokens = chunk->tokens.items + starts[0];
            s.tags = chunk->tags.items + starts[0];
        }
        if (writer->output == CLI_OUTPUT_CONLLU && input == NCRF_FORMAT_CONLLU) {
            add_filled_source(writer, &s, out);
        } else if (s.length > 0 && writer->output == CLI_OUTPUT_JSON) {
            add_json(writer, &s, out);
        } else if (s.length > 0) {
            if (writer->output == CLI_OUTPUT_CONLLU)
                add_comments(&s, number + i, out);
            add_rows(writer, &s, out);
        }
    }
}

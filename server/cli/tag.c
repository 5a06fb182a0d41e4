/* ncrf tag: tags files or standard input. */
#include "cli/cli.h"
#include "cli/stream.h"
#include "text/rows.h"

typedef struct {
    char *model, *tag_column, *encoding;
    ncrf_format input;
    cli_output output;
    ncrf_backend backend;
    size_t threads;
} options;

static const ncrf_setting settings[] = {
    CLI_MODEL_ROW,
    CLI_ROW(input, CHOICE, .initial = "auto", .choices = NCRF_FORMAT_CHOICES, .flag = "FORMAT",
            .help = "The input's format. auto reads .conllu files as such and all else as text."),
    CLI_ROW(output, CHOICE, .initial = "conllu", .choices = CLI_OUTPUT_CHOICES, .flag = "FORMAT",
            .help = "The output's format. json is one object a line."),
    CLI_ROW(tag_column, TEXT, .flag = "COLUMN",
            .help = "The column of CoNLL-U output that takes the tags. By default the one that the "
                    "model was trained on, or else upos."),
    CLI_ENCODING_ROW,
    CLI_BACKEND_ROW,
    CLI_ROW(threads, COUNT, .initial = "0", .max = 1024, .flag = "N",
            .help = "Threads to tag on; 0 means one for each core."),
    {0},
};

static size_t trained_column(const ncrf_tagger *tagger)
{
    const char *name = cli_trained_column(tagger);
    size_t column = name ? ncrf_conllu_column(name) : 0;
    /* A number may have counted the columns of a column file. It is trusted only where CoNLL-U
     * keeps tags, so that no lemma or head is written over. */
    bool numbered = column && *name >= '0' && *name <= '9';
    if (column == 0 || (numbered && column != NCRF_CONLLU_XPOS && column != NCRF_CONLLU_FEATS))
        return NCRF_CONLLU_UPOS;
    return column;
}

static ncrf_status run(const void *values, const ncrf_text_list *files, ncrf_error *err)
{
    const options *o = values;
    size_t column = o->tag_column ? ncrf_conllu_column(o->tag_column) : 0;
    if (o->tag_column && column == 0)
        return ncrf_fail(err, NCRF_ERR_USAGE,
                         "--tag-column must be a CoNLL-U name such as upos or xpos, or a number "
                         "from 3 to 10, not \"%s\"",
                         o->tag_column);
    ncrf_tagger *tagger = NULL;
    NCRF_TRY(cli_open_model(o->model, o->backend, &tagger, err));

    cli_writer writer = {
        .tagger = tagger, .output = o->output, .column = column ? column : trained_column(tagger)};
    const ncrf_reader_options reading = {.format = o->input, .encoding = o->encoding};
    ncrf_status status = cli_writer_prepare(&writer, err);
    if (status == NCRF_OK)
        status = cli_stream(&writer, files, &reading, o->threads, err);
    cli_writer_free(&writer);
    ncrf_tagger_close(tagger);
    return status;
}

const cli_subcommand cli_tag = {
    .command = {.name = "ncrf tag",
                .synopsis = "--model MODEL [OPTION...] [FILE...]",
                .summary = "Tag files, or standard input.",
                .settings = settings,
                .max_operands = SIZE_MAX},
    .options_size = sizeof(options),
    .run = run,
};

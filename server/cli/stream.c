/* Each thread in turn reads a chunk and draws a ticket. It tags and formats the chunk on its own,
 * and writes it when its ticket is called. So memory is one chunk for each thread. */
#include "cli/stream.h"

#include <pthread.h>

#include "base/pool.h"
#include "cli/console.h"

enum {
    CHUNK_BYTES = 64 * 1024
};

typedef struct worker worker;

typedef struct {
    const cli_writer *writer;
    ncrf_reader_options reading;

    pthread_mutex_t input_lock; /* Guards this group. */
    ncrf_reader *reader;        /* NULL once it has ended or failed. */
    worker *filling;
    size_t tickets, sentences;
    ncrf_error input_error;

    pthread_mutex_t output_lock; /* Guards this group. */
    pthread_cond_t called;
    size_t turn;
    ncrf_error output_error; /* The first, after which nothing more is written. */
} stream;

struct worker {
    stream *stream;
    ncrf_work *work;
    cli_chunk chunk;
    ncrf_format format;
    size_t ticket, first_number;
    ncrf_buffer out;
};

/* Needs the input lock. */
static void draw_ticket(worker *w)
{
    stream *s = w->stream;
    w->ticket = s->tickets++;
    w->first_number = s->sentences + 1;
    s->sentences += w->chunk.sentences;
}

/* Tags the chunk, writes it in its turn and empties it. Fails if this or any earlier one has. */
static ncrf_status answer(worker *w, ncrf_error *err)
{
    stream *s = w->stream;
    ncrf_batch batch = cli_chunk_seal(&w->chunk);
    ncrf_status status = NCRF_OK;
    if (w->chunk.tokens.count > 0)
        status = ncrf_tagger_tag(s->writer->tagger, w->work, &batch, w->chunk.tags.items, err);
    if (status == NCRF_OK)
        cli_writer_add(s->writer, &w->chunk, w->format, w->first_number, &w->out);
    cli_chunk_empty(&w->chunk);

    pthread_mutex_lock(&s->output_lock);
    while (s->turn != w->ticket)
        pthread_cond_wait(&s->called, &s->output_lock);
    if (s->output_error.status == NCRF_OK &&
        (status != NCRF_OK || cli_write(&w->out, err) != NCRF_OK))
        s->output_error = *err;
    *err = s->output_error;
    s->turn++;
    pthread_cond_broadcast(&s->called);
    pthread_mutex_unlock(&s->output_lock);
    return err->status;
}

/* Runs inside ncrf_reader_next, so on the thread that holds the input lock. */
static ncrf_status answer_before_wait(void *context, ncrf_error *err)
{
    stream *s = context;
    draw_ticket(s->filling);
    return answer(s->filling, err);
}

/* Gives whether the file has more. A fault ends it, and is kept for the end. */
static bool read_chunk(worker *w)
{
    stream *s = w->stream;
    s->filling = w;
    w->format = ncrf_reader_format(s->reader);
    while (w->chunk.text.size < CHUNK_BYTES) {
        ncrf_sentence sentence;
        if (ncrf_reader_next(s->reader, &sentence, &s->input_error) != NCRF_OK ||
            sentence.source.size == 0 ||
            cli_chunk_add(&w->chunk, &sentence, &s->input_error) != NCRF_OK || sentence.length == 0)
            return false;
    }
    return true;
}

static ncrf_status work(void *context, size_t index, ncrf_error *err)
{
    (void)index;
    stream *s = context;
    worker w = {.stream = s, .work = ncrf_work_new()};
    ncrf_status status = w.work ? NCRF_OK : ncrf_fail_memory(err);
    for (bool more = true; more && status == NCRF_OK;) {
        pthread_mutex_lock(&s->input_lock);
        more = s->reader && read_chunk(&w);
        if (!more)
            s->reader = NULL;
        s->filling = NULL;
        draw_ticket(&w);
        pthread_mutex_unlock(&s->input_lock);
        status = answer(&w, err);
    }
    ncrf_buffer_free(&w.out);
    cli_chunk_free(&w.chunk);
    ncrf_work_free(w.work);
    return status;
}

static ncrf_status stream_file(stream *s, const char *path, ncrf_pool *pool, ncrf_error *err)
{
    ncrf_reader *reader = NULL;
    NCRF_TRY(ncrf_reader_open(path, &s->reading, &reader, err));
    s->reader = reader;
    ncrf_status status = ncrf_pool_run(pool, ncrf_pool_threads(pool), work, s, err);
    ncrf_reader_close(reader);
    if (status != NCRF_OK)
        return status;
    *err = s->input_error;
    return err->status;
}

ncrf_status cli_stream(const cli_writer *writer, const ncrf_text_list *files,
                       const ncrf_reader_options *reading, size_t threads, ncrf_error *err)
{
    ncrf_pool *pool = NULL;
    NCRF_TRY(ncrf_pool_new(threads, &pool, err));
    stream s = {.writer = writer,
                .reading = *reading,
                .input_lock = PTHREAD_MUTEX_INITIALIZER,
                .output_lock = PTHREAD_MUTEX_INITIALIZER,
                .called = PTHREAD_COND_INITIALIZER};
    s.reading.before_wait = answer_before_wait;
    s.reading.context = &s;
    ncrf_status status = files->count == 0 ? stream_file(&s, "-", pool, err) : NCRF_OK;
    for (size_t i = 0; i < files->count && status == NCRF_OK; i++)
        status = stream_file(&s, files->items[i], pool, err);
    ncrf_pool_free(pool);
    return status;
}

/* POST /v1/tag and /v2 inference: the steps from a body to a reply, and the memory and time that
 * they may take. */
#include <stdlib.h>
#include <strings.h>

#include "daemon/routes/inference.h"
#include "daemon/routes/routes.h"
#include "daemon/routes/tag_request.h"

enum {
    /* Bytes of memory for each byte of the body. */
    TREE_RATIO = 48, /* The densest valid tree: a list of empty sentences. */
    CUT_RATIO = 112, /* The tokenizer's results and scratch, with a word in every byte. */
    RULES_RATIO = 8, /* Constraints. */
    TEXT_RATIO = 6,  /* A control byte of plain text comes back as "\u0001". */

    /* The same, for each byte of max_body. */
    LARGEST_TREE_RATIO = 32, /* max_sentences keeps a large valid body within this. */
    LARGEST_CUT_RATIO = 64,  /* The limit on words keeps it within this. */
    LARGEST_RATIO = 48,      /* All that comes after the cut. */
    SPARE_MEMORY = 512 * 1024,
    BYTES_PER_WORD = 128, /* Of that last limit, for each word that text may be cut into. */

    /* What work costs. */
    KERNEL_SPEED = 16,   /* A back end's steps, for one of the lattice. */
    STEPS_PER_BYTE = 64, /* The lattice's steps, for one byte of a plain request. */
    BYTES_PER_PATH = 8   /* Such bytes, for writing one of the n best paths. */
};

typedef struct {
    ncrf_served *model;
    ncrf_output output;
    ncrf_constraints constraints;
    ncrf_annotation annotation;
    ncrf_inference inference;
} tagging;

static size_t largest_body(const ncrf_exchange *exchange)
{
    return ncrf_max(exchange->service->options->max_body, SPARE_MEMORY);
}

static size_t memory_limit(const ncrf_exchange *exchange)
{
    return LARGEST_RATIO * largest_body(exchange);
}

static size_t parse_memory(const ncrf_exchange *exchange)
{
    return ncrf_min(TREE_RATIO * exchange->body.size + SPARE_MEMORY,
                    LARGEST_TREE_RATIO * largest_body(exchange));
}

static size_t estimate_memory(const ncrf_exchange *exchange)
{
    return ncrf_min(CUT_RATIO * exchange->body.size + SPARE_MEMORY,
                    LARGEST_CUT_RATIO * largest_body(exchange));
}

static ncrf_status count_steps(const ncrf_exchange *exchange, const tagging *state, bool plain,
                               size_t *steps, ncrf_error *err)
{
    const size_t tokens = ncrf_annotation_tokens(&state->annotation);
    const size_t tags = ncrf_tagger_tag_count(state->model->tagger);
    const size_t nbest = state->annotation.nbest;
    const size_t limit = exchange->service->options->max_lattice_steps;
    *steps = tokens * tags * (tags + nbest) / (plain ? KERNEL_SPEED : 1);
    if (*steps <= limit)
        return NCRF_OK;
    return ncrf_fail(err, NCRF_ERR_LIMIT,
                     "%zu tokens, %zu tags and an nbest of %zu take %zu steps, and "
                     "max_lattice_steps is %zu; send it in parts",
                     tokens, tags, nbest, *steps, limit);
}

/* Each worker may have a sentence in its lattice, so the longest counts once for each of them. */
static size_t lattice_memory(const ncrf_exchange *exchange, const ncrf_annotation *annotation)
{
    const size_t *starts = annotation->batch.starts;
    size_t longest = 0;
    for (size_t s = 0; s < annotation->batch.sentences; s++)
        longest = ncrf_max(longest, starts[s + 1] - starts[s]);
    const size_t workers = exchange->service->options->threads + 1;
    return ncrf_min(workers * longest, ncrf_annotation_tokens(annotation)) *
           ncrf_annotation_lattice_bytes(annotation);
}

static ncrf_status count_memory(ncrf_exchange *exchange, const tagging *state, bool refines,
                                ncrf_error *err)
{
    const ncrf_annotation *annotation = &state->annotation;
    const size_t rules = ncrf_constraints_any(&state->constraints) ? RULES_RATIO : 0;
    const size_t markup = ncrf_writer_bound(&state->model->writer, annotation, state->output);
    const size_t reply = exchange->reply.inference ? ncrf_inference_bound(exchange, markup)
                                                   : TEXT_RATIO * exchange->body.size + markup;
    const size_t lattice = refines ? lattice_memory(exchange, annotation) : 0;
    ncrf_job *job = &exchange->job;
    job->held = ncrf_annotation_bytes(annotation) + rules * exchange->body.size;
    job->memory = job->held + ncrf_max(lattice, reply);
    if (job->memory <= memory_limit(exchange))
        return NCRF_OK;
    return ncrf_fail(err, NCRF_ERR_LIMIT,
                     "the work on %zu tokens and the reply could pass the limit of %zu bytes of "
                     "memory, which is %d times max_body; send them in parts%s",
                     ncrf_annotation_tokens(annotation), memory_limit(exchange), LARGEST_RATIO,
                     annotation->nbest ? ", or lower nbest" : "");
}

static ncrf_status fill_job(ncrf_exchange *exchange, tagging *state, ncrf_error *err)
{
    ncrf_annotation *annotation = &state->annotation;
    const bool refines = annotation->nbest > 0 || ncrf_constraints_any(&state->constraints);
    size_t steps = 0;
    NCRF_TRY(count_steps(exchange, state, !refines && !annotation->wants_confidence, &steps, err));
    NCRF_TRY(count_memory(exchange, state, refines, err));
    NCRF_TRY(ncrf_constraints_check_count(&state->constraints, annotation->batch.sentences, err));
    NCRF_TRY(ncrf_annotation_plan(annotation, &state->constraints, err));
    ncrf_job *job = &exchange->job;
    const size_t paths = annotation->nbest * annotation->batch.sentences;
    job->size = ncrf_max(job->size, steps / STEPS_PER_BYTE + paths * BYTES_PER_PATH);
    job->model = state->model;
    job->batch = annotation->batch;
    job->tags = annotation->tags.items;
    job->confidence = annotation->confidence.items;
    job->refined = refines ? annotation : NULL;
    return NCRF_OK;
}

static ncrf_status cut_request(ncrf_exchange *exchange, tagging *state, ncrf_tag_request *request,
                               ncrf_error *err)
{
    const ncrf_request_reader *fields = &request->fields;
    const char *encoding = ncrf_exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return ncrf_fail(err, NCRF_ERR_INPUT, "the body is compressed; send it as it is");
    if (exchange->reply.inference)
        NCRF_TRY(ncrf_inference_read(&state->inference, &request->fields, exchange,
                                     parse_memory(exchange), err));
    else
        NCRF_TRY(ncrf_tag_request_read(request, exchange, parse_memory(exchange), err));
    NCRF_TRY(ncrf_choose_model(exchange->service, fields->model, &state->model, err));
    NCRF_TRY(ncrf_check_version(exchange, state->model, err));
    const ncrf_tagger *tagger = state->model->tagger;
    state->output = fields->wants_conllu ? NCRF_OUTPUT_CONLLU : NCRF_OUTPUT_JSON;
    NCRF_TRY(ncrf_constraints_build(&state->constraints, &ncrf_tagger_compiled(tagger)->tags,
                                    &fields->request, err));
    state->annotation.tokenized.max_words = memory_limit(exchange) / BYTES_PER_WORD;
    ncrf_status status = ncrf_annotation_cut(&state->annotation, tagger, &fields->request, err);
    ncrf_annotation_trim(&state->annotation);
    if (status == NCRF_ERR_LIMIT)
        return ncrf_fail(err, status,
                         "the text has more than %zu words, the limit that max_body sets; send it "
                         "in parts",
                         state->annotation.tokenized.max_words);
    return status;
}

static ncrf_status read_request(ncrf_exchange *exchange, ncrf_error *err)
{
    tagging *state = exchange->state = malloc(sizeof *state);
    if (!state)
        return ncrf_fail_memory(err);
    *state = (tagging){0};
    ncrf_tag_request request = {0};
    ncrf_status status = cut_request(exchange, state, &request, err);
    ncrf_tag_request_free(&request);
    return status == NCRF_OK ? fill_job(exchange, state, err) : status;
}

static void prepare(ncrf_exchange *exchange)
{
    if (read_request(exchange, &exchange->job.err) != NCRF_OK)
        ncrf_reply_error(&exchange->reply, &exchange->job.err);
}

static void write_json(const tagging *state, ncrf_buffer *out)
{
    const ncrf_annotation *annotation = &state->annotation;
    /* Room for a usual reply, so that the buffer seldom has to grow. */
    (void)ncrf_buffer_room(out, 400 + 20 * ncrf_annotation_tokens(annotation) +
                                    32 * annotation->batch.sentences);
    ncrf_buffer_add_text(out, "{");
    ncrf_buffer_add(out, state->model->identity.data, state->model->identity.size);
    ncrf_buffer_add_text(out, ",\"sentences\":[");
    for (size_t s = 0; s < annotation->batch.sentences && !out->failed; s++) {
        ncrf_buffer_add(out, ",", s > 0);
        ncrf_write_json(&state->model->writer, annotation, s, out);
    }
    ncrf_buffer_add_text(out, "]}\n");
}

static void finish(ncrf_exchange *exchange)
{
    const tagging *state = exchange->state;
    if (exchange->reply.inference) {
        ncrf_inference_write(&state->inference, state->model, &state->annotation, &exchange->reply);
        return;
    }
    if (state->output == NCRF_OUTPUT_JSON) {
        write_json(state, ncrf_reply_begin(&exchange->reply, NCRF_JSON_TYPE));
        return;
    }
    ncrf_buffer *out = ncrf_reply_begin(&exchange->reply, "text/plain; charset=utf-8");
    for (size_t s = 0; s < state->annotation.batch.sentences && !out->failed; s++)
        ncrf_write_conllu(&state->model->writer, &state->annotation, s, out);
}

static void free_state(void *context)
{
    tagging *state = context;
    ncrf_annotation_release(&state->annotation);
    ncrf_constraints_free(&state->constraints);
    ncrf_registry_release(state->model);
    free(state);
}

const ncrf_route_steps ncrf_route_tag = {
    .memory = estimate_memory, .prepare = prepare, .finish = finish, .free_state = free_state};

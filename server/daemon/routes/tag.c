/* POST /v1/tag: the steps from a body to a reply, and the memory that they may take. */
#include <stdlib.h>
#include <strings.h>

#include "daemon/routes/routes.h"
#include "daemon/routes/tag_reply.h"

/* Bytes of memory for each byte of JSON. */
enum {
    TREE_RATIO = 48,    /* The densest valid tree: a list of empty sentences. */
    TOKENS_RATIO = 8,   /* The batch, with a token in every two bytes. */
    LARGEST_RATIO = 32, /* Of max_body. max_sentences keeps a large valid body within this. */
    SPARE_MEMORY = 512 * 1024
};

typedef struct {
    ncrf_tag_request request;
    ncrf_served *model;
    ncrf_tag *tags;
} tagging;

static size_t memory_limit(const ncrf_exchange *exchange)
{
    return LARGEST_RATIO * ncrf_max(exchange->service->options->max_body, SPARE_MEMORY);
}

static size_t parse_memory(const ncrf_exchange *exchange)
{
    return ncrf_min(TREE_RATIO * exchange->body.size + SPARE_MEMORY, memory_limit(exchange));
}

static size_t estimate_memory(const ncrf_exchange *exchange)
{
    return parse_memory(exchange) + TOKENS_RATIO * exchange->body.size;
}

static ncrf_status fill_job(ncrf_exchange *exchange, tagging *state, ncrf_error *err)
{
    const ncrf_tag_request *request = &state->request;
    ncrf_job *job = &exchange->job;
    size_t reply_size = ncrf_tag_reply_bound(request, exchange->body.size, state->model);
    if (reply_size > memory_limit(exchange))
        return ncrf_fail(err, NCRF_ERR_LIMIT,
                         "the reply to %zu tokens could pass the limit of %zu bytes; send them in "
                         "parts",
                         request->tokens.count, memory_limit(exchange));
    state->tags = calloc(request->tokens.count + 1, sizeof *state->tags);
    if (!state->tags)
        return ncrf_fail_memory(err);
    job->model = state->model;
    job->batch = ncrf_tag_request_batch(request);
    job->tags = state->tags;
    job->memory = reply_size + request->tokens.count * (sizeof(ncrf_str) + sizeof(ncrf_tag)) +
                  request->sentences * (sizeof(size_t) + sizeof(char *));
    return NCRF_OK;
}

static ncrf_status read_request(ncrf_exchange *exchange, ncrf_error *err)
{
    tagging *state = exchange->state = calloc(1, sizeof *state);
    if (!state)
        return ncrf_fail_memory(err);
    ncrf_tag_limits limits = {exchange->service->options->max_sentences, parse_memory(exchange)};
    NCRF_TRY(ncrf_tag_request_read(&state->request, &exchange->body, limits, err));
    NCRF_TRY(ncrf_choose_model(exchange->service, state->request.model, &state->model, err));
    return fill_job(exchange, state, err);
}

static void prepare(ncrf_exchange *exchange)
{
    const char *type = ncrf_exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (type && strncasecmp(type, "text/plain", strlen("text/plain")) == 0)
        ncrf_reply_problem(&exchange->reply, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                           "a text/plain body cannot be tagged; send application/json");
    else if (read_request(exchange, &exchange->job.err) != NCRF_OK)
        ncrf_reply_error(&exchange->reply, &exchange->job.err);
}

static void finish(ncrf_exchange *exchange)
{
    const tagging *state = exchange->state;
    ncrf_buffer *out = ncrf_reply_begin(&exchange->reply, NCRF_JSON_TYPE);
    ncrf_tag_reply_write(out, &state->request, state->model, state->tags);
}

static void free_state(void *context)
{
    tagging *state = context;
    ncrf_tag_request_free(&state->request);
    ncrf_registry_release(state->model);
    free(state->tags);
    free(state);
}

const ncrf_route_steps ncrf_route_tag = {
    .memory = estimate_memory, .prepare = prepare, .finish = finish, .free_state = free_state};

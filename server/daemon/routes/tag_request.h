/* The body of POST /v1/tag, read into a batch. */
#ifndef NCRF_DAEMON_ROUTES_TAG_REQUEST_H
#define NCRF_DAEMON_ROUTES_TAG_REQUEST_H

#include "base/buffer.h"
#include "text/split.h"

/* Starts zeroed. Its strings lie in the body that it was read from. */
typedef struct {
    ncrf_str model; /* data is NULL if the request names none. */
    ncrf_str_list tokens;
    size_t sentences;
    size_t *starts;       /* As in ncrf_batch. */
    const char **sources; /* Where each sentence's string starts; NULL for a token array. */
    bool has_strings;
} ncrf_tag_request;

typedef struct {
    size_t sentences, parse_memory;
} ncrf_tag_limits;

/* Overwrites the body with the request's strings, which take no more room than their JSON did, so
 * that nothing of the JSON tree need be kept. The caller frees `request` whatever the result. */
ncrf_status ncrf_tag_request_read(ncrf_tag_request *request, ncrf_buffer *body,
                                  ncrf_tag_limits limits, ncrf_error *err);
void ncrf_tag_request_free(ncrf_tag_request *request);

static inline ncrf_batch ncrf_tag_request_batch(const ncrf_tag_request *request)
{
    return (ncrf_batch){request->tokens.items, request->starts, request->sentences};
}

#endif

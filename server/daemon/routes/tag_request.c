#include "daemon/routes/tag_request.h"

#include <stdlib.h>

#include "daemon/json.h"

#define EXAMPLE "{\"sentences\": [[\"Dogs\", \"bark\", \".\"]]}"

enum {
    SHOWN_NAME = 64 /* Bytes of an unknown field's name that a message repeats. */
};

typedef struct {
    ncrf_tag_request *request;
    size_t max_sentences;
    char *strings; /* Where the next one goes. */
} reader;

static ncrf_str keep_string(reader *self, const json_t *string)
{
    ncrf_str kept = {self->strings, json_string_length(string)};
    self->strings = mempcpy(self->strings, json_string_value(string), kept.size);
    return kept;
}

static ncrf_status read_tokens(reader *self, const json_t *array, size_t sentence, ncrf_error *err)
{
    ncrf_tag_request *request = self->request;
    size_t count = json_array_size(array);
    if (!NCRF_RESERVE(request->tokens, request->tokens.count + count))
        return ncrf_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const json_t *token = json_array_get(array, i);
        if (!json_is_string(token))
            return ncrf_fail(err, NCRF_ERR_INPUT, "sentences[%zu][%zu] must be a string, not %s",
                             sentence, i, ncrf_json_kind(token));
        request->tokens.items[request->tokens.count++] = keep_string(self, token);
    }
    return NCRF_OK;
}

static ncrf_status read_sentence(reader *self, const json_t *value, size_t index, ncrf_error *err)
{
    if (json_is_array(value))
        return read_tokens(self, value, index, err);
    if (!json_is_string(value))
        return ncrf_fail(err, NCRF_ERR_INPUT,
                         "sentences[%zu] must be an array of tokens or a string, not %s", index,
                         ncrf_json_kind(value));
    ncrf_str text = keep_string(self, value);
    self->request->sources[index] = text.data;
    self->request->has_strings = true;
    return ncrf_split_text(text, &self->request->tokens) ? NCRF_OK : ncrf_fail_memory(err);
}

static ncrf_status read_sentences(reader *self, const json_t *value, ncrf_error *err)
{
    ncrf_tag_request *request = self->request;
    if (!json_is_array(value))
        return ncrf_fail(err, NCRF_ERR_INPUT, "\"sentences\" must be an array, not %s",
                         ncrf_json_kind(value));
    request->sentences = json_array_size(value);
    if (request->sentences > self->max_sentences)
        return ncrf_fail(
            err, NCRF_ERR_LIMIT,
            "the request has %zu sentences, and max_sentences is %zu; send it in parts",
            request->sentences, self->max_sentences);
    request->starts = calloc(request->sentences + 1, sizeof *request->starts);
    request->sources = (const char **)calloc(request->sentences + 1, sizeof *request->sources);
    if (!request->starts || !request->sources)
        return ncrf_fail_memory(err);
    for (size_t i = 0; i < request->sentences; i++) {
        NCRF_TRY(read_sentence(self, json_array_get(value, i), i, err));
        request->starts[i + 1] = request->tokens.count;
    }
    return NCRF_OK;
}

static ncrf_status read_model(reader *self, const json_t *value, ncrf_error *err)
{
    if (!json_is_string(value))
        return ncrf_fail(err, NCRF_ERR_INPUT, "\"model\" must be a string, not %s",
                         ncrf_json_kind(value));
    self->request->model = keep_string(self, value);
    return NCRF_OK;
}

static const struct {
    const char *name;
    ncrf_status (*read)(reader *self, const json_t *value, ncrf_error *err);
} fields[] = {
    {"sentences", read_sentences},
    {"model", read_model},
};

static ncrf_status read_field(reader *self, const char *name, const json_t *value, ncrf_error *err)
{
    for (size_t i = 0; i < NCRF_COUNT(fields); i++)
        if (strcmp(name, fields[i].name) == 0)
            return fields[i].read(self, value, err);
    ncrf_str shown = ncrf_str_head(ncrf_str_of(name), SHOWN_NAME);
    ncrf_error_set(err, NCRF_ERR_INPUT, "unknown field \"%.*s\"; the fields are", (int)shown.size,
                   shown.data);
    for (size_t i = 0; i < NCRF_COUNT(fields); i++)
        ncrf_error_set(err, NCRF_ERR_INPUT, "%s%s %s", err->message, i ? "," : ":", fields[i].name);
    return NCRF_ERR_INPUT;
}

static ncrf_status read_object(json_t *root, void *context, ncrf_error *err)
{
    reader *self = context;
    if (!json_is_object(root))
        return ncrf_fail(err, NCRF_ERR_INPUT, "the body must be an object such as %s, not %s",
                         EXAMPLE, ncrf_json_kind(root));
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at))
        NCRF_TRY(read_field(self, json_object_iter_key(at), json_object_iter_value(at), err));
    if (!self->request->starts)
        return ncrf_fail(err, NCRF_ERR_INPUT, "the body needs \"sentences\", as in %s", EXAMPLE);
    return NCRF_OK;
}

ncrf_status ncrf_tag_request_read(ncrf_tag_request *request, ncrf_buffer *body,
                                  ncrf_tag_limits limits, ncrf_error *err)
{
    reader self = {request, limits.sentences, body->data};
    return ncrf_json_read((ncrf_str){body->data, body->size}, limits.parse_memory, read_object,
                          &self, err);
}

void ncrf_tag_request_free(ncrf_tag_request *request)
{
    free(request->tokens.items);
    free(request->starts);
    free((void *)request->sources);
}

/* jansson's lexer collects each token in one buffer, and does not notice when that fails to grow:
 * it goes on to abort, or to read past the end. Allocator hooks could step in, but they belong to
 * the program that we are part of. So we have it parse ["   ", TEXT], where the blank string
 * outgrows any token of the text. The buffer never shrinks, so it now grows only among the blanks,
 * and there we can end the input if it has failed. */
#include "base/json.h"

#include <errno.h>

#include "base/log.h"

enum {
    OPENING,
    BLANKS,
    COMMA,
    TEXT,
    CLOSING,
    PARTS
};

typedef struct {
    ncrf_str parts[PARTS]; /* What is left of each. The blanks have no data. */
    size_t at;
} input;

/* No token spans lines. The buffer doubles, so a power of two puts its last growth among the
 * blanks, and not at the quote that ends them. */
static size_t blanks_for(ncrf_str text)
{
    size_t blanks = 16;
    for (size_t i = 0, line = 0; i < text.size; i++) {
        line = text.data[i] == '\n' ? 0 : line + 1;
        if (line > blanks)
            blanks *= 2;
    }
    return blanks;
}

static size_t feed(void *buffer, size_t room, void *context)
{
    input *in = context;
    while (in->at < CLOSING && in->parts[in->at].size == 0)
        in->at++;
    if (in->at == COMMA && errno == ENOMEM)
        return 0;
    ncrf_str *part = &in->parts[in->at];
    const size_t size = ncrf_min(room, part->size);
    if (in->at == BLANKS) {
        memset(buffer, ' ', size);
    } else {
        memcpy(buffer, part->data, size);
        part->data += size;
    }
    part->size -= size;
    return size;
}

/* Tells the fault as it stands in the text alone, which began after `skipped` bytes. */
static ncrf_status blame(const char *path, json_error_t *fault, size_t skipped, size_t size,
                         ncrf_error *err)
{
    const char *cause = fault->text;
    int column = fault->column - (fault->line == 1 ? (int)skipped : 0);
    if ((size_t)fault->position > skipped + size) {
        cause = "it ends too soon, or with a stray bracket";
        column--;
    } else if (strstr(cause, "']' expected") == cause) {
        cause = "a comma is missing, or text follows the end";
    }
    ncrf_scrub(fault->text);
    if (path)
        return ncrf_fail(err, NCRF_ERR_INPUT, "%s:%d: not valid JSON at column %d: %s", path,
                         fault->line, column, cause);
    return ncrf_fail(err, NCRF_ERR_INPUT, "not valid JSON at line %d, column %d: %s", fault->line,
                     column, cause);
}

ncrf_status ncrf_json_load_file(const char *path, ncrf_str text, size_t flags, json_t **out,
                                ncrf_error *err)
{
    *out = NULL;
    const size_t blanks = blanks_for(text);
    input in = {.parts = {{"[\"", 2}, {NULL, blanks}, {"\",", 2}, text, {"]", 1}}};
    json_error_t fault;
    errno = 0; /* Its own report of a failed allocation is a syntax error, or nothing. */
    json_t *pair = json_load_callback(feed, &in, flags, &fault);
    if (!pair)
        return errno == ENOMEM ? ncrf_fail_memory(err)
                               : blame(path, &fault, blanks + 4, text.size, err);
    if (json_array_size(pair) == 2)
        *out = json_incref(json_array_get(pair, 1));
    json_decref(pair);
    return *out ? NCRF_OK
                : ncrf_fail(err, NCRF_ERR_INPUT, "%s%snot valid JSON: it has several values",
                            path ? path : "", path ? ": " : "");
}

ncrf_status ncrf_json_load(ncrf_str text, size_t flags, json_t **out, ncrf_error *err)
{
    return ncrf_json_load_file(NULL, text, flags, out, err);
}

/* jansson overlooks a failure to print a key, so the buffer keeps the record. */
static int add_text(const char *bytes, size_t size, void *buffer)
{
    ncrf_buffer_add(buffer, bytes, size);
    return 0;
}

void ncrf_json_dump(const json_t *value, size_t flags, ncrf_buffer *out)
{
    if (json_dump_callback(value, add_text, out, flags | JSON_ENCODE_ANY) != 0)
        out->failed = true;
}

bool ncrf_json_add_missing(json_t *object, json_t *other)
{
    for (void *at = json_object_iter(other); at; at = json_object_iter_next(other, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_object_get(object, key) &&
            json_object_set(object, key, json_object_iter_value(at)) != 0)
            return false;
    }
    return true;
}

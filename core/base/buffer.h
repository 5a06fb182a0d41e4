/* Bytes that grow at the end. */
#ifndef NCRF_BASE_BUFFER_H
#define NCRF_BASE_BUFFER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/str.h"

/* Starts zeroed. `failed` stays set once memory runs out, so a writer checks it once, at the end.
 * The data does not end in NUL. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} ncrf_buffer;

/* Room for `extra` bytes at the end, or NULL. The caller adds what it writes to `size`. */
static inline char *ncrf_buffer_room(ncrf_buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->size &&
        !ncrf_grow(&buffer->data, &buffer->capacity, buffer->size + extra + 1, 1)) {
        buffer->failed = true;
        return NULL;
    }
    return buffer->data + buffer->size;
}

static inline void ncrf_buffer_add(ncrf_buffer *buffer, const void *bytes, size_t size)
{
    char *room = ncrf_buffer_room(buffer, size);
    if (room && size) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
}

static inline void ncrf_buffer_add_text(ncrf_buffer *buffer, const char *text)
{
    ncrf_buffer_add(buffer, text, strlen(text));
}

void ncrf_buffer_printf(ncrf_buffer *buffer, const char *pattern, ...) NCRF_PRINTF(2, 3);

/* Adds valid UTF-8 as a JSON string, quotes included. Replies are mostly tokens and tags, and
 * building a jansson tree of them costs several times the tagging. */
void ncrf_buffer_add_json(ncrf_buffer *buffer, ncrf_str text);

/* Leaves the buffer zeroed. */
void ncrf_buffer_free(ncrf_buffer *buffer);

#endif

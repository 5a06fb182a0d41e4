#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void ncrf_buffer_printf(ncrf_buffer *buffer, const char *pattern, ...)
{
    va_list args;
    va_start(args, pattern);
    char *text = NULL;
    int size = vasprintf(&text, pattern, args);
    va_end(args);
    if (size < 0) {
        buffer->failed = true;
        return;
    }
    ncrf_buffer_add(buffer, text, (size_t)size);
    free(text);
}

void ncrf_buffer_add_json(ncrf_buffer *buffer, ncrf_str text)
{
    static const char hex[] = "0123456789abcdef";
    char *out = ncrf_buffer_room(buffer, text.size * (sizeof "\\u0000" - 1) + 2);
    if (!out)
        return;
    *out++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ') {
            const char escape[] = {'\\', 'u', '0', '0', hex[byte >> 4U], hex[byte & 15U]};
            out = mempcpy(out, escape, sizeof escape);
            continue;
        }
        if (byte == '"' || byte == '\\')
            *out++ = '\\';
        *out++ = (char)byte;
    }
    *out++ = '"';
    buffer->size = (size_t)(out - buffer->data);
}

void ncrf_buffer_free(ncrf_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ncrf_buffer){0};
}

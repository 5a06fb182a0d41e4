#include "cli/console.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <utf8proc.h>

#include "base/json.h"

enum {
    JSON_DIGITS = 10
};

void cli_escape(ncrf_buffer *out, ncrf_str text, bool layout)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data;
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.size - at), &code);
        bool kept = layout && (code == '\t' || code == '\n');
        if (size > 0 && (kept || utf8proc_category(code) != UTF8PROC_CATEGORY_CC)) {
            ncrf_buffer_add(out, bytes + at, (size_t)size);
            at += (size_t)size;
        } else {
            ncrf_buffer_printf(out, "\\x%02X", bytes[at++]);
        }
    }
}

void cli_say(const char *pattern, ...)
{
    char text[2 * sizeof(ncrf_error)] = "";
    va_list args;
    va_start(args, pattern);
    (void)vsnprintf(text, sizeof text, pattern, args);
    va_end(args);
    ncrf_buffer line = {0};
    cli_escape(&line, ncrf_str_of(text), false);
    ncrf_buffer_add(&line, "\n", sizeof "\n");
    (void)fputs(line.failed ? "ncrf: out of memory\n" : line.data, stderr);
    ncrf_buffer_free(&line);
}

static ncrf_status write_all(const ncrf_buffer *text, ncrf_error *err)
{
    if (text->failed)
        return ncrf_fail_memory(err);
    for (size_t at = 0; at < text->size;) {
        ssize_t written = write(STDOUT_FILENO, text->data + at, text->size - at);
        if (written >= 0)
            at += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno == EPIPE)
            return ncrf_fail(err, NCRF_ERR_IO, "%s", "");
        else if (errno != EINTR)
            return ncrf_fail_errno(err, "cannot write to standard output");
    }
    return NCRF_OK;
}

ncrf_status cli_write(ncrf_buffer *text, ncrf_error *err)
{
    ncrf_buffer escaped = {.failed = text->failed};
    bool terminal = isatty(STDOUT_FILENO);
    if (terminal)
        cli_escape(&escaped, (ncrf_str){text->data, text->size}, true);
    ncrf_status status = write_all(terminal ? &escaped : text, err);
    ncrf_buffer_free(&escaped);
    text->size = 0;
    return status;
}

void cli_add_json(ncrf_buffer *out, const json_t *value)
{
    ncrf_json_dump(value, JSON_REAL_PRECISION(JSON_DIGITS), out);
    ncrf_buffer_add_text(out, "\n");
}

void cli_add_padded(ncrf_buffer *out, const char *text, size_t width)
{
    ncrf_buffer_add_text(out, text);
    for (; *text && width > 0; text++)
        width -= !ncrf_utf8_continues(*text);
    ncrf_buffer_printf(out, "%*s", (int)width, "");
}

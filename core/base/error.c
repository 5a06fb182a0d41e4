#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/str.h"

NCRF_PRINTF(2, 0) static void format_message(ncrf_error *err, const char *pattern, va_list args)
{
    /* One byte more than fits shows whether the cut falls inside a character. */
    char text[sizeof err->message + 1] = "";
    (void)vsnprintf(text, sizeof text, pattern, args);
    ncrf_str kept = ncrf_str_head(ncrf_str_of(text), sizeof err->message - 1);
    memcpy(err->message, kept.data, kept.size);
    err->message[kept.size] = '\0';
}

void ncrf_error_set(ncrf_error *err, ncrf_status status, const char *pattern, ...)
{
    va_list args;
    va_start(args, pattern);
    format_message(err, pattern, args);
    va_end(args);
    err->status = status;
}

void ncrf_error_set_errno(ncrf_error *err, const char *pattern, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, pattern);
    format_message(err, pattern, args);
    va_end(args);

    ncrf_status status = NCRF_ERR_IO;
    if (cause == ENOENT)
        status = NCRF_ERR_NOT_FOUND;
    else if (cause == ENOMEM)
        status = NCRF_ERR_MEMORY;
    char text[128];
    ncrf_error_set(err, status, "%s: %s", err->message, strerror_r(cause, text, sizeof text));
}

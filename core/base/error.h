/* Filling and passing on an ncrf_error. */
#ifndef NCRF_BASE_ERROR_H
#define NCRF_BASE_ERROR_H

#include "ncrf/ncrf.h"

#define NCRF_PRINTF(pattern, first) __attribute__((format(printf, pattern, first)))

/* A message that is too long is cut between characters. Arguments may point into err->message,
 * which is how a caller puts its own context in front. */
void ncrf_error_set(ncrf_error *err, ncrf_status status, const char *pattern, ...)
    NCRF_PRINTF(3, 4);
/* Appends ": " and errno's text. A missing file is NCRF_ERR_NOT_FOUND, most else NCRF_ERR_IO. */
void ncrf_error_set_errno(ncrf_error *err, const char *pattern, ...) NCRF_PRINTF(2, 3);

/* Lets the static analyzer see that a filled error is never NCRF_OK. */
static inline ncrf_status ncrf_failure(const ncrf_error *err)
{
    return err->status == NCRF_OK ? NCRF_ERR_IO : err->status;
}

/* Each of these fills err and gives its status: `return ncrf_fail(err, ...)`. */
#define ncrf_fail(err, ...) (ncrf_error_set((err), __VA_ARGS__), ncrf_failure(err))
#define ncrf_fail_errno(err, ...) (ncrf_error_set_errno((err), __VA_ARGS__), ncrf_failure(err))
#define ncrf_fail_memory(err) ncrf_fail((err), NCRF_ERR_MEMORY, "out of memory")

/* Returns the status of a failed call, so it belongs in functions that hold nothing to free. */
#define NCRF_TRY(call)                                                                             \
    do {                                                                                           \
        ncrf_status tried_ = (call);                                                               \
        if (tried_ != NCRF_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

#endif

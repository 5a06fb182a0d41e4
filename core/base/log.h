/* Structured logs: one JSON object a line. */
#ifndef NCRF_BASE_LOG_H
#define NCRF_BASE_LOG_H

#include "base/error.h"

#define NCRF_LOG_CHOICES "debug|info|warning|error"
typedef enum {
    NCRF_LOG_DEBUG,
    NCRF_LOG_INFO,
    NCRF_LOG_WARNING,
    NCRF_LOG_ERROR
} ncrf_log_level;

typedef struct ncrf_log ncrf_log; /* Threads may share it. */

/* Writes events of `level` and above to `fd`, which stays the caller's. The program must ignore
 * SIGPIPE. */
ncrf_status ncrf_log_new(int fd, ncrf_log_level level, ncrf_log **out, ncrf_error *err);
void ncrf_log_free(ncrf_log *log); /* Accepts NULL. */

/* A member of a line: `text` if that is set, or else `number`. */
typedef struct {
    const char *key, *text;
    double number;
} ncrf_log_field;

#define NCRF_LOG_TEXT(name, value) ((ncrf_log_field){.key = (name), .text = (value)})
#define NCRF_LOG_NUMBER(name, value) ((ncrf_log_field){.key = (name), .number = (double)(value)})

/* Writes {"time","level","event",fields...}; `fields` ends with a NULL key. A line that the reader
 * is not ready for is dropped and counted, so a stuck log collector holds up no caller. */
void ncrf_log_write(ncrf_log *log, ncrf_log_level level, const char *event,
                    const ncrf_log_field *fields);
#define NCRF_LOG(log, level, event, ...)                                                           \
    ncrf_log_write((log), NCRF_LOG_##level, (event), (const ncrf_log_field[]){__VA_ARGS__, {0}})

size_t ncrf_log_dropped(const ncrf_log *log);

/* Puts `?` in place of control characters and of bytes that are not UTF-8, which a message may
 * have taken from a path or a library. What remains is safe in JSON and on a terminal. */
void ncrf_scrub(char *text);

#endif

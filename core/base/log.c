#include "base/log.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

#include "base/buffer.h"

enum {
    MAX_TEXT = 1024 /* Keeps a line within what a pipe takes in one piece. */
};

struct ncrf_log {
    int fd;
    ncrf_log_level level;
    pthread_mutex_t lock; /* Holds the room that poll found until the line is in it. */
    bool torn;            /* A full disk took only part of the last line. */
    atomic_size_t dropped;
};

ncrf_status ncrf_log_new(int fd, ncrf_log_level level, ncrf_log **out, ncrf_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return ncrf_fail_memory(err);
    **out = (ncrf_log){.fd = fd, .level = level, .lock = PTHREAD_MUTEX_INITIALIZER};
    return NCRF_OK;
}

void ncrf_log_free(ncrf_log *log)
{
    free(log);
}

void ncrf_scrub(char *text)
{
    const char *end = text + strlen(text);
    while (text < end) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &point);
        if (size > 0 && utf8proc_category(point) != UTF8PROC_CATEGORY_CC)
            text += size;
        else
            *text++ = '?';
    }
}

static void add_time(ncrf_buffer *line)
{
    struct timespec now = {0};
    struct tm parts = {0};
    char text[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &parts);
    (void)strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    ncrf_buffer_printf(line, "\"time\":\"%s.%03ldZ\"", text, now.tv_nsec / 1000000);
}

static void add_field(ncrf_buffer *line, ncrf_log_field field)
{
    ncrf_buffer_printf(line, ",\"%s\":", field.key);
    if (field.text) {
        char text[MAX_TEXT];
        (void)snprintf(text, sizeof text, "%s", field.text);
        ncrf_scrub(text);
        ncrf_buffer_add_json(line, ncrf_str_of(text));
    } else if (!isfinite(field.number)) {
        ncrf_buffer_add_text(line, "null");
    } else {
        bool whole = field.number == trunc(field.number);
        ncrf_buffer_printf(line, "%.*f", whole ? 0 : 6, field.number);
    }
}

/* O_NONBLOCK would reach every process that shares the descriptor, so this asks first. */
static bool write_if_ready(ncrf_log *log, const ncrf_buffer *line)
{
    struct pollfd reader = {.fd = log->fd, .events = POLLOUT};
    pthread_mutex_lock(&log->lock);
    ssize_t written = 0;
    if (poll(&reader, 1, 0) == 1 && reader.revents == POLLOUT &&
        (!log->torn || write(log->fd, "\n", 1) == 1)) {
        written = write(log->fd, line->data, line->size);
        log->torn = written > 0 && written < (ssize_t)line->size;
    }
    pthread_mutex_unlock(&log->lock);
    return written == (ssize_t)line->size;
}

void ncrf_log_write(ncrf_log *log, ncrf_log_level level, const char *event,
                    const ncrf_log_field *fields)
{
    static const char *const levels[] = {"debug", "info", "warning", "error"};
    if (level < log->level)
        return;
    ncrf_buffer line = {0};
    ncrf_buffer_add_text(&line, "{");
    add_time(&line);
    add_field(&line, NCRF_LOG_TEXT("level", levels[level]));
    add_field(&line, NCRF_LOG_TEXT("event", event));
    for (; fields->key; fields++)
        add_field(&line, *fields);
    ncrf_buffer_add_text(&line, "}\n");
    if (line.failed || !write_if_ready(log, &line))
        log->dropped++;
    ncrf_buffer_free(&line);
}

size_t ncrf_log_dropped(const ncrf_log *log)
{
    return log->dropped;
}

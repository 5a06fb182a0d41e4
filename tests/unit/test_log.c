#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "base/log.h"
#include "support/check.h"

typedef struct {
    int ends[2];
    ncrf_log *log;
} piped_log;

static piped_log open_log(void)
{
    piped_log piped = {0};
    ncrf_error err = {0};
    assert_int_equal(pipe(piped.ends), 0);
    assert_ok(ncrf_log_new(piped.ends[1], NCRF_LOG_INFO, &piped.log, &err));
    return piped;
}

static void close_log(piped_log *piped)
{
    ncrf_log_free(piped->log);
    close(piped->ends[0]);
    close(piped->ends[1]);
}

static void a_line_is_json_whatever_its_text(void **state)
{
    (void)state;
    piped_log piped = open_log();
    NCRF_LOG(piped.log, DEBUG, "hidden", NCRF_LOG_NUMBER("count", 1));
    NCRF_LOG(piped.log, ERROR, "shown", NCRF_LOG_TEXT("path", "é\"\n\x1b[2J\xff\xc2\x9b"),
             NCRF_LOG_NUMBER("count", 3), NCRF_LOG_NUMBER("share", 0.25),
             NCRF_LOG_NUMBER("loss", NAN));
    char text[512];
    ssize_t size = read(piped.ends[0], text, sizeof text);
    json_t *line = json_loadb(text, (size_t)size, 0, NULL);
    assert_int_equal(json_object_del(line, "time"), 0);
    json_t *expected = json_pack("{ss ss ss si sf sn}", "level", "error", "event", "shown", "path",
                                 "é\"??[2J???", "count", 3, "share", 0.25, "loss");
    assert_true(json_equal(line, expected));
    assert_int_equal(text[size - 1], '\n');
    json_decref(line);
    json_decref(expected);
    close_log(&piped);
}

static void a_full_pipe_drops_lines_until_it_is_read(void **state)
{
    (void)state;
    piped_log piped = open_log();
    while (ncrf_log_dropped(piped.log) < 2)
        NCRF_LOG(piped.log, INFO, "filler", NCRF_LOG_NUMBER("count", 1));
    static char text[1U << 17U];
    ssize_t size = read(piped.ends[0], text, sizeof text);
    assert_true(size > 0);
    NCRF_LOG(piped.log, INFO, "again", NCRF_LOG_NUMBER("count", 1));
    assert_int_equal(ncrf_log_dropped(piped.log), 2);
    close_log(&piped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_json_whatever_its_text),
        cmocka_unit_test(a_full_pipe_drops_lines_until_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

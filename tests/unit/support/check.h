/* cmocka, with the headers that it expects before it, and our own assertions. */
#ifndef NCRF_TESTS_CHECK_H
#define NCRF_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* `call` must succeed; its message, from a local `ncrf_error err`, is shown if it does not. */
#define assert_ok(call) check_ok((call), &err, __FILE__, __LINE__)
/* `call` must fail with `status`, and a message in `err` that holds `part`. */
#define assert_fails(call, status, part)                                                           \
    check_fails((call), &err, (status), (part), __FILE__, __LINE__)
/* Fails on NaN too. */
#define assert_near(got, want, tolerance) check_near((got), (want), (tolerance), __FILE__, __LINE__)

void check_ok(ncrf_status got, const ncrf_error *err, const char *file, int line);
void check_fails(ncrf_status got, const ncrf_error *err, ncrf_status want, const char *part,
                 const char *file, int line);
void check_near(double got, double want, double tolerance, const char *file, int line);

#endif

/* Runs a piece of code again and again, failing its first call of some kind, then its second, and
 * so on until none is left to fail:
 *
 *     for (sweep s = sweep_of(FAULT_IO, EVERY_CALL); sweep_next(&s);) {
 *         ncrf_status status = UNDER_FAULT(&s, ncrf_something(&result, &err));
 *         ...check the result or the state that is left, and free it...
 *     }
 *
 * Each fault comes once alone, and once with all later calls failing too. */
#ifndef NCRF_TESTS_SWEEP_H
#define NCRF_TESTS_SWEEP_H

#include <stdbool.h>

#include "inject.h"
#include "support/check.h"

typedef enum {
    EVERY_CALL,
    /* For long runs: of the calls that have the same few callers, only the first in
     * this program, and only alone.
     * With FAULTS_EVERY_CALL in the environment it is the same as the above. */
    EVERY_PLACE
} sweep_extent;

typedef struct {
    fault_kind kind;
    sweep_extent extent;
    bool lasting;
    long nth, rounds;
    long blocks, descriptors; /* In use as the round began. */
} sweep;

sweep sweep_of(fault_kind kind, sweep_extent extent);

/* Fails the test if the last round leaked memory or a descriptor. The first round has no fault,
 * and may fill the C library's caches. */
bool sweep_next(sweep *s);

/* Gives the status of `call`, which fills a local `ncrf_error err`. Fails the test unless it
 * succeeded and lost no data, or reported the fault as what it was. */
#define UNDER_FAULT(s, call) (sweep_arm(s), sweep_judge((s), (call), &err))

void sweep_arm(const sweep *s);
ncrf_status sweep_judge(const sweep *s, ncrf_status status, const ncrf_error *err);

#endif

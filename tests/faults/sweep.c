#include "sweep.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    DESCRIPTORS = 64
};

static const char *const kinds[] = {
    [FAULT_MEMORY] = "allocation", [FAULT_IO] = "I/O call", [FAULT_SHORT] = "short transfer"};

static long runs;

__attribute__((destructor)) static void tell_runs(void)
{
    print_message("%ld runs met a fault\n", runs);
}

static long open_descriptors(void)
{
    struct pollfd all[DESCRIPTORS];
    for (int i = 0; i < DESCRIPTORS; i++)
        all[i] = (struct pollfd){.fd = i};
    assert_true(poll(all, DESCRIPTORS, 0) > 0);
    long count = 0;
    for (int i = 0; i < DESCRIPTORS; i++)
        count += all[i].revents != POLLNVAL;
    return count;
}

static void complain(const sweep *s, const char *complaint)
{
    fail_msg("%s %ld%s: %s", kinds[s->kind], s->nth, s->lasting ? " and all later" : "", complaint);
}

sweep sweep_of(fault_kind kind, sweep_extent extent)
{
    return (sweep){.kind = kind, .extent = getenv("FAULTS_EVERY_CALL") ? EVERY_CALL : extent};
}

bool sweep_next(sweep *s)
{
    const long descriptors = open_descriptors();
    if (s->rounds > 1 && fault->blocks > s->blocks)
        complain(s, "memory leaked");
    if (s->rounds > 1 && descriptors != s->descriptors)
        complain(s, "a descriptor leaked");
    s->blocks = fault->blocks;
    s->descriptors = descriptors;
    if (s->rounds++ == 0)
        return true;
    if (s->nth == 0 || fault->fired) {
        runs += s->nth++ > 0;
        return true;
    }
    if (!s->lasting && s->extent == EVERY_CALL) {
        s->lasting = true;
        s->nth = 1;
        return true;
    }
    assert_true(fault->calls > 0);
    return false;
}

void sweep_arm(const sweep *s)
{
    fault->calls = fault->fired = fault->vital = 0;
    fault->nth = s->extent == EVERY_CALL ? s->nth : 0;
    fault->lasting = s->lasting;
    fault->kind = s->nth > 0 ? s->kind : FAULT_NONE;
}

static bool tells_the_cause(fault_kind kind, const ncrf_error *err)
{
    if (kind == FAULT_MEMORY)
        return (err->status == NCRF_ERR_MEMORY && strstr(err->message, "memory")) ||
               (err->status == NCRF_ERR_IO && strstr(err->message, "threads"));
    return kind == FAULT_IO && err->status == NCRF_ERR_IO &&
           (strstr(err->message, strerror(EIO)) || strstr(err->message, strerror(ENOSPC)));
}

ncrf_status sweep_judge(const sweep *s, ncrf_status status, const ncrf_error *err)
{
    fault->kind = FAULT_NONE;
    if (status == NCRF_OK && fault->vital)
        complain(s, "the failure was overlooked");
    if (status != NCRF_OK &&
        !(fault->fired && status == err->status && tells_the_cause(s->kind, err)))
        complain(s, err->message);
    return status;
}

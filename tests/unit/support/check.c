#include "support/check.h"

#include <math.h>
#include <string.h>

void check_ok(ncrf_status got, const ncrf_error *err, const char *file, int line)
{
    if (got == NCRF_OK)
        return;
    print_error("failed with status %d: %s\n", (int)got, err->message);
    _fail(file, line);
}

void check_fails(ncrf_status got, const ncrf_error *err, ncrf_status want, const char *part,
                 const char *file, int line)
{
    if (got == want && strstr(err->message, part))
        return;
    print_error("wanted status %d and \"%s\", got status %d and \"%s\"\n", (int)want, part,
                (int)got, got == NCRF_OK ? "" : err->message);
    _fail(file, line);
}

void check_near(double got, double want, double tolerance, const char *file, int line)
{
    if (fabs(got - want) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", got, tolerance, want);
    _fail(file, line);
}

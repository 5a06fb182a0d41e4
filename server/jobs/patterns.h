/* The patterns of proto/job.schema.json, as plain tests: glibc's regcomp corrupts the heap when an
 * allocation fails. A system test holds these against a real validator. */
#ifndef NCRF_JOBS_PATTERNS_H
#define NCRF_JOBS_PATTERNS_H

#include <stdbool.h>

typedef bool ncrf_pattern(const char *text);

/* NULL if the schema has gained an expression that has no test here. */
ncrf_pattern *ncrf_pattern_find(const char *expression);

#endif

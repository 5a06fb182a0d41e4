/* Files that the build puts into a program, with ncrf_embed() of server/embed.cmake. */
#ifndef NCRF_BASE_EMBEDDED_H
#define NCRF_BASE_EMBEDDED_H

#include "ncrf/ncrf.h"

/* A table is an array of these that ends with a NULL name. */
typedef struct {
    const char *name; /* Without its folder. */
    ncrf_str content; /* A NUL follows it. */
} ncrf_embedded_file;

#endif

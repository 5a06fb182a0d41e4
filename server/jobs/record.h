/* From a store's row to the record that users see. */
#ifndef NCRF_JOBS_RECORD_H
#define NCRF_JOBS_RECORD_H

#include <jansson.h>
#include <stdlib.h>

#include "jobs/driver.h"

/* NULL without memory. */
json_t *ncrf_record_new(const ncrf_str cells[NCRF_CELLS]);

static inline size_t ncrf_cell_number(ncrf_str cell)
{
    return strtoull(cell.data, NULL, 10);
}

#endif

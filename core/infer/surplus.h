/* Which versions of a model may be pruned. */
#ifndef NCRF_INFER_SURPLUS_H
#define NCRF_INFER_SURPLUS_H

#include "model/store.h"

/* Fills the zeroed list, whose items the caller frees whatever the result, with the versions that
 * are older than the newest `keep` that load. So a damaged version never takes a good one's place.
 * The list may hold the pinned version, which ncrf_store_remove refuses. It is an error if there
 * are more than `keep` and none loads, or if one cannot be read. */
ncrf_status ncrf_surplus_versions(const char *model_dir, size_t keep,
                                  ncrf_version_list *newest_first, ncrf_error *err);

#endif

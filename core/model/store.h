/* The models folder: <models>/<name>/<version>/. Several processes may share one. */
#ifndef NCRF_MODEL_STORE_H
#define NCRF_MODEL_STORE_H

#include <limits.h>

#include "base/error.h"
#include "base/memory.h"

enum {
    NCRF_MAX_NAME = 64
};

typedef struct {
    char text[NCRF_MAX_NAME + 1];
} ncrf_model_name;
typedef NCRF_ARRAY(ncrf_model_name) ncrf_name_list;
typedef NCRF_ARRAY(uint32_t) ncrf_version_list;

/* A name is letters, digits, `.`, `_` and `-` in ASCII, and starts with a letter or a digit.
 * Anything else is NCRF_ERR_USAGE. */
ncrf_status ncrf_store_check_name(ncrf_str name, ncrf_error *err);

/* A version is a number from 1 with no leading zero. Gives 0 for any other text. */
uint32_t ncrf_store_parse_version(const char *text);

/* Each fills a zeroed list, whose items the caller frees whatever the result. Entries that are not
 * folders (or links to folders) with a valid name or version are passed over. */
ncrf_status ncrf_store_names(const char *models, ncrf_name_list *sorted, ncrf_error *err);
ncrf_status ncrf_store_versions(const char *model_dir, ncrf_version_list *newest_first,
                                ncrf_error *err);

/* The versions that may serve, best first. The first that opens is the one to serve. */
ncrf_status ncrf_store_candidates(const char *model_dir, ncrf_version_list *versions,
                                  ncrf_error *err);

/* Changes whenever a file of the snapshot in `dir` appears, goes, changes or is replaced. */
uint64_t ncrf_store_stamp(const char *dir);

/* A hidden folder in which a version is written before it is published. */
typedef struct ncrf_staging ncrf_staging;

/* Makes <models>/<name> if need be, and clears staging folders whose writers have died. */
ncrf_status ncrf_staging_begin(const char *models, const char *name, ncrf_staging **out,
                               ncrf_error *err);
const char *ncrf_staging_dir(const ncrf_staging *staging);
/* Renames the folder to a version number that no one has had, and syncs. */
ncrf_status ncrf_staging_publish(ncrf_staging *staging, uint32_t *version, ncrf_error *err);
/* Removes whatever was not published. Accepts NULL. */
void ncrf_staging_end(ncrf_staging *staging);

#endif

#include "train/judge/stored.h"

#include <unistd.h>

#include "model/snapshot.h"
#include "model/store.h"

ncrf_status ncrf_stored_open(ncrf_stored *stored, const char *path, ncrf_error *err)
{
    NCRF_TRY(ncrf_tagger_find(path, NCRF_BACKEND_CPU, &stored->tagger, NULL, err));
    /* A tagger keeps no weights in floating point, so its snapshot is read again. */
    ncrf_path dir;
    NCRF_TRY(ncrf_path_join(&dir, path, NCRF_MANIFEST_FILE, err));
    const bool is_version = access(dir.text, F_OK) == 0;
    const uint32_t version = ncrf_tagger_describe(stored->tagger)->version;
    if (!is_version)
        NCRF_TRY(ncrf_store_version_path(&dir, path, version, err));
    json_t *manifest = NULL;
    NCRF_TRY(ncrf_snapshot_read(is_version ? path : dir.text, &stored->model, &manifest, err));
    json_decref(manifest);
    return NCRF_OK;
}

void ncrf_stored_close(ncrf_stored *stored)
{
    ncrf_tagger_close(stored->tagger);
    stored->tagger = NULL;
    ncrf_model_free(&stored->model);
}

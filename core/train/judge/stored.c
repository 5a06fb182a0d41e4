#include "train/judge/stored.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "model/manifest.h"
#include "model/snapshot.h"

ncrf_status ncrf_stored_open(ncrf_stored *stored, const char *path, ncrf_error *err)
{
    NCRF_TRY(ncrf_tagger_find(path, NCRF_BACKEND_CPU, &stored->tagger, NULL, err));
    ncrf_path dir;
    NCRF_TRY(ncrf_path_join(&dir, path, NCRF_MANIFEST_FILE, err));
    char version[16] = ".";
    if (access(dir.text, F_OK) != 0)
        (void)snprintf(version, sizeof version, "%u",
                       ncrf_tagger_describe(stored->tagger)->version);
    NCRF_TRY(ncrf_path_join(&dir, path, version, err));
    json_t *manifest = NULL;
    NCRF_TRY(ncrf_snapshot_read(dir.text, &stored->model, &manifest, err));
    json_decref(manifest);
    return NCRF_OK;
}

void ncrf_stored_close(ncrf_stored *stored)
{
    ncrf_tagger_close(stored->tagger);
    stored->tagger = NULL;
    ncrf_model_free(&stored->model);
}

/* From a path that a user gave to the version that it means. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/settings.h"
#include "infer/tagger.h"
#include "model/store.h"

/* Tries each version, best first, as the daemon does. The first fault is the one to report. */
static ncrf_status load_best(const char *model, const ncrf_version_list *versions,
                             ncrf_backend backend, ncrf_tagger **out, ncrf_error *first,
                             ncrf_error *err)
{
    for (size_t i = 0; i < versions->count; i++) {
        char dir[PATH_MAX + 16];
        (void)snprintf(dir, sizeof dir, "%s/%u", model, versions->items[i]);
        ncrf_status status = ncrf_tagger_load(dir, backend, out, err);
        /* Lack of memory says nothing against this version, so an older one is no answer. */
        if (status == NCRF_OK || status == NCRF_ERR_MEMORY)
            return status;
        if (i == 0)
            *first = *err;
    }
    *err = *first;
    return ncrf_failure(err);
}

static bool is_snapshot(const char *dir)
{
    char path[PATH_MAX + 16];
    (void)snprintf(path, sizeof path, "%s/manifest.json", dir);
    return access(path, F_OK) == 0;
}

ncrf_status ncrf_tagger_find(const char *model, ncrf_backend backend, ncrf_tagger **out,
                             ncrf_error *skipped, ncrf_error *err)
{
    *out = NULL;
    ncrf_error ignored;
    if (!skipped)
        skipped = &ignored;
    skipped->status = NCRF_OK;
    NCRF_TRY(ncrf_backend_check(backend, err));
    if (is_snapshot(model))
        return ncrf_tagger_load(model, backend, out, err);

    ncrf_version_list versions = {0};
    ncrf_status status = ncrf_store_candidates(model, &versions, err);
    if (status == NCRF_OK && versions.count == 0)
        status = ncrf_fail(err, NCRF_ERR_NOT_FOUND,
                           "%s holds neither a manifest.json nor a version: a model is DIR/NAME "
                           "or DIR/NAME/VERSION",
                           model);
    if (status == NCRF_OK)
        status = load_best(model, &versions, backend, out, skipped, err);
    free(versions.items);
    return status;
}

ncrf_status ncrf_tagger_open(const char *model, const char *backend, ncrf_tagger **out,
                             ncrf_error *err)
{
    static const ncrf_setting choice[] = {
        {.key = "backend", .type = NCRF_SETTING_CHOICE, .choices = NCRF_BACKEND_CHOICES}, {0}};
    *out = NULL;
    ncrf_backend chosen = NCRF_BACKEND_AUTO;
    if (backend)
        NCRF_TRY(ncrf_settings_set(choice, &chosen, "backend", backend, err));
    return ncrf_tagger_find(model, chosen, out, NULL, err);
}

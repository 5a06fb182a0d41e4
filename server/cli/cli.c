#include "cli/cli.h"

#include "cli/console.h"

ncrf_status cli_open_model(const char *model, ncrf_backend backend, ncrf_tagger **out,
                           ncrf_error *err)
{
    *out = NULL;
    if (!model)
        return ncrf_fail(err, NCRF_ERR_USAGE, "--model is required, such as --model models/en");
    ncrf_error skipped = {0};
    NCRF_TRY(ncrf_tagger_find(model, backend, out, &skipped, err));
    if (skipped.status != NCRF_OK)
        cli_say("ncrf: warning: using version %u; %s", ncrf_tagger_describe(*out)->version,
                skipped.message);
    return NCRF_OK;
}

const char *cli_trained_column(const ncrf_tagger *tagger)
{
    json_t *settings = json_object_get(ncrf_tagger_describe(tagger)->manifest, "settings");
    return json_string_value(json_object_get(settings, "tag_column"));
}

#include "jobs/request.h"

#include "base/json.h"
#include "jobs/recipe.h"
#include "jobs/schema.h"

extern const ncrf_embedded_file ncrf_job_schema[];

static ncrf_status check_settings(json_t *request, ncrf_error *err)
{
    ncrf_train_options recipe = {0};
    ncrf_status status = ncrf_recipe_make(request, NULL, &recipe, err);
    /* Where the job leaves the method open, a worker's train_settings may choose one that fits. */
    const bool method_matters = recipe.init || json_object_get(request, "method") ||
                                json_object_get(json_object_get(request, "settings"), "method");
    if (status == NCRF_OK && method_matters)
        status = ncrf_train_check_method(&recipe, err);
    ncrf_settings_free(ncrf_train_settings, &recipe);
    return status == NCRF_ERR_USAGE ? (err->status = NCRF_ERR_INPUT) : status;
}

static ncrf_status check(json_t *request, ncrf_error *err)
{
    json_t *schema = NULL;
    NCRF_TRY(ncrf_json_load(ncrf_job_schema->content, 0, &schema, err));
    ncrf_status status = ncrf_schema_check(schema, request, "the job", err);
    json_decref(schema);
    return status == NCRF_OK ? check_settings(request, err) : status;
}

ncrf_status ncrf_job_request_parse(ncrf_str text, json_t **out, ncrf_error *err)
{
    *out = NULL;
    if (text.size > NCRF_MAX_JOB_BYTES)
        return ncrf_fail(err, NCRF_ERR_LIMIT, "a job has at most %d bytes", NCRF_MAX_JOB_BYTES);
    if (text.size == 0)
        return ncrf_fail(err, NCRF_ERR_INPUT,
                         "the job is empty; it is a JSON object, sent as the body of a POST or as "
                         "the field \"job\" of a stream entry");

    json_t *request = NULL;
    ncrf_status status =
        ncrf_json_load(ncrf_without_bom(text), JSON_REJECT_DUPLICATES, &request, err);
    if (status == NCRF_ERR_INPUT)
        return ncrf_fail(err, status, "the job is %s", err->message);
    if (status == NCRF_OK)
        status = check(request, err);
    if (status == NCRF_OK)
        *out = request;
    else
        json_decref(request);
    return status;
}

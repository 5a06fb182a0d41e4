#include "jobs/request.h"

#include "base/command.h"
#include "jobs/schema.h"

#define BOM "\xEF\xBB\xBF"

extern const ncrf_embedded_file ncrf_job_schema[];

static ncrf_status check(json_t *request, ncrf_error *err)
{
    json_t *schema = json_loads(ncrf_job_schema->content.data, 0, NULL);
    if (!schema)
        return ncrf_fail_memory(err);
    ncrf_status status = ncrf_schema_check(schema, request, "the job", err);
    json_decref(schema);
    const char *preset = json_string_value(json_object_get(request, "preset"));
    const ncrf_embedded_file *file = NULL;
    if (status == NCRF_OK && preset &&
        ncrf_preset_find(ncrf_presets, preset, &file, err) != NCRF_OK)
        return ncrf_fail(err, NCRF_ERR_INPUT, "%s", err->message);
    return status;
}

ncrf_status ncrf_request_parse(ncrf_str text, json_t **out, ncrf_error *err)
{
    *out = NULL;
    if (text.size > NCRF_MAX_REQUEST)
        return ncrf_fail(err, NCRF_ERR_LIMIT, "a job has at most %d bytes", NCRF_MAX_REQUEST);
    if (text.size == 0)
        return ncrf_fail(err, NCRF_ERR_INPUT,
                         "the job is empty; it is a JSON object, sent as the body of a POST or as "
                         "the field \"job\" of a stream entry");
    size_t skipped = ncrf_str_is(ncrf_str_head(text, strlen(BOM)), BOM) ? strlen(BOM) : 0;
    json_error_t fault;
    json_t *request = json_loadb(text.data + skipped, text.size - skipped,
                                 JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (!request && json_error_code(&fault) == json_error_out_of_memory)
        return ncrf_fail_memory(err);
    if (!request)
        return ncrf_fail(err, NCRF_ERR_INPUT, "the job is not valid JSON: line %d, column %d: %s",
                         fault.line, fault.column, fault.text);
    ncrf_status status = check(request, err);
    if (status == NCRF_OK)
        *out = request;
    else
        json_decref(request);
    return status;
}

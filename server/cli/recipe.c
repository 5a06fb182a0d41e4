/* From a job's request to the settings of its training. NCRF_* variables play no part. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command.h"
#include "base/layer.h"
#include "cli/worker.h"
#include "jobs/request.h"

static ncrf_status set(ncrf_train_options *recipe, const char *key, const char *value,
                       ncrf_error *err)
{
    return ncrf_settings_set(ncrf_train_settings, recipe, key, value, err);
}

/* For keys that the schema has not vouched for. */
static ncrf_status check_harmless(const char *key, ncrf_error *err)
{
    const ncrf_setting *row = NULL;
    NCRF_TRY(ncrf_settings_find(ncrf_train_settings, key, &row, err));
    if (row->local && (row->type == NCRF_SETTING_TEXT || row->type == NCRF_SETTING_LIST))
        return ncrf_fail(err, NCRF_ERR_USAGE,
                         "%s names a file or a model, so it cannot be set here", key);
    return NCRF_OK;
}

static ncrf_status set_scalar(ncrf_train_options *recipe, const char *key, const json_t *value,
                              ncrf_error *err)
{
    char number[32];
    (void)snprintf(number, sizeof number, "%.15g",
                   json_is_true(value) ? 1 : json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    return set(recipe, key, text, err);
}

static ncrf_status apply_preset(ncrf_train_options *recipe, const json_t *request, ncrf_error *err)
{
    const char *name = json_string_value(json_object_get(request, "preset"));
    const ncrf_embedded_file *file = NULL;
    NCRF_TRY(ncrf_preset_find(ncrf_presets, name ? name : recipe->preset, &file, err));
    ncrf_layer layer = {0};
    ncrf_status status =
        ncrf_layer_from_yaml(&layer, ncrf_train_settings, file->name, file->content, err);
    if (status == NCRF_OK)
        status = ncrf_layer_apply(&layer, recipe, err);
    ncrf_layer_free(&layer);
    return status;
}

static ncrf_status apply_pairs(ncrf_train_options *recipe, const ncrf_text_list *pairs,
                               ncrf_error *err)
{
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = pairs->items[i];
        size_t size = strcspn(pair, "=");
        if (!pair[size])
            return ncrf_fail(err, NCRF_ERR_USAGE, "\"%s\" is not KEY=VALUE", pair);
        char key[64];
        (void)snprintf(key, sizeof key, "%.*s", (int)size, pair);
        NCRF_TRY(check_harmless(key, err));
        NCRF_TRY(set(recipe, key, pair + size + 1, err));
    }
    return NCRF_OK;
}

static ncrf_status apply_settings(ncrf_train_options *recipe, json_t *settings, ncrf_error *err)
{
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        NCRF_TRY(check_harmless(json_object_iter_key(at), err));
        NCRF_TRY(set_scalar(recipe, json_object_iter_key(at), json_object_iter_value(at), err));
    }
    return NCRF_OK;
}

/* Each field but these three has the name of its setting. */
static ncrf_status apply_field(const cli_worker_state *worker, ncrf_train_options *recipe,
                               const char *field, const json_t *value, ncrf_error *err)
{
    if (strcmp(field, "settings") == 0)
        return NCRF_OK;
    if (strcmp(field, "model") == 0)
        return set_scalar(recipe, "name", value, err);
    if (strcmp(field, "init") == 0) {
        ncrf_path parent;
        NCRF_TRY(ncrf_path_join(&parent, worker->models.text, json_string_value(value), err));
        return set(recipe, field, parent.text, err);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        NCRF_TRY(set_scalar(recipe, field, json_array_get(value, i), err));
    return json_is_array(value) ? NCRF_OK : set_scalar(recipe, field, value, err);
}

ncrf_status cli_recipe_make(const cli_worker_state *worker, const char *id, json_t *request,
                            ncrf_train_options *recipe, ncrf_error *err)
{
    NCRF_TRY(ncrf_settings_defaults(ncrf_train_settings, recipe, err));
    NCRF_TRY(apply_preset(recipe, request, err));
    if (apply_pairs(recipe, &worker->options->train_settings, err) != NCRF_OK)
        return ncrf_fail(err, err->status, "train_settings: %s", err->message);
    if (apply_settings(recipe, json_object_get(request, "settings"), err) != NCRF_OK)
        return ncrf_fail(err, err->status, "settings: %s", err->message);
    for (void *at = json_object_iter(request); at; at = json_object_iter_next(request, at))
        NCRF_TRY(
            apply_field(worker, recipe, json_object_iter_key(at), json_object_iter_value(at), err));
    if (worker->options->threads)
        recipe->threads = worker->options->threads;
    NCRF_TRY(set(recipe, "models", worker->models.text, err));
    return set(recipe, "job", id, err);
}

static ncrf_status check_inside(const char *root, const char *path, ncrf_error *err)
{
    if (strcmp(path, "-") == 0)
        return ncrf_fail(err, NCRF_ERR_INPUT, "a job has no standard input to read as \"-\"");
    ncrf_path real;
    struct stat about;
    if (!realpath(path, real.text) || stat(real.text, &about) != 0 ||
        access(real.text, R_OK) != 0) {
        ncrf_error_set_errno(err, "cannot read %s in the data root", path);
        return err->status = NCRF_ERR_INPUT;
    }
    size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(real.text, root, size) != 0 || (real.text[size] != '/' && real.text[size] != '\0'))
        return ncrf_fail(err, NCRF_ERR_INPUT, "%s leads outside the data root", path);
    if (!S_ISREG(about.st_mode))
        return ncrf_fail(err, NCRF_ERR_INPUT, "%s is not a regular file", path);
    return NCRF_OK;
}

ncrf_status cli_recipe_enter(const ncrf_train_options *recipe, const char *data_root,
                             ncrf_error *err)
{
    ncrf_path root;
    if (!realpath(data_root, root.text) || chdir(root.text) != 0)
        return ncrf_fail_errno(err, "cannot enter the data root");
    for (size_t i = 0; i < recipe->train.count; i++)
        NCRF_TRY(check_inside(root.text, recipe->train.items[i], err));
    for (size_t i = 0; i < recipe->unlabeled.count; i++)
        NCRF_TRY(check_inside(root.text, recipe->unlabeled.items[i], err));
    return recipe->dev ? check_inside(root.text, recipe->dev, err) : NCRF_OK;
}

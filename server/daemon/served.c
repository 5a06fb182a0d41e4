#include "daemon/served.h"

#include <stdio.h>
#include <stdlib.h>

static bool quote_tags(ncrf_served *served)
{
    size_t count = ncrf_tagger_tag_count(served->tagger);
    served->tags = calloc(count, sizeof *served->tags);
    if (!served->tags)
        return false;
    for (size_t i = 0; i < count; i++) {
        ncrf_buffer_add_json(&served->tags[i], ncrf_tagger_tag_name(served->tagger, (ncrf_tag)i));
        if (served->tags[i].failed)
            return false;
        served->longest_tag = ncrf_max(served->longest_tag, served->tags[i].size);
    }
    return true;
}

static void add_member(ncrf_buffer *out, const char *comma, const char *key, const json_t *value)
{
    if (!value)
        return;
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    if (text)
        ncrf_buffer_printf(out, "%s\"%s\":%s", comma, key, text);
    else
        out->failed = true;
    free(text);
}

/* The overall scores only: the manifest also has a table with a row for each tag. */
static void add_dev_scores(ncrf_buffer *out, const json_t *dev)
{
    static const char *const keys[] = {"tokens", "accuracy", "oov_accuracy", "span_f1"};
    ncrf_buffer_add_text(out, ",\"dev\":{");
    size_t start = out->size;
    for (size_t i = 0; i < NCRF_COUNT(keys); i++)
        add_member(out, out->size > start ? "," : "", keys[i], json_object_get(dev, keys[i]));
    ncrf_buffer_add_text(out, "}");
}

/* A model's name needs no escaping: the store allows only plain ASCII. */
static bool describe(ncrf_served *served)
{
    const ncrf_tagger_info *info = ncrf_tagger_describe(served->tagger);
    ncrf_buffer *out = &served->description;
    ncrf_buffer_printf(out, "{\"name\":\"%s\",\"version\":%u,\"tags\":[", served->name.text,
                       served->version);
    for (size_t i = 0; i < ncrf_tagger_tag_count(served->tagger); i++) {
        ncrf_buffer_add_text(out, i ? "," : "");
        ncrf_buffer_add(out, served->tags[i].data, served->tags[i].size);
    }
    ncrf_buffer_printf(out, "],\"backend\":\"%s\",\"kernel\":\"%s\",\"bytes\":%zu", info->backend,
                       info->kernel, info->bytes);
    add_member(out, ",", "method", json_object_get(info->manifest, "method"));
    add_member(out, ",", "created", json_object_get(info->manifest, "created"));
    add_dev_scores(out, json_object_get(info->manifest, "dev"));
    ncrf_buffer_add_text(out, "}");

    ncrf_buffer_printf(&served->identity, "\"model\":\"%s\",\"version\":%u", served->name.text,
                       served->version);
    return !out->failed && !served->identity.failed;
}

ncrf_status ncrf_served_new(const char *name, uint32_t version, ncrf_tagger *tagger,
                            ncrf_served **out, ncrf_error *err)
{
    *out = NULL;
    ncrf_served *served = calloc(1, sizeof *served);
    if (!served) {
        ncrf_tagger_close(tagger);
        return ncrf_fail_memory(err);
    }
    (void)snprintf(served->name.text, sizeof served->name.text, "%s", name);
    served->version = version;
    served->tagger = tagger;
    if (!quote_tags(served) || !describe(served)) {
        ncrf_served_free(served);
        return ncrf_fail_memory(err);
    }
    *out = served;
    return NCRF_OK;
}

void ncrf_served_free(ncrf_served *served)
{
    if (!served)
        return;
    for (size_t i = 0; served->tags && i < ncrf_tagger_tag_count(served->tagger); i++)
        ncrf_buffer_free(&served->tags[i]);
    free(served->tags);
    ncrf_buffer_free(&served->identity);
    ncrf_buffer_free(&served->description);
    ncrf_tagger_close(served->tagger);
    free(served);
}

ncrf_status ncrf_served_tag(const ncrf_served *served, ncrf_work *work, const ncrf_batch *batch,
                            ncrf_tag *tags, ncrf_error *err)
{
    NCRF_TRY(ncrf_tagger_tag(served->tagger, work, batch, tags, err));
    served->usage->sentences += batch->sentences;
    served->usage->tokens += ncrf_batch_size(batch);
    served->usage->unknown_tokens += ncrf_work_unknown_tokens(work);
    return NCRF_OK;
}

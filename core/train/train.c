#include "train/train.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "infer/canaries.h"
#include "infer/tagger.h"
#include "model/snapshot.h"
#include "train/blas.h"
#include "train/mixed_em.h"
#include "train/prepare.h"
#include "train/score.h"

typedef struct {
    ncrf_run run;
    ncrf_dataset data;
    ncrf_model model;
    ncrf_trainer trainer;
    ncrf_tagger *tagger;
    ncrf_score *score;
    NCRF_ARRAY(ncrf_str) text; /* A dev sentence's tokens, then its tags. */
    json_t *report;
} training;

static ncrf_status check_options(const ncrf_train_options *options, ncrf_error *err)
{
    if (options->train.count == 0)
        return ncrf_fail(err, NCRF_ERR_USAGE, "there is nothing to train on: give --train FILE");
    if (options->window % 2 == 0)
        return ncrf_fail(err, NCRF_ERR_USAGE, "window must be odd, not %zu", options->window);
    if (options->method == NCRF_METHOD_NCRF && options->decoder_weight > 0)
        return ncrf_fail(err, NCRF_ERR_USAGE, "the method ncrf has no decoder to give a weight");
    return NCRF_OK;
}

/* The manifest's scores come from the model as it will be served. */
static ncrf_status score_as_served(training *t, ncrf_error *err)
{
    const ncrf_dataset *data = &t->data;
    t->score = ncrf_score_new(t->tagger);
    if (!t->score)
        return ncrf_fail_memory(err);
    for (size_t s = 0; s < data->dev.ends.count; s++) {
        ncrf_example example = ncrf_corpus_get(&data->dev, s);
        if (!NCRF_RESERVE(t->text, 2 * example.length))
            return ncrf_fail_memory(err);
        ncrf_str *tags = t->text.items + example.length;
        for (size_t i = 0; i < example.length; i++) {
            t->text.items[i] = ncrf_vocab_get(&data->forms.strings, example.forms[i]);
            tags[i] = example.tags[i] == NCRF_NO_TAG ? ncrf_str_of("")
                                                     : ncrf_vocab_get(&data->tags, example.tags[i]);
        }
        NCRF_TRY(ncrf_score_add(t->score, t->text.items, tags, example.length, err));
    }
    return NCRF_OK;
}

static ncrf_status write_report(training *t, const ncrf_em_result *result, double seconds,
                                ncrf_error *err)
{
    NCRF_TRY(ncrf_tagger_compile(&t->model, NCRF_BACKEND_CPU, &t->tagger, err));
    NCRF_TRY(score_as_served(t, err));
    json_t *canaries = NULL;
    NCRF_TRY(ncrf_canaries_make(ncrf_tagger_compiled(t->tagger), &canaries, err));
    t->report =
        json_pack("{so sO s{sIsIsfsI} so so}", "settings",
                  ncrf_settings_json(ncrf_train_settings, t->run.options), "data", t->data.sources,
                  "training", "epochs", (json_int_t)result->epochs, "best_epoch",
                  (json_int_t)result->best_epoch, "seconds", round(10 * seconds) / 10, "threads",
                  (json_int_t)ncrf_pool_threads(t->run.pool), "dev", ncrf_score_json(t->score),
                  "canaries", canaries);
    if (!t->report)
        return ncrf_fail_memory(err);
    const json_t *accuracy = json_object_get(json_object_get(t->report, "dev"), "accuracy");
    ncrf_run_note(&t->run, "kept epoch %zu of %zu; decoder weight %g; dev accuracy %.2f%%",
                  result->best_epoch, result->epochs, t->model.decoder.weight,
                  100 * json_number_value(accuracy));
    return ncrf_canaries_check(t->tagger, canaries, err);
}

static ncrf_status train(training *t, const char *dir, ncrf_error *err)
{
    const double started = ncrf_now();
    NCRF_TRY(check_options(t->run.options, err));
    NCRF_TRY(ncrf_blas_start(err));
    NCRF_TRY(ncrf_pool_new(t->run.options->threads, &t->run.pool, err));
    NCRF_TRY(ncrf_prepare(&t->run, &t->data, &t->model, err));
    NCRF_TRY(ncrf_trainer_init(&t->trainer, &t->run, &t->data, &t->model, err));
    ncrf_em_result result;
    NCRF_TRY(ncrf_mixed_em(&t->trainer, &result, err));
    ncrf_trainer_free(&t->trainer);
    NCRF_TRY(write_report(t, &result, ncrf_now() - started, err));
    NCRF_TRY(ncrf_snapshot_write(dir, &t->model, t->report, err));
    ncrf_run_step(&t->run, NCRF_STAGE_FINISHING, 1, 1);
    return ncrf_run_tick(&t->run, 1, 1, err);
}

ncrf_status ncrf_train(const ncrf_train_options *options, const ncrf_train_observer *observer,
                       const char *dir, ncrf_error *err)
{
    training t = {.run = {.options = options, .observer = observer, .random = {options->seed}}};
    ncrf_status status = train(&t, dir, err);
    json_decref(t.report);
    free(t.text.items);
    ncrf_score_free(t.score);
    ncrf_tagger_close(t.tagger);
    ncrf_trainer_free(&t.trainer);
    ncrf_model_free(&t.model);
    ncrf_dataset_free(&t.data);
    ncrf_pool_free(t.run.pool);
    return status;
}

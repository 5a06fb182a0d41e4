#include "train/train.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "infer/canaries.h"
#include "infer/tagger.h"
#include "model/snapshot.h"
#include "train/blas.h"
#include "train/distill.h"
#include "train/finish.h"
#include "train/gate.h"
#include "train/inherit.h"
#include "train/mixed_em.h"
#include "train/prepare.h"
#include "train/score.h"
#include "train/stored.h"
#include "train/sweep.h"
#include "train/teach.h"

typedef struct {
    ncrf_train_options options;
    ncrf_stored parent;
    ncrf_run run;
    ncrf_dataset data;
    ncrf_model model;
    ncrf_weights weights; /* A view of the model's. */
    ncrf_trainer trainer;
    ncrf_tagger *tagger;
    ncrf_score *score;
    ncrf_example_text text;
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
        NCRF_TRY(ncrf_dataset_text(data, example, &t->text, err));
        NCRF_TRY(ncrf_score_add(t->score, t->text.tokens, t->text.tags, example.length, err));
    }
    return NCRF_OK;
}

static ncrf_status write_report(training *t, const ncrf_course *result, double seconds,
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

/* Where the model came from, and what the gate makes of it. */
static ncrf_status add_provenance(training *t, ncrf_error *err)
{
    json_t *findings = NULL;
    NCRF_TRY(ncrf_gate_judge(&t->run, &t->data, t->tagger, &findings, err));
    bool ok = !findings || json_object_set_new(t->report, "gate", findings) == 0;
    if (ok && t->options.job)
        ok = json_object_set_new(t->report, "job", json_string(t->options.job)) == 0;
    if (ok && t->parent.tagger) {
        const ncrf_tagger_info *parent = ncrf_tagger_describe(t->parent.tagger);
        ok = json_object_set_new(t->report, "parent",
                                 json_pack("{sI sO}", "version", (json_int_t)parent->version,
                                           "files", json_object_get(parent->manifest, "files"))) ==
             0;
    }
    return ok ? NCRF_OK : ncrf_fail_memory(err);
}

static ncrf_status give_verdict(const training *t, ncrf_error *err)
{
    const json_t *gate = json_object_get(t->report, "gate");
    const char *reason = json_string_value(json_object_get(gate, "reason"));
    if (json_is_true(json_object_get(gate, "passed")))
        ncrf_run_note(&t->run, "the gate passed it: %s", reason);
    else if (gate && t->options.force)
        ncrf_run_note(&t->run, "forced past the gate, although %s", reason);
    else if (gate)
        return ncrf_fail(err, NCRF_ERR_REJECTED, "rejected by the gate: %s", reason);
    return NCRF_OK;
}

static ncrf_status start(training *t, ncrf_error *err)
{
    NCRF_TRY(check_options(&t->options, err));
    NCRF_TRY(ncrf_blas_start(err));
    if (t->options.init) {
        NCRF_TRY(ncrf_stored_open(&t->parent, t->options.init, err));
        t->run.parent = &t->parent.model;
        ncrf_inherit_options(t->run.parent, &t->options);
    }
    return ncrf_pool_new(t->options.threads, &t->run.pool, err);
}

static ncrf_status fit(training *t, ncrf_course *course, ncrf_error *err)
{
    ncrf_train_options *options = &t->options;
    NCRF_TRY(ncrf_trainer_init(&t->trainer, &t->run, &t->data, &t->model, err));
    const double weight =
        isnan(options->decoder_weight) ? NCRF_USUAL_DECODER_WEIGHT : options->decoder_weight;
    ncrf_set_decoder_weight(&t->trainer, options->method == NCRF_METHOD_NCRF_AE ? weight : 0);
    t->weights = ncrf_weights_of(&t->model);
    *course = (ncrf_course){options, &t->weights, true, .to = 1};
    if (t->run.parent) {
        NCRF_TRY(ncrf_teach_by_parent(&t->trainer, err));
    } else if (options->teachers > 0 && t->data.unlabeled.ends.count > 0) {
        course->from = 0.5;
        NCRF_TRY(ncrf_teach_by_ensemble(&t->trainer, course->from, err));
        options->dropout = options->student_dropout;
    }
    NCRF_TRY(ncrf_mixed_em(&t->trainer, course, err));
    NCRF_TRY(ncrf_finish(&t->trainer, err));
    ncrf_trainer_free(&t->trainer);
    return NCRF_OK;
}

static ncrf_status train(training *t, const char *dir, ncrf_error *err)
{
    const double started = ncrf_now();
    NCRF_TRY(start(t, err));
    NCRF_TRY(ncrf_prepare(&t->run, &t->data, &t->model, err));
    ncrf_course result;
    NCRF_TRY(fit(t, &result, err));
    NCRF_TRY(write_report(t, &result, ncrf_now() - started, err));
    NCRF_TRY(add_provenance(t, err));
    NCRF_TRY(ncrf_snapshot_write(dir, &t->model, t->report, err));
    ncrf_run_step(&t->run, NCRF_STAGE_FINISHING, 1, 1);
    NCRF_TRY(ncrf_run_tick(&t->run, 1, 1, err));
    return give_verdict(t, err);
}

ncrf_status ncrf_train(const ncrf_train_options *options, const ncrf_train_observer *observer,
                       const char *dir, ncrf_error *err)
{
    training t = {.options = *options,
                  .run = {.options = &t.options, .observer = observer, .random = {options->seed}}};
    ncrf_status status = train(&t, dir, err);
    json_decref(t.report);
    free(t.text.memory.items);
    ncrf_score_free(t.score);
    ncrf_tagger_close(t.tagger);
    ncrf_trainer_free(&t.trainer);
    ncrf_model_free(&t.model);
    ncrf_dataset_free(&t.data);
    ncrf_stored_close(&t.parent);
    ncrf_pool_free(t.run.pool);
    return status;
}

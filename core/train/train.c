#include "train/train.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "infer/canaries.h"
#include "infer/tagger.h"
#include "model/snapshot.h"
#include "train/fit.h"
#include "train/judge/gate.h"
#include "train/judge/score.h"
#include "train/judge/stored.h"
#include "train/network/blas.h"
#include "train/prepare/inherit.h"

typedef struct {
    ncrf_train_options options;
    ncrf_stored parent;
    ncrf_run run;
    ncrf_dataset data;
    ncrf_model model;
    ncrf_tagger *tagger;
    ncrf_score *score;
    ncrf_example_text text;
    json_t *report;
} training;

/* What each method is made of. Where it says window, the `encoder` setting chooses. */
static const struct {
    ncrf_fit fit;
    ncrf_encoder_kind kind;
    double decoder_weight; /* NAN: the setting's. */
} methods[] = {
    [NCRF_METHOD_NCRF_AE] = {ncrf_fit_network, NCRF_ENCODER_WINDOW, NAN},
    [NCRF_METHOD_NCRF_AE_HARD] = {ncrf_fit_network, NCRF_ENCODER_WINDOW, NAN},
    [NCRF_METHOD_NCRF] = {ncrf_fit_network, NCRF_ENCODER_WINDOW, 0},
    [NCRF_METHOD_LSTM] = {ncrf_fit_network, NCRF_ENCODER_LSTM, 0},
    [NCRF_METHOD_HMM] = {ncrf_fit_hmm, NCRF_ENCODER_NONE, 1},
    [NCRF_METHOD_HMM_EM] = {ncrf_fit_hmm, NCRF_ENCODER_NONE, 1},
    [NCRF_METHOD_CRF] = {ncrf_fit_linear, NCRF_ENCODER_LINEAR, 0},
    [NCRF_METHOD_WEIGHTED_CRF] = {ncrf_fit_linear, NCRF_ENCODER_LINEAR, 0},
};

static ncrf_status check_options(const ncrf_train_options *options, ncrf_error *err)
{
    if (options->train.count == 0)
        return ncrf_fail(err, NCRF_ERR_USAGE, "there is nothing to train on: give --train FILE");
    NCRF_TRY(ncrf_train_check_values(options, err));
    return ncrf_train_check_method(options, err);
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

static ncrf_status write_report(training *t, const ncrf_outcome *result, double seconds,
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
    const double percent = 100 * json_number_value(accuracy);
    if (methods[t->options.method].fit == ncrf_fit_network)
        ncrf_run_note(&t->run, "kept epoch %zu of %zu; decoder weight %g; dev accuracy %.2f%%",
                      result->best_epoch, result->epochs, t->model.decoder.weight, percent);
    else
        ncrf_run_note(&t->run, "dev accuracy %.2f%%", percent);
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

/* A preset serves every method, so the settings that a method fixes give way to it. */
static void settle_method(training *t)
{
    ncrf_train_options *options = &t->options;
    const ncrf_encoder_kind kind = methods[options->method].kind;
    t->model.method = options->method;
    t->model.kind = kind == NCRF_ENCODER_WINDOW ? options->encoder : kind;
    if (!isnan(methods[options->method].decoder_weight))
        options->decoder_weight = methods[options->method].decoder_weight;
    if (kind != NCRF_ENCODER_NONE)
        return;
    options->decoder = NCRF_DECODER_GENERATIVE;
    options->final_em_steps = 0;
    if (options->method == NCRF_METHOD_HMM && options->unlabeled.count > 0) {
        ncrf_run_note(&t->run, "hmm does not read --unlabeled; hmm-em does");
        options->unlabeled.count = 0;
    }
    if (options->method == NCRF_METHOD_HMM_EM && options->unlabeled.count == 0)
        ncrf_run_note(&t->run, "without --unlabeled, hmm-em is hmm");
}

static ncrf_status open_parent(training *t, ncrf_error *err)
{
    NCRF_TRY(ncrf_stored_open(&t->parent, t->options.init, err));
    if (t->parent.model.kind != NCRF_ENCODER_WINDOW)
        return ncrf_fail(
            err, NCRF_ERR_USAGE,
            "--init continues only the window encoder, and %s has another; train afresh",
            t->options.init);
    t->run.parent = &t->parent.model;
    ncrf_inherit_options(t->run.parent, &t->options);
    return NCRF_OK;
}

static ncrf_status start(training *t, ncrf_error *err)
{
    NCRF_TRY(check_options(&t->options, err));
    settle_method(t);
    NCRF_TRY(ncrf_blas_start(err));
    if (t->options.init)
        NCRF_TRY(open_parent(t, err));
    return ncrf_pool_new(t->options.threads, &t->run.pool, err);
}

static ncrf_status train(training *t, const char *dir, ncrf_error *err)
{
    const double started = ncrf_now();
    NCRF_TRY(start(t, err));
    ncrf_outcome result = {0};
    NCRF_TRY(methods[t->options.method].fit(&t->run, &t->data, &t->model, &result, err));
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
    ncrf_model_free(&t.model);
    ncrf_dataset_free(&t.data);
    ncrf_stored_close(&t.parent);
    ncrf_pool_free(t.run.pool);
    return status;
}

#include "train/judge/gate.h"

#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "train/data/holdout.h"
#include "train/judge/relabeling.h"
#include "train/judge/stored.h"

enum {
    SERVED,
    CANDIDATE,
    MOVED_TAGS = 3,
    SHOWN_TAG = 48,
    DROPPED_TAGS = 8
};

/* Clients rely on a tag that the served model gives to this share of its own dev tokens. */
#define RELIED_ON 0.001
/* Text from a new field costs a model less than a quarter of its accuracy. Wrong tags cost more. */
#define PLAUSIBLE_SHARE 0.75
/* A dev score on fewer tokens than this is no record to hold a model to. */
#define RECORD_TOKENS 300

typedef struct {
    const ncrf_run *run;
    const ncrf_dataset *data;
    const ncrf_tagger *candidate;
    ncrf_stored served;
    ncrf_tagger *parent; /* Only if it stands in for the candidate. */
    ncrf_work *work;
    ncrf_example_text text;

    size_t tokens, right[2], disputed;
    double sum_dd, sum_dn, sum_nn; /* Over sentences of n tokens, where the candidate gains d. */
    long *gains;                   /* For each of the dataset's tags. */
    bool by_record;                /* The served model was trained on the sentences. */
    bool capped;                   /* And the candidate's parent was not. */
    double accuracy[2], tolerance;
    ncrf_relabeling relabeling;
    ncrf_buffer reason;
} gate;

static const json_t *served_dev(const gate *g, const char *key)
{
    return json_object_get(json_object_get(ncrf_tagger_describe(g->served.tagger)->manifest, "dev"),
                           key);
}

static ncrf_status compare_on(gate *g, const ncrf_tagger *rival, ncrf_example example,
                              ncrf_error *err)
{
    const ncrf_tagger *taggers[] = {[SERVED] = g->served.tagger, [CANDIDATE] = rival};
    ncrf_tag given[2][NCRF_LONGEST_EXAMPLE];
    const size_t starts[] = {0, example.length};
    NCRF_TRY(ncrf_dataset_text(g->data, example, &g->text, err));
    for (size_t m = 0; m < 2; m++)
        NCRF_TRY(ncrf_tagger_tag(taggers[m], g->work, &(ncrf_batch){g->text.tokens, starts, 1},
                                 given[m], err));
    double n = 0;
    double d = 0;
    for (size_t t = 0; t < example.length; t++) {
        if (example.tags[t] == NCRF_NO_TAG)
            continue;
        bool right[2];
        for (size_t m = 0; m < 2; m++) {
            right[m] =
                ncrf_str_equal(g->text.tags[t], ncrf_tagger_tag_name(taggers[m], given[m][t]));
            g->right[m] += right[m];
        }
        g->tokens++;
        g->disputed += right[SERVED] != right[CANDIDATE];
        g->gains[example.tags[t]] += right[CANDIDATE] - right[SERVED];
        d += right[CANDIDATE] - right[SERVED];
        n++;
    }
    g->sum_dd += d * d;
    g->sum_dn += d * n;
    g->sum_nn += n * n;
    return NCRF_OK;
}

static bool parent_has_seen(const gate *g, ncrf_example example)
{
    return g->run->parent && ncrf_model_has_seen(g->run->parent, g->data, example);
}

/* A model scores far better on its own training sentences, so those are left out. If they are
 * nearly all, all are used, and the served model is held to the dev score that it recorded, unless
 * the candidate has inherited the same advantage. */
static ncrf_status compare(gate *g, ncrf_error *err)
{
    const ncrf_sentence_list *held = &g->data->judging;
    size_t seen = 0;
    size_t inherited = 0;
    for (size_t i = 0; i < held->count; i++) {
        ncrf_example example = ncrf_corpus_get(&g->data->dev, held->items[i]);
        seen += ncrf_model_has_seen(&g->served.model, g->data, example);
        inherited += parent_has_seen(g, example);
    }
    g->by_record = 10 * seen > 9 * held->count;
    g->capped = g->by_record && 2 * inherited < held->count;
    for (size_t i = 0; i < held->count; i++) {
        ncrf_example example = ncrf_corpus_get(&g->data->dev, held->items[i]);
        if (g->by_record || !(ncrf_model_has_seen(&g->served.model, g->data, example) ||
                              parent_has_seen(g, example)))
            NCRF_TRY(compare_on(g, g->candidate, example, err));
    }
    return NCRF_OK;
}

/* So few sentences leave the candidate much like its parent, to which they are new. So the parent
 * stands in for it on them, but for those that the served model has learned as well. */
static ncrf_status compare_by_parent(gate *g, ncrf_error *err)
{
    NCRF_TRY(ncrf_tagger_compile(g->run->parent, NCRF_BACKEND_CPU, &g->parent, err));
    g->by_record = g->capped = false;
    for (size_t s = 0; s < g->data->train.ends.count; s++) {
        ncrf_example example = ncrf_corpus_get(&g->data->train, s);
        const bool seen = ncrf_model_has_seen(&g->served.model, g->data, example);
        NCRF_TRY(compare_on(g, seen ? g->candidate : g->parent, example, err));
    }
    return NCRF_OK;
}

static bool has_trusted_tags(const gate *g)
{
    return g->run->options->dev && !g->parent;
}

static void weigh(gate *g)
{
    const double N = (double)g->tokens;
    for (size_t m = 0; m < 2; m++)
        g->accuracy[m] = (double)g->right[m] / N;
    /* Errors cluster in sentences, so the variance is Σ (d - n · mean)². With few sentences that
     * is too small, and the number of tokens on which the two disagree is the safer figure. */
    const double mean = g->accuracy[CANDIDATE] - g->accuracy[SERVED];
    double variance =
        fmax(g->sum_dd - 2 * mean * g->sum_dn + mean * mean * g->sum_nn, (double)g->disputed) /
        (N * N);
    if (g->by_record) {
        const double p = fmin(g->accuracy[SERVED], json_number_value(served_dev(g, "accuracy")));
        if (g->capped)
            g->accuracy[SERVED] = p;
        variance = p * (1 - p) * (1 / N + 1 / fmax(json_number_value(served_dev(g, "tokens")), 1));
    }
    g->tolerance = g->run->options->gate_tolerance + 2 * sqrt(fmax(variance, 0));
}

static void add_tag(ncrf_buffer *out, const char *before, ncrf_str tag)
{
    tag = ncrf_str_head(tag, SHOWN_TAG);
    ncrf_buffer_printf(out, "%s%.*s", before, (int)tag.size, tag.data);
}

static void describe_scores(gate *g)
{
    ncrf_buffer_printf(&g->reason,
                       "the new model%s scores %.2f%% and version %u scores %.2f%%%s on %zu %s "
                       "tokens, where a fall of %.2f points is allowed",
                       g->parent ? "'s parent, standing in for it," : "",
                       100 * g->accuracy[CANDIDATE],
                       ncrf_tagger_describe(g->served.tagger)->version, 100 * g->accuracy[SERVED],
                       g->capped ? " (capped at its dev score, as it was trained on them)" : "",
                       g->tokens, g->parent ? "training" : "held-out", 100 * g->tolerance);
    for (size_t shown = 0; shown < MOVED_TAGS; shown++) {
        size_t most = 0;
        for (size_t tag = 1; tag < g->data->tags.count; tag++)
            most = labs(g->gains[tag]) > labs(g->gains[most]) ? tag : most;
        if (g->gains[most] == 0)
            break;
        add_tag(&g->reason, shown ? ", " : "; tokens right moved most for ",
                ncrf_vocab_get(&g->data->tags, most));
        ncrf_buffer_printf(&g->reason, " (%+ld)", g->gains[most]);
        g->gains[most] = 0;
    }
}

/* Adds to the reason, and gives whether the candidate keeps all that clients rely on. */
static bool keeps_tags(gate *g)
{
    const ncrf_vocab *kept = &ncrf_tagger_compiled(g->candidate)->tags;
    const json_t *rows = served_dev(g, "tags");
    const double floor = fmax(RELIED_ON * json_number_value(served_dev(g, "tokens")), 1);
    size_t dropped = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *tag = json_string_value(json_object_get(row, "tag"));
        if (!tag || json_number_value(json_object_get(row, "predicted")) < floor ||
            ncrf_vocab_find(kept, ncrf_str_of(tag)) != NCRF_NONE)
            continue;
        if (dropped < DROPPED_TAGS)
            add_tag(&g->reason,
                    dropped ? ", " : "it drops tags that clients rely on: ", ncrf_str_of(tag));
        dropped++;
    }
    if (dropped)
        ncrf_buffer_add_text(&g->reason, dropped > DROPPED_TAGS ? " and more; " : "; ");
    return dropped == 0;
}

static bool keeps_tokenizer(gate *g)
{
    bool kept = ncrf_tagger_compiled(g->candidate)->tokenizer ||
                !ncrf_model_has_tokenizer(&g->served.model);
    if (!kept)
        ncrf_buffer_add_text(
            &g->reason,
            "it loses the learned tokenizer, since its training files show no raw text; ");
    return kept;
}

static bool keeps_senses(gate *g)
{
    const ncrf_relabeling *r = &g->relabeling;
    if (r->moved == 0)
        return true;
    ncrf_buffer_printf(&g->reason,
                       "only a --dev file can judge whether the training files are "
                       "right, as %zu of %zu words",
                       r->moved, r->words);
    add_tag(&g->reason, " that the served version tags ", r->from);
    add_tag(&g->reason, " have the tag ", r->to);
    ncrf_buffer_add_text(&g->reason, " in them; ");
    return false;
}

/* Sentences held out of badly tagged files are tagged as badly, and favour the model that learned
 * from those files. The sign of it is that the served model falls far below its own record. */
static bool tags_are_plausible(gate *g)
{
    const double expected = PLAUSIBLE_SHARE * json_number_value(served_dev(g, "accuracy"));
    const double chance = 2 * sqrt(expected * (1 - expected) / (double)g->tokens);
    const bool has_record = json_number_value(served_dev(g, "tokens")) >= RECORD_TOKENS;
    if (has_trusted_tags(g) || !has_record || g->accuracy[SERVED] >= expected - chance)
        return true;
    ncrf_buffer_add_text(&g->reason, "the training files' tags are so far from the served "
                                     "version's that only a --dev file can judge between them: ");
    return false;
}

static bool is_no_worse(gate *g)
{
    if (g->tokens == 0) {
        ncrf_buffer_add_text(&g->reason, "it cannot be compared with the served version, since no "
                                         "dev sentence outside train is left for that; give --dev, "
                                         "or more sentences");
        return false;
    }
    weigh(g);
    bool good = g->accuracy[CANDIDATE] >= g->accuracy[SERVED] - g->tolerance;
    if (!good)
        ncrf_buffer_add_text(&g->reason, "it is less accurate: ");
    good = good && tags_are_plausible(g);
    describe_scores(g);
    return good;
}

/* Leaves g->served empty if the name has nothing that would serve. */
static ncrf_status open_served(gate *g, ncrf_error *err)
{
    const ncrf_train_options *options = g->run->options;
    if (!options->models || !options->name)
        return NCRF_OK;
    ncrf_path model;
    NCRF_TRY(ncrf_path_join(&model, options->models, options->name, err));
    ncrf_status status = ncrf_stored_open(&g->served, model.text, err);
    bool nothing = status == NCRF_ERR_NOT_FOUND || status == NCRF_ERR_DAMAGED;
    return (nothing || options->force) && !g->served.tagger ? NCRF_OK : status;
}

static ncrf_status judge(gate *g, json_t **findings, ncrf_error *err)
{
    NCRF_TRY(open_served(g, err));
    if (!g->served.tagger)
        return NCRF_OK;
    g->work = ncrf_work_new();
    g->gains = calloc(g->data->tags.count, sizeof *g->gains);
    if (!g->work || !g->gains)
        return ncrf_fail_memory(err);
    NCRF_TRY(compare(g, err));
    if (g->tokens == 0 && ncrf_is_small_correction(g->run, g->data))
        NCRF_TRY(compare_by_parent(g, err));
    if (!has_trusted_tags(g))
        NCRF_TRY(ncrf_relabeling_find(g->served.tagger, g->data, &g->relabeling, err));
    bool passed = keeps_tags(g);
    passed &= keeps_tokenizer(g);
    passed &= keeps_senses(g);
    passed &= is_no_worse(g);
    if (!g->reason.failed)
        *findings = json_pack("{sb sb sI sf sf sf sI ss%}", "passed", passed, "forced",
                              !passed && g->run->options->force, "served_version",
                              (json_int_t)ncrf_tagger_describe(g->served.tagger)->version,
                              "served_accuracy", g->accuracy[SERVED], "candidate_accuracy",
                              g->accuracy[CANDIDATE], "tolerance", g->tolerance, "tokens",
                              (json_int_t)g->tokens, "reason", g->reason.data, g->reason.size);
    return *findings ? NCRF_OK : ncrf_fail_memory(err);
}

ncrf_status ncrf_gate_judge(const ncrf_run *run, const ncrf_dataset *data,
                            const ncrf_tagger *candidate, json_t **findings, ncrf_error *err)
{
    *findings = NULL;
    gate g = {.run = run, .data = data, .candidate = candidate};
    ncrf_status status = judge(&g, findings, err);
    ncrf_buffer_free(&g.reason);
    free(g.gains);
    free(g.text.memory.items);
    ncrf_work_free(g.work);
    ncrf_tagger_close(g.parent);
    ncrf_stored_close(&g.served);
    return status;
}

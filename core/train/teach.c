#include "train/teach.h"

#include "train/sweep.h"

enum {
    RIGHT_FOR_EACH_WRONG = 10
};

/* The parent is trusted on a word if it is seldom wrong there: the tally stays at 0 or above. */
static ncrf_status tally_trust(ncrf_trainer *trainer, const ncrf_weights *weights, long *trust,
                               ncrf_error *err)
{
    const ncrf_corpus *train = &trainer->data->train;
    ncrf_tag *guesses = NCRF_NEW(&trainer->arena, ncrf_tag, train->tags.count);
    if (!guesses)
        return ncrf_fail_memory(err);
    NCRF_TRY(ncrf_tag_corpus(trainer, weights, 1, train, guesses, err));
    for (size_t t = 0; t < train->tags.count; t++)
        if (train->tags.items[t] != NCRF_NO_TAG)
            trust[ncrf_dataset_word(trainer->data, train->forms.items[t])] +=
                guesses[t] == train->tags.items[t] ? 1 : -RIGHT_FOR_EACH_WRONG;
    return NCRF_OK;
}

ncrf_status ncrf_teach_by_parent(ncrf_trainer *trainer, ncrf_error *err)
{
    ncrf_corpus *unlabeled = &trainer->data->unlabeled;
    if (unlabeled->ends.count == 0)
        return NCRF_OK;
    long *trust = NCRF_NEW(&trainer->arena, long, trainer->model->words.count);
    if (!trust)
        return ncrf_fail_memory(err);
    const ncrf_weights weights = ncrf_weights_of(trainer->model);
    ncrf_run_step(trainer->run, NCRF_STAGE_VECTORS, 1, 1);
    NCRF_TRY(tally_trust(trainer, &weights, trust, err));
    NCRF_TRY(ncrf_tag_corpus(trainer, &weights, 1, unlabeled, unlabeled->tags.items, err));
    for (size_t t = 0; t < unlabeled->tags.count; t++)
        if (trust[ncrf_dataset_word(trainer->data, unlabeled->forms.items[t])] < 0)
            unlabeled->tags.items[t] = NCRF_NO_TAG;
    trainer->taught = true;
    return NCRF_OK;
}

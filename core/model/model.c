#include "model/model.h"

void ncrf_model_free(ncrf_model *model)
{
    ncrf_vocab_free(&model->tags);
    ncrf_vocab_free(&model->words);
    ncrf_vocab_free(&model->features);
    ncrf_vocab_free(&model->forms);
    ncrf_vocab_free(&model->contexts);
    ncrf_arena_free(&model->arena);
    *model = (ncrf_model){0};
}

/* Shows training on standard error: a bar on a terminal, and a line for each epoch anywhere. */
#ifndef NCRF_CLI_PROGRESS_H
#define NCRF_CLI_PROGRESS_H

#include "train/train.h"

typedef struct {
    bool terminal, drawn;
    ncrf_train_stage stage;
    double stage_start, last_draw;
} cli_progress;

extern const char *const cli_stage_names[NCRF_STAGE_FINISHING + 1];

/* Seconds until a stage ends, judging by its pace so far; NAN while that is unknown. */
double cli_seconds_left(double elapsed, double fraction);

cli_progress cli_progress_start(void);
void cli_progress_show(cli_progress *bar, const ncrf_train_progress *progress);
/* Only the bar, for a run whose pace is measured elsewhere. */
void cli_progress_draw(cli_progress *bar, const ncrf_train_progress *progress, double seconds_left);
/* Takes the bar off the screen, so that a line can be printed in its place. */
void cli_progress_clear(cli_progress *bar);

#endif

/* The lattice against enumeration of all paths. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "lattice/lattice.h"
#include "support/check.h"

enum {
    MAX_T = 6,
    MAX_L = 5,
    MAX_PATHS = 15625,
    MAX_WANTED = 40
};

typedef struct {
    size_t T, L;
    float transitions[(MAX_L + 2) * MAX_L], emissions[MAX_T * MAX_L];
    /* By enumeration. */
    double sum, marginals[MAX_T * MAX_L], uses[(MAX_L + 2) * MAX_L];
    ncrf_tag best[MAX_T];
} problem;

/* The first tag turns fastest, so of equal paths the first is lowest from the last position back.
 */
static void enumerate(problem *p)
{
    const size_t L = p->L;
    double top = -INFINITY;
    for (size_t code = 0; code < (size_t)pow((double)L, (double)p->T); code++) {
        ncrf_tag path[MAX_T] = {0};
        size_t steps[MAX_T + 1];
        double score = 0;
        size_t from = L;
        for (size_t t = 0, rest = code; t < p->T; t++, rest /= L) {
            path[t] = (ncrf_tag)(rest % L);
            steps[t] = from * L + path[t];
            score += p->emissions[t * L + path[t]];
            from = path[t];
        }
        steps[p->T] = (L + 1) * L + from;
        for (size_t t = 0; t <= p->T; t++)
            score += p->transitions[steps[t]];
        p->sum += exp(score);
        for (size_t t = 0; t <= p->T; t++)
            p->uses[steps[t]] += exp(score);
        for (size_t t = 0; t < p->T; t++)
            p->marginals[t * L + path[t]] += exp(score);
        if (score > top) {
            top = score;
            memcpy(p->best, path, sizeof path);
        }
    }
}

static void compare(problem *p, ncrf_lattice *lattice)
{
    ncrf_error err;
    enumerate(p);
    assert_ok(ncrf_lattice_prepare(lattice, p->transitions, p->L, &err));
    double log_sum = 0;
    assert_ok(ncrf_lattice_forward(lattice, p->emissions, p->T, &log_sum, &err));
    assert_near(log_sum, log(p->sum), 1e-9);
    float marginals[MAX_T * MAX_L] = {0};
    float uses[(MAX_L + 2) * MAX_L] = {0};
    ncrf_lattice_backward(lattice, -2, marginals, uses);
    for (size_t i = 0; i < p->T * p->L; i++)
        assert_near(marginals[i], -2 * p->marginals[i] / p->sum, 1e-6);
    for (size_t i = 0; i < (p->L + 2) * p->L; i++)
        assert_near(uses[i], -2 * p->uses[i] / p->sum, 1e-5);
    ncrf_tag path[MAX_T];
    assert_ok(ncrf_lattice_viterbi(lattice, p->emissions, p->T, path, &err));
    assert_memory_equal(path, p->best, p->T * sizeof *path);
}

static void equals_enumeration(void **state)
{
    (void)state;
    ncrf_random random = {1};
    ncrf_lattice lattice = {0};
    for (size_t round = 0; round < 300; round++) {
        problem p = {.T = 1 + round % MAX_T, .L = 1 + round % MAX_L};
        const size_t kind = ncrf_random_below(&random, 4);
        const float bound = kind == 0 ? 40 : 2;
        ncrf_random_fill(&random, p.transitions, NCRF_COUNT(p.transitions), bound);
        ncrf_random_fill(&random, p.emissions, NCRF_COUNT(p.emissions), bound);
        /* Whole numbers make ties. */
        for (size_t i = 0; kind == 1 && i < NCRF_COUNT(p.transitions); i++)
            p.transitions[i] = truncf(p.transitions[i]);
        for (size_t i = 0; kind == 1 && i < NCRF_COUNT(p.emissions); i++)
            p.emissions[i] = truncf(p.emissions[i]);
        for (size_t t = 0; kind == 2 && p.L > 1 && t < p.T; t++)
            p.emissions[t * p.L + ncrf_random_below(&random, p.L)] = -INFINITY;
        compare(&p, &lattice);
    }
    ncrf_lattice_free(&lattice);
}

static bool obeys(const problem *p, const unsigned *masks, const ncrf_tag *path)
{
    for (size_t t = 0; t < p->T; t++)
        if (!(masks[t] >> path[t] & 1U))
            return false;
    return true;
}

static int descending(const void *a, const void *b)
{
    const double *x = a;
    const double *y = b;
    return (*x < *y) - (*x > *y);
}

/* The scores of the paths that the masks allow, best first, and how often each tag is used. */
static size_t list_scores(problem *p, const ncrf_lattice *lattice, const unsigned *masks,
                          double temperature, double *scores)
{
    size_t count = 0;
    for (size_t code = 0; code < (size_t)pow((double)p->L, (double)p->T); code++) {
        ncrf_tag path[MAX_T] = {0};
        for (size_t t = 0, rest = code; t < p->T; t++, rest /= p->L)
            path[t] = (ncrf_tag)(rest % p->L);
        if (!obeys(p, masks, path))
            continue;
        scores[count] = ncrf_lattice_path_score(lattice, p->emissions, p->T, path);
        double weight = exp(scores[count++] / temperature);
        p->sum += weight;
        for (size_t t = 0; t < p->T; t++)
            p->marginals[t * p->L + path[t]] += weight;
    }
    qsort(scores, count, sizeof *scores, descending);
    return count;
}

static void compare_nbest(problem *p, const unsigned *masks, size_t wanted, double temperature)
{
    static double scores[MAX_PATHS];
    ncrf_error err;
    ncrf_lattice lattice = {0};
    assert_ok(ncrf_lattice_prepare_tempered(&lattice, p->transitions, p->L, temperature, &err));
    const size_t count = list_scores(p, &lattice, masks, temperature, scores);
    for (size_t t = 0; t < p->T; t++) {
        ncrf_tag allowed[MAX_L];
        size_t size = 0;
        for (size_t y = 0; y < p->L; y++)
            if (masks[t] >> y & 1U)
                allowed[size++] = (ncrf_tag)y;
        ncrf_lattice_restrict(&lattice, p->emissions + t * p->L, allowed, size);
    }
    ncrf_tag paths[MAX_WANTED * MAX_T];
    size_t found = 0;
    assert_ok(ncrf_lattice_nbest(&lattice, p->emissions, p->T, wanted, paths, &found, &err));
    assert_int_equal(found, ncrf_min(wanted, count));
    for (size_t k = 0; k < found; k++) {
        const ncrf_tag *path = paths + k * p->T;
        assert_true(obeys(p, masks, path));
        assert_near(ncrf_lattice_path_score(&lattice, p->emissions, p->T, path), scores[k], 1e-9);
        for (size_t earlier = 0; earlier < k; earlier++)
            assert_memory_not_equal(path, paths + earlier * p->T, p->T * sizeof *path);
    }
    if (found > 0) {
        double log_sum = 0;
        float confidence[MAX_T];
        assert_ok(ncrf_lattice_viterbi(&lattice, p->emissions, p->T, p->best, &err));
        assert_memory_equal(paths, p->best, p->T * sizeof *paths);
        assert_ok(ncrf_lattice_forward(&lattice, p->emissions, p->T, &log_sum, &err));
        assert_near(log_sum, log(p->sum), 1e-9);
        ncrf_lattice_confidence(&lattice, paths, confidence);
        for (size_t t = 0; t < p->T; t++)
            assert_near(confidence[t], p->marginals[t * p->L + paths[t]] / p->sum, 1e-6);
    }
    ncrf_lattice_free(&lattice);
}

static void nbest_constraints_and_temperature_equal_enumeration(void **state)
{
    (void)state;
    ncrf_random random = {3};
    for (size_t round = 0; round < 600; round++) {
        problem p = {.T = 1 + round % MAX_T, .L = 1 + round % MAX_L};
        ncrf_random_fill(&random, p.transitions, NCRF_COUNT(p.transitions), 3);
        ncrf_random_fill(&random, p.emissions, NCRF_COUNT(p.emissions), 3);
        const bool ties = ncrf_random_below(&random, 2);
        for (size_t i = 0; ties && i < NCRF_COUNT(p.transitions); i++)
            p.transitions[i] = truncf(p.transitions[i]);
        for (size_t i = 0; ties && i < NCRF_COUNT(p.emissions); i++)
            p.emissions[i] = truncf(p.emissions[i]);
        unsigned masks[MAX_T];
        for (size_t t = 0; t < MAX_T; t++)
            masks[t] =
                ncrf_random_below(&random, 3) ? ~0U : (unsigned)ncrf_random_below(&random, 32);
        compare_nbest(&p, masks, 1 + ncrf_random_below(&random, MAX_WANTED),
                      0.5 * (double)(1 + ncrf_random_below(&random, 4)));
    }
}

static void a_position_with_no_tag_leaves_no_path(void **state)
{
    (void)state;
    ncrf_error err;
    const float transitions[8] = {0};
    const float emissions[] = {1, 2, -INFINITY, -INFINITY, 3, 4};
    ncrf_lattice lattice = {0};
    double log_sum = 0;
    assert_ok(ncrf_lattice_prepare(&lattice, transitions, 2, &err));
    assert_ok(ncrf_lattice_forward(&lattice, emissions, 3, &log_sum, &err));
    assert_true(isinf(log_sum) && log_sum < 0);
    ncrf_lattice_free(&lattice);
}

/* With all transitions equal, positions are independent, and every answer has a closed form. */
static void check_independent(size_t T, size_t L)
{
    ncrf_error err;
    ncrf_arena arena = {0};
    float *transitions = NCRF_NEW(&arena, float, (L + 2) * L);
    float *emissions = NCRF_NEW(&arena, float, L *T);
    float *marginals = NCRF_NEW(&arena, float, L *T);
    ncrf_tag *path = NCRF_NEW(&arena, ncrf_tag, T);
    assert_false(arena.failed);
    for (size_t i = 0; i < (L + 2) * L; i++)
        transitions[i] = 7;
    ncrf_random_fill(&(ncrf_random){2}, emissions, T * L, 30);

    ncrf_lattice lattice = {0};
    double log_sum = 0;
    assert_ok(ncrf_lattice_prepare(&lattice, transitions, L, &err));
    assert_ok(ncrf_lattice_forward(&lattice, emissions, T, &log_sum, &err));
    ncrf_lattice_backward(&lattice, 1, marginals, NULL);
    assert_ok(ncrf_lattice_viterbi(&lattice, emissions, T, path, &err));
    double expected = 7 * (double)(T + 1);
    for (size_t t = 0; t < T; t++) {
        double sum = 0;
        size_t best = 0;
        for (size_t y = 0; y < L; y++) {
            sum += exp((double)emissions[t * L + y]);
            best = emissions[t * L + y] > emissions[t * L + best] ? y : best;
        }
        expected += log(sum);
        assert_int_equal(path[t], best);
        assert_near(marginals[t * L + best], exp((double)emissions[t * L + best]) / sum, 1e-6);
    }
    assert_near(log_sum, expected, 1e-10 * expected);
    ncrf_lattice_free(&lattice);
    ncrf_arena_free(&arena);
}

static void is_stable_on_200000_tokens(void **state)
{
    (void)state;
    check_independent(200000, 5);
}

static void takes_hundreds_of_tags(void **state)
{
    (void)state;
    check_independent(10, 400);
}

/* P(y_0 = i) of two positions, as a plain sum over y_1. */
static void the_backward_pass_is_right_with_and_without_a_transpose(void **state)
{
    (void)state;
    for (size_t L = NCRF_TRANSPOSED_UP_TO; L <= NCRF_TRANSPOSED_UP_TO + 1; L++) {
        ncrf_error err;
        ncrf_arena arena = {0};
        float *transitions = NCRF_NEW(&arena, float, (L + 2) * L);
        float *emissions = NCRF_NEW(&arena, float, 2 * L);
        float *marginals = NCRF_NEW(&arena, float, 2 * L);
        assert_false(arena.failed);
        ncrf_random random = {4};
        ncrf_random_fill(&random, transitions, (L + 2) * L, 5);
        ncrf_random_fill(&random, emissions, 2 * L, 5);
        ncrf_lattice lattice = {0};
        double log_sum = 0;
        assert_ok(ncrf_lattice_prepare(&lattice, transitions, L, &err));
        assert_ok(ncrf_lattice_forward(&lattice, emissions, 2, &log_sum, &err));
        ncrf_lattice_backward(&lattice, 1, marginals, NULL);
        for (size_t i = 0; i < L; i++) {
            double sum = 0;
            for (size_t j = 0; j < L; j++) {
                const ncrf_tag path[] = {(ncrf_tag)i, (ncrf_tag)j};
                sum += exp(ncrf_lattice_log_probability(&lattice, emissions, 2, path, log_sum));
            }
            assert_near(marginals[i], sum, 1e-6 * sum);
        }
        ncrf_lattice_free(&lattice);
        ncrf_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_enumeration),
        cmocka_unit_test(nbest_constraints_and_temperature_equal_enumeration),
        cmocka_unit_test(a_position_with_no_tag_leaves_no_path),
        cmocka_unit_test(the_backward_pass_is_right_with_and_without_a_transpose),
        cmocka_unit_test(is_stable_on_200000_tokens),
        cmocka_unit_test(takes_hundreds_of_tags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

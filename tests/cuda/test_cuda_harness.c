/* The harness must object to kernels that would hang or misbehave on a device. */
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grid.h"
#include "support/check.h"

static void sound(ncrf_device_piece piece)
{
    (void)piece;
    const int32_t *lanes = grid_exchange(UINT32_MAX, (int32_t)threadIdx.x, 1);
    harness_require(lanes[5] == (int32_t)(threadIdx.x / NCRF_WARP * NCRF_WARP + 5), "lane 5");
    grid_sync_block(2);
}

static void a_lane_skips_a_shuffle(ncrf_device_piece piece)
{
    (void)piece;
    if (threadIdx.x != 7)
        grid_exchange(UINT32_MAX, 0, 1);
}

static void a_warp_skips_a_barrier(ncrf_device_piece piece)
{
    (void)piece;
    if (threadIdx.x < NCRF_WARP)
        grid_sync_block(1);
}

static void warps_reach_different_barriers(ncrf_device_piece piece)
{
    (void)piece;
    grid_sync_block(threadIdx.x < NCRF_WARP);
}

static bool is_refused(ncrf_kernel_entry kernel, dim3 grid)
{
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        grid_run(kernel, grid, (dim3){2 * NCRF_WARP, 1, 1}, &(ncrf_device_piece){0});
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || WTERMSIG(status) == SIGABRT);
    return status != 0;
}

static void unsound_kernels_are_refused(void **state)
{
    (void)state;
    const dim3 two = {2, 1, 1};
    assert_false(is_refused(sound, two));
    assert_true(is_refused(sound, (dim3){0, 1, 1}));
    assert_true(is_refused(sound, (dim3){1, 65536, 1}));
    assert_true(is_refused(a_lane_skips_a_shuffle, two));
    assert_true(is_refused(a_warp_skips_a_barrier, two));
    assert_true(is_refused(warps_reach_different_barriers, two));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(unsound_kernels_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

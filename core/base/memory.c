#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    FIRST_CAPACITY = 16,
    HUGE_PAGE = 2 << 20
};

struct ncrf_arena_block {
    struct ncrf_arena_block *next;
};

bool ncrf_grow(void *items_address, size_t *capacity, size_t total, size_t item_size)
{
    size_t wanted = ncrf_max(total, ncrf_max(*capacity + *capacity / 2, FIRST_CAPACITY));
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}

/* Large tables are read at random, and on small pages most reads would also miss the TLB. */
static void prefer_huge_pages(char *start, size_t size)
{
    size_t skipped = (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE) % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        (void)madvise(start + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *ncrf_arena_alloc(ncrf_arena *arena, size_t count, size_t item_size)
{
    size_t size = 0;
    struct ncrf_arena_block *block = NULL;
    if (!__builtin_mul_overflow(count, item_size, &size) && size < SIZE_MAX / 2)
        block = calloc(1, sizeof *block + CACHE_LINE + size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += size;
    char *start = (char *)(block + 1);
    prefer_huge_pages(start, size);
    return start + (CACHE_LINE - (uintptr_t)start % CACHE_LINE);
}

void ncrf_arena_free(ncrf_arena *arena)
{
    struct ncrf_arena_block *block = arena->blocks;
    *arena = (ncrf_arena){0};
    while (block) {
        struct ncrf_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

#ifndef NCRF_BASE_VECTORIZE_H
#define NCRF_BASE_VECTORIZE_H

/* Compiles a function of plain loops for AVX2 as well, to be chosen when the program loads. The
 * build neither fuses nor reorders float operations, so both versions give the same bits.
 * ThreadSanitizer cannot run the loader's choice, which comes before its own start. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define NCRF_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define NCRF_VECTORIZED
#endif

#endif

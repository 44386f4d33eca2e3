/* The lanes of training for AVX-512. */
#include "cpu.h"
#ifdef OM_HAS_X86
#include <immintrin.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512vl,avx512dq"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512vl,avx512dq")
#endif

#include "training_x86.h"

#define TRAIN_NAME(name) name##_avx512
#define TRAIN_LANES 16
#define TRAIN_TILE_VECTORS 4
typedef __m512 TrainLanes;

#define FIRST(n) ((__mmask16)((1u << (n)) - 1))
#define train_load(from, n) _mm512_maskz_loadu_ps(FIRST(n), from)
#define train_store(to, lanes, n) _mm512_mask_storeu_ps(to, FIRST(n), lanes)
#define train_splat _mm512_set1_ps
#define train_multiply_add(acc, a, b) _mm512_fmadd_ps(a, b, acc)
#define train_where_less(a, b, value, otherwise) _mm512_mask_mov_ps(otherwise, _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), value)
#define train_where_equal(a, b, value) _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ), value)

/* In the order of AVX2's. */
static inline float train_total(TrainLanes lanes) {
  return train_total_of_eight(_mm512_castps512_ps256(lanes) + _mm512_extractf32x8_ps(lanes, 1));
}

#include "training.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif

/* Values as integers that sort the same way, and a heap of them. */
#ifndef OM_RANKS_H
#define OM_RANKS_H

#include <string.h>

#include "kernels/portable/kernel.h"

/* The types that can be ranked, as ranking.py numbers them. */
enum { OM_RANKED_F32, OM_RANKED_S8, OM_RANKED_U8, OM_RANKED_S16, OM_RANKED_S32 };

/* Both zeros have one key, and NaN has the lowest. */
static inline int32_t om_float_key(float x) {
  int32_t bits;
  memcpy(&bits, &x, sizeof bits);
  const int32_t size = bits & INT32_MAX;
  return size > 0x7F800000 ? INT32_MIN : bits < 0 ? -size : size;
}

/* An integer is its own key. */
static inline int32_t om_key_at(const void *values, size_t at, int32_t type) {
  switch (type) {
    case OM_RANKED_F32: return om_float_key(((const float *)values)[at]);
    case OM_RANKED_S8: return ((const int8_t *)values)[at];
    case OM_RANKED_U8: return ((const uint8_t *)values)[at];
    case OM_RANKED_S16: return ((const int16_t *)values)[at];
    default: return ((const int32_t *)values)[at];
  }
}

/* A key with its place. The larger key has the higher rank, and of equal keys the first. */
static inline int64_t om_rank(int32_t key, int32_t place) { return key * (INT64_C(1) << 32) + (INT32_MAX - place); }
static inline int32_t om_rank_place(int64_t rank) { return INT32_MAX - (int32_t)(rank & INT32_MAX); }

/* Puts `entry` in the hole at `at`, or below it, in a heap whose largest entry is first. */
static inline void om_heap_sink(int64_t *heap, int32_t count, int32_t at, int64_t entry) {
  for (int32_t child; at < count / 2; at = child) {
    child = 2 * at + 1;
    child += child + 1 < count && heap[child + 1] > heap[child];
    if (heap[child] < entry) break;
    heap[at] = heap[child];
  }
  heap[at] = entry;
}

static inline void om_heap_make(int64_t *heap, int32_t count) {
  for (int32_t at = count / 2; at--;) om_heap_sink(heap, count, at, heap[at]);
}

/* Removes the largest of `count` entries. */
static inline int64_t om_heap_take(int64_t *heap, int32_t count) {
  const int64_t largest = heap[0];
  om_heap_sink(heap, count - 1, 0, heap[count - 1]);
  return largest;
}

#endif

/* ARG_MAX and ARG_MIN. Among equal values the first wins. */
#include "kernels/portable/kernel.h"
#include "kernels/params/ranking.h"

static inline void store_index(const ArgBestParams *p, void *out, size_t at, int32_t index) {
  if (p->wide_indices) {
    ((int64_t *)out)[at] = index;
  } else {
    ((int32_t *)out)[at] = index;
  }
}

#define OM_ARG_BEST(kernel, Type)                                                     \
  OM_KERNEL int kernel(const ArgBestParams *p, void *const *io) {                     \
    const size_t inner = (size_t)p->inner;                                            \
    for (size_t outer = 0; outer < (size_t)p->outer; outer++) {                       \
      for (size_t lane = 0; lane < inner; lane++) {                                   \
        const Type *x = (const Type *)io[0] + outer * p->count * inner + lane;        \
        Type best = x[0];                                                             \
        int32_t best_index = 0;                                                       \
        for (int32_t index = 1; index < p->count; index++) {                          \
          const Type value = x[index * inner];                                        \
          if (p->finds_least ? value < best : value > best) {                         \
            best = value;                                                             \
            best_index = index;                                                       \
          }                                                                           \
        }                                                                             \
        store_index(p, io[1], outer * inner + lane, best_index);                      \
      }                                                                               \
    }                                                                                 \
    return 0;                                                                         \
  }

OM_ARG_BEST(om_arg_best_f32, float)
OM_ARG_BEST(om_arg_best_s8, int8_t)
OM_ARG_BEST(om_arg_best_u8, uint8_t)
OM_ARG_BEST(om_arg_best_s16, int16_t)
OM_ARG_BEST(om_arg_best_s32, int32_t)
OM_ARG_BEST(om_arg_best_s64, int64_t)

/* Element-wise functions of floats. io: input, output, which may be the same bytes. */
#include "kernels/params/unary.h"

/* Each step of a function is done for a group of vectors. One vector's chain of steps is too long for a
 * processor to overlap it with the next one's. */
#define GROUP 4
typedef struct {
  Floats at[GROUP];
} Group;

/* The group whose vector `v` is this expression. */
#define EACH(value)                                                                      \
  ({                                                                                     \
    Group each;                                                                          \
    UNROLL for (int v = 0; v < GROUP; ++v) each.at[v] = (Floats)settled((Words)(value)); \
    each;                                                                                \
  })

/* Stores `result`, an expression of the group `x`, for `count` floats. */
#define MAP_FLOATS(from, to, count, result)                                                              \
  for (ptrdiff_t i = 0, left = (count); left > 0; i += GROUP * LANES, left -= GROUP * LANES) {           \
    const int is_whole = __builtin_expect(left >= GROUP * LANES, 1);                                     \
    const Group x = is_whole ? EACH(load_words(from + i + v * LANES)) : first_of_group(from + i, left);  \
    const Group y = result;                                                                              \
    UNROLL for (int v = 0; v < GROUP; ++v) {                                                             \
      if (is_whole) store_words(to + i + v * LANES, (Words)y.at[v], LANES);                              \
      else if (v * LANES < left) store_some(to + i + v * LANES, y.at[v], left - v * LANES);              \
    }                                                                                                    \
  }

INLINE Group first_of_group(const float *from, ptrdiff_t count) {
  return EACH(v * LANES < count ? load_some(from + v * LANES, count - v * LANES, 0.0f) : splat_float(0.0f));
}

#define FLOAT_MAP(name, Params, result)                       \
  KERNEL(name##_f32)(const Params *params, void *const *io) { \
    const Params p = *params;                                 \
    const float *from = io[0];                                \
    float *to = io[1];                                        \
    MAP_FLOATS(from, to, p.count, result)                     \
    return 0;                                                 \
  }

INLINE Floats within(Floats x, float low, float high) { return clamp_floats(x, splat_float(low), splat_float(high)); }

FLOAT_MAP(clamp, ClampMapParams, EACH(within(x.at[v], p.op.activation_min, p.op.activation_max)))
FLOAT_MAP(hard_swish, MapParams, EACH(x.at[v] * within(x.at[v] + 3.0f, 0.0f, 6.0f) * (1.0f / 6)))
FLOAT_MAP(leaky_relu, LeakyReluMapParams, EACH(choose(x.at[v] > 0.0f, (Words)x.at[v], (Words)(x.at[v] * p.op.alpha))))

/* The lanes of training for NEON. */
#include "cpu.h"
#ifdef OM_HAS_NEON
#include <arm_neon.h>

#define TRAIN_NAME(name) name##_neon
#define TRAIN_LANES 4
#define TRAIN_TILE_VECTORS 4
typedef float32x4_t TrainLanes;

#define train_splat vdupq_n_f32
#define train_multiply_add vfmaq_f32
#define train_total(lanes) vaddv_f32(vget_low_f32(lanes) + vget_high_f32(lanes))
#define train_where_less(a, b, value, otherwise) vbslq_f32(vcltq_f32(a, b), value, otherwise)
#define train_where_equal(a, b, value) vbslq_f32(vceqq_f32(a, b), value, vdupq_n_f32(0))

static inline TrainLanes train_load(const float *from, int n) {
  if (n == TRAIN_LANES) return vld1q_f32(from);
  return (TrainLanes){from[0], n > 1 ? from[1] : 0, n > 2 ? from[2] : 0, 0};
}

static inline void train_store(float *to, TrainLanes lanes, int n) {
  if (n == TRAIN_LANES) {
    vst1q_f32(to, lanes);
  } else {
    for (int lane = 0; lane < n; lane++) to[lane] = lanes[lane];
  }
}

#include "training.h"
#endif

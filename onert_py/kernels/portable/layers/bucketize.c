/* How many of a sorted list of boundaries lie at or below each value. NaN lies above them all. */
#include "kernels/portable/kernel.h"
#include "kernels/params/segments.h"

static inline int32_t bucket_of(const BucketizeParams *p, float x) {
  int32_t low = 0, high = p->boundary_count;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (x < p->boundaries[middle]) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

OM_KERNEL int om_bucketize_f32(const BucketizeParams *p, void *const *io) {
  for (int32_t i = 0; i < p->count; i++) ((int32_t *)io[1])[i] = bucket_of(p, ((const float *)io[0])[i]);
  return 0;
}

OM_KERNEL int om_bucketize_s32(const BucketizeParams *p, void *const *io) {
  for (int32_t i = 0; i < p->count; i++) ((int32_t *)io[1])[i] = bucket_of(p, (float)((const int32_t *)io[0])[i]);
  return 0;
}

/* Random floats from Philox 4x32, as in ops/layers/random_numbers.py. io: the 64-bit counter, the output. */
#include <math.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/random_numbers.h"

/* Four values in [0, 1). It moves the counter on. */
static void philox_floats(const RandomParams *p, uint64_t *counter, float values[4]) {
  uint32_t words[4] = {(uint32_t)*counter, (uint32_t)(*counter >> 32), (uint32_t)p->seeds[2], (uint32_t)p->seeds[3]};
  for (uint32_t iteration = 0; iteration < 10; iteration++) {
    const uint64_t first = words[0] * UINT64_C(0xD2511F53), second = words[2] * UINT64_C(0xCD9E8D57);
    words[0] =
        (uint32_t)(second >> 32) ^ words[1] ^ ((uint32_t)p->seeds[0] + iteration * UINT32_C(0x9E3779B9));
    words[1] = (uint32_t)second;
    words[2] =
        (uint32_t)(first >> 32) ^ words[3] ^ ((uint32_t)p->seeds[1] + iteration * UINT32_C(0xBB67AE85));
    words[3] = (uint32_t)first;
  }
  for (int i = 0; i < 4; i++) values[i] = (float)(words[i] & 0x7FFFFF) / 0x800000;
  ++*counter;
}

OM_KERNEL int om_random_uniform(const RandomParams *p, void *const *io) {
  float values[4] = {0};
  for (int32_t i = 0; i < p->count; i++) {
    if (i % 4 == 0) philox_floats(p, (uint64_t *)io[0], values);
    ((float *)io[1])[i] = values[i % 4];
  }
  return 0;
}

OM_KERNEL int om_random_normal(const RandomParams *p, void *const *io) {
  float values[4] = {0};
  for (int32_t i = 0; i < p->count; i++) {
    if (i % 4 == 0) philox_floats(p, (uint64_t *)io[0], values);
    const float radius = sqrtf(-2 * logf(fmaxf(values[i & 2], 1e-7f))), angle = 6.2831853f * values[(i & 2) + 1];
    ((float *)io[1])[i] = radius * (i % 2 ? cosf(angle) : sinf(angle));
  }
  return 0;
}

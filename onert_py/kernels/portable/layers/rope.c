#include "kernels/portable/kernel.h"
#include "kernels/params/normalization.h"

/* io: input, sines, cosines, output. */
OM_KERNEL int om_rope_f32(const RopeRowsParams *p, void *const *io) {
  const float *x = io[0];
  float *out = io[3];
  for (int32_t row = 0; row < p->num_rows; ++row, x += p->row_size, out += p->row_size) {
    const int32_t table_start = row % p->table_rows * p->row_size;
    const float *sines = (const float *)io[1] + table_start, *cosines = (const float *)io[2] + table_start;
    for (int32_t pair = 0; pair < p->row_size / 2; ++pair) {
      const int32_t i = pair * p->pair_step, j = i + p->partner;
      out[i] = x[i] * cosines[i] - x[j] * sines[i];
      out[j] = x[i] * sines[j] + x[j] * cosines[j];
    }
  }
  return 0;
}

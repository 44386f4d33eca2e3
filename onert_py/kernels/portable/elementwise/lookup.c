#include "interpolation.h"
#include "map.h"
#include "kernels/params/unary.h"

/* Most 8-bit activations come to this, so it is unrolled. */
OM_KERNEL int om_lookup_8(const TableMapParams *p, void *const *io) {
  const uint8_t *const table = p->table, *from = io[0], *const end = from + p->count;
  uint8_t *to = io[1];
  for (const uint8_t *const whole = end - p->count % 8; from != whole; from += 8, to += 8) {
    to[0] = table[from[0]], to[1] = table[from[1]], to[2] = table[from[2]], to[3] = table[from[3]];
    to[4] = table[from[4]], to[5] = table[from[5]], to[6] = table[from[6]], to[7] = table[from[7]];
  }
  while (from != end) *to++ = table[*from++];
  return 0;
}

OM_MAP(om_lookup_16, TableMapParams, uint8_t, uint16_t, ((const uint16_t *)q.table)[x])
OM_MAP(om_lookup_32, TableMapParams, uint8_t, uint32_t, ((const uint32_t *)q.table)[x])
OM_MAP(om_lookup_64, TableMapParams, uint8_t, uint64_t, ((const uint64_t *)q.table)[x])
OM_MAP(om_lookup_f32, TableMapParams, uint8_t, float, ((const float *)q.table)[x])
OM_MAP(om_lookup_s16, TableMapParams, uint16_t, int16_t, ((const int16_t *)q.table)[x])
OM_MAP(om_interpolate_s16, TableMapParams, int16_t, int16_t, om_interpolated(q.table, x))

/* Pools and reductions. */
#include "pool.h"

/* Flipping every bit reverses the order, so the largest becomes the least. */
OM_POOL_BODY void max_lanes_8bit(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const uint8_t flip = (uint8_t)(p->sign_bit ^ (p->finds_least ? 0xFF : 0));
  const uint8_t low = (uint8_t)(p->clamp.min ^ p->sign_bit);
  const uint8_t high = (uint8_t)(p->clamp.max ^ p->sign_bit);
  uint8_t best[OM_POOL_LANES];
  OM_FOR_LANES(lane) best[lane] = low;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) {
    const uint8_t value = ((const uint8_t *)x)[at + lane] ^ flip;
    best[lane] = value > best[lane] ? value : best[lane];
  }
  OM_FOR_LANES(lane) ((uint8_t *)out)[lane] = (uint8_t)((best[lane] < high ? best[lane] : high) ^ flip);
}

OM_POOL_BODY void max_lanes_s16(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const int16_t flip = p->finds_least ? -1 : 0, high = (int16_t)p->clamp.max;
  int16_t best[OM_POOL_LANES];
  OM_FOR_LANES(lane) best[lane] = (int16_t)p->clamp.min;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) {
    const int16_t value = ((const int16_t *)x)[at + lane] ^ flip;
    best[lane] = value > best[lane] ? value : best[lane];
  }
  OM_FOR_LANES(lane) ((int16_t *)out)[lane] = (int16_t)((best[lane] < high ? best[lane] : high) ^ flip);
}

OM_POOL_BODY void max_lanes_f32(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const float sign = p->finds_least ? -1.0f : 1.0f, high = p->float_clamp.max;
  float best[OM_POOL_LANES];
  OM_FOR_LANES(lane) best[lane] = p->float_clamp.min;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) {
    const float value = ((const float *)x)[at + lane] * sign;
    best[lane] = value > best[lane] ? value : best[lane];
  }
  OM_FOR_LANES(lane) best[lane] = best[lane] < high ? best[lane] : high;
  OM_FOR_LANES(lane) ((float *)out)[lane] = best[lane] * sign;
}

OM_POOL_BODY void sum_lanes_8bit(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const int32_t taps = (int32_t)(w->rows * w->columns);
  const uint8_t flip = (uint8_t)p->sign_bit;
  int32_t acc[OM_POOL_LANES];
  OM_FOR_LANES(lane) acc[lane] = -taps * flip;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) acc[lane] += (uint8_t)(((const uint8_t *)x)[at + lane] ^ flip);
  OM_FOR_LANES(lane) ((uint8_t *)out)[lane] = (uint8_t)pooled_value(p, acc[lane], taps);
}

OM_POOL_BODY void sum_lanes_s16(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const int32_t taps = (int32_t)(w->rows * w->columns);
  int32_t acc[OM_POOL_LANES];
  OM_FOR_LANES(lane) acc[lane] = 0;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) acc[lane] += ((const int16_t *)x)[at + lane];
  OM_FOR_LANES(lane) ((int16_t *)out)[lane] = (int16_t)pooled_value(p, acc[lane], taps);
}

OM_POOL_BODY void sum_lanes_f32(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *x, void *out) {
  const float divisor = p->averages ? (float)(int32_t)(w->rows * w->columns) : 1.0f;
  const float low = p->float_clamp.min, high = p->float_clamp.max;
  float acc[OM_POOL_LANES];
#ifdef OM_HOST
  OM_FOR_LANES(lane) acc[lane] = 0;
  OM_FOR_WINDOW(w, at) OM_FOR_LANES(lane) acc[lane] += ((const float *)x)[at + lane];
#else
  /* With no vectors, the sums stay in registers only as separate variables. */
  for (size_t lane = 0; lane < lanes; lane += 8) {
    float a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
    if (lanes == 1) {
      OM_FOR_WINDOW(w, at) a += ((const float *)x)[at];
    } else {
      OM_FOR_WINDOW(w, at) {
        const float *const v = (const float *)x + at + lane;
        a += v[0], b += v[1], c += v[2], d += v[3], e += v[4], f += v[5], g += v[6], h += v[7];
      }
    }
    float *const sums = acc + lane;
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d, sums[4] = e, sums[5] = f, sums[6] = g, sums[7] = h;
  }
#endif
  OM_FOR_LANES(lane) ((float *)out)[lane] = om_clamp_f32(acc[lane] / divisor, low, high);
}

OM_KERNEL int om_max_pool_8bit(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 1, max_lanes_8bit, 0); }
OM_KERNEL int om_max_pool_s16(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 2, max_lanes_s16, 0); }
OM_KERNEL int om_max_pool_f32(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 4, max_lanes_f32, 0); }
OM_KERNEL int om_sum_pool_8bit(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 1, sum_lanes_8bit, 0); }
OM_KERNEL int om_sum_pool_s16(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 2, sum_lanes_s16, 0); }
OM_KERNEL int om_sum_pool_f32(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 4, sum_lanes_f32, 0); }

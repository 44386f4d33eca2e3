/* Pools and dense layers that take their input in bands. Each kernel overrides its namesake in portable/. */
#include "helium.h"
#include "kernels/params/accumulators.h"

/* `combine` takes four channels' accumulators so far and their next values. */
#define OM_HELIUM_ADD_PIXELS(kernel, type, size, combine)                    \
  OM_KERNEL int kernel(const AccumulateParams *p, void *const *io) {         \
    const int32_t pixel_bytes = p->channels * size, pixels = p->values / p->channels; \
    const char *first = io[0];                                               \
    void *out = io[1];                                                       \
    OM_FOR_VECTORS(p->channels, 4, {                                         \
      const void *old = out;                                                 \
      OmVector acc = om_load_s32(&old, n);                                   \
      for (int32_t left = pixels, offset = 0; left > 0; left--, offset += pixel_bytes) { \
        const void *at = first + offset;                                     \
        acc = combine(acc, om_load_##type(&at, n));                          \
      }                                                                      \
      om_store_s32(&out, acc, n);                                            \
      first += n * size;                                                     \
    });                                                                      \
    return 0;                                                                \
  }

OM_HELIUM_ADD_PIXELS(om_helium_add_sums_s8, s8, 1, om_sum)
OM_HELIUM_ADD_PIXELS(om_helium_add_sums_s16, s16, 2, om_sum)
OM_HELIUM_ADD_PIXELS(om_helium_add_maxima_s8, s8, 1, om_greater_s32)
OM_HELIUM_ADD_PIXELS(om_helium_add_maxima_s16, s16, 2, om_greater_s32)

/* Two channels at a time. A lone last one is taken twice. */
OM_KERNEL int om_helium_add_products_s8_s8(const AccumulateParams *p, void *const *io) {
  const int32_t channels = p->channels, values = p->values;
  const size_t depth = (size_t)p->depth;
  uint32_t *const acc = io[2];
  for (int32_t c = 0; c < channels; c += 2) {
    const int32_t next = om_min(c + 1, channels - 1);
    const void *x = io[0], *w0 = (const int8_t *)io[1] + c * depth, *w1 = (const int8_t *)io[1] + next * depth;
    uint32_t first = acc[c], second = acc[next];
    OM_FOR_VECTORS(values, 16, {
      const OmVector quantized = om_load_s8x16(&x, n);
      first = om_dot_s8x16(first, quantized, om_load_s8x16(&w0, n)), second =
          om_dot_s8x16(second, quantized, om_load_s8x16(&w1, n));
    });
    acc[c] = first, acc[next] = second;
  }
  return 0;
}

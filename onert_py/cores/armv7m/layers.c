/* int8 convolutions and dense layers for the Cortex-M3, which has MLA and fourteen registers: one or two
 * pixels by four channels. The packed weights hold, for each four channels, their weights [depth][channel].
 * Each channel's constants are those of common/requantization.py. */
#include "cores/common/packed_layers.h"

/* The loops read the first two with one LDM. */
typedef struct {
  const char *end; /* of the first im2col row */
  int32_t im2col_row_bytes;
} Thumb2Im2col;

/* Gives the end of the weights. The accumulators are [pixel][channel]. */
typedef const int32_t *Thumb2Products(const char *im2col_row, const int32_t *weights, int32_t *acc,
                                      const Thumb2Im2col *im2col);

#if defined(__GNUC__) && defined(__thumb2__)

/* r0, r2: the im2col rows. r1: weights. r4 to r11: accumulators. The stack holds where they go, and the first
 * im2col row's end. The first value starts the accumulators, and the unrolled loop is entered part of the way
 * through. */
#define OM_THUMB2_START(sum, x) "mul " sum ", " x ", r3\n"
#define OM_THUMB2_ADD(sum, x) "mla " sum ", " x ", r3, " sum "\n"
#define OM_THUMB2_WEIGHT "ldrsb r3, [r1], #1\n"
#define OM_THUMB2_ONE(mac)                                                                                   \
  "ldrsb r12, [r0], #1\n" OM_THUMB2_WEIGHT mac("r4", "r12") OM_THUMB2_WEIGHT mac("r5", "r12")                \
  OM_THUMB2_WEIGHT mac("r6", "r12") OM_THUMB2_WEIGHT mac("r7", "r12")
#define OM_THUMB2_TWO(mac)                                                                                   \
  "ldrsb r12, [r0], #1\n ldrsb lr, [r2], #1\n"                                                               \
  OM_THUMB2_WEIGHT mac("r4", "r12") mac("r8", "lr") OM_THUMB2_WEIGHT mac("r5", "r12") mac("r9", "lr")        \
  OM_THUMB2_WEIGHT mac("r6", "r12") mac("r10", "lr") OM_THUMB2_WEIGHT mac("r7", "r12") mac("r11", "lr")
#define OM_THUMB2_PRODUCTS(name, pixels, step, acc)                                                          \
  OM_NAKED const int32_t *name(const char *im2col_row OM_IN_REGISTER, const int32_t *weights OM_IN_REGISTER, \
                               int32_t *out OM_IN_REGISTER, const Thumb2Im2col *im2col OM_IN_REGISTER) {     \
    __asm__("push {r4-r11, lr}\n ldm r3, {r3, r4}\n subs r5, r3, r0\n subs r5, #1\n and r5, #7\n"            \
            "movw r6, #:lower16:((2f - 1f) / 8)\n adr.w r7, 2f + 1\n mls r5, r5, r6, r7\n"                   \
            "push {r2, r3, r5}\n adds r2, r0, r4\n" step(OM_THUMB2_START) "ldr pc, [sp, #8]\n"               \
            "1:\n .rept 8\n" step(OM_THUMB2_ADD) ".endr\n"                                                   \
            "2: ldr r3, [sp, #4]\n cmp r0, r3\n bne 1b\n"                                                    \
            "ldr r2, [sp], #12\n stm r2, {" acc "}\n mov r0, r1\n pop {r4-r11, pc}");                        \
  }

#else

#define OM_THUMB2_PRODUCTS(name, pixels, step, registers)                                                    \
  OM_OUTLINE const int32_t *name(const char *im2col_row, const int32_t *weights, int32_t *acc,               \
                                 const Thumb2Im2col *im2col) {                                               \
    for (int i = 0; i < 4 * pixels; i++) acc[i] = 0;                                                         \
    for (; im2col_row != im2col->end; im2col_row++, weights++) {                                             \
      for (int i = 0; i < 4 * pixels; i++)                                                                   \
        acc[i] += (int8_t)im2col_row[i / 4 * im2col->im2col_row_bytes] * (int8_t)((uint32_t)*weights >> i % 4 * 8); \
    }                                                                                                        \
    return weights;                                                                                          \
  }

#endif

OM_THUMB2_PRODUCTS(thumb2_products_1, 1, OM_THUMB2_ONE, "r4-r7")
OM_THUMB2_PRODUCTS(thumb2_products_2, 2, OM_THUMB2_TWO, "r4-r11")

/* Before the clamp. The step for negatives does no harm under a ReLU. */
OM_INLINE int32_t thumb2_scaled(int32_t sum, int32_t bias, int32_t multiplier, int32_t offset, int32_t shift) {
  const int32_t doubled = (int32_t)(2 * (uint32_t)sum + (uint32_t)bias);
  const int64_t product = (int64_t)doubled * multiplier;
  const int32_t high = (int32_t)(product >> 32) + (int32_t)((uint32_t)product >> 31);
  return (high + offset + (doubled >> 31)) >> shift;
}

OM_INLINE int8_t thumb2_saturated(int32_t value) {
#if defined(__GNUC__) && defined(__thumb2__)
  __asm__("ssat %0, #8, %0" : "+r"(value));
  return (int8_t)value;
#else
  return (int8_t)om_clamp(value, INT8_MIN, INT8_MAX);
#endif
}

/* One channel of two pixels, where the activation clamps to int8's own range, as most do. */
OM_INLINE_IF_OPTIMIZED void thumb2_store_two(const int32_t *sum, const int32_t *k, int8_t *first, int8_t *second) {
  const int32_t bias = k[0], multiplier = k[1], offset = k[2], shift = k[3];
  *first = thumb2_saturated(thumb2_scaled(sum[0], bias, multiplier, offset, shift));
  *second = thumb2_saturated(thumb2_scaled(sum[4], bias, multiplier, offset, shift));
}

OM_INLINE void thumb2_tiles(const PackedLayer *p, const int32_t *w, const int32_t *k, const char *im2col_row,
                            int pixels, Thumb2Products *products, int8_t *out) {
  const Thumb2Im2col im2col = {im2col_row + p->depth, p->im2col_row_bytes};
  const int32_t pitch = p->windows.output_bytes, low = p->clamp.min, high = p->clamp.max;
  int32_t left = p->channels, acc[8];
  for (; pixels > 1 && high - low == UINT8_MAX && left >= 4; left -= 4) {
    w = products(im2col_row, w, acc, &im2col);
    for (const int32_t *sum = acc; sum != acc + 4; sum++, k += 4, out++) thumb2_store_two(sum, k, out, out + pitch);
  }
  for (; left > 0; left -= 4) {
    w = products(im2col_row, w, acc, &im2col);
    for (const int32_t *sum = acc, *const end = acc + om_min(left, 4); sum != end; sum++, k += 4, out++) {
      const int32_t bias = k[0], multiplier = k[1], offset = k[2], shift = k[3];
      out[0] = (int8_t)om_clamp(thumb2_scaled(sum[0], bias, multiplier, offset, shift), low, high);
      if (pixels > 1) out[pitch] = (int8_t)om_clamp(thumb2_scaled(sum[4], bias, multiplier, offset, shift), low, high);
    }
  }
}

OM_OUTLINE void thumb2_pixels(const void *params, int32_t group, const void *im2col, int32_t count,
                              void *output) {
  const PackedLayer *const p = (const PackedLayer *)params;
  const int32_t *const w = (const int32_t *)om_group_weights(p, group);
  const int32_t *const k = (const int32_t *)p->constants + 4 * group * p->channels;
  const char *x = (const char *)im2col;
  int8_t *out = (int8_t *)output + group * p->channels;
  for (; count >= 2; count -= 2, x += 2 * p->im2col_row_bytes, out += 2 * p->windows.output_bytes)
    thumb2_tiles(p, w, k, x, 2, thumb2_products_2, out);
  if (count) thumb2_tiles(p, w, k, x, 1, thumb2_products_1, out);
}

OM_INLINE void thumb2_copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

OM_INLINE void thumb2_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  om_copy_im2col((const PackedLayer *)params, spots, count, skip, (char *)scratch, thumb2_copy);
}

OM_KERNEL int om_thumb2_tiles_s8(const PackedLayer *p, void *const *io) {
  return om_run_packed(p, io, thumb2_gather, thumb2_pixels);
}

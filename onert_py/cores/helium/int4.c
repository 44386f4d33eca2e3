/* int8 layers of a few pixels, with four-bit weights that are read as they are stored. Pixels go singly.
 *
 * Each four channels have weights [block][channel][lane], then constants as in dense.c. A block is 32 values of
 * the im2col row: the low nibbles are the weights of its first 16. Either nibble is taken as 16 times its weight. */
#include "layers.h"

OM_HELIUM_INLINE OmVector int4_raised(OmVector a) { OM_LANES(u8, (uint8_t)(a.u8[i] << 4), "vshl.i8 %q0, %q1, #4", "w"(a)); }

OM_HELIUM_INLINE uint32_t int4_dot(uint32_t sum, OmVector first, OmVector second, OmVector mask, const void **w) {
  const OmVector pairs = om_load_s8x16(w, OM_WHOLE);
  return om_dot_s8x16(om_dot_s8x16(sum, first, int4_raised(pairs)), second, om_and(pairs, mask));
}

OM_HELIUM_INLINE void int4_block(OmVector first, OmVector second, OmVector mask, const void **w, uint32_t *s) {
  s[0] = int4_dot(s[0], first, second, mask, w), s[1] = int4_dot(s[1], first, second, mask, w);
  s[2] = int4_dot(s[2], first, second, mask, w), s[3] = int4_dot(s[3], first, second, mask, w);
}

/* A row that ends within a block has that block first. */
OM_HELIUM_INLINE OmVector int4_acc(const void *x, int32_t head, uint32_t blocks, OmVector mask, const void **w) {
  uint32_t s[4] = {0, 0, 0, 0};
  if (head) {
    const void *rest = (const char *)x + om_min(head, 16), *at = x;
    int4_block(om_load_s8x16(&at, head), om_load_s8x16(&rest, om_max(head - 16, 0)), mask, w, s);
    x = (const char *)x + head;
  }
  do {
    const OmVector first = om_load_s8x16(&x, OM_WHOLE);
    int4_block(first, om_load_s8x16(&x, OM_WHOLE), mask, w, s);
  } while (--blocks);
  return om_shifted(om_vector_of(s[0], s[1], s[2], s[3]), om_splat(-4));
}

OM_OUTLINE void int4_pixel(const PackedLayer *p, const char *x, const void *w, void *out) {
  const OmFormat format = {OM_S8, OM_S8, OM_ANY_SHIFTS};
  const OmRange range = om_range_of(p);
  const OmVector mask = om_splat_s8x16(-16);
  const uint32_t depth = (uint32_t)p->depth;
  OM_FOR_VECTORS(p->channels, 4, {
    OmVector acc = int4_acc(x, (int32_t)(depth % 32), depth / 32, mask, &w);
    acc = om_sum(acc, om_load_s32(&w, OM_WHOLE));
    const OmVector multipliers = om_load_s32(&w, OM_WHOLE), shifts = om_load_s8(&w, OM_WHOLE);
    om_store_s8(&out, om_requantize_channels(format, range, acc, multipliers, shifts), n);
  });
}

OM_OUTLINE void int4_pixels(const void *params, int32_t group, const void *rows, int32_t count, void *output) {
  const PackedLayer *const p = (const PackedLayer *)params;
  const char *x = (const char *)rows;
  for (char *out = (char *)output + group * p->channels; count > 0; count--, x += p->im2col_row_bytes, out += p->windows.output_bytes)
    int4_pixel(p, x, om_group_weights(p, group), out);
}

OM_KERNEL int om_helium_tiles_s4(const PackedLayer *p, void *const *io) { return om_run_packed(p, io, om_helium_gather, int4_pixels); }

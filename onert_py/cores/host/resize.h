/* Bilinear resizing, with the portable kernels' arithmetic. io: input, output, scratch.
 *
 * For each output row, its two input rows are weighed once, into the scratch. Each is a vector longer than a
 * row, and a pixel's last vector runs over into the next pixel, which is written later. */
#include "kernels/params/resize.h"

typedef enum { OF_FLOATS, OF_UINT8, OF_INT8 } Pixels;

INLINE void weigh_rows(const char *above, const char *below, ptrdiff_t count, const void *weight, float *top, float *bottom,
                       Pixels pixels) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    if (pixels == OF_INT8) {
      const int32_t down = *(const int32_t *)weight;
      ((int32_t *)top)[i] = ((const int8_t *)above)[i] * (1024 - down) + ((const int8_t *)below)[i] * down;
    } else {
      const float down = *(const float *)weight;
      top[i] = (pixels == OF_FLOATS ? ((const float *)above)[i] : ((const uint8_t *)above)[i]) * (1 - down);
      bottom[i] = (pixels == OF_FLOATS ? ((const float *)below)[i] : ((const uint8_t *)below)[i]) * down;
    }
  }
}

/* `right` is the weight of the pixel at `high`. Bytes come as int8. */
INLINE Words blended(const float *top, const float *bottom, ptrdiff_t low, ptrdiff_t high, Words right, Pixels pixels) {
  if (pixels == OF_INT8) {
    const Words first = load_words(top + low), sum = first * 1024 + (load_words(top + high) - first) * right;
    return (sum + (1 << 19) + (sum >> 31)) >> 20;
  }
  const Floats left = 1.0f - (Floats)right;
  const Floats sum = (Floats)load_words(top + low) * left + (Floats)load_words(bottom + low) * left +
                     (Floats)load_words(top + high) * (Floats)right + (Floats)load_words(bottom + high) * (Floats)right;
  return pixels == OF_FLOATS ? (Words)sum : __builtin_convertvector(sum + 0.5f, Words) - 128;
}

INLINE void resize_bilinear(const BilinearParams *params, void *const *io, Pixels pixels) {
  const BilinearParams p = *params;
  const ptrdiff_t size = pixels == OF_FLOATS ? 4 : 1, depth = p.shape.depth, count = p.shape.input_w * depth;
  float *top = io[2], *bottom = top + count + LANES;
  char *out = io[1];
  store_words(top + count, splat(0), LANES), store_words(bottom + count, splat(0), LANES);
  for (int32_t row = 0; row < p.shape.batches * p.shape.output_h; ++row) {
    const int32_t y = row % p.shape.output_h;
    const char *image = (const char *)io[0] + row / p.shape.output_h * p.shape.input_h * count * size;
    weigh_rows(image + p.rows.low[y] * count * size, image + p.rows.high[y] * count * size, count,
               (const int32_t *)p.rows.weight + y, top, bottom, pixels);
    ptrdiff_t room = p.shape.output_w * depth;
    for (int32_t x = 0; x < p.shape.output_w; ++x, out += depth * size, room -= depth) {
      const Words right = splat_word((const int32_t *)p.columns.weight + x);
      const ptrdiff_t low = p.columns.low[x] * depth, high = p.columns.high[x] * depth;
      for (ptrdiff_t c = 0; c < depth; c += LANES) {
        const Words v = blended(top + c, bottom + c, low, high, right, pixels), four[4] = {v, v, v, v};
        const int32_t n = room - c < LANES ? (int32_t)(room - c) : LANES;
        if (pixels == OF_FLOATS)
          store_words(out + 4 * c, v, n);
        else
          store_quarters(out + c, pack_values(four, splat(0)) ^ splat_bytes(pixels == OF_UINT8 ? 128 : 0),
                         0, 1, n);
      }
    }
  }
}

KERNEL_FOR(resize_bilinear_f32, BilinearParams, resize_bilinear, OF_FLOATS)
KERNEL_FOR(resize_bilinear_u8, BilinearParams, resize_bilinear, OF_UINT8)
KERNEL_FOR(resize_bilinear_s8, BilinearParams, resize_bilinear, OF_INT8)

/* A hybrid layer's sums of products, with weights that stay bytes. The includer defines HYBRID_INPUT and
 * HYBRID_SUM, two types, and HYBRID(name). */

/* The sums of `count` channels, 1 to 4, whose weights lie `stride` apart. A missing channel repeats the first. */
static void HYBRID(dots)(const HYBRID_INPUT *x, size_t depth, const int8_t *w, size_t stride,
                         int32_t count, float *acc) {
  const int8_t *w1 = w + (count > 1) * stride, *w2 = w + (count > 2) * 2 * stride, *w3 = w + (count > 3) * 3 * stride;
  HYBRID_SUM a = 0, b = 0, c = 0, d = 0;
  for (const HYBRID_INPUT *end = x + depth; x != end; x++) {
    a += *x * *w++, b += *x * *w1++, c += *x * *w2++, d += *x * *w3++;
  }
  acc[0] = (float)a, acc[1] = (float)b, acc[2] = (float)c, acc[3] = (float)d;
}

/* io: input, accumulators. Each tap adds its image of an input pixel to the output pixel where it lands. */
OM_KERNEL int HYBRID(om_scatter)(const ScatterParams *p, void *const *io) {
  const Window *v = &p->window;
  const size_t depth = (size_t)v->input_c, stride = depth * v->filter_h * v->filter_w;
  const HYBRID_INPUT *x = (const HYBRID_INPUT *)io[0];
  float *image = (float *)io[1], acc[4];
  const size_t image_size = (size_t)v->output_h * v->output_w * v->output_c;
  memset(image, 0, v->images * image_size * sizeof *image);
  for (int32_t n = 0; n < v->images; n++, image += image_size) {
    for (int32_t pixel = 0; pixel < v->input_h * v->input_w; pixel++, x += depth) {
      for (int32_t tap = 0; tap < v->filter_h * v->filter_w; tap++) {
        const int64_t row = (int64_t)(pixel / v->input_w) * v->stride_h + tap / v->filter_w - v->pad_h;
        const int64_t column = (int64_t)(pixel % v->input_w) * v->stride_w + tap % v->filter_w - v->pad_w;
        if (row < 0 || row >= v->output_h || column < 0 || column >= v->output_w) continue;
        float *out = image + ((size_t)row * v->output_w + (size_t)column) * v->output_c;
        for (int32_t c = 0; c < v->output_c; c += 4) {
          const int32_t lanes = om_min(v->output_c - c, 4);
          HYBRID(dots)(x, depth, p->weights + c * stride + tap * depth, stride, lanes, acc);
          for (int32_t i = 0; i < lanes; i++) out[c + i] += acc[i];
        }
      }
    }
  }
  return 0;
}

#undef HYBRID
#undef HYBRID_INPUT
#undef HYBRID_SUM

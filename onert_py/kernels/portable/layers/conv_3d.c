#include "kernels/params/convolution_3d.h"
#include "kernels/portable/kernel.h"

/* Adds the products under one tap to a pixel. The weights are [depth][channel]. */
static inline void conv_3d_tap(const float *x, const float *weights, size_t depth, size_t channels, float *pixel) {
  for (size_t k = 0; k < depth; k++, weights += channels) {
    const float value = x[k];
    for (size_t c = 0; c < channels; c++) pixel[c] += value * weights[c];
  }
}

/* io: input, weights, bias or NULL, output. */
OM_KERNEL int om_conv_3d_f32(const VolumeParams *p, void *const *io) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->channels;
  const float *bias = (const float *)io[2];
  float *pixel = (float *)io[3];
  for (int32_t index = 0; index < p->pixels; index++, pixel += channels) {
    int32_t corner[3], batch = index;
    for (int axis = 2; axis >= 0; batch /= p->output_sizes[axis--]) {
      corner[axis] = batch % p->output_sizes[axis] * p->strides[axis] - p->pads[axis];
    }
    for (size_t c = 0; c < channels; c++) pixel[c] = bias ? bias[c] : 0;
    const float *weights = (const float *)io[1];
    for (int32_t i = 0; i < p->taps[0]; i++) {
      for (int32_t j = 0; j < p->taps[1]; j++) {
        for (int32_t k = 0; k < p->taps[2]; k++, weights += depth * channels) {
          const int32_t z = corner[0] + i * p->dilations[0], y = corner[1] + j * p->dilations[1];
          const int32_t x = corner[2] + k * p->dilations[2], *sizes = p->input_sizes;
          if (z < 0 || z >= sizes[0] || y < 0 || y >= sizes[1] || x < 0 || x >= sizes[2]) continue;
          const size_t at = (((size_t)batch * sizes[0] + z) * sizes[1] + y) * sizes[2] + x;
          conv_3d_tap((const float *)io[0] + at * depth, weights, depth, channels, pixel);
        }
      }
    }
    for (size_t c = 0; c < channels; c++) pixel[c] = om_clamp_f32(pixel[c], p->activation_min, p->activation_max);
  }
  return 0;
}

#include "kernels/params/convolution_3d.h"
#include "kernels/portable/kernel.h"

/* Along one axis, the input that a tap carries to an output, or -1 if there is none. */
static inline int32_t carried_from(const VolumeParams *p, int axis, int32_t output, int32_t tap) {
  const int32_t distance = output + p->pads[axis] - tap * p->dilations[axis], stride = p->strides[axis];
  return distance >= 0 && distance % stride == 0 && distance / stride < p->input_sizes[axis] ? distance / stride : -1;
}

/* io: input, weights, bias or NULL, output. Each tap's weights are [channel][depth]. */
OM_KERNEL int om_conv_3d_transposed_f32(const VolumeParams *p, void *const *io) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->channels;
  const int32_t *in = p->input_sizes, *out = p->output_sizes, *taps = p->taps;
  float *pixel = (float *)io[3];
  for (int32_t index = 0; index < p->pixels; index++, pixel += channels) {
    const int32_t row = index / out[2], plane = row / out[1];
    const float *weights = (const float *)io[1];
    for (size_t c = 0; c < channels; c++) pixel[c] = io[2] ? ((const float *)io[2])[c] : 0;
    for (int32_t tap = 0; tap < taps[0] * taps[1] * taps[2]; tap++, weights += channels * depth) {
      const int32_t z = carried_from(p, 0, plane % out[0], tap / taps[2] / taps[1]);
      const int32_t y = carried_from(p, 1, row % out[1], tap / taps[2] % taps[1]);
      const int32_t x = carried_from(p, 2, index % out[2], tap % taps[2]);
      if (z < 0 || y < 0 || x < 0) continue;
      const float *source = (const float *)io[0] + ((((size_t)(plane / out[0]) * in[0] + z) * in[1] + y) * in[2] + x) * depth;
      for (size_t c = 0; c < channels; c++) {
        for (size_t k = 0; k < depth; k++) pixel[c] += source[k] * weights[c * depth + k];
      }
    }
    for (size_t c = 0; c < channels; c++) pixel[c] = om_clamp_f32(pixel[c], p->activation_min, p->activation_max);
  }
  return 0;
}

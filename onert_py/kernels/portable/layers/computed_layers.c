/* Convolutions and dense layers that read their weights, in the model's own layout, from an operand.
 * io: input, output, scratch or null, weights, and a computed bias or null. */
#include "kernels/params/computed_weights.h"
#include "layer_saturating.h"

/* A row function is handed the first member, and finds the operands behind it. */
typedef struct {
  ComputedLayerParams params;
  const void *weights, *bias;
} ComputedLayer;

/* Where the terms of one sum lie among the rows and the weights, in elements. */
typedef struct {
  size_t x, x_step, w, w_step;
} ComputedTerms;

static inline ComputedTerms computed_terms(const ComputedLayerParams *p, size_t row, size_t channel) {
  const size_t start = row * p->layer.depth;
  if (!p->depth_multiplier) return (ComputedTerms){start, 1, channel * p->terms, 1};
  return (ComputedTerms){start + channel / p->depth_multiplier, (size_t)p->layer.group_depth, channel,
                         (size_t)p->layer.group_channels};
}

static void computed_rows_f32(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const ComputedLayer *layer = (const ComputedLayer *)(const void *)p;
  const float *x = (const float *)rows, *w = (const float *)layer->weights;
  const float *bias = (const float *)(layer->params.bias_size ? layer->bias : p->bias);
  float *out = (float *)output;
  for (int32_t row = 0; row < count; row++, out += p->groups * p->group_channels) {
    for (int32_t c = group * p->group_channels; c < (group + 1) * p->group_channels; c++) {
      ComputedTerms at = computed_terms(&layer->params, (size_t)row, (size_t)c);
      float sum = 0;
      for (int32_t left = layer->params.terms; left; left--, at.x += at.x_step, at.w += at.w_step) {
        sum += x[at.x] * w[at.w];
      }
      out[c] = om_clamp_f32(sum + bias[c], p->float_clamp.min, p->float_clamp.max);
    }
  }
}

#define COMPUTED_DOT(Input, Weight, Product)                                                                \
  for (int32_t left = p->terms; left; left--, at.x += at.x_step, at.w += at.w_step) {                       \
    sum += (Product)(((const Input *)rows)[at.x] - zero_point) * (((const Weight *)weights)[at.w] + offset); \
  }

static int64_t computed_dot(const ComputedLayerParams *p, const void *rows, const void *weights, int32_t row, int32_t channel) {
  const int32_t zero_point = p->layer.input_zero_point, offset = p->weight_offsets[channel];
  ComputedTerms at = computed_terms(p, (size_t)row, (size_t)channel);
  int64_t sum = 0;
  if (p->layer.input_is_unsigned) {
    COMPUTED_DOT(uint8_t, uint8_t, int32_t)
  } else if (p->layer.input_size == 1) {
    COMPUTED_DOT(int8_t, int8_t, int32_t)
  } else if (p->weight_size == 2) {
    COMPUTED_DOT(int16_t, int16_t, int64_t)
  } else if (p->weights_are_unsigned) {
    COMPUTED_DOT(int16_t, uint8_t, int32_t)
  } else {
    COMPUTED_DOT(int16_t, int8_t, int32_t)
  }
  return sum;
}

#undef COMPUTED_DOT

static inline int64_t computed_bias(const ComputedLayer *layer, int32_t channel) {
  switch (layer->params.bias_size) {
    case 2: return ((const int16_t *)layer->bias)[channel];
    case 4: return ((const int32_t *)layer->bias)[channel];
    case 8: return ((const int64_t *)layer->bias)[channel];
    default: return ((const int64_t *)layer->params.layer.bias)[channel];
  }
}

static void computed_rows(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  const ComputedLayer *layer = (const ComputedLayer *)(const void *)p;
  const size_t channels = (size_t)p->groups * p->group_channels;
  for (int32_t row = 0; row < count; row++) {
    for (int32_t c = group * p->group_channels; c < (group + 1) * p->group_channels; c++) {
      const int64_t sum = computed_dot(&layer->params, rows, layer->weights, row, c) + om_within_bits(computed_bias(layer, c), 62);
      om_layer_store(p, out, row * channels + c, om_layer_requantize_saturating(p, c, sum));
    }
  }
}

OM_KERNEL int om_computed_layer_f32(const ComputedLayerParams *p, void *const *io) {
  const ComputedLayer layer = {*p, io[3], io[4]};
  return om_run_layer(&layer.params.layer, io, computed_rows_f32);
}

OM_KERNEL int om_computed_layer(const ComputedLayerParams *p, void *const *io) {
  const ComputedLayer layer = {*p, io[3], io[4]};
  return om_run_layer(&layer.params.layer, io, computed_rows);
}

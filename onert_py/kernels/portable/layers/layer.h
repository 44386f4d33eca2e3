/* What convolutions and dense layers share. Each is a function of rows: a row is the im2col row of input
 * under one window, or one input vector, and it gives one output pixel. */
#ifndef OM_LAYER_H
#define OM_LAYER_H

#include <string.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/convolution.h"

/* Computes the channels of one group for `count` consecutive rows. `out` is the first row's pixel. */
typedef void OmRowFunction(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out);

static inline void om_fill_padding(const LayerParams *p, char *to, size_t bytes) {
  if (p->input_size == 2) {
    for (size_t i = 0; i < bytes / 2; i++) ((int16_t *)(void *)to)[i] = (int16_t)p->input_zero_point;
  } else {
    memset(to, p->input_zero_point, bytes);
  }
}

/* Copies one group's channels under the window at (top, left). `image` points at the group's first channel. */
static inline void om_gather_im2col_row(const LayerParams *p, const char *image, int32_t top, int32_t left,
                                        char *to) {
  const Window *window = &p->window;
  const size_t tap_bytes = (size_t)p->group_depth * p->input_size;
  const size_t pixel_bytes = tap_bytes * p->groups;
  const int lines_are_whole =
      p->groups == 1 && window->dilation_w == 1 && left >= 0 && left + window->filter_w <= window->input_w;
  const int32_t runs = lines_are_whole ? 1 : window->filter_w;
  const size_t run_bytes = lines_are_whole ? tap_bytes * window->filter_w : tap_bytes;
  for (int32_t line = 0; line < window->filter_h; line++) {
    const int32_t y = top + line * window->dilation_h;
    for (int32_t run = 0; run < runs; run++, to += run_bytes) {
      const int32_t x = left + run * window->dilation_w;
      if (y >= 0 && y < window->input_h && x >= 0 && x < window->input_w) {
        memcpy(to, image + ((size_t)y * window->input_w + x) * pixel_bytes, run_bytes);
      } else {
        om_fill_padding(p, to, run_bytes);
      }
    }
  }
}

/* io: input, output, and scratch if im2col rows are gathered.
 *
 * Pixels go in raster order, and each batch of im2col rows is copied before any of its output is written. The
 * output may therefore overlap the input; kernels/overlap.py says how far. */
OM_SHARED_LOOP int om_run_layer(const LayerParams *p, void *const *io, OmRowFunction *compute) {
  if (!p->gathered_rows) {
    compute(p, 0, io[0], p->rows, io[1]);
    return 0;
  }
  const Window *window = &p->window;
  const size_t tap_bytes = (size_t)p->group_depth * p->input_size;
  const size_t im2col_row_bytes = (size_t)p->depth * p->input_size;
  const char *image = (const char *)io[0];
  char *out = (char *)io[1], *im2col = (char *)io[2];
  int32_t y = 0, x = 0;
  for (int32_t remaining = p->rows, count; remaining > 0; remaining -= count) {
    count = remaining < p->gathered_rows ? remaining : p->gathered_rows;
    for (int32_t row = 0; row < count; row++) {
      const int32_t top = y * window->stride_h - window->pad_h, left = x * window->stride_w - window->pad_w;
      for (int32_t group = 0; group < p->groups; group++) {
        char *im2col_row = im2col + ((size_t)group * count + row) * im2col_row_bytes;
        om_gather_im2col_row(p, image + group * tap_bytes, top, left, im2col_row);
      }
      if (++x < window->output_w) continue;
      x = 0;
      if (++y < window->output_h) continue;
      y = 0;
      image += tap_bytes * p->groups * window->input_w * window->input_h;
    }
    for (int32_t group = 0; group < p->groups; group++) {
      compute(p, group, im2col + (size_t)group * count * im2col_row_bytes, count, out);
    }
    out += (size_t)count * window->output_c * p->output_size;
  }
  return 0;
}

/* The quantized value for a requantized sum. */
static inline int32_t om_layer_value(const LayerParams *p, int32_t scaled) {
  const Requantization *r = &p->requantization;
  return om_clamp(scaled, r->centred_clamp.min, r->centred_clamp.max) + r->output_offset;
}

/* Into an output of any integer type. */
static inline void om_layer_store(const LayerParams *p, void *out, size_t index, int32_t quantized) {
  if (p->output_size == 2) {
    ((int16_t *)out)[index] = (int16_t)quantized;
  } else {
    ((uint8_t *)out)[index] = (uint8_t)quantized;
  }
}

/* A channel's output for a 32-bit sum of products. The sum wraps, as a register does. */
static inline int32_t om_layer_requantize(const LayerParams *p, int32_t channel, int32_t products) {
  const Requantization *r = &p->requantization;
  const uint32_t sum = (uint32_t)products + (uint32_t)((const int32_t *)p->bias)[channel];
  return om_layer_value(p, om_requantize((int32_t)sum, r->multipliers[channel], r->shifts[channel]));
}

/* The channels whose accumulators wait on the stack, to be requantized in one loop that has the registers to
 * itself. */
#define OM_LAYER_BLOCK 16

/* `om_layer_requantize` for `count` channels from `first`, into a pixel of int8 values. */
static inline void om_layer_store_s8(const LayerParams *p, int32_t first, int32_t count,
                                     const int32_t *acc, int8_t *pixel) {
  const Requantization *r = &p->requantization;
  /* A store of int8 might change any field, as far as the compiler knows. */
  const int32_t low = r->centred_clamp.min, high = r->centred_clamp.max, offset = r->output_offset;
  const int32_t *bias = (const int32_t *)p->bias + first, *multiplier = r->multipliers + first;
  const int8_t *shifts = r->shifts + first;
  for (int8_t *out = pixel + first, *end = out + count; out != end; out++, multiplier++) {
    const int32_t sum = (int32_t)((uint32_t)*acc++ + (uint32_t)*bias++), shift = *shifts++;
    int32_t scaled;
    if (shift < 0) {
      /* The usual case, in fewer steps. A multiplier is below 1, so neither addition can overflow. */
      const int32_t product = om_doubling_high_multiply(sum, *multiplier);
      scaled = (((product - (product < 0)) >> (-shift - 1)) + 1) >> 1;
    } else {
      scaled = om_requantize(sum, *multiplier, shift);
    }
    *out = (int8_t)(om_clamp(scaled, low, high) + offset);
  }
}

/* `om_layer_requantize` for an exact sum of products, whichever width the layer's accumulator has. */
static inline int32_t om_layer_requantize_exact(const LayerParams *p, int32_t channel, int64_t products) {
  const Requantization *r = &p->requantization;
  if (!r->wide_accumulator) return om_layer_requantize(p, channel, (int32_t)(uint32_t)products);
  const uint64_t sum = (uint64_t)products + (uint64_t)((const int64_t *)p->bias)[channel];
  if (r->precise_multiplier)
    return om_layer_value(p, om_requantize_precisely((int64_t)sum, r->multipliers[channel], r->shifts[channel]));
  return om_layer_value(p, om_requantize_wide((int64_t)sum, r->multipliers[channel], r->shifts[channel]));
}

#endif

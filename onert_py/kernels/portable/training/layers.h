/* Convolutions and dense layers with weights [output channel][tap][input channel], and their gradients. */
#ifndef OM_TRAIN_LAYERS_H
#define OM_TRAIN_LAYERS_H

#include "products.h"
#include "windows.h"
#include "kernels/params/training.h"

/* Copies `count` patches of one group out of the image, or, if it `spreads`, adds them to it. */
OM_INLINE void train_move_patches(const TrainedLayer *layer, TrainCursor *at, int32_t count, float *image,
                                        float *patch, int spreads) {
  const Window w = layer->window;
  const int32_t channels = w.input_c / layer->groups, depth = w.filter_h * w.filter_w * channels;
  /* Whole lines overlap when they are spread, and a vector would wait for the store of the last. */
  const int lines_are_runs = !spreads && layer->groups == 1 && w.dilation_w == 1;
  const ptrdiff_t pixel_step = (ptrdiff_t)w.stride_w * w.input_c;
  const int32_t end_of_inside = train_taps_within(w.input_w + w.pad_w - (w.filter_w - 1) * w.dilation_w, w.stride_w, w.output_w);
  for (int32_t alike; count > 0; count -= alike, patch += (ptrdiff_t)alike * depth) {
    /* Between the left and the right border, the positions of a line have the same taps. */
    const int32_t x = at->x, is_inside = x * w.stride_w >= w.pad_w && x < end_of_inside;
    const TrainTaps taps = train_taps(&w, at);
    const int32_t joined = lines_are_runs ? taps.end_column - taps.first_column : 1;
    alike = is_inside ? om_min(count, end_of_inside - x) : 1;
    train_move_on(&w, at, alike);
    if (!spreads && (!is_inside || taps.end_line - taps.first_line < w.filter_h)) {
      memset(patch, 0, sizeof(float) * alike * depth);
    }
    for (int32_t line = taps.first_line; line < taps.end_line; line++) {
      for (int32_t column = taps.first_column; column < taps.end_column; column += joined) {
        TRAIN_EACH(joined * channels, {
          float *pixels = image + train_tap_offset(&w, &taps, line, column) + i;
          float *runs = patch + (line * w.filter_w + column) * channels + i;
          for (ptrdiff_t k = 0; k < alike; k++) {
            const TrainLanes pixel = train_load(pixels + k * pixel_step, n);
            if (spreads) {
              train_store(pixels + k * pixel_step, pixel + train_load(runs + k * depth, n), n);
            } else {
              train_store(runs + k * depth, pixel, n);
            }
          }
        });
      }
    }
  }
}

static inline void train_gather(const TrainedLayer *layer, TrainCursor *at, int32_t count, float *image, float *patches) {
  train_move_patches(layer, at, count, image, patches, 0);
}

/* Adds the bias to every row, and clamps. */
static inline void train_finish_layer(const TrainedLayer *layer, const float *bias, float *out) {
  const int32_t channels = layer->window.output_c, rows = train_rows(&layer->window);
  const TrainLanes low = train_splat(layer->clamp.min), high = train_splat(layer->clamp.max);
  for (ptrdiff_t row = 0; bias && row < rows; row++) train_add(out + row * channels, bias, channels);
  TRAIN_EACH(rows * channels, {
    const TrainLanes sums = train_load(out + i, n);
    train_store(out + i, train_where_less(sums, low, low, train_where_less(high, sums, high, sums)), n);
  });
}

/* The sizes of one group, and the rows of one tile. */
typedef struct {
  int32_t rows, tile, inputs, outputs, depth;
} TrainSizes;

static inline TrainSizes train_sizes(const TiledLayer *p) {
  const Window *w = &p->layer.window;
  TrainSizes sizes;
  sizes.rows = train_rows(w);
  sizes.tile = p->tile_rows ? p->tile_rows : sizes.rows;
  sizes.inputs = w->input_c / p->layer.groups;
  sizes.outputs = w->output_c / p->layer.groups;
  sizes.depth = w->filter_h * w->filter_w * sizes.inputs;
  return sizes;
}

/* io: input, weights, bias or null, output, scratch. */
static inline int train_layer(const TiledLayer *p, void *const *io) {
  const TrainSizes s = train_sizes(p);
  const int32_t channels = p->layer.window.output_c;
  const float *bias = (const float *)io[2];
  /* One lane can read the weights across as they lie. */
  const int transposes = p->has_many_rows && TRAIN_LANES > 1;
  float *patches = (float *)io[p->tile_rows ? 4 : 0], *columns = (float *)io[4] + (ptrdiff_t)p->tile_rows * s.depth;
  for (ptrdiff_t group = 0; group < p->layer.groups; group++) {
    const float *filters = (const float *)io[1] + group * s.outputs * s.depth;
    TrainCursor at = {0, 0, 0};
    if (transposes) train_transpose(filters, s.outputs, s.depth, columns);
    for (int32_t row = 0; row < s.rows; row += s.tile) {
      const int32_t count = om_min(s.tile, s.rows - row);
      float *out = (float *)io[3] + (ptrdiff_t)row * channels + group * s.outputs;
      if (p->tile_rows) train_gather(&p->layer, &at, count, (float *)io[0] + group * s.inputs, patches);
      if (p->has_many_rows) {
        const TrainProduct product = {
            .a = patches, .a_row = s.depth, .a_depth = 1, .b = transposes ? columns : filters,
            .b_row = transposes ? s.outputs : 1, .b_column = transposes ? 1 : s.depth,
            .start = bias ? bias + group * s.outputs : NULL, .c = out, .c_row = channels,
            .rows = count, .columns = s.outputs, .depth = s.depth};
        train_multiply(&product);
      } else {
        for (ptrdiff_t r = 0; r < count; r++) train_dots(patches + r * s.depth, filters, s.depth, s.outputs, out + r * channels);
      }
    }
  }
  train_finish_layer(&p->layer, p->has_many_rows ? NULL : bias, (float *)io[3]);
  return 0;
}

/* io: input, the output's gradient, the sum to add to, scratch. */
static inline int train_layer_weights_gradient(const TiledLayer *p, void *const *io) {
  const TrainSizes s = train_sizes(p);
  const int32_t channels = p->layer.window.output_c, lowest = p->layer.first_channel;
  float *patches = (float *)io[p->tile_rows ? 3 : 0];
  for (int32_t group = 0; group < p->layer.groups; group++) {
    const int32_t first = om_max(group * s.outputs, lowest);
    const int32_t end = om_min((group + 1) * s.outputs, lowest + p->layer.channel_count);
    TrainCursor at = {0, 0, 0};
    for (int32_t row = 0; first < end && row < s.rows; row += s.tile) {
      const int32_t count = om_min(s.tile, s.rows - row);
      const float *gradient = (const float *)io[1] + (ptrdiff_t)row * channels + first;
      float *total = (float *)io[2] + (ptrdiff_t)(first - lowest) * s.depth;
      const TrainProduct product = {
          .a = gradient, .a_row = 1, .a_depth = channels, .b = patches, .b_row = s.depth, .b_column = 1,
          .start = total, .start_row = s.depth, .c = total, .c_row = s.depth,
          .rows = end - first, .columns = s.depth, .depth = count};
      if (p->tile_rows) train_gather(&p->layer, &at, count, (float *)io[0] + group * s.inputs, patches);
      train_multiply(&product);
    }
  }
  return 0;
}

/* io: the output's gradient, weights, the input's gradient, scratch. */
static inline int train_layer_input_gradient(const TiledLayer *p, void *const *io) {
  const TrainSizes s = train_sizes(p);
  const int32_t channels = p->layer.window.output_c;
  float *patches = (float *)io[p->tile_rows ? 3 : 2];
  if (p->tile_rows) memset(io[2], 0, train_input_bytes(&p->layer.window));
  for (ptrdiff_t group = 0; group < p->layer.groups; group++) {
    const float *filters = (const float *)io[1] + group * s.outputs * s.depth;
    TrainCursor at = {0, 0, 0};
    for (int32_t row = 0; row < s.rows; row += s.tile) {
      const int32_t count = om_min(s.tile, s.rows - row);
      const float *gradient = (const float *)io[0] + (ptrdiff_t)row * channels + group * s.outputs;
      const TrainProduct product = {
          .a = gradient, .a_row = channels, .a_depth = 1, .b = filters, .b_row = s.depth, .b_column = 1,
          .c = patches, .c_row = s.depth, .rows = count, .columns = s.depth, .depth = s.outputs};
      train_multiply(&product);
      if (p->tile_rows) train_move_patches(&p->layer, &at, count, (float *)io[2] + group * s.inputs, patches, 1);
    }
  }
  return 0;
}

/* io: the output's gradient, the sum to add to. */
static inline int train_bias_gradient(const TrainedLayer *p, void *const *io) {
  const float one = 1;
  const int32_t channels = p->window.output_c;
  const TrainProduct product = {
      .a = &one, .b = (const float *)io[0], .b_row = channels, .b_column = 1, .start = (const float *)io[1], .c = (float *)io[1],
      .rows = 1, .columns = channels, .depth = train_rows(&p->window)};
  train_multiply(&product);
  return 0;
}

typedef enum { TRAIN_OUTPUT, TRAIN_WEIGHTS, TRAIN_INPUT } TrainWanted;

/* One tap along one line: `count` pixels of the input `x` and of the output `y`, for `n` channels. It adds
 * to the one that is wanted the product of the other two. */
OM_INLINE void train_depthwise_line(TrainWanted wanted, float *x, ptrdiff_t x_step, float *filter, float *y,
                                          ptrdiff_t y_step, ptrdiff_t count, int32_t n) {
  TrainLanes weights = train_load(filter, n), odd_ones = train_splat(0.0f);
  ptrdiff_t k = 0;
  for (; wanted == TRAIN_WEIGHTS && k + 1 < count; k += 2) {
    weights = train_multiply_add(weights, train_load(x + k * x_step, n), train_load(y + k * y_step, n));
    odd_ones = train_multiply_add(odd_ones, train_load(x + (k + 1) * x_step, n), train_load(y + (k + 1) * y_step, n));
  }
  for (; k < count; k++) {
    const TrainLanes input = train_load(x + k * x_step, n), output = train_load(y + k * y_step, n);
    if (wanted == TRAIN_OUTPUT) train_store(y + k * y_step, train_multiply_add(output, input, weights), n);
    if (wanted == TRAIN_INPUT) train_store(x + k * x_step, train_multiply_add(input, output, weights), n);
    if (wanted == TRAIN_WEIGHTS) weights = train_multiply_add(weights, input, output);
  }
  if (wanted == TRAIN_WEIGHTS) train_store(filter, weights + odd_ones, n);
}

/* Depthwise weights are [tap][channel], here for `channels` output channels from `first` on. Output channel
 * c reads input channel c / multiplier. */
OM_INLINE void train_depthwise_sweep(const Window *window, TrainWanted wanted, void *input, void *weights,
                                           void *output, int32_t first, int32_t channels) {
  const Window w = *window;
  const int32_t multiplier = w.output_c / w.input_c;
  const ptrdiff_t x_step = (ptrdiff_t)w.stride_w * w.input_c;
  float *y_line = (float *)output + first;
  for (TrainCursor at = {0, 0, 0}; at.image < w.images; train_move_on(&w, &at, w.output_w)) {
    const TrainTaps taps = train_taps(&w, &at);
    for (int32_t column = 0; column < w.filter_w; column++) {
      const int32_t left = column * w.dilation_w - w.pad_w, start = train_taps_within(-left, w.stride_w, w.output_w);
      const int32_t count = train_taps_within(w.input_w - left, w.stride_w, w.output_w) - start;
      for (int32_t line = taps.first_line; count > 0 && line < taps.end_line; line++) {
        float *x = (float *)input + (train_tap_offset(&w, &taps, line, column) + start * x_step);
        float *filter = (float *)weights + (line * w.filter_w + column) * channels;
        float *y = y_line + (ptrdiff_t)start * w.output_c;
        if (multiplier == 1) {
          TRAIN_EACH(channels, train_depthwise_line(wanted, x + first + i, x_step, filter + i, y + i, w.output_c, count, n));
        }
        for (int32_t c = 0; multiplier > 1 && c < channels; c++) {
          train_depthwise_line(wanted, x + (first + c) / multiplier, x_step, filter + c, y + c, w.output_c, count, 1);
        }
      }
    }
    y_line += (ptrdiff_t)w.output_w * w.output_c;
  }
}

/* io: input, weights, bias or null, output. */
static inline int train_depthwise(const TrainedLayer *p, void *const *io) {
  memset(io[3], 0, sizeof(float) * train_rows(&p->window) * p->window.output_c);
  train_depthwise_sweep(&p->window, TRAIN_OUTPUT, io[0], io[1], io[3], 0, p->window.output_c);
  train_finish_layer(p, (const float *)io[2], (float *)io[3]);
  return 0;
}

/* io: input, the output's gradient, the sum to add to. */
static inline int train_depthwise_weights_gradient(const TrainedLayer *p, void *const *io) {
  train_depthwise_sweep(&p->window, TRAIN_WEIGHTS, io[0], io[2], io[1], p->first_channel, p->channel_count);
  return 0;
}

/* io: the output's gradient, weights, the input's gradient. */
static inline int train_depthwise_input_gradient(const TrainedLayer *p, void *const *io) {
  memset(io[2], 0, train_input_bytes(&p->window));
  train_depthwise_sweep(&p->window, TRAIN_INPUT, io[2], io[1], io[0], 0, p->window.output_c);
  return 0;
}

#endif

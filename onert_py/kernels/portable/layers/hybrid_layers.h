/* Hybrid layers that round their input. io: input, output, scratch.
 *
 * One pass finds a sample's range. Its values are then rounded only as they are needed, to 16-bit steps from
 * zero, and two pixels' sums at a time are scaled to real values. So no rounded copy of the input is ever whole,
 * and the output may overlap the input. Where windows overlap, a ring holds the rounded lines under them. */
#ifndef OM_HYBRID_LAYERS_H
#define OM_HYBRID_LAYERS_H

#include "hybrid_loops.h"
#include "sample_rounding_in_integers.h"

/* The most channels whose sums wait on the stack. */
#define OM_HYBRID_BLOCK 32

/* A core's choice of the loops that hybrid_loops.h defines. */
typedef struct {
  OmFloatRange (*range)(const float *x, int32_t count);
  void (*round)(const OmSteps *steps, const float *x, int32_t count, int16_t *to, int32_t pair_stride);
  void (*gather)(const int16_t *from, const int32_t *starts, int32_t runs, int32_t values, int16_t *to, int32_t pair_stride);
  void (*unpack)(const OmHybridWord *from, int32_t words, OmHybridWord *to);
  void (*products)(const OmHybridProducts *job, int32_t *sums);
  void (*taps)(const int16_t *x, const int32_t *starts, int32_t taps, const int8_t *w, int32_t tiles, int32_t *sums);
  void (*finish)(const OmHybridOutputs *job, const FloatClamp *clamp, float *y);
  int32_t interleaves; /* Two im2col rows take turns by the pair of values. */
} OmHybridLoops;

#define OM_HYBRID_SCRATCH(Type, part) ((Type *)(void *)((char *)scratch + p->scratch.part))

/* Gives the sample's step size, which is NaN if any value would round to NaN. */
OM_OUTLINE float om_hybrid_sample(const HybridLayer *p, const OmHybridLoops *loops, const float *x, int32_t size, OmSteps *steps) {
  const OmFloatRange range = loops->range(x, size);
  const OmSteps all_zero = {0, 0, 0};
  const float nan = om_float_of(OM_INFINITY_BITS | 1 << 22);
  float step_size;
  *steps = all_zero;
  const uint32_t below = range.low - OM_SIGN_BIT, reach = (uint32_t)om_max((int32_t)below, range.high);
  if (reach >= OM_INFINITY_BITS) return nan;
  const SampleRounding r = p->is_symmetric ? om_symmetric_rounding(reach ? om_float_of(reach) : 127, &step_size)
                                           : om_asymmetric_rounding(below, (uint32_t)range.high, &step_size);
  const OmSteps doubled = {2 * r.zero_point, 2 * r.per_unit, (int32_t)r.zero_point};
  if (om_bits_of(doubled.twice_per_unit) < OM_INFINITY_BITS) {
    *steps = doubled;
  } else if (om_bits_of(r.per_unit) == OM_INFINITY_BITS) {
    /* Values below about 1e-36 count as zeros. Among them, a true zero would have been 0 times infinity. */
    while (size > 0) if (!(om_bits_of(x[--size]) << 1)) return nan;
  }
  return step_size;
}

OM_OUTLINE void om_hybrid_rounded(const OmHybridLoops *loops, const OmSteps *steps, const float *x, int32_t count,
                                      int16_t *to, int32_t pair_stride) {
  if (om_bits_of(steps->twice_per_unit)) {
    loops->round(steps, x, count, to, pair_stride);
  } else {
    for (int32_t i = 0; i < count; i++) to[(i >> 1) * pair_stride + (i & 1)] = 0;
  }
}

/* What makes real values of the sums of `count` channels from `first`. */
OM_OUTLINE void om_hybrid_factors(const HybridLayer *p, float step_size, int32_t first, int32_t count, float *factors) {
  const int32_t run = p->channels_per_scale;
  const float *scale = p->scales, *const end = factors + count;
  if (run == 1) {
    for (scale += first; factors != end;) *factors++ = step_size * *scale++;
    return;
  }
  for (; first >= run; first -= run) scale++;
  for (; factors != end; first = 0) {
    const float factor = step_size * *scale++;
    for (const float *const stop = factors + om_min(run - first, (int32_t)(end - factors)); factors != stop;) *factors++ = factor;
  }
}

OM_INLINE int32_t om_hybrid_pair_stride(const OmHybridLoops *loops, int32_t count) { return loops->interleaves ? 2 * count : 2; }
OM_INLINE int32_t om_hybrid_pitch(const HybridLayer *p, const OmHybridLoops *loops) { return loops->interleaves ? 2 : p->depth; }

/* Sums a block from four-bit weights, a piece of its depth at a time. Gives the weights that follow. */
OM_OUTLINE const void *om_hybrid_unpacked_products(const HybridLayer *p, const OmHybridLoops *loops, OmHybridProducts job,
                                                       void *scratch, int32_t *sums) {
  const OmHybridWord *from = (const OmHybridWord *)job.weights;
  /* Such a block has at most half of the channels. */
  int32_t *const more = sums + OM_HYBRID_BLOCK;
  job.weights = OM_HYBRID_SCRATCH(OmHybridWord, unpacked);
  for (int32_t done = 0; done < p->depth; done += job.depth) {
    job.depth = om_min(p->depth - done, p->piece_depth);
    const int32_t words = job.tiles * (job.depth >> 1);
    loops->unpack(from, words, OM_HYBRID_SCRATCH(OmHybridWord, unpacked));
    loops->products(&job, done ? more : sums);
    for (int32_t i = done ? 4 * job.tiles * job.count : 0; i > 0; i--) sums[i - 1] += more[i - 1];
    from += words, job.rows += (job.depth >> 1) * om_hybrid_pair_stride(loops, job.count);
  }
  return from;
}

/* One channel that is in no tile, for one im2col row. */
OM_OUTLINE int32_t om_hybrid_dot(const int16_t *x, int32_t pair_stride, const int8_t *w, int32_t depth) {
  int32_t sum = 0;
  for (const int8_t *const end = w + depth; w != end; w += 2, x += pair_stride) sum += x[0] * w[0] + x[1] * w[1];
  return sum;
}

/* The output pixels of the `count` im2col rows in scratch, which are [group][row]. If each is a sample of its own,
 * `step_sizes` has theirs. Otherwise their factors are in scratch. */
OM_OUTLINE void om_hybrid_multiply(const HybridLayer *p, const OmHybridLoops *loops, void *scratch, int32_t count,
                                       const float *step_sizes, float *y) {
  int32_t sums[2 * OM_HYBRID_BLOCK];
  float factors[OM_HYBRID_BLOCK];
  OmHybridProducts job = {(const int16_t *)scratch, count, om_hybrid_pitch(p, loops), p->weights, p->depth, 0};
  OmHybridOutputs outputs = {sums, 4 * count, 0, factors, NULL};
  const int8_t *other = p->other_weights;
  for (int32_t first = 0, in_group = 0; first < p->window.output_c; first += outputs.channels) {
    if (in_group < p->tiled_channels) {
      outputs.channels = om_min(p->tiled_channels - in_group, p->block_channels);
      job.tiles = (outputs.channels + 3) >> 2;
      if (p->is_4bit) {
        job.weights = om_hybrid_unpacked_products(p, loops, job, scratch, sums);
      } else {
        loops->products(&job, sums);
        job.weights = (const int8_t *)job.weights + 4 * job.tiles * job.depth;
      }
    } else {
      outputs.channels = p->group_channels - in_group;
      for (int32_t c = 0; c < outputs.channels; c++, other += job.depth) {
        for (int32_t row = 0; row < count; row++)
          sums[4 * row + c] = om_hybrid_dot(job.rows + row * job.pitch, om_hybrid_pair_stride(loops, count), other, job.depth);
      }
    }
    if (p->bias) outputs.bias = p->bias + first;
    if (!step_sizes) outputs.factors = OM_HYBRID_SCRATCH(float, factors) + first;
    for (int32_t row = 0; row < count; row++) {
      if (step_sizes) om_hybrid_factors(p, step_sizes[row], first, outputs.channels, factors);
      outputs.sums = sums + 4 * row;
      loops->finish(&outputs, &p->clamp, y + row * p->window.output_c + first);
    }
    if ((in_group += outputs.channels) == p->group_channels) in_group = 0, job.rows += count * job.depth;
  }
}

/* A dense or a 1x1 layer, whose im2col rows follow each other in the input. */
OM_OUTLINE int om_hybrid_run_rows(const HybridLayer *p, const OmHybridLoops *loops, void *const *io) {
  const Window *const v = &p->window;
  const int32_t pixels = v->output_h * v->output_w, values = v->filter_h * v->filter_w * v->input_c;
  const int rows_are_samples = pixels == 1;
  const float *x = (const float *)io[0];
  float *y = (float *)io[1], step_sizes[2];
  void *const scratch = io[2];
  OmSteps steps;
  for (int32_t samples = rows_are_samples ? 1 : v->images; samples > 0; samples--) {
    if (!rows_are_samples)
      om_hybrid_factors(p, om_hybrid_sample(p, loops, x, pixels * values, &steps), 0, v->output_c, OM_HYBRID_SCRATCH(float, factors));
    for (int32_t left = rows_are_samples ? v->images : pixels, count; left > 0; left -= count, y += count * v->output_c) {
      count = om_min(left, 2);
      for (int32_t row = 0; row < count; row++, x += values) {
        if (rows_are_samples) step_sizes[row] = om_hybrid_sample(p, loops, x, values, &steps);
        om_hybrid_rounded(loops, &steps, x, values, (int16_t *)scratch + row * om_hybrid_pitch(p, loops), om_hybrid_pair_stride(loops, count));
      }
      om_hybrid_multiply(p, loops, scratch, count, rows_are_samples ? step_sizes : NULL, y);
    }
  }
  return 0;
}

/* The ring has as many lines as a window spans, each with the zeros of its padding. */
typedef struct {
  const float *image;
  OmSteps steps;
  int32_t next_line; /* of the image; it is negative in the padding */
  int32_t oldest;    /* where that line starts in the ring */
} OmHybridRing;

OM_INLINE int32_t om_hybrid_reach(const Window *v) { return (v->filter_h - 1) * v->dilation_h + 1; }

OM_OUTLINE void om_hybrid_start_image(const HybridLayer *p, const OmHybridLoops *loops, void *const *io, int32_t image, OmHybridRing *ring) {
  const Window *const v = &p->window;
  const int32_t size = v->input_h * v->input_w * v->input_c;
  void *const scratch = io[2];
  ring->image = (const float *)io[0] + image * size, ring->next_line = -v->pad_h, ring->oldest = 0;
  om_hybrid_factors(p, om_hybrid_sample(p, loops, ring->image, size, &ring->steps), 0, v->output_c, OM_HYBRID_SCRATCH(float, factors));
  memset(OM_HYBRID_SCRATCH(int16_t, lines), 0, (size_t)(om_hybrid_reach(v) * p->line_values) * sizeof(int16_t));
}

/* Rounds the lines that a row of the output is the first to need, and lists where its first window's runs start. */
OM_OUTLINE void om_hybrid_start_row(const HybridLayer *p, const OmHybridLoops *loops, void *scratch, int32_t row, OmHybridRing *ring) {
  const Window *const v = &p->window;
  const int32_t top = row * v->stride_h - v->pad_h, reach = om_hybrid_reach(v), ring_values = reach * p->line_values;
  const int32_t values = v->input_w * v->input_c, pixel_values = v->input_c * p->repeats;
  for (int32_t line = om_max(ring->next_line, top); line < top + reach; line++) {
    int16_t *const to = OM_HYBRID_SCRATCH(int16_t, lines) + ring->oldest + v->pad_w * pixel_values;
    if (line >= v->input_h) {
      memset(to, 0, (size_t)(values * p->repeats) * sizeof *to);
    } else if (line >= 0) {
      om_hybrid_rounded(loops, &ring->steps, ring->image + line * values, values, to, 2);
      for (int32_t i = p->repeats > 1 ? values - 1 : -1; i >= 0; i--) {
        for (int32_t k = p->repeats - 1; k >= 0; k--) to[i * p->repeats + k] = to[i];
      }
    }
    if ((ring->oldest += p->line_values) == ring_values) ring->oldest = 0;
  }
  ring->next_line = top + reach;
  int32_t *start = OM_HYBRID_SCRATCH(int32_t, runs);
  for (int32_t lines = v->filter_h, at = ring->oldest; lines > 0; lines--) {
    if (at >= ring_values) at -= ring_values;
    for (int32_t run = 0; run < p->runs_per_line; run++) *start++ = at + run * v->dilation_w * pixel_values;
    if (lines > 1) at += v->dilation_h * p->line_values;
  }
}

OM_OUTLINE int om_hybrid_run_windows(const HybridLayer *p, const OmHybridLoops *loops, void *const *io) {
  const Window *const v = &p->window;
  void *const scratch = io[2];
  float *y = (float *)io[1];
  OmHybridRing ring;
  for (int32_t image = 0; image < v->images; image++) {
    om_hybrid_start_image(p, loops, io, image, &ring);
    for (int32_t left = v->output_h * v->output_w, row = 0, column = 0, count; left > 0; left -= count, y += count * v->output_c) {
      count = om_min(left, 2);
      for (int32_t i = 0; i < count; i++) {
        if (!column) om_hybrid_start_row(p, loops, scratch, row++, &ring);
        const int16_t *const from = OM_HYBRID_SCRATCH(int16_t, lines) + column * v->stride_w * v->input_c;
        int16_t *const to = (int16_t *)scratch + i * om_hybrid_pitch(p, loops);
        for (int32_t group = 0; group < p->groups; group++) {
          loops->gather(from + group * p->run_values, OM_HYBRID_SCRATCH(int32_t, runs), v->filter_h * p->runs_per_line,
                        p->run_values, to + group * count * p->depth, om_hybrid_pair_stride(loops, count));
        }
        if (++column == v->output_w) column = 0;
      }
      om_hybrid_multiply(p, loops, scratch, count, NULL, y);
    }
  }
  return 0;
}

OM_OUTLINE int om_hybrid_run_depthwise(const HybridLayer *p, const OmHybridLoops *loops, void *const *io) {
  const Window *const v = &p->window;
  const int32_t channels = v->output_c, taps = p->depth;
  void *const scratch = io[2];
  float *y = (float *)io[1];
  int32_t sums[2 * OM_HYBRID_BLOCK];
  OmHybridOutputs outputs = {sums, 4, 0, NULL, NULL};
  OmHybridRing ring;
  for (int32_t image = 0; image < v->images; image++) {
    om_hybrid_start_image(p, loops, io, image, &ring);
    for (int32_t row = 0; row < v->output_h; row++) {
      om_hybrid_start_row(p, loops, scratch, row, &ring);
      for (int32_t column = 0; column < v->output_w; column++, y += channels) {
        const int16_t *const x = OM_HYBRID_SCRATCH(int16_t, lines) + column * v->stride_w * channels;
        for (int32_t first = 0; first < channels; first += outputs.channels) {
          outputs.channels = om_min(channels - first, 2 * OM_HYBRID_BLOCK);
          outputs.factors = OM_HYBRID_SCRATCH(float, factors) + first;
          if (p->bias) outputs.bias = p->bias + first;
          loops->taps(x + first, OM_HYBRID_SCRATCH(int32_t, runs), taps, (const int8_t *)p->weights + first * taps,
                      (outputs.channels + 3) >> 2, sums);
          loops->finish(&outputs, &p->clamp, y + first);
        }
      }
    }
  }
  return 0;
}

/* Each kernel names only the loops that it runs, so that a model links no other. */
#define OM_HYBRID_KERNEL(kernel, run, ...)                        \
  OM_KERNEL int kernel(const HybridLayer *p, void *const *io) {   \
    static const OmHybridLoops loops = {__VA_ARGS__};             \
    return run(p, &loops, io);                                    \
  }

/* `ends` starts the names of the loops that read the input and write the output. */
#define OM_HYBRID_KERNELS(stem, ends, unpack, products, taps, interleaves)                                                                          \
  OM_HYBRID_KERNEL(stem##_rows, om_hybrid_run_rows, ends##_range, ends##_round, NULL, unpack, products, NULL, ends##_finish, interleaves) \
  OM_HYBRID_KERNEL(stem##_windows, om_hybrid_run_windows, ends##_range, ends##_round, ends##_gather, unpack, products, NULL, ends##_finish, interleaves) \
  OM_HYBRID_KERNEL(stem##_depthwise, om_hybrid_run_depthwise, ends##_range, ends##_round, NULL, NULL, NULL, taps, ends##_finish, 0)

#endif

/* What Helium's layers share: their number formats, and the way from four channels' accumulators to their
 * quantized values. */
#ifndef OM_HELIUM_LAYERS_H
#define OM_HELIUM_LAYERS_H

#include "helium.h"
#include "cores/common/packed_layers.h"

typedef enum {
  OM_RIGHT_SHIFTS, /* TFLM's two roundings, where every channel shifts to the right */
  OM_ANY_SHIFTS,
  OM_ROUNDED_ONCE /* as after a 64-bit accumulator, to the right */
} OmRounding;

/* A constant of each kernel, so that its branches vanish. */
typedef struct {
  OmOutputs input, output;
  OmRounding rounding;
} OmFormat;

/* A layer's own constants, read once for all of its channels. */
typedef struct {
  OmVector lowest, highest;
  int32_t offset;
} OmRange;

OM_HELIUM_INLINE OmRange om_range_of(const PackedLayer *p) {
  const OmRange range = {om_splat(p->clamp.min - p->output_offset), om_splat(p->clamp.max - p->output_offset), p->output_offset};
  return range;
}

/* Every negative sum gives int8's least value, so it need not be rounded with care, and saturation is the clamp. */
OM_HELIUM_INLINE int om_is_plain_relu(const PackedLayer *p) {
  return !((p->output_offset - INT8_MIN) | (p->clamp.max - p->clamp.min - 255));
}

/* `acc` have their bias. */
OM_HELIUM_INLINE OmVector om_requantize_channels(OmFormat format, OmRange range, OmVector acc,
                                                 OmVector multipliers, OmVector shifts) {
  OmVector scaled;
  if (format.rounding == OM_ANY_SHIFTS) {
    scaled = om_rounded_share(om_shifted(acc, om_greater_s32(shifts, om_splat(0))), multipliers);
    scaled = om_sum(scaled, om_negatives(om_and(scaled, shifts)));
    shifts = om_lesser_s32(shifts, om_splat(0));
  } else {
    scaled = format.rounding == OM_ROUNDED_ONCE ? om_share(acc, multipliers)
        : om_nudged(om_rounded_share(acc, multipliers), 1);
  }
  return om_plus(om_lesser_s32(om_greater_s32(om_shifted(scaled, shifts), range.lowest), range.highest), range.offset);
}

/* The im2col rows of `count` windows that lie side by side on the image, and have one run in each line. */
OM_OUTLINE void om_helium_gather_inside(const PackedLayer *p, const char *from, int32_t count, char *to) {
  const WindowWalk *const w = &p->windows;
  const int32_t bytes = w->run_bytes, down = w->rows.run_stride * w->line_bytes, step = w->columns.stride * w->pixel_bytes;
  const int32_t pitch = p->im2col_row_bytes;
  for (const char *const end = to + w->rows.runs * bytes; to != end; to += bytes, from += down)
    om_copy_runs(to, pitch, from, step, bytes, count);
}

/* How many of an axis's taps from `first` on come before `limit`, if it had no end of them. */
OM_HELIUM_INLINE int32_t om_taps_before(const AxisWalk *axis, int32_t first, int32_t limit) {
  return (limit - first + axis->run_stride - 1) / axis->run_stride;
}

/* A window that leaves the image has its im2col row filled with padding, and then the visible part copied over that. */
OM_OUTLINE void om_helium_gather(const void *params, const OmSpot *at, int32_t count, int32_t skip, void *scratch) {
  const PackedLayer *const p = (const PackedLayer *)params;
  const WindowWalk *const w = &p->windows;
  const int32_t tap_bytes = w->run_bytes / w->run_pixels, pitch = w->columns.runs * w->run_bytes;
  const int32_t down = w->rows.run_stride * w->line_bytes, across = w->columns.run_stride * w->pixel_bytes;
  for (char *row = (char *)scratch; count > 0; count--, at++, row += p->im2col_row_bytes) {
    int32_t rows = w->rows.runs, columns = w->columns.runs * w->run_pixels;
    int32_t from = at->top * w->line_bytes + at->left * w->pixel_bytes + skip;
    char *to = row;
    if (!om_is_inside(w, at)) {
      om_fill_vectors(row, *(const int32_t *)w->padding, (size_t)(rows * pitch));
      const int32_t above = om_max(om_taps_before(&w->rows, at->top, 0), 0);
      const int32_t before = om_max(om_taps_before(&w->columns, at->left, 0), 0);
      rows = om_min(rows, om_taps_before(&w->rows, at->top, w->rows.size)) - above;
      columns = om_min(columns, om_taps_before(&w->columns, at->left, w->columns.size)) - before;
      if (rows <= 0 || columns <= 0) continue;
      from += above * down + before * across, to += above * pitch + before * tap_bytes;
    }
    /* The runs of one line after another, or every line's one run at once. */
    int32_t bytes = tap_bytes, to_step = tap_bytes, from_step = across;
    if (w->columns.runs == 1) bytes *= columns, columns = rows, rows = 1, to_step = pitch, from_step = down;
    do om_copy_runs(to, to_step, at->image + from, from_step, bytes, columns), to += pitch, from += down;
    while (--rows);
  }
}

/* As `om_run_packed`, with a short cut along the inside of each row. */
OM_OUTLINE int om_helium_run(const PackedLayer *p, void *const *io, OmMultiply *multiply) {
  const WindowWalk *const w = &p->windows;
  char *out = (char *)io[1];
  if (p->reads_in_place) return multiply(p, 0, io[0], w->pixels, out), 0;
  const int32_t stride = w->columns.stride, last_left = om_min(w->columns.inside, w->columns.end) - 1;
  OmSpot first = om_first_spot(w, io[0]), at;
  for (int32_t remaining = w->pixels, count; remaining > 0; remaining -= count, out += count * w->output_bytes, first = at) {
    int32_t group = 0;
    count = om_min(remaining, p->tile_pixels);
    do {
      char *to = (char *)io[2];
      at = first;
      for (int32_t left = count, some; left > 0; left -= some, to += some * p->im2col_row_bytes) {
        if (w->columns.runs == 1 && om_is_inside(w, &at)) {
          some = om_min(left, (last_left - at.left) / stride + 1);
          om_helium_gather_inside(p, om_pixel(w, at.image + group * w->run_bytes, at.top, at.left), some, to);
          at.left += (some - 1) * stride;
        } else {
          const OmSpot edge = at;
          some = 1;
          om_helium_gather(p, &edge, some, group * w->run_bytes, to);
        }
        om_move_spot(w, &at);
      }
      multiply(p, group, io[2], count, out);
    } while (++group < w->groups);
  }
  return 0;
}

#endif

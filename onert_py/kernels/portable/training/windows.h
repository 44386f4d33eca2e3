/* A walk over the positions of a sliding window, in raster order. */
#ifndef OM_TRAIN_WINDOWS_H
#define OM_TRAIN_WINDOWS_H

#include "kernels/portable/kernel.h"
#include "kernels/params/ops_layers.h"

typedef struct {
  int32_t image, y, x;
} TrainCursor;

/* The taps of one position that meet the image. `origin` is the pixel of tap (0, 0), perhaps outside it. */
typedef struct {
  int32_t first_line, end_line, first_column, end_column;
  ptrdiff_t origin;
} TrainTaps;

/* How many of these taps, or positions, lie less than `distance` from the first. */
static inline int32_t train_taps_within(int32_t distance, int32_t dilation, int32_t taps) {
  if (distance <= 0) return 0;
  return om_min(dilation == 1 ? distance : (distance - 1) / dilation + 1, taps);
}

static inline TrainTaps train_taps(const Window *w, const TrainCursor *at) {
  const int32_t top = at->y * w->stride_h - w->pad_h, left = at->x * w->stride_w - w->pad_w;
  TrainTaps taps;
  taps.first_line = train_taps_within(-top, w->dilation_h, w->filter_h);
  taps.end_line = train_taps_within(w->input_h - top, w->dilation_h, w->filter_h);
  taps.first_column = train_taps_within(-left, w->dilation_w, w->filter_w);
  taps.end_column = train_taps_within(w->input_w - left, w->dilation_w, w->filter_w);
  taps.origin = ((ptrdiff_t)at->image * w->input_h + top) * w->input_w + left;
  return taps;
}

/* By at most the rest of the line. */
static inline void train_move_on(const Window *w, TrainCursor *at, int32_t positions) {
  if ((at->x += positions) < w->output_w) return;
  at->x = 0;
  if (++at->y == w->output_h) at->y = 0, at->image++;
}

/* Where a tap's first channel is in the input. */
static inline ptrdiff_t train_tap_offset(const Window *w, const TrainTaps *taps, int32_t line, int32_t column) {
  return (taps->origin + (ptrdiff_t)line * w->dilation_h * w->input_w + column * w->dilation_w) * w->input_c;
}

static inline int32_t train_rows(const Window *w) { return w->images * w->output_h * w->output_w; }

static inline size_t train_input_bytes(const Window *w) {
  return sizeof(float) * w->images * w->input_h * w->input_w * w->input_c;
}

#define TRAIN_EACH_TAP(taps)                                                \
  for (int32_t line = (taps).first_line; line < (taps).end_line; line++)    \
    for (int32_t column = (taps).first_column; column < (taps).end_column; column++)

#endif

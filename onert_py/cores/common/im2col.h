/* The driver of convolutions and dense layers: gather the im2col rows of a few pixels, then multiply them. */
#ifndef OM_IM2COL_H
#define OM_IM2COL_H

#include "windows.h"

#define OM_MOST_TILE_PIXELS 4
/* Modulo 2**32. It tests for a multiple of 3 on cores with no division. */
#define OM_INVERSE_OF_3 0xAAAAAAABu

/* Puts the im2col rows of `count` pixels in scratch, in the core's own form. `skip` is the group's first
 * byte. */
typedef void OmGather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch);

/* Computes all of one group's channels for those pixels. `out` is the first pixel's first channel of group 0. */
typedef void OmMultiply(const void *params, int32_t group, const void *scratch, int32_t count, void *out);

typedef void OmCopy(void *to, const void *from, size_t bytes);

/* io: input, output, scratch. Only the last tile has fewer than `tile_pixels`. */
OM_INLINE int om_run_im2col(const void *params, const WindowWalk *w, void *const *io, int32_t tile_pixels,
                            OmGather *gather, OmMultiply *multiply) {
  OmSpot at = om_first_spot(w, io[0]), spots[OM_MOST_TILE_PIXELS];
  char *out = (char *)io[1];
  for (int32_t remaining = w->pixels; remaining > 0; remaining -= tile_pixels) {
    const int32_t count = om_min(remaining, tile_pixels);
    int32_t group = 0;
    for (int32_t i = 0; i < tile_pixels; i++) {
      spots[i] = at;
      /* The spots past `count` repeat the last. */
      if (i + 1 < remaining) om_move_spot(w, &at);
    }
    do {
      gather(params, spots, count, group * w->run_bytes, io[2]);
      multiply(params, group, io[2], count, out);
    } while (++group < w->groups);
    out += count * w->output_bytes;
  }
  return 0;
}

/* The bytes of the run that starts at pixel (y, x): on the image, in the padding, or put together in `spare`. */
OM_INLINE const char *om_run_at(const WindowWalk *w, const char *image, int32_t y, int32_t x, char *spare, OmCopy *copy) {
  const int32_t first = om_max(x, 0), end = om_min(x + w->run_pixels, w->columns.size);
  if ((uint32_t)y >= (uint32_t)w->rows.size || first >= end) return (const char *)w->padding;
  if (end - first == w->run_pixels) return om_pixel(w, image, y, x);
  copy(spare, w->padding, (size_t)w->run_bytes);
  copy(spare + (first - x) * w->pixel_bytes, om_pixel(w, image, y, first), (size_t)((end - first) * w->pixel_bytes));
  return spare;
}

/* The runs of a first layer are short, and its filter's width or its colours make them whole threes of bytes. */
OM_OUTLINE void om_copy_threes(char *to, const char *from, size_t bytes, int32_t runs, int32_t pitch, int32_t down) {
  for (;; to += pitch - (int32_t)bytes, from += down - (int32_t)bytes) {
    const char *const end = from + bytes;
    do {
      const char a = from[0], b = from[1], c = from[2];
      to[0] = a, to[1] = b, to[2] = c, to += 3, from += 3;
    } while (from != end);
    if (!--runs) return;
  }
}

/* One im2col row as it is in the input, with a run every `pitch` bytes. It goes down each column of runs in
 * turn, because the image's sides cut all of those alike. */
OM_INLINE void om_copy_im2col_row(const WindowWalk *w, const OmSpot *at, int32_t skip, char *to,
                                  int32_t pitch, OmCopy *copy) {
  const size_t run_bytes = (size_t)w->run_bytes;
  const int32_t down = w->rows.run_stride * w->line_bytes;
  int32_t columns = w->columns.runs, rows = w->rows.runs;
  if (columns == 1 && om_is_inside(w, at)) {
    const char *const from = om_pixel(w, at->image + skip, at->top, at->left);
    if (run_bytes & 3 && (uint32_t)run_bytes * OM_INVERSE_OF_3 <= UINT32_MAX / 3) {
      om_copy_threes(to, from, run_bytes, rows, pitch, down);
      return;
    }
    int32_t offset = 0;
    do copy(to, from + offset, run_bytes), to += pitch, offset += down;
    while (--rows);
    return;
  }
  const int32_t line_pitch = columns * pitch;
  for (int32_t x = at->left; columns > 0; columns--, x += w->columns.run_stride, to += pitch) {
    const int32_t first = om_max(x, 0), shown = om_min(x + w->run_pixels, w->columns.size) - first;
    const size_t shown_bytes = shown == w->run_pixels ? run_bytes : (size_t)(shown * w->pixel_bytes);
    const uint32_t height = shown > 0 ? (uint32_t)w->rows.size : 0;
    const int32_t indent = (first - x) * w->pixel_bytes;
    int32_t y = at->top, offset = y * w->line_bytes + first * w->pixel_bytes + skip, place = 0, row = rows;
    do {
      if ((uint32_t)y >= height || shown_bytes != run_bytes) copy(to + place, w->padding, run_bytes);
      if ((uint32_t)y < height) copy(to + place + indent, at->image + offset, shown_bytes);
      y += w->rows.run_stride, offset += down, place += line_pitch;
    } while (--row);
  }
}

#endif

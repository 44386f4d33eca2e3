/* The driver of depthwise layers: nothing is copied, and a table points at the pixel under each tap. */
#ifndef OM_TAPS_H
#define OM_TAPS_H

#include "windows.h"

/* Computes every channel of `count` pixels, in order. Each pixel's taps are `step` bytes after the last one's.
 * The table ends with its first entry again, for a core that pads its filters with a tap of zero. */
typedef void OmDepthwise(const void *params, const char *const *taps, int32_t count, int32_t step, void *out);

/* io: input, output. A tap in the padding points at zero points, so a window with such a tap goes alone. */
OM_DRIVER int om_run_taps(const void *params, const WindowWalk *w, void *const *io, void *table, OmDepthwise *compute) {
  const char **const taps = (const char **)table;
  const int32_t step = w->columns.stride * w->pixel_bytes;
  OmSpot at = om_first_spot(w, io[0]);
  char *out = (char *)io[1];
  for (int32_t remaining = w->pixels, count; remaining > 0; remaining -= count) {
    const int32_t width = w->columns.size, columns = w->columns.runs, dilation = w->columns.run_stride;
    const int32_t tap_bytes = dilation * w->pixel_bytes;
    const char *const padding = (const char *)w->padding, **tap = taps;
    count = 1;
    for (int32_t row = w->rows.runs, y = at.top; row > 0; row--, y += w->rows.run_stride) {
      const uint32_t visible = (uint32_t)y < (uint32_t)w->rows.size ? (uint32_t)width : 0;
      int32_t offset = y * w->line_bytes + at.left * w->pixel_bytes, x = at.left, column = columns;
      do {
        *tap++ = (uint32_t)x < visible ? at.image + offset : padding;
        x += dilation, offset += tap_bytes;
      } while (--column);
    }
    *tap = *taps;
    if (om_is_inside(w, &at)) {
      for (const int32_t last = om_min(w->columns.inside, w->columns.end) - w->columns.stride; at.left < last; count++) at.left += w->columns.stride;
    }
    compute(params, taps, count, step, out);
    out += count * w->output_bytes;
    om_move_spot(w, &at);
  }
  return 0;
}

#endif

/* Gathers im2col rows in the form that the DSP cores' tiles read, and runs the tiles over an image. */
#ifndef OM_DSP_IM2COL_H
#define OM_DSP_IM2COL_H

#include "tiles.h"

typedef struct OmDspLoops OmDspLoops;

/* Does what a plain call of the tiles cannot, for `count` pixels of one group. */
typedef void OmDspMultiply(const DspDense *p, const OmDspLoops *loops, int32_t group, uint32_t *im2col,
                           int32_t count, char *out);

/* A kernel's choice of loops, for one pixel and for two. */
struct OmDspLoops {
  OmWiden *widen[2];
  OmTiles *tiles[2];
  OmDspMultiply *multiply;
};

/* Copies at least one byte, and overlaps its last word in place of a tail. */
OM_INLINE void om_dsp_copy(char *to, const char *from, int32_t bytes) {
#ifdef __GNUC__
  /* GCC would warn of reads past a short array of zero points, on paths that are never taken. */
  __asm__("" : "+r"(from));
#endif
  if (bytes < 4) {
    to[0] = from[0], to[bytes >> 1] = from[bytes >> 1], to[bytes - 1] = from[bytes - 1];
    return;
  }
  for (bytes -= 4; bytes > 0; bytes -= 4) om_dsp_put(to + bytes, om_dsp_load(from + bytes));
  om_dsp_put(to, om_dsp_load(from));
}

/* For windows that touch the padding. Each tap is a run, on the image or of zero points. */
OM_OUTLINE void om_dsp_gather_taps(const DspDense *p, OmWiden *widen, const OmSpot *spots, int32_t skip, uint32_t *to) {
  const WindowWalk *w = &p->windows;
  const char *const padding = (const char *)w->padding;
  const int32_t end = w->columns.runs * w->run_pixels * w->columns.run_stride;
  for (int32_t rows = w->rows.runs, y = 0; rows > 0; rows--, y += w->rows.run_stride) {
    const int32_t y0 = spots[0].top + y, y1 = spots[1].top + y;
    const uint32_t width0 = (uint32_t)y0 < (uint32_t)w->rows.size ? (uint32_t)w->columns.size : 0;
    const uint32_t width1 = (uint32_t)y1 < (uint32_t)w->rows.size ? (uint32_t)w->columns.size : 0;
    for (int32_t x = 0; x != end; x += w->columns.run_stride) {
      const int32_t x0 = spots[0].left + x, x1 = spots[1].left + x;
      const char *first = (uint32_t)x0 < width0 ? om_pixel(w, spots[0].image + skip, y0, x0) : padding;
      to = widen(first, (uint32_t)x1 < width1 ? om_pixel(w, spots[1].image + skip, y1, x1) : padding, to, &p->edge_run);
    }
  }
}

/* The part of a window's lines that is on the image. If it is not whole, it is copied among zero points. */
typedef struct {
  int32_t start, bytes, before;
  char *spare;
} OmDspLine;

OM_INLINE OmDspLine om_dsp_line(const WindowWalk *w, const OmSpot *at, char *spare) {
  const int32_t first = om_max(at->left, 0), pixels = om_min(at->left + w->run_pixels, w->columns.size) - first;
  const OmDspLine line = {first * w->pixel_bytes, pixels * w->pixel_bytes, (first - at->left) * w->pixel_bytes, pixels < w->run_pixels ? spare : NULL};
  if (line.spare) om_dsp_copy(spare, (const char *)w->padding, w->run_bytes);
  return line;
}

OM_INLINE const char *om_dsp_line_at(const WindowWalk *w, const OmSpot *at, const OmDspLine *line, int32_t y) {
  if ((uint32_t)(y += at->top) >= (uint32_t)w->rows.size) return (const char *)w->padding;
  const char *const run = at->image + y * w->line_bytes + line->start;
  if (!line->spare) return run;
  if (line->bytes > 0) om_dsp_copy(line->spare + line->before, run, line->bytes);
  return line->spare;
}

/* The same where taps are short, or would not be widened as their line is. */
OM_OUTLINE void om_dsp_gather_lines(const DspDense *p, OmWiden *widen, const OmSpot *spots, uint32_t *to) {
  const WindowWalk *w = &p->windows;
  char *const spare = (char *)to + p->im2col_bytes;
  const OmDspLine first = om_dsp_line(w, &spots[0], spare), second = om_dsp_line(w, &spots[1], spare + w->run_bytes);
  for (int32_t rows = w->rows.runs, y = 0; rows > 0; rows--, y += w->rows.run_stride) {
    to = widen(om_dsp_line_at(w, &spots[0], &first, y), om_dsp_line_at(w, &spots[1], &second, y), to, &p->edge_run);
  }
}

/* For windows that are on the image. Only a dilated or grouped filter of two dimensions has further lines. */
OM_INLINE void om_dsp_gather(const DspDense *p, OmWiden *widen, const char *first, const char *second, uint32_t *to) {
  to = widen(first, second, to, &p->runs);
  for (int32_t lines = p->further_lines; lines > 0; lines--) {
    const int32_t line_step = p->windows.rows.run_stride * p->windows.line_bytes;
    to = widen(first += line_step, second += line_step, to, &p->runs);
  }
}

OM_INLINE void om_dsp_multiply(const DspDense *p, const OmDspLoops *loops, int32_t group, uint32_t *im2col,
                               int32_t count, char *out) {
  if (loops->multiply) {
    loops->multiply(p, loops, group, im2col, count, out);
  } else {
    loops->tiles[count - 1](im2col, (const uint32_t *)p->weights, out, &p->tiles);
  }
}

/* Pairs of windows with one group and no further lines, side by side on the image, until the output's `end`. */
OM_INLINE void om_dsp_run_pairs(const DspDense *p, const OmDspLoops *loops, const char *x, int32_t step,
                                uint32_t *im2col, char *out, const char *end) {
  for (; out != end; x += 2 * step, out += 2 * p->windows.output_bytes) {
    loops->widen[1](x, x + step, im2col, &p->runs);
    om_dsp_multiply(p, loops, 0, im2col, 2, out);
  }
}

/* The walk of im2col.h, with a tile of two pixels, and a short cut along the inside of each row. */
OM_OUTLINE int om_dsp_run_windows(const DspDense *p, void *const *io, const OmDspLoops *loops) {
  const WindowWalk *w = &p->windows;
  uint32_t *const im2col = (uint32_t *)io[2];
  OmSpot at = om_first_spot(w, io[0]), spots[2];
  char *out = (char *)io[1];
  for (int32_t remaining = w->pixels, count; remaining > 0; remaining -= count, out += count * w->output_bytes) {
    int is_inside = om_is_inside(w, &at);
    if (is_inside && (count = (p->pairs_end - at.left) / w->columns.stride & ~1) > 0) {
      om_dsp_run_pairs(p, loops, om_pixel(w, at.image, at.top, at.left),
                       w->columns.stride * w->pixel_bytes, im2col, out, out + count * w->output_bytes);
      at.left += (count - 1) * w->columns.stride;
    } else {
      spots[0] = at;
      if ((count = om_min(remaining, p->tile_pixels)) == 2) om_move_spot(w, &at);
      spots[1] = at;
      is_inside = is_inside && om_is_inside(w, &at);
      int32_t group = 0;
      do {
        OmWiden *const widen = loops->widen[count - 1];
        const int32_t skip = group * w->run_bytes;
        if (is_inside) {
          om_dsp_gather(p, widen, om_pixel(w, spots[0].image + skip, spots[0].top, spots[0].left),
                        om_pixel(w, at.image + skip, at.top, at.left), im2col);
        } else if (p->gathers_lines) {
          om_dsp_gather_lines(p, widen, spots, im2col);
        } else {
          om_dsp_gather_taps(p, widen, spots, skip, im2col);
        }
        om_dsp_multiply(p, loops, group, im2col, count, out);
      } while (++group < w->groups);
    }
    om_move_spot(w, &at);
  }
  return 0;
}

/* A 1x1 or a dense layer needs no windows: its im2col rows follow each other in the input. */
OM_OUTLINE int om_dsp_run_rows(const DspDense *p, void *const *io, const OmDspLoops *loops) {
  const int32_t paired = p->windows.pixels & ~1, step = p->windows.run_bytes;
  const char *const x = (const char *)io[0];
  char *const last = (char *)io[1] + paired * p->windows.output_bytes;
  om_dsp_run_pairs(p, loops, x, step, (uint32_t *)io[2], (char *)io[1], last);
  if (paired < p->windows.pixels) {
    loops->widen[0](x + paired * step, x, (uint32_t *)io[2], &p->runs);
    om_dsp_multiply(p, loops, 0, (uint32_t *)io[2], 1, last);
  }
  return 0;
}

/* The sum of a word's halves, in both. */
OM_INLINE uint32_t om_dsp_both_halves(uint32_t word) { return word + (word << 16 | word >> 16); }

/* Weights that a byte cannot hold are made up by more words of im2col row: sums of each 64 of its words, then
 * copies of some. Words go two at a time, which are one from each pixel or two from the only one. */
OM_OUTLINE void om_dsp_extend(const DspDense *p, uint32_t *im2col, int32_t count) {
  const int32_t *copy = p->copies;
  int32_t copies = p->copied_words;
  uint32_t *to = im2col + (p->tiles.words - p->sum_words - copies) * count;
  for (const uint32_t *word = im2col, *const end = p->sum_words ? to : word; word != end; to += count) {
    const int32_t words = om_min((int32_t)(end - word), 64 * count);
    const uint32_t *const stop = word + words;
    uint32_t first = words & 1 ? *word++ : 0, second = 0;
    if (words & 2) first += word[0], second = word[1], word += 2;
    if (word != stop) om_dsp_add_words(word, stop, &first, &second);
    word = stop;
    to[0] = om_dsp_both_halves(count == 2 ? first : first + second);
    if (count == 2) to[1] = om_dsp_both_halves(second);
  }
  for (const int32_t last = count - 1; copies > 0; copies--, to += count) {
    const uint32_t *const word = im2col + *copy++ * count;
    to[0] = word[0], to[last] = word[last];
  }
}

/* For groups, longer im2col rows, fewer channels than a tile, or quantized values that need finishing. */
OM_OUTLINE void om_dsp_multiply_and_finish(const DspDense *p, const OmDspLoops *loops, int32_t group,
                                           uint32_t *im2col, int32_t count, char *out) {
  const int32_t bytes = p->group_bytes, stride = p->tiles.pixel_stride, is_narrow = bytes < 4 * p->finish.value_bytes;
  int16_t tile[8];
  char *const quantized = is_narrow ? (char *)tile : out + group * bytes;
  if (p->sum_words | p->copied_words) om_dsp_extend(p, im2col, count);
  loops->tiles[count - 1](im2col, (const uint32_t *)p->weights + group * p->group_words, quantized,
                          &p->tiles);
  if (p->finish.is_needed) {
    const int are_adjacent = is_narrow || stride == bytes;
    om_dsp_finish(&p->finish, quantized, are_adjacent ? count * stride : bytes);
    if (!are_adjacent && count == 2) om_dsp_finish(&p->finish, quantized + stride, bytes);
  }
  if (!is_narrow) return;
  /* A single pixel is copied twice. */
  char *const first = out + group * bytes, *const last = first + (count - 1) * p->windows.output_bytes;
  for (int32_t i = 0; i < bytes; i++) first[i] = quantized[i], last[i] = quantized[(count - 1) * stride + i];
}

OM_DSP_WIDEN(om_dsp_widen_s8, OM_DSP_S8)
OM_DSP_WIDEN(om_dsp_widen_u8, OM_DSP_U8)
OM_DSP_WIDEN(om_dsp_widen_s16, OM_DSP_S16)

#define OM_DSP_DENSE_KERNEL(kernel, Params, run, widen, tiles, multiply)                                     \
  OM_KERNEL int kernel(const Params *p, void *const *io) {                                                   \
    static const OmDspLoops loops = {{widen##_one, widen##_two}, {tiles##_one, tiles##_two}, multiply};      \
    return run((const DspDense *)(const void *)p, io, &loops);                                               \
  }

/* A kernel for each driver, so that a model links only the loops that it runs. */
#define OM_DSP_DENSE_KERNELS(stem, Params, widen, tiles, multiply)                                           \
  OM_DSP_DENSE_KERNEL(stem##_windows, Params, om_dsp_run_windows, widen, tiles, multiply)                    \
  OM_DSP_DENSE_KERNEL(stem##_rows, Params, om_dsp_run_rows, widen, tiles, multiply)                          \
  OM_KERNEL int stem##_row(const Params *p, void *const *io) {                                               \
    static const OmDspLoops loops = {{widen##_one, NULL}, {tiles##_one, NULL}, multiply};                    \
    const DspDense *const dense = (const DspDense *)(const void *)p;                                         \
    widen##_one((const char *)io[0], NULL, (uint32_t *)io[2], &dense->runs);                                 \
    om_dsp_multiply(dense, &loops, 0, (uint32_t *)io[2], 1, (char *)io[1]);                                  \
    return 0;                                                                                                \
  }

#define OM_DSP_DENSE(stem, widen, tiles)                   \
  OM_DSP_DENSE_KERNELS(stem, DspDense, widen, tiles, NULL) \
  OM_DSP_DENSE_KERNELS(stem##_finished, DspDense, widen, tiles, om_dsp_multiply_and_finish)

#endif

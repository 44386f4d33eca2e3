/* Operators that remember the latest samples of a stream between runs. */
#include <string.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/streaming.h"

/* Copies `count` samples from `start`, counting through the history and on into the new samples. */
static inline void stream_copy(int16_t *to, const int16_t *history, int32_t kept, const int16_t *x, int32_t start, int32_t count) {
  const int32_t old = om_clamp(kept - start, 0, count);
  if (old) memmove(to, history + start, (size_t)old * sizeof *to);
  if (old < count) memcpy(to + old, x + (start + old - kept), (size_t)(count - old) * sizeof *to);
}

/* io: input, history, output; then the frames still to wait and the output that says that none were, or two NULLs. */
OM_KERNEL int om_stream_frames(const StreamFramesParams *p, void *const *io) {
  int32_t *const waiting = (int32_t *)io[3];
  const int32_t unready = waiting ? *waiting : 0;
  int16_t *out = (int16_t *)io[2];
  for (size_t stream = 0; stream < (size_t)p->streams; stream++) {
    const int16_t *x = (const int16_t *)io[0] + stream * p->samples;
    int16_t *history = (int16_t *)io[1] + stream * p->kept;
    for (int32_t frame = 0; frame < p->frames; frame++, out += p->frame_size) {
      stream_copy(out, history, p->kept, x, frame * p->frame_step, p->frame_size);
      if (frame < unready) memset(out, 0, (size_t)p->frame_size * sizeof *out);
    }
    stream_copy(history, history, p->kept, x, p->samples, p->kept);
  }
  if (waiting) {
    *(uint8_t *)io[4] = !unready;
    *waiting = om_max(unready - p->frames, 0);
  }
  return 0;
}

/* io: input, stack, the frames still to wait or -1 at first, output, and whether it is valid. */
OM_KERNEL int om_stack_frames(const StackFramesParams *p, void *const *io) {
  const size_t frame_bytes = (size_t)p->channels * sizeof(int16_t), bytes = frame_bytes * p->frames;
  char *stack = (char *)io[1];
  int32_t *waiting = (int32_t *)io[2];
  if (*waiting < 0) {
    for (size_t at = 0; at < bytes; at += frame_bytes) memcpy(stack + at, io[0], frame_bytes);
    *waiting = p->right_context;
  }
  memmove(stack, stack + frame_bytes, bytes - frame_bytes);
  memcpy(stack + bytes - frame_bytes, io[0], frame_bytes);
  *(uint8_t *)io[4] = !*waiting;
  if (*waiting) {
    memset(io[3], 0, bytes);
  } else {
    memcpy(io[3], stack, bytes);
    *waiting = p->step;
  }
  --*waiting;
  return 0;
}

/* io: input, sums, output. */
#define OM_OVERLAP_ADD(kernel, Type, sum)                                          \
  OM_KERNEL int kernel(const StreamFramesParams *p, void *const *io) {             \
    const Type *x = (const Type *)io[0];                                           \
    Type *sums = (Type *)io[1], *out = (Type *)io[2];                              \
    const int32_t size = p->frame_size, step = p->frame_step;                      \
    for (int32_t stream = 0; stream < p->streams; stream++, sums += size) {        \
      for (int32_t frame = 0; frame < p->frames; frame++, x += size, out += step) { \
        for (int32_t i = 0; i < size; i++) {                                       \
          *(i < step ? &out[i] : &sums[i - step]) = (Type)(sum);                   \
        }                                                                          \
        for (int32_t i = size - step; i < size; i++) sums[i] = 0;                  \
      }                                                                            \
    }                                                                              \
    return 0;                                                                      \
  }

OM_OVERLAP_ADD(om_overlap_add_f32, float, sums[i] + x[i])
OM_OVERLAP_ADD(om_overlap_add_s16, int16_t, om_clamp(sums[i] + x[i], INT16_MIN, INT16_MAX))

/* io: the runs still to wait, and a byte to set if this run must wait. */
OM_KERNEL int om_count_down(const CountDownParams *p, void *const *io) {
  int32_t *waiting = (int32_t *)io[0];
  *(uint8_t *)io[1] = *waiting != 0;
  *waiting = (*waiting ? *waiting : p->period) - 1;
  return 0;
}

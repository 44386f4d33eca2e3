/* Reductions over windows of any rank, and reading or writing windows at indices. */
#include "kernels/portable/bytes.h"
#include "kernels/params/stablehlo.h"

/* As stablehlo.py has them. */
enum { COMBINE_REPLACE, COMBINE_ADD, COMBINE_MULTIPLY, COMBINE_LEAST, COMBINE_LARGEST };
#define WINDOWS_MOST_AXES 8

/* Combines one element into another. Integers wrap, and NaN spreads. */
static void combine_into(const Combining *c, void *totals, size_t to, const void *values, size_t from) {
  if (c->function == COMBINE_REPLACE) {
    om_copy_bytes((uint8_t *)totals + to * c->size, (const uint8_t *)values + from * c->size, c->size);
  } else if (c->is_float) {
    const float a = ((float *)totals)[to], b = ((const float *)values)[from];
    const int keeps = a != a || (c->function == COMBINE_LEAST ? a < b : a > b);
    ((float *)totals)[to] = c->function == COMBINE_ADD ? a + b : c->function == COMBINE_MULTIPLY ? a * b : keeps ? a : b;
  } else {
    const int64_t a = om_read_integer(totals, to, c->size, c->is_unsigned);
    const int64_t b = om_read_integer(values, from, c->size, c->is_unsigned);
    const uint64_t wrapped = c->function == COMBINE_ADD ? (uint64_t)a + (uint64_t)b : (uint64_t)a * (uint64_t)b;
    const int keeps = c->function == COMBINE_LEAST ? a < b : a > b;
    om_write_integer(totals, to, c->size, c->function <= COMBINE_MULTIPLY ? (int64_t)wrapped : keeps ? a : b);
  }
}

/* The sum of an element's coordinates in `shape`, each times its step. */
static inline size_t stepped_place(int32_t element, int32_t rank, const int32_t *shape, const int32_t *steps) {
  size_t place = 0;
  for (int32_t axis = rank - 1; axis >= 0; element /= shape[axis--]) place += (size_t)(element % shape[axis]) * steps[axis];
  return place;
}

/* io: input, initial value, output. */
OM_KERNEL int om_reduce_window(const WindowFoldParams *p, void *const *io) {
  for (int32_t result = 0; result < p->results; result++) {
    const size_t corner = stepped_place(result, p->rank, p->output_shape, p->output_steps);
    om_copy_bytes((uint8_t *)io[2] + (size_t)result * p->combining.size, (const uint8_t *)io[1], p->combining.size);
    for (int32_t tap = 0; tap < p->tap_count; tap++) {
      combine_into(&p->combining, io[2], result, io[0], corner + stepped_place(tap, p->rank, p->taps, p->tap_steps));
    }
  }
  return 0;
}

/* Where an element of the windows lies in the whole, or -1 if outside. With `last_starts`, windows move inside. */
static int64_t place_in_whole(const IndexedWindowsParams *p, const void *indices, int32_t element) {
  int32_t within[WINDOWS_MOST_AXES] = {0};
  const int32_t index = (int32_t)stepped_place(element, p->rank, p->shape, p->index_steps);
  for (int32_t axis = p->rank - 1; axis >= 0; element /= p->shape[axis--]) {
    if (p->whole_axes[axis] >= 0) within[p->whole_axes[axis]] = element % p->shape[axis];
  }
  int64_t place = 0;
  for (int32_t axis = 0; axis < p->whole_rank; axis++) {
    int64_t start = p->start_offsets[axis] < 0 ? 0 : om_read_index(indices, index + p->start_offsets[axis], p->index_size);
    if (p->last_starts) start = start < 0 ? 0 : start > p->last_starts[axis] ? p->last_starts[axis] : start;
    if (start < -within[axis] || start >= p->whole_shape[axis] - within[axis]) return -1;
    place = place * p->whole_shape[axis] + start + within[axis];
  }
  return place;
}

/* io, for both: the whole, the indices, the windows. */
OM_KERNEL int om_gather_windows(const IndexedWindowsParams *p, void *const *io) {
  for (int32_t i = 0; i < p->count; i++) combine_into(&p->combining, io[2], i, io[0], (size_t)place_in_whole(p, io[1], i));
  return 0;
}

OM_KERNEL int om_scatter_windows(const IndexedWindowsParams *p, void *const *io) {
  for (int32_t i = 0; i < p->count; i++) {
    const int64_t place = place_in_whole(p, io[1], i);
    if (place >= 0) combine_into(&p->combining, io[0], (size_t)place, io[2], i);
  }
  return 0;
}

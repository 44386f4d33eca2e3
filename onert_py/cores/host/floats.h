/* What the element-wise kernels on floats share. */
INLINE Floats splat_float(float value) { return (Floats)splat_word(&value); }
INLINE Floats to_floats(Words x) { return __builtin_convertvector(x, Floats); }
INLINE Words choose(Words mask, Words yes, Words no) { return (yes & mask) | (no & ~mask); }

/* Halves round away from zero. Adding a whole half would carry the float just below one half up too. */
INLINE Words rounded(Floats x) {
  return __builtin_convertvector(x + (Floats)(((Words)x & INT32_MIN) | (Words)splat_float(0.49999997f)), Words);
}

/* The first `count` lanes, of which there may be more than a vector holds. The others are `rest`. */
INLINE Floats load_some(const float *from, ptrdiff_t count, float rest) {
  if (__builtin_expect(count >= LANES, 1)) return (Floats)load_words(from);
  return (Floats)load_few(from, (int32_t)count, splat_word(&rest));
}

INLINE void store_some(float *to, Floats x, ptrdiff_t count) {
  store_words(to, (Words)x, count < LANES ? (int32_t)count : LANES);
}

/* Runs a statement for each vector of a row: `count` values from `at`. It is a constant for all but the last. */
#define FOR_VECTORS(at, count, size, ...)                                    \
  do {                                                                       \
    ptrdiff_t at = 0;                                                        \
    for (const ptrdiff_t count = LANES; at + count <= (size); at += count) { \
      __VA_ARGS__;                                                           \
    }                                                                        \
    const ptrdiff_t count = (size) % LANES;                                  \
    if (count > 0) {                                                         \
      __VA_ARGS__;                                                           \
    }                                                                        \
  } while (0)

INLINE Floats turned(Floats x, int by) {
  Floats result = x;
  UNROLL for (int lane = 0; lane < LANES; ++lane) result[lane] = x[lane ^ by];
  return result;
}

/* Each leaves its result in every lane. */
INLINE Floats highest_lane(Floats x) {
  UNROLL for (int by = LANES / 2; by > 0; by /= 2) x = higher(turned(x, by), x);
  return x;
}

INLINE Floats sum_of_lanes(Floats x) {
  UNROLL for (int by = LANES / 2; by > 0; by /= 2) x += turned(x, by);
  return x;
}

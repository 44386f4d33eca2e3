/* What the two x86 instruction sets of training share. */
#define TRAIN_SQUARE 8

static inline void train_transpose_square(const float *from, ptrdiff_t from_row, float *to, ptrdiff_t to_row) {
  for (int half = 0; half < 8; half += 4) {
    __m256 rows[4];
    for (int r = 0; r < 4; r++) {
      const __m256 low = _mm256_castps128_ps256(_mm_loadu_ps(from + r * from_row + half));
      rows[r] = _mm256_insertf128_ps(low, _mm_loadu_ps(from + (r + 4) * from_row + half), 1);
    }
    const __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpackhi_ps(rows[0], rows[1]);
    const __m256 c = _mm256_unpacklo_ps(rows[2], rows[3]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_storeu_ps(to + half * to_row, _mm256_shuffle_ps(a, c, 0x44));
    _mm256_storeu_ps(to + (half + 1) * to_row, _mm256_shuffle_ps(a, c, 0xEE));
    _mm256_storeu_ps(to + (half + 2) * to_row, _mm256_shuffle_ps(b, d, 0x44));
    _mm256_storeu_ps(to + (half + 3) * to_row, _mm256_shuffle_ps(b, d, 0xEE));
  }
}

static inline float train_total_of_eight(__m256 lanes) {
  const __m128 four = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
  const __m128 two = four + _mm_movehl_ps(four, four);
  return two[0] + two[1];
}

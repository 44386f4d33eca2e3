/* The wake word, decided as ESPHome decides it. A slice is one row of features. */
#define ${NET}_SLICES_PER_RUN ${slices}

typedef struct {
  float score;     /* The latest detection's probability. */
  int32_t waiting; /* The slices below the cutoff that must pass before the word can be heard. */
  int32_t filled, next;
  int64_t recent[${NET}_SLIDING_WINDOW_SIZE];
} ${net}_events;

static inline int64_t ${net}_fixed_score(${net}_output0_t score) {
${fixed}
}

/* Until the next run the latest score is a zero, so the slices before that run count as below the cutoff. */
static inline void ${net}_events_wait(${net}_events *events, int32_t slices_used) {
  const int32_t left = ${wait} - (${NET}_SLICES_PER_RUN - slices_used);
  memset(events->recent, 0, sizeof events->recent);
  events->waiting = left > 1 ? left : 1;
}

/* Call it at the start of a stream. To skip ESPHome's warm-up, as `onert-py run` does, then set `waiting` to 0. */
static inline void ${net}_events_reset(${net}_events *events) {
  memset(events, 0, sizeof *events);
  ${net}_events_wait(events, 1);
}

/* Call it with output 0 after each run. Returns 0, the word's class, if the word is newly heard, or else -1. */
static inline int ${net}_event(${net}_events *events, const void *output) {
  const int64_t score = ${net}_fixed_score(*(const ${net}_output0_t *)output), cutoff = INT64_C(${level});
  const int32_t waited = events->waiting;
  int64_t sum = 0;
  events->recent[events->next] = score;
  events->next = (events->next + 1) % ${NET}_SLIDING_WINDOW_SIZE;
  events->filled += events->filled < ${NET}_SLIDING_WINDOW_SIZE;
  if (waited && score >= cutoff) return -1;
  events->waiting = waited > ${NET}_SLICES_PER_RUN ? waited - ${NET}_SLICES_PER_RUN : 0;
  if (events->waiting || events->filled < ${NET}_SLIDING_WINDOW_SIZE) return -1;
  for (int i = 0; i < ${NET}_SLIDING_WINDOW_SIZE; i++) sum += events->recent[i];
  if (sum <= cutoff * ${NET}_SLIDING_WINDOW_SIZE) return -1;
  events->score = (float)sum / (float)${NET}_SLIDING_WINDOW_SIZE * ${unit};
  ${net}_events_wait(events, waited ? waited : 1);
  return 0;
}

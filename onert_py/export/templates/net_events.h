/* Events, as `onert-py run --stream` lists them. A class is heard when the mean of its last SMOOTHING scores
 * reaches ${threshold}. It counts again once that mean has been lower for QUIET_TIME runs on end. */
#define ${NET}_EVENT_SMOOTHING ${smoothing}
#define ${NET}_EVENT_QUIET_TIME ${quiet_time}

typedef struct {
  float score; /* The latest event's mean, as a real value. */
  int32_t filled, next;
  int64_t sums[${NET}_OUTPUT0_SIZE];
  int32_t waiting[${NET}_OUTPUT0_SIZE];
  ${net}_output0_t recent[${NET}_EVENT_SMOOTHING][${NET}_OUTPUT0_SIZE];
} ${net}_events;

static inline int64_t ${net}_fixed_score(${net}_output0_t score) {
${fixed}
}

/* Call it at the start of a stream. */
static inline void ${net}_events_reset(${net}_events *events) { memset(events, 0, sizeof *events); }

/* Call it with output 0 after each run. Returns the best class that is newly heard, or -1. */
static inline int ${net}_event(${net}_events *events, const void *output) {
  const ${net}_output0_t *scores = (const ${net}_output0_t *)output;
  ${net}_output0_t *oldest = events->recent[events->next];
  const int is_full = events->filled == ${NET}_EVENT_SMOOTHING;
  int best = -1;
  events->filled += !is_full;
  events->next = (events->next + 1) % ${NET}_EVENT_SMOOTHING;
  for (int i = 0; i < ${NET}_OUTPUT0_SIZE; i++) {
    events->sums[i] += ${net}_fixed_score(scores[i]) - (is_full ? ${net}_fixed_score(oldest[i]) : 0);
    oldest[i] = scores[i];
    if (events->sums[i] < events->filled * INT64_C(${level})) {
      events->waiting[i] -= events->waiting[i] > 0;
    } else if (events->waiting[i]) {
      events->waiting[i] = ${NET}_EVENT_QUIET_TIME;
    } else if (best < 0 || events->sums[i] > events->sums[best]) {
      best = i;
    }
  }
  if (best >= 0) {
    events->waiting[best] = ${NET}_EVENT_QUIET_TIME;
    events->score = (float)events->sums[best] / (float)events->filled * ${unit};
  }
  return best;
}

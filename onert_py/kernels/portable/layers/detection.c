/* The last step of an SSD detector. Scores are compared as they are stored, candidates come off a heap only as
 * they are needed, and only those have their boxes decoded. */
#include <math.h>

#include "boxes.h"
#include "kernels/params/detection.h"
#include "ranks.h"

static inline float detector_real(const DetectorInput *format, const void *values, size_t at) {
  if (format->type == OM_RANKED_F32) return ((const float *)values)[at];
  return (float)(om_key_at(values, at, format->type) - format->zero_point) * format->scale;
}

static OmBox detector_box(const DetectorParams *p, void *const *io, size_t anchor) {
  OmBox box;
  for (size_t axis = 0; axis < 2; axis++) {
    const size_t at = anchor * p->encoding_size + axis;
    const double shift = (double)detector_real(&p->encodings, io[0], at) / (double)p->box_scales[axis];
    const double growth = (double)detector_real(&p->encodings, io[0], at + 2) / (double)p->box_scales[axis + 2];
    const double size = (double)detector_real(&p->anchors, io[2], 4 * anchor + axis + 2);
    const float centre = (float)(shift * size + (double)detector_real(&p->anchors, io[2], 4 * anchor + axis));
    const float half = (float)(exp(growth) / 2 * size);
    box.edges[axis] = centre - half;
    box.edges[axis + 2] = centre + half;
  }
  return box;
}

/* Chooses among the `count` ranks at the start of the scratch. The nth chosen gets kept[n] and heap[count - 1 - n]. */
static int32_t detector_suppress(const DetectorParams *p, void *const *io, int32_t count, OmBox *kept) {
  int64_t *heap = (int64_t *)io[7];
  int32_t chosen = 0;
  om_heap_make(heap, count);
  for (int32_t left = count; left && chosen < p->most_kept; left--) {
    const int64_t best = om_heap_take(heap, left);
    const OmBox box = detector_box(p, io, (size_t)om_rank_place(best));
    int32_t other = 0;
    while (other < chosen && om_box_overlap(&kept[other], &box) <= p->max_overlap) other++;
    if (other < chosen) continue;
    kept[chosen] = box;
    heap[count - ++chosen] = best;
  }
  return chosen;
}

/* Where the scores of an anchor's classes start. An extra first column scores the background. */
static inline size_t detector_row(const DetectorParams *p, int32_t anchor) {
  return ((size_t)anchor + 1) * p->score_columns - p->classes;
}

/* The key of an anchor's best class, or the lowest key if it has a NaN. The usual loops vectorize. */
static inline int32_t detector_best_key(const DetectorParams *p, const void *scores, size_t row) {
  const int32_t classes = p->classes;
  if (p->scores.type == OM_RANKED_F32) {
    const float *values = (const float *)scores + row, least = p->min_score;
    int32_t reaches = 0, best = INT32_MIN;
    for (int32_t i = 0; i < classes; i++) reaches |= values[i] >= least;
    if (!reaches) return INT32_MIN;
    /* A score is seldom negative, and otherwise its bits are its key. */
    int32_t signs = 0;
    for (int32_t i = 0; i < classes; i++) {
      int32_t bits;
      memcpy(&bits, values + i, sizeof bits);
      signs |= bits;
      best = om_max(best, bits);
    }
    if (signs >= 0) return best > 0x7F800000 ? INT32_MIN : best;
    best = INT32_MIN;
    for (int32_t i = 0; i < classes; i++) {
      const int32_t key = om_float_key(values[i]);
      if (key == INT32_MIN) return key;
      best = om_max(best, key);
    }
    return best;
  }
  const uint8_t *raw_scores = (const uint8_t *)scores + row, flip = p->scores.type == OM_RANKED_S8 ? 128 : 0;
  uint8_t best = 0;
  for (int32_t i = 0; i < classes; i++) {
    const uint8_t score = (uint8_t)(raw_scores[i] ^ flip);
    best = score > best ? score : best;
  }
  return best - flip;
}

static inline void detector_clear(const DetectorParams *p, void *const *io) {
  memset(io[3], 0, (size_t)p->slots * sizeof(OmBox));
  memset(io[4], 0, (size_t)p->slots * sizeof(float));
  memset(io[5], 0, (size_t)p->slots * sizeof(float));
}

static inline void detector_store(void *const *io, size_t slot, const OmBox *box, int32_t label, float score) {
  memcpy((float *)io[3] + 4 * slot, box->edges, sizeof box->edges);
  ((float *)io[4])[slot] = (float)label;
  ((float *)io[5])[slot] = score;
}

/* io: encodings, scores, anchors; boxes, classes, scores, count; scratch for a rank per anchor, then the kept boxes.
 * This is the fast method, which suppresses boxes by their best class alone. */
OM_KERNEL int om_detect_by_best_class(const DetectorParams *p, void *const *io) {
  int64_t *heap = (int64_t *)io[7];
  OmBox *kept = (OmBox *)(void *)(heap + p->anchor_count);
  int32_t count = 0;
  for (int32_t anchor = 0; anchor < p->anchor_count; anchor++) {
    const int32_t key = detector_best_key(p, io[1], detector_row(p, anchor));
    if (key >= p->min_key) heap[count++] = om_rank(key, anchor);
  }
  const int32_t chosen = detector_suppress(p, io, count, kept), group = p->slots / p->max_detections;
  detector_clear(p, io);
  for (int32_t box = 0; box < chosen; box++) {
    const size_t row = detector_row(p, om_rank_place(heap[count - 1 - box]));
    int64_t previous = INT64_MAX;
    for (int32_t slot = 0; slot < om_min(group, p->classes); slot++) {
      int64_t next = INT64_MIN;
      for (int32_t label = 0; label < p->classes; label++) {
        const int64_t rank = om_rank(om_key_at(io[1], row + label, p->scores.type), label);
        if (rank < previous && rank > next) next = rank;
      }
      const int32_t label = om_rank_place(previous = next);
      detector_store(io, (size_t)box * group + slot, &kept[box], label, detector_real(&p->scores, io[1], row + label));
    }
  }
  *(float *)io[6] = (float)chosen;
  return 0;
}

/* The regular method, with the same operands. The outputs hold the best detections so far, in order. */
OM_KERNEL int om_detect_each_class(const DetectorParams *p, void *const *io) {
  int64_t *heap = (int64_t *)io[7];
  OmBox *kept = (OmBox *)(void *)(heap + p->anchor_count);
  float *boxes = (float *)io[3], *labels = (float *)io[4], *scores = (float *)io[5];
  const int32_t most = p->max_detections, type = p->scores.type;
  int32_t found = 0;
  detector_clear(p, io);
  for (int32_t label = 0; label < p->classes; label++) {
    int32_t count = 0;
    for (int32_t anchor = 0; anchor < p->anchor_count; anchor++) {
      const size_t at = detector_row(p, anchor) + label;
      const int32_t key = om_key_at(io[1], at, type);
      if (key < p->min_key) continue;
      /* A box that cannot reach the outputs could only suppress others that cannot. */
      if (found < most || detector_real(&p->scores, io[1], at) > scores[most - 1]) heap[count++] = om_rank(key, anchor);
    }
    const int32_t chosen = detector_suppress(p, io, count, kept);
    for (int32_t box = 0; box < chosen; box++) {
      const float score = detector_real(&p->scores, io[1], detector_row(p, om_rank_place(heap[count - 1 - box])) + label);
      if (found == most && score <= scores[most - 1]) break;
      size_t slot = (size_t)(found < most ? found++ : most - 1);
      for (; slot && score > scores[slot - 1]; slot--) {
        memcpy(boxes + 4 * slot, boxes + 4 * (slot - 1), sizeof(OmBox));
        labels[slot] = labels[slot - 1];
        scores[slot] = scores[slot - 1];
      }
      detector_store(io, slot, &kept[box], label, score);
    }
  }
  *(float *)io[6] = (float)found;
  return 0;
}

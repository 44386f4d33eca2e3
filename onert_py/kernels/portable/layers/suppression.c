/* NON_MAX_SUPPRESSION_V4 and V5. */
#include <string.h>

#include "boxes.h"
#include "kernels/params/detection.h"
#include "kernels/portable/kernel.h"

typedef struct {
  int32_t box;
  float score;
} OmCandidate;

static inline OmBox suppression_box(const void *boxes, int32_t index) {
  OmBox box;
  memcpy(box.edges, (const float *)boxes + 4 * (size_t)index, sizeof box.edges);
  return box;
}

/* io: boxes, scores, the overlap's limit, the least score, sigma or null; indices, their scores or null, count;
 * scratch for a candidate per box. Candidates stay in their first order, so the first of equal scores wins. */
OM_KERNEL int om_suppress(const SuppressionParams *p, void *const *io) {
  const float *scores = (const float *)io[1];
  const float max_overlap = *(const float *)io[2], min_score = *(const float *)io[3];
  const float sigma = io[4] ? *(const float *)io[4] : 0, decay = sigma > 0 ? -0.5f / sigma : 0;
  int32_t *indices = (int32_t *)io[5], count = 0, chosen = 0;
  float *kept_scores = (float *)io[6];
  OmCandidate *candidates = (OmCandidate *)io[8];
  for (int32_t box = 0; box < p->boxes; box++) {
    if (scores[box] > min_score) candidates[count++] = (OmCandidate){box, scores[box]};
  }
  for (; count && chosen < p->most_kept; chosen++) {
    int32_t best = 0, survivors = 0;
    for (int32_t i = 1; i < count; i++) best = candidates[i].score > candidates[best].score ? i : best;
    indices[chosen] = candidates[best].box;
    if (kept_scores) kept_scores[chosen] = candidates[best].score;
    const OmBox kept = suppression_box(io[0], indices[chosen]);
    for (int32_t i = 0; i < count; i++) {
      OmCandidate candidate = candidates[i];
      const OmBox box = suppression_box(io[0], candidate.box);
      const float overlap = om_box_overlap(&kept, &box);
      if (decay < 0 && overlap > 0) candidate.score *= expf(decay * (overlap * overlap));
      if (i != best && overlap < max_overlap && candidate.score > min_score) candidates[survivors++] = candidate;
    }
    count = survivors;
  }
  *(int32_t *)io[7] = chosen;
  for (; chosen < p->most_kept; chosen++) {
    indices[chosen] = 0;
    if (kept_scores) kept_scores[chosen] = 0;
  }
  return 0;
}

/* Boxes, and how much they overlap. */
#ifndef OM_BOXES_H
#define OM_BOXES_H

#include <math.h>

/* Top, left, bottom and right. */
typedef struct {
  float edges[4];
} OmBox;

static inline float om_box_least(float a, float b) { return a < b ? a : b; }
static inline float om_box_most(float a, float b) { return a > b ? a : b; }

/* Intersection over union. An empty box overlaps nothing. */
static inline float om_box_overlap(const OmBox *a, const OmBox *b) {
  float a_area = 1, b_area = 1, shared = 1;
  for (int axis = 0; axis < 2; axis++) {
    const float a0 = a->edges[axis], a1 = a->edges[axis + 2], b0 = b->edges[axis], b1 = b->edges[axis + 2];
    const float end = om_box_least(om_box_most(a0, a1), om_box_most(b0, b1));
    const float start = om_box_most(om_box_least(a0, a1), om_box_least(b0, b1));
    a_area *= fabsf(a1 - a0);
    b_area *= fabsf(b1 - b0);
    shared *= om_box_most(end - start, 0);
  }
  return a_area > 0 && b_area > 0 ? shared / (a_area + b_area - shared) : 0;
}

#endif

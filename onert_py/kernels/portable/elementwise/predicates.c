/* Comparisons and logic. Each finds which of four cases a pair is in, and looks the result up. */
#include "broadcast.h"
#include "kernels/params/compare_and_select.h"

/* Case 1 is less, 2 equal, 3 greater, and 0 that either is NaN. No shift depends on the data, so this vectorizes. */
#define OM_DIFFERS(outcomes, which_case) (((outcomes) >> (which_case)) ^ (outcomes))
#define OM_OUTCOME(outcomes, first, second, third)                                              \
  (((outcomes) ^ ((first) & OM_DIFFERS(outcomes, 1)) ^ ((second) & OM_DIFFERS(outcomes, 2)) ^ \
    ((third) & OM_DIFFERS(outcomes, 3))) & 1)
#define OM_COMPARED(outcomes, a, b) OM_OUTCOME(outcomes, (a) < (b), (a) == (b), (a) > (b))

#define OM_PREDICATE(kernel, Type, result) OM_BINARY_TO(uint8_t, kernel, PredicateParams, TruthTable, Type, Type, result)
#define OM_ROUNDED_PREDICATE(kernel, Type) \
  OM_BINARY_TO(uint8_t, kernel, RoundedPredicateParams, RoundedTruthTable, Type, Type, rounded_outcome(&m, a, b))

static inline int32_t exact_outcome(const TruthTable *m, int32_t a, int32_t b) {
  const ExactOrder *o = &m->order;
  const int64_t first = (a + o->input1_offset) * o->input1_factor, second = (b + o->input2_offset) * o->input2_factor;
  return OM_COMPARED(m->outcomes, first, second);
}

static inline int32_t rounded_outcome(const RoundedTruthTable *m, int32_t a, int32_t b) {
  const ComparisonParams *r = &m->requantization;
  a = om_requantize((a + r->input1_offset) * (1 << r->left_shift), r->input1_multiplier, r->input1_shift);
  b = om_requantize((b + r->input2_offset) * (1 << r->left_shift), r->input2_multiplier, r->input2_shift);
  return OM_COMPARED(m->outcomes, a, b);
}

OM_PREDICATE(om_predicate_f32, float, OM_COMPARED(m.outcomes, a, b))
OM_PREDICATE(om_predicate_s32, int32_t, OM_COMPARED(m.outcomes, a, b))
OM_PREDICATE(om_predicate_s64, int64_t, OM_COMPARED(m.outcomes, a, b))
OM_PREDICATE(om_predicate_s8, int8_t, exact_outcome(&m, a, b))
OM_PREDICATE(om_predicate_u8, uint8_t, exact_outcome(&m, a, b))
OM_PREDICATE(om_predicate_s16, int16_t, exact_outcome(&m, a, b))
OM_PREDICATE(om_predicate_bool, uint8_t, OM_OUTCOME(m.outcomes, (a != 0) & (b == 0), (a == 0) & (b != 0), (a != 0) & (b != 0)))
OM_ROUNDED_PREDICATE(om_rounded_predicate_s8, int8_t)
OM_ROUNDED_PREDICATE(om_rounded_predicate_u8, uint8_t)

/* The loop that runs linked code. bytecode.py writes the words.
 *
 * An instruction's first word holds its opcode in bits 0 to 7, the number of a loop counter in bits 8 to 15, and
 * a call's length in words above them. An operand is three words: a region, an offset, and a stride that the
 * counter multiplies. A destination counts words from the start of the code. */
#ifndef OM_BYTECODE_H
#define OM_BYTECODE_H

#include <stdint.h>

/* The host's words hold addresses. An image's hold offsets, and have 32 bits on every machine. */
#ifndef OM_WORD
#define OM_WORD uintptr_t
#endif
typedef OM_WORD om_word;

enum {
  OM_CALL,        /* kernel, params, work, and at least one operand */
  OM_NEXT,        /* destination, times: adds 1 to the counter, and jumps unless that makes `times` */
  OM_EVERY,       /* destination, first, span, step: jumps unless the outer counter is one of these; counts them */
  OM_REPEAT,      /* the position of its OM_NEXT: clears the counter */
  OM_JUMP,        /* destination */
  OM_JUMP_UNLESS, /* destination, operand: jumps if the operand's byte is 0 */
  OM_END
};

#define OM_NO_PAUSE ((om_word)-1)

typedef enum { OM_FINISHED, OM_PAUSED, OM_FAILED } om_outcome;

typedef struct {
  om_word next;             /* Where to go on after a pause, the call that failed, or the OM_END reached. */
  om_word work;             /* What the calls have added since the caller last cleared it. */
  const uintptr_t *regions; /* Their addresses. */
  om_word *counters;
  void **io;                /* Room for one call's operands. */
} om_runner;

/* The includer defines this, since it knows what the words for a kernel and for its params mean. */
static inline int om_call(const uintptr_t *regions, om_word kernel, om_word params, void *const *io);

static inline void *om_operand(const uintptr_t *regions, const om_word *operand, om_word iteration) {
  return (void *)(regions[operand[0]] + (om_word)(operand[1] + operand[2] * iteration));
}

/* Runs from `runner->next`, and pauses after the first call that takes the work past `budget`. */
static inline om_outcome om_run(const om_word *code, om_runner *runner, om_word budget) {
  const uintptr_t *const regions = runner->regions;
  om_word *const counters = runner->counters;
  void **const io = runner->io;
  for (const om_word *at = code + runner->next;;) {
    /* Most instructions are calls, so they do not go through the switch. */
    while ((at[0] & 0xFF) == OM_CALL) {
      const om_word *const call = at, *operand = at + 4, iteration = counters[at[0] >> 8 & 0xFF];
      void **slot = io;
      at += at[0] >> 16;
      do *slot++ = om_operand(regions, operand, iteration);
      while ((operand += 3) != at);
      if (om_call(regions, call[1], call[2], io)) {
        runner->next = (om_word)(call - code);
        return OM_FAILED;
      }
      if (budget != OM_NO_PAUSE && (runner->work += call[3]) > budget) {
        runner->next = (om_word)(at - code);
        return OM_PAUSED;
      }
    }
    om_word *const counter = counters + (at[0] >> 8 & 0xFF);
    switch (at[0] & 0xFF) {
      case OM_NEXT:
        at = ++*counter < at[2] ? code + at[1] : at + 3;
        break;
      case OM_EVERY: {
        /* Unsigned, an iteration before the first is far after the last. */
        const om_word since = counter[-1] - at[2];
        *counter = at[4] == 1 ? since : since / at[4];
        at = since <= at[3] && *counter * at[4] == since ? at + 5 : code + at[1];
        break;
      }
      case OM_REPEAT:
        *counter = 0;
        at += 2;
        break;
      case OM_JUMP:
        at = code + at[1];
        break;
      case OM_JUMP_UNLESS:
        at = *(const uint8_t *)om_operand(regions, at + 2, *counter) ? at + 5 : code + at[1];
        break;
      default:
        runner->next = (om_word)(at - code);
        return OM_FINISHED;
    }
  }
}

#endif

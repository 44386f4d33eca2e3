#include <string.h>

#include "onert.h"

/* This model only hands its input back. Put the array that `onert-py compile -o model.c` writes in its place. */
$image
/* `onert-py compile` says how much a model needs. */
static uint8_t arena[1024] __attribute__((aligned(ONERT_ALIGNMENT)));
static onert_model model;

/* Gives NULL, or what is wrong. */
static const char *set_up_model(void) {
  const int status = onert_load(&model, model_image, model_image_len);
  if (status != ONERT_OK) return onert_status_text(status);
  if (onert_arena_bytes(&model) > sizeof arena) return "the arena is too small";
  if (onert_output_tensor(&model, 0).type != ONERT_INT8) return "this example reads an int8 output";
  onert_reset(&model, arena);
  return NULL;
}

/* Gives the place of the first output's largest value, or -1 if the run fails. */
static long run_model(void) {
  /* Write your own data in place of these zeros, before every run. */
  for (int i = 0; i < onert_input_count(&model); i++) {
    memset(onert_input(&model, arena, i), 0, onert_input_bytes(&model, i));
  }
  if (onert_invoke(&model, arena) != ONERT_OK) return -1;
  const int8_t *values = (const int8_t *)onert_output(&model, arena, 0);
  long best = 0;
  for (long i = 1; i < (long)onert_output_bytes(&model, 0); i++) best = values[i] > values[best] ? i : best;
  return best;
}

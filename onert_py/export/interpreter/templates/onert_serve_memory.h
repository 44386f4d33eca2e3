#include "onert.h"
#include "onert_serve.h"

/* To link a model in, write it beside this file: onert-py compile MODEL --runtime FOLDER -o model_image.h */
#if __has_include("model_image.h")
#include "model_image.h"
#define LINKED_IMAGE model_image, model_image_len
#else
#define LINKED_IMAGE NULL, 0
#endif

/* For a model's image and its arena. Give it all the RAM that you can spare. */
static uint8_t memory[24 * 1024] __attribute__((aligned(ONERT_ALIGNMENT)));

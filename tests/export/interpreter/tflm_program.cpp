// A program for TFLM. Its arguments are the arena's offset from a multiple of 16, the arena's size, and the
// model's offset. It describes the tensors, then obeys each letter on stdin: Invoke, Reset, or reset the Variables.
#include <stdio.h>

#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_log.h"
#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"
#include "tensorflow/lite/micro/micro_profiler.h"
#include "tensorflow/lite/micro/system_setup.h"
#include "tensorflow/lite/schema/schema_generated.h"

alignas(16) static uint8_t model_memory[1 << 18], arena_memory[1 << 19];
static uint8_t variable_memory[1024];
static const uint8_t kUntouched = 0xA7;

// As a port would. It takes the place of the default.
uint32_t tflite::GetCurrentTimeTicks() {
  static uint32_t now;
  return now += 5;
}

static void describe(const TfLiteTensor *tensor) {
  printf("[\"%s\", %u, %.9g, %d", TfLiteTypeGetName(tensor->type), static_cast<unsigned>(tensor->bytes),
         static_cast<double>(tensor->params.scale), static_cast<int>(tensor->params.zero_point));
  for (int axis = 0; axis < tensor->dims->size; axis++) printf(", %d", tensor->dims->data[axis]);
  printf("], ");
  if (tensor->quantization.type != kTfLiteAffineQuantization) return;
  const auto *affine = static_cast<const TfLiteAffineQuantization *>(tensor->quantization.params);
  TFLITE_CHECK_EQ(affine->zero_point->data[0], tensor->params.zero_point);
}

static void obey(tflite::MicroInterpreter &interpreter, tflite::MicroResourceVariables *variables, int letter) {
  if (letter != 'I') {
    TFLITE_CHECK_EQ(letter == 'R' ? interpreter.Reset() : variables->ResetAll(), kTfLiteOk);
    return;
  }
  for (size_t i = 0; i < interpreter.inputs_size(); i++) {
    TFLITE_CHECK(fread(interpreter.input(i)->data.raw, interpreter.input(i)->bytes, 1, stdin));
  }
  TFLITE_CHECK_EQ(interpreter.Invoke(), kTfLiteOk);
  for (size_t i = 0; i < interpreter.outputs_size(); i++) {
    fwrite(tflite::GetTensorData<uint8_t>(interpreter.output(i)), interpreter.output(i)->bytes, 1, stdout);
  }
}

int main(int, char **arguments) {
  tflite::InitializeTarget();
  uint8_t *const arena = arena_memory + atoi(arguments[1]), *const array = model_memory + atoi(arguments[3]);
  const size_t arena_bytes = static_cast<size_t>(atoi(arguments[2]));
  memset(arena_memory, kUntouched, sizeof arena_memory);
  TFLITE_CHECK(fread(array, 1, sizeof model_memory - 16, fopen("model", "rb")));

  const tflite::Model *model = tflite::GetModel(array);
  tflite::MicroMutableOpResolver<2> resolver;
  TF_LITE_ENSURE_STATUS(resolver.AddConv2D(tflite::Register_CONV_2D_INT8()));
  TF_LITE_ENSURE_STATUS(resolver.AddReadVariable());
  auto *allocator = tflite::MicroAllocator::Create(variable_memory, sizeof variable_memory);
  auto *variables = tflite::MicroResourceVariables::Create(allocator, 20);
  static tflite::MicroProfiler profiler;
  tflite::MicroInterpreter interpreter(model, resolver, arena, arena_bytes, variables, &profiler);
  if (interpreter.AllocateTensors() != kTfLiteOk) {
    TFLITE_CHECK(interpreter.Invoke() == kTfLiteError && !interpreter.input(0));
    MicroPrintf("version %d", static_cast<int>(model->version()));
    return 1;
  }
  TFLITE_CHECK(model->version() == TFLITE_SCHEMA_VERSION && !interpreter.output(interpreter.outputs_size()));

  printf("[");
  for (size_t i = 0; i < interpreter.inputs_size(); i++) describe(interpreter.input(i));
  for (size_t i = 0; i < interpreter.outputs_size(); i++) describe(interpreter.output(i));
  printf("%u]\n", static_cast<unsigned>(interpreter.arena_used_bytes()));
  for (int letter; (letter = getchar()) != EOF;) obey(interpreter, variables, letter);
  profiler.LogTicksPerTagCsv();
  for (const uint8_t &byte : arena_memory) {
    TFLITE_CHECK(byte == kUntouched || (&byte >= arena && &byte < arena + arena_bytes));
  }
}

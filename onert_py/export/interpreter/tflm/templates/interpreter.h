/* The interpreter of onert-py, as TFLM's MicroInterpreter. The model is an image from `onert-py compile`. */
#ifndef ONERT_TFLM_INTERPRETER_H
#define ONERT_TFLM_INTERPRETER_H

#include "memory.h"
#include "profiler.h"
#include "resolver.h"

namespace onert_tflm {

/* These two read the part of the header that every version keeps, at any alignment. */
inline bool IsImage(const void *model) {
  if (model && !memcmp(model, "OMIM", 4)) return true;
  const bool is_tflite = model && !memcmp(static_cast<const char *>(model) + 4, "TFL3", 4);
  MicroPrintf("The model is %s. Run `onert-py compile MODEL -o model.cc --runtime FOLDER`, and use that array.",
              is_tflite ? "a plain .tflite file" : "not an image");
  return false;
}

inline size_t ImageBytes(const void *image) {
  uint32_t bytes;
  memcpy(&bytes, static_cast<const char *>(image) + 8, sizeof bytes);
  return bytes;
}

/* A TfLiteTensor, and what its `quantization` points to. */
struct Tensor {
  TfLiteTensor tensor;
  TfLiteAffineQuantization affine;
  struct { int size; float value; } scale;
  struct { int size, value; } zero_point;

  void Describe(const onert_tensor &source, const void *data, size_t bytes) {
    scale = {1, source.scale};
    zero_point = {1, static_cast<int>(source.zero_point)};
    affine = {reinterpret_cast<TfLiteFloatArray *>(&scale), reinterpret_cast<TfLiteIntArray *>(&zero_point), 0};
    tensor.type = static_cast<TfLiteType>(source.type);
    tensor.data.data = const_cast<void *>(data);
    /* An image has the rank just before the sizes. */
    tensor.dims = reinterpret_cast<TfLiteIntArray *>(const_cast<int32_t *>(source.shape - 1));
    tensor.bytes = bytes;
    tensor.params = {source.scale, source.zero_point};
    tensor.quantization = {kTfLiteNoQuantization, nullptr};
    if (source.scale > 0) tensor.quantization = {kTfLiteAffineQuantization, &affine};
    tensor.name = source.name;
  }
};

}  // namespace onert_tflm

namespace tflite {

/* Its address is that of the array. */
struct Model {
  Model() = delete;
  uint32_t version() const { return onert_tflm::IsImage(this) ? TFLITE_SCHEMA_VERSION : 0; }
};

inline const Model *GetModel(const void *array) { return static_cast<const Model *>(array); }

class MicroInterpreter {
 public:
  MicroInterpreter(const Model *model, const MicroOpResolver &, uint8_t *arena, size_t arena_bytes,
                   MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr,
                   bool /* preserve_all_tensors */ = false)
      : image_(model), own_allocator_(arena, arena_bytes), variables_(variables), profiler_(profiler) {
    if (!IsMisaligned()) Load(image_);
  }

  MicroInterpreter(const Model *model, const MicroOpResolver &resolver, MicroAllocator *allocator,
                   MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
      : MicroInterpreter(model, resolver, nullptr, 0, variables, profiler) {
    shared_allocator_ = allocator;
  }

  /* Older programs pass an error reporter. This is a template so that a plain nullptr chooses the first form. */
  template <typename Reporter, typename = decltype(static_cast<ErrorReporter *>(static_cast<Reporter *>(nullptr)))>
  MicroInterpreter(const Model *compiled, const MicroOpResolver &operators, uint8_t *memory, size_t memory_bytes,
                   Reporter *, MicroResourceVariables *resources = nullptr, MicroProfilerInterface *events = nullptr)
      : MicroInterpreter(compiled, operators, memory, memory_bytes, resources, events) {}

  TfLiteStatus AllocateTensors() {
    if (is_allocated_) return kTfLiteOk;
    if (IsMisaligned()) LoadAlignedCopy();
    TF_LITE_ENSURE_STATUS(status_);

    MicroAllocator &memory = allocator();
    const size_t state_bytes = onert_state_bytes(&model_);
    const size_t record_bytes = onert_tflm::Aligned((inputs_size() + outputs_size()) * sizeof *tensors_);
    const size_t lasting_bytes = record_bytes + onert_tflm::Aligned(state_bytes);
    size_t head_bytes = onert_tflm::Aligned(onert_arena_bytes(&model_) - state_bytes);
    if (head_bytes < memory.head_bytes_) head_bytes = memory.head_bytes_;
    const size_t needed = head_bytes + memory.tail_bytes_ + lasting_bytes;
    if (needed > memory.bytes_) {
      MicroPrintf("The arena is too small: it needs %u bytes from a multiple of 16, and has %u.",
                  static_cast<unsigned>(needed), static_cast<unsigned>(memory.bytes_));
      return kTfLiteError;
    }
    memory.head_bytes_ = head_bytes;
    void *const lasting = memory.AllocatePersistentBuffer(lasting_bytes);
    onert_place_state(&model_, static_cast<uint8_t *>(lasting) + record_bytes);
    if (variables_ && state_bytes) variables_->Remember(model_);
    tensors_ = static_cast<onert_tflm::Tensor *>(lasting);
    DescribeTensors(memory.start_);
    is_allocated_ = true;
    return Reset();
  }

  TfLiteStatus Invoke() {
    TF_LITE_ENSURE_STATUS(AllocateTensors());
    const ScopedMicroProfiler event("Invoke", profiler_);
    const int status = onert_invoke(&model_, allocator().start_);
    if (status == ONERT_OK) return kTfLiteOk;
    MicroPrintf("Operator %d failed: %s.", status - 1, onert_status_text(status));
    return kTfLiteError;
  }

  TfLiteStatus Reset() {
    if (is_allocated_) onert_reset(&model_, allocator().start_);
    return status_;
  }

  TfLiteStatus ResetVariableTensors() { return Reset(); }
  TfLiteStatus initialization_status() const { return status_; }
  size_t arena_used_bytes() const { return GetMicroAllocator().used_bytes(); }
  const MicroAllocator &GetMicroAllocator() const { return shared_allocator_ ? *shared_allocator_ : own_allocator_; }

  size_t inputs_size() const { return static_cast<size_t>(onert_input_count(&model_)); }
  TfLiteTensor *input(size_t index) { return TensorAt("input", index, inputs_size(), 0); }
  TfLiteTensor *input_tensor(size_t index) { return input(index); }
  template <typename T> T *typed_input_tensor(int index) { return DataIf<T>(input(static_cast<size_t>(index))); }

  size_t outputs_size() const { return static_cast<size_t>(onert_output_count(&model_)); }
  TfLiteTensor *output(size_t index) { return TensorAt("output", index, outputs_size(), inputs_size()); }
  TfLiteTensor *output_tensor(size_t index) { return output(index); }
  template <typename T> T *typed_output_tensor(int index) { return DataIf<T>(output(static_cast<size_t>(index))); }

 private:
  MicroAllocator &allocator() { return shared_allocator_ ? *shared_allocator_ : own_allocator_; }
  bool IsMisaligned() const { return reinterpret_cast<uintptr_t>(image_) % ONERT_ALIGNMENT != 0; }

  void Load(const void *image) {
    image_ = image;
    status_ = kTfLiteError;
    if (!onert_tflm::IsImage(image)) return;
    const int status = onert_load(&model_, image, onert_tflm::ImageBytes(image));
    if (status != ONERT_OK) {
      MicroPrintf("The model is refused: %s. Run `onert-py compile` for this runtime.", onert_status_text(status));
    } else if (onert_input_rows(&model_)) {
      MicroPrintf("MicroInterpreter takes whole inputs. Run `onert-py compile` without --push-rows.");
    } else {
      status_ = kTfLiteOk;
    }
  }

  /* TFLM runs an array from xxd wherever the linker puts it, but our kernels need their weights aligned. */
  void LoadAlignedCopy() {
    status_ = kTfLiteError;
    if (!onert_tflm::IsImage(image_)) return;
    const size_t bytes = onert_tflm::ImageBytes(image_);
    MicroPrintf("The model's array is not at a multiple of 16, so its %u bytes go in the arena. Give it alignas(16).",
                static_cast<unsigned>(bytes));
    if (void *const copy = allocator().AllocatePersistentBuffer(bytes)) Load(memcpy(copy, image_, bytes));
  }

  void DescribeTensors(void *arena) {
    onert_tflm::Tensor *next = tensors_;
    const onert_model *const model = &model_;
    for (int i = 0; i < onert_input_count(model); i++) {
      next++->Describe(onert_input_tensor(model, i), onert_input(model, arena, i), onert_input_bytes(model, i));
    }
    for (int i = 0; i < onert_output_count(model); i++) {
      next++->Describe(onert_output_tensor(model, i), onert_output(model, arena, i), onert_output_bytes(model, i));
    }
  }

  TfLiteTensor *TensorAt(const char *kind, size_t index, size_t count, size_t first) {
    if (is_allocated_ && index < count) return &tensors_[first + index].tensor;
    MicroPrintf("There is no %s %u%s.", kind, static_cast<unsigned>(index),
                is_allocated_ ? "" : " until AllocateTensors succeeds");
    return nullptr;
  }

  template <typename T> static T *DataIf(TfLiteTensor *tensor) {
    return tensor && tensor->type == typeToTfLiteType<T>() ? GetTensorData<T>(tensor) : nullptr;
  }

  const void *image_;
  MicroAllocator own_allocator_;
  MicroAllocator *shared_allocator_ = nullptr;
  MicroResourceVariables *variables_;
  MicroProfilerInterface *profiler_;
  onert_model model_ = {};
  onert_tflm::Tensor *tensors_ = nullptr;
  TfLiteStatus status_ = kTfLiteOk;
  bool is_allocated_ = false;
};

using RecordingMicroInterpreter = MicroInterpreter;

}  // namespace tflite

#endif

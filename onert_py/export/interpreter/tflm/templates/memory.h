/* The interpreter of onert-py: TFLM's allocator and resource variables. */
#ifndef ONERT_TFLM_MEMORY_H
#define ONERT_TFLM_MEMORY_H

#include "log.h"
#include "onert.h"

namespace onert_tflm {

constexpr size_t Aligned(size_t bytes) { return (bytes + ONERT_ALIGNMENT - 1) / ONERT_ALIGNMENT * ONERT_ALIGNMENT; }

}  // namespace onert_tflm

namespace tflite {

enum class MemoryPlannerType { kGreedy, kLinear };

/* As in TFLM, the models of one allocator share the arena's head for their activations.
 * What must last between runs is taken from its tail. */
class MicroAllocator {
 public:
  static MicroAllocator *Create(uint8_t *arena, size_t bytes, MemoryPlannerType = MemoryPlannerType::kGreedy) {
    MicroAllocator allocator(arena, bytes);
    void *const place = allocator.AllocatePersistentBuffer(sizeof allocator);
    return place ? static_cast<MicroAllocator *>(memcpy(place, &allocator, sizeof allocator)) : nullptr;
  }

  void *AllocatePersistentBuffer(size_t bytes) {
    if (bytes > bytes_ - used_bytes()) {
      MicroPrintf("The arena has no room for %u more bytes.", static_cast<unsigned>(bytes));
      return nullptr;
    }
    tail_bytes_ += onert_tflm::Aligned(bytes);
    return start_ + bytes_ - tail_bytes_;
  }

  /* An arena of this size is enough, if it starts at a multiple of 16. */
  size_t used_bytes() const { return head_bytes_ + tail_bytes_; }

  void PrintAllocations() const {
    MicroPrintf("The arena holds %u bytes: %u of activations and scratch, and %u that last between runs.",
                static_cast<unsigned>(used_bytes()), static_cast<unsigned>(head_bytes_),
                static_cast<unsigned>(tail_bytes_));
  }

 private:
  friend class MicroInterpreter;

  /* It keeps the part of the arena that starts and ends at multiples of 16. */
  MicroAllocator(uint8_t *arena, size_t bytes) {
    const size_t skipped = (0 - reinterpret_cast<uintptr_t>(arena)) % ONERT_ALIGNMENT;
    if (!arena || bytes < skipped) return;
    start_ = arena + skipped;
    bytes_ = (bytes - skipped) / ONERT_ALIGNMENT * ONERT_ALIGNMENT;
  }

  uint8_t *start_ = nullptr;
  size_t bytes_ = 0, head_bytes_ = 0, tail_bytes_ = 0;
};

using RecordingMicroAllocator = MicroAllocator;

/* A model's variables are part of its state, so this only remembers which models to reset. */
class MicroResourceVariables {
 public:
  static MicroResourceVariables *Create(MicroAllocator *allocator, int variable_count) {
    if (!allocator || variable_count < 0) return nullptr;
    const size_t capacity = static_cast<size_t>(variable_count);
    auto *const variables = static_cast<MicroResourceVariables *>(
        allocator->AllocatePersistentBuffer(sizeof(MicroResourceVariables) + capacity * sizeof(onert_model)));
    if (!variables) return nullptr;
    variables->count_ = 0;
    variables->capacity_ = capacity;
    return variables;
  }

  TfLiteStatus ResetAll() {
    /* Their state is placed apart, so a reset needs no arena. */
    for (size_t i = 0; i < count_; i++) onert_reset(&models()[i], nullptr);
    return kTfLiteOk;
  }

 private:
  friend class MicroInterpreter;

  onert_model *models() { return reinterpret_cast<onert_model *>(this + 1); }

  /* A model that is loaded again replaces itself. There is a place for each variable, so for each model with one. */
  void Remember(const onert_model &model) {
    size_t i = 0;
    while (i < count_ && models()[i].state != model.state) i++;
    if (i == capacity_) return;
    models()[i] = model;
    if (i == count_) count_++;
  }

  size_t count_, capacity_;
};

}  // namespace tflite

#endif

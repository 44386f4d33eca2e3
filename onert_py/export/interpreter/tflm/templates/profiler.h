/* The interpreter of onert-py: TFLM's profiler. Operators are fused and interleaved, so a run is one event. */
#ifndef ONERT_TFLM_PROFILER_H
#define ONERT_TFLM_PROFILER_H

#include "log.h"

namespace tflite {

class MicroProfilerInterface {
 public:
  virtual ~MicroProfilerInterface() = default;
  virtual uint32_t BeginEvent(const char *tag) = 0;
  virtual void EndEvent(uint32_t handle) = 0;

  TF_LITE_REMOVE_VIRTUAL_DELETE
};

class MicroProfiler : public MicroProfilerInterface {
 public:
  uint32_t BeginEvent(const char *tag) override {
    if (count_ == kMostEvents) {
      if (!has_dropped_) MicroPrintf("The profiler is full, and drops events until ClearEvents is called.");
      has_dropped_ = true;
      return kMostEvents;
    }
    const uint32_t now = GetCurrentTimeTicks();
    events_[count_] = Event{tag, now, now};
    return count_++;
  }

  void EndEvent(uint32_t handle) override {
    if (handle < count_) events_[handle].end = GetCurrentTimeTicks();
  }

  void ClearEvents() {
    count_ = 0;
    has_dropped_ = false;
  }

  uint32_t GetTotalTicks() const {
    uint32_t total = 0;
    for (uint32_t i = 0; i < count_; i++) total += events_[i].ticks();
    return total;
  }

  void Log() const {
    for (uint32_t i = 0; i < count_; i++) {
      const unsigned ticks = events_[i].ticks(), milliseconds = TicksToMs(static_cast<int32_t>(ticks));
      MicroPrintf("%s took %u ticks (%u ms).", events_[i].tag, ticks, milliseconds);
    }
  }

  void LogCsv() const {
    MicroPrintf("\"Event\",\"Tag\",\"Ticks\"");
    for (unsigned i = 0; i < count_; i++) MicroPrintf("%u,%s,%u", i, events_[i].tag, events_[i].ticks());
  }

  void LogTicksPerTagCsv() const {
    MicroPrintf("\"Unique Tag\",\"Total ticks across all events with that tag.\"");
    for (uint32_t i = 0; i < count_; i++) {
      if (!IsFirstOfItsTag(i)) continue;
      unsigned ticks = 0;
      for (uint32_t j = i; j < count_; j++) ticks += HaveOneTag(i, j) ? events_[j].ticks() : 0;
      MicroPrintf("%s, %u", events_[i].tag, ticks);
    }
    MicroPrintf("\"total number of ticks\", %u", static_cast<unsigned>(GetTotalTicks()));
  }

 private:
  struct Event {
    const char *tag;
    uint32_t start, end;
    unsigned ticks() const { return end - start; }
  };

  bool HaveOneTag(uint32_t i, uint32_t j) const { return !strcmp(events_[i].tag, events_[j].tag); }

  bool IsFirstOfItsTag(uint32_t event) const {
    uint32_t first = 0;
    while (!HaveOneTag(first, event)) first++;
    return first == event;
  }

  static constexpr uint32_t kMostEvents = 1024;
  Event events_[kMostEvents];
  uint32_t count_ = 0;
  bool has_dropped_ = false;
};

class ScopedMicroProfiler {
 public:
  ScopedMicroProfiler(const char *tag, MicroProfilerInterface *profiler)
      : profiler_(profiler), handle_(profiler ? profiler->BeginEvent(tag) : 0) {}

  ~ScopedMicroProfiler() {
    if (profiler_) profiler_->EndEvent(handle_);
  }

 private:
  MicroProfilerInterface *profiler_;
  uint32_t handle_;
};

}  // namespace tflite

#endif

/* The interpreter of onert-py: TFLM's tensors, statuses and checks. C may include this file too. */
#ifndef ONERT_TFLM_TYPES_H
#define ONERT_TFLM_TYPES_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TFLITE_SCHEMA_VERSION (3)

typedef enum TfLiteStatus { kTfLiteOk, kTfLiteError } TfLiteStatus;

typedef enum {
  kTfLiteNoType, kTfLiteFloat32, kTfLiteInt32, kTfLiteUInt8, kTfLiteInt64, kTfLiteString, kTfLiteBool,
  kTfLiteInt16, kTfLiteComplex64, kTfLiteInt8, kTfLiteFloat16, kTfLiteFloat64, kTfLiteComplex128,
  kTfLiteUInt64, kTfLiteResource, kTfLiteVariant, kTfLiteUInt32, kTfLiteUInt16, kTfLiteInt4, kTfLiteBFloat16
} TfLiteType;

static inline const char *TfLiteTypeGetName(TfLiteType type) {
  static const char *const names[] = {
      "NOTYPE",  "FLOAT32", "INT32",      "UINT8",  "INT64",    "STRING",  "BOOL",   "INT16",  "COMPLEX64", "INT8",
      "FLOAT16", "FLOAT64", "COMPLEX128", "UINT64", "RESOURCE", "VARIANT", "UINT32", "UINT16", "INT4", "BFLOAT16"};
  return (size_t)type < sizeof names / sizeof *names ? names[type] : "Unknown type";
}

/* C++ has flexible arrays only as an extension. */
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#endif
typedef struct TfLiteIntArray {
  int size;
  int data[];
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
  int size;
  float data[];
} TfLiteFloatArray;
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

typedef struct TfLiteQuantizationParams {
  float scale;
  int32_t zero_point;
} TfLiteQuantizationParams;

typedef struct TfLiteAffineQuantization {
  TfLiteFloatArray *scale;
  TfLiteIntArray *zero_point;
  int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef enum TfLiteQuantizationType { kTfLiteNoQuantization, kTfLiteAffineQuantization } TfLiteQuantizationType;

typedef struct TfLiteQuantization {
  TfLiteQuantizationType type;
  void *params;
} TfLiteQuantization;

typedef union TfLitePtrUnion {
  void *data;
  char *raw;
  const char *raw_const;
  bool *b;
  int8_t *int8;
  uint8_t *uint8;
  int16_t *i16;
  uint16_t *ui16;
  int32_t *i32;
  uint32_t *u32;
  int64_t *i64;
  uint64_t *u64;
  float *f;
  double *f64;
} TfLitePtrUnion;

typedef struct TfLiteTensor {
  TfLiteType type;
  TfLitePtrUnion data;
  TfLiteIntArray *dims; /* It lies in the image, so it cannot be written. */
  size_t bytes;
  TfLiteQuantizationParams params;
  TfLiteQuantization quantization;
  const char *name;
} TfLiteTensor;

#define TF_LITE_ENSURE_STATUS(call)                     \
  do {                                                  \
    const TfLiteStatus onert_status = (call);           \
    if (onert_status != kTfLiteOk) return onert_status; \
  } while (0)
#define TF_LITE_ENSURE_OK(context, call) TF_LITE_ENSURE_STATUS(call)

#define TFLITE_ABORT abort()
#define TFLITE_CHECK(condition) ((condition) ? (void)0 : TFLITE_ABORT)
#define TFLITE_CHECK_EQ(a, b) TFLITE_CHECK((a) == (b))
#define TFLITE_CHECK_NE(a, b) TFLITE_CHECK((a) != (b))
#define TFLITE_CHECK_LT(a, b) TFLITE_CHECK((a) < (b))
#define TFLITE_CHECK_LE(a, b) TFLITE_CHECK((a) <= (b))
#define TFLITE_CHECK_GT(a, b) TFLITE_CHECK((a) > (b))
#define TFLITE_CHECK_GE(a, b) TFLITE_CHECK((a) >= (b))

#ifdef NDEBUG
#define TFLITE_DCHECK(condition) ((void)(condition))
#else
#define TFLITE_DCHECK(condition) TFLITE_CHECK(condition)
#endif
#define TFLITE_DCHECK_EQ(a, b) TFLITE_DCHECK((a) == (b))
#define TFLITE_DCHECK_NE(a, b) TFLITE_DCHECK((a) != (b))
#define TFLITE_DCHECK_LT(a, b) TFLITE_DCHECK((a) < (b))
#define TFLITE_DCHECK_LE(a, b) TFLITE_DCHECK((a) <= (b))
#define TFLITE_DCHECK_GT(a, b) TFLITE_DCHECK((a) > (b))
#define TFLITE_DCHECK_GE(a, b) TFLITE_DCHECK((a) >= (b))

#ifdef __cplusplus

/* Programs count on TFLM's headers to bring these in. We need none, so a toolchain may lack them. */
#ifdef __has_include
#if __has_include(<algorithm>)
/* Some Arduino cores define these two as macros. */
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#pragma pop_macro("min")
#pragma pop_macro("max")
#endif
#endif

/* A virtual destructor would otherwise link the heap's `delete`. */
#ifdef TF_LITE_STATIC_MEMORY
#define TF_LITE_REMOVE_VIRTUAL_DELETE void operator delete(void *) {}
#else
#define TF_LITE_REMOVE_VIRTUAL_DELETE
#endif

/* An image names its own kernels, so there is nothing to register. */
struct TFLMRegistration {};

namespace tflite {

template <typename T> T *GetTensorData(TfLiteTensor *tensor) {
  return tensor ? static_cast<T *>(tensor->data.data) : nullptr;
}

template <typename T> const T *GetTensorData(const TfLiteTensor *tensor) {
  return tensor ? static_cast<const T *>(tensor->data.data) : nullptr;
}

template <typename T> constexpr TfLiteType typeToTfLiteType() { return kTfLiteNoType; }
#define ONERT_TYPE(T, type) template <> constexpr TfLiteType typeToTfLiteType<T>() { return kTfLite##type; }
ONERT_TYPE(bool, Bool) ONERT_TYPE(float, Float32) ONERT_TYPE(double, Float64)
ONERT_TYPE(int8_t, Int8) ONERT_TYPE(int16_t, Int16) ONERT_TYPE(int32_t, Int32) ONERT_TYPE(int64_t, Int64)
ONERT_TYPE(uint8_t, UInt8) ONERT_TYPE(uint16_t, UInt16) ONERT_TYPE(uint32_t, UInt32) ONERT_TYPE(uint64_t, UInt64)
#undef ONERT_TYPE

inline int ElementCount(const TfLiteIntArray &dims) {
  int count = 1;
  for (int axis = 0; axis < dims.size; axis++) count *= dims.data[axis];
  return count;
}

}  // namespace tflite

#endif
#endif

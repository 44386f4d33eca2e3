/* A window's walk over an image, in raster order. windows.py fills the params. */
#ifndef OM_WINDOWS_H
#define OM_WINDOWS_H

#include <string.h>

#include "cores/common/params/windows.h"
#include "kernels/portable/kernel.h"

/* A driver is inlined into each kernel, so that its calls of the core's functions are direct. But
 * the chip's interpreter keeps one copy. */
#ifdef OM_ONE_COPY
#define OM_DRIVER OM_SHARED_LOOP
#else
#define OM_DRIVER OM_INLINE
#endif

/* Unoptimized, every inlined call would keep its own variables on the stack. */
#ifdef __OPTIMIZE__
#define OM_INLINE_IF_OPTIMIZED OM_INLINE
#else
#define OM_INLINE_IF_OPTIMIZED static inline
#endif

/* A whole function in assembly. GCC would still put a canary, a hook or a counter in front of it, in registers
 * that the function must preserve. At -Os it would also start it off the word boundary that ADR counts from. */
#define OM_NAKED static __attribute__((naked, noinline, unused, aligned(4), no_instrument_function)) OM_UNINSTRUMENTED
#if defined(__clang__)
#define OM_UNINSTRUMENTED __attribute__((no_stack_protector))
#elif defined(__GNUC__) && __GNUC__ >= 12
#define OM_UNINSTRUMENTED __attribute__((no_profile_instrument_function, no_stack_protector, no_sanitize_coverage))
#elif defined(__SSP_ALL__)
#define OM_UNINSTRUMENTED __attribute__((no_profile_instrument_function, optimize("no-stack-protector")))
#else
#define OM_UNINSTRUMENTED __attribute__((no_profile_instrument_function))
#endif
#define OM_IN_REGISTER __attribute__((unused))

/* Where the window's first tap is. That may be in the padding. */
typedef struct {
  const char *image;
  int32_t top, left;
} OmSpot;

OM_INLINE OmSpot om_first_spot(const WindowWalk *w, const void *input) {
  const OmSpot at = {(const char *)input, w->rows.first, w->columns.first};
  return at;
}

OM_INLINE void om_move_spot(const WindowWalk *w, OmSpot *at) {
  if ((at->left += w->columns.stride) != w->columns.end) return;
  at->left = w->columns.first;
  if ((at->top += w->rows.stride) != w->rows.end) return;
  at->top = w->rows.first;
  at->image += w->rows.size * w->line_bytes;
}

OM_INLINE int om_is_inside(const WindowWalk *w, const OmSpot *at) {
  return (uint32_t)at->top < (uint32_t)w->rows.inside && (uint32_t)at->left < (uint32_t)w->columns.inside;
}

/* The address of a pixel that is on the image. */
OM_INLINE const char *om_pixel(const WindowWalk *w, const char *image, int32_t y, int32_t x) {
  return image + y * w->line_bytes + x * w->pixel_bytes;
}

#endif

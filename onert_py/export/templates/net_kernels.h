/* The kernels of ${net}.c, which alone includes this file. They are part of onert-py, under Apache-2.0. */

/* Define this as a section's name, in quotes, to put all of the kernels' code there. */
#ifdef ${NET}_KERNELS_SECTION
#define OM_PLACED_CODE __attribute__((section(${NET}_KERNELS_SECTION)))
#endif

/* Static, so that two models link together; not inlined, so that their stack frames do not add up.
 * The compiler drops those that the model does not call. */
#ifdef __GNUC__
#define OM_KERNEL static OM_PLACED_CODE __attribute__((noinline, unused))
#else
#define OM_KERNEL static
#endif

/* GCC specializes a kernel for its params, and then warns of null pointers on paths that those never take. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wnonnull"
#endif

$kernels

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

/* Operators on the bits of two broadcast tensors. */
#include "kernels/params/bits.h"
#include "broadcast.h"

#define OM_BITWISE(kernel, Type, result) OM_BINARY(kernel, BitwiseParams, BitWidth, Type, Type, result)
#define OM_SHIFTED_LEFT (b < (uint32_t)m.bits ? (uint32_t)a << b : 0)
#define OM_SHIFTED_RIGHT (a >> (b > 0 ? ((uint32_t)b < (uint32_t)m.bits ? (int32_t)b : m.bits - 1) : 0))

OM_BITWISE(om_bitwise_and_u8, uint8_t, a & b)
OM_BITWISE(om_bitwise_and_u16, uint16_t, a & b)
OM_BITWISE(om_bitwise_and_u32, uint32_t, a & b)

OM_BITWISE(om_bitwise_xor_u8, uint8_t, a ^ b)
OM_BITWISE(om_bitwise_xor_u16, uint16_t, a ^ b)
OM_BITWISE(om_bitwise_xor_u32, uint32_t, a ^ b)

OM_BITWISE(om_shift_left_u8, uint8_t, OM_SHIFTED_LEFT)
OM_BITWISE(om_shift_left_u16, uint16_t, OM_SHIFTED_LEFT)
OM_BITWISE(om_shift_left_u32, uint32_t, OM_SHIFTED_LEFT)

OM_BITWISE(om_shift_right_u8, uint8_t, OM_SHIFTED_RIGHT)
OM_BITWISE(om_shift_right_u16, uint16_t, OM_SHIFTED_RIGHT)
OM_BITWISE(om_shift_right_u32, uint32_t, OM_SHIFTED_RIGHT)
OM_BITWISE(om_shift_right_s8, int8_t, OM_SHIFTED_RIGHT)
OM_BITWISE(om_shift_right_s16, int16_t, OM_SHIFTED_RIGHT)
OM_BITWISE(om_shift_right_s32, int32_t, OM_SHIFTED_RIGHT)

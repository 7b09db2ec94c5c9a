#pragma OPENCL FP_CONTRACT OFF
typedef uchar u8;
typedef char i8;
typedef ushort u16;
typedef short i16;
typedef uint u32;
typedef int i32;
typedef ulong u64;
typedef long i64;
typedef float f32;

static inline __attribute__((always_inline)) u32 global_compareexchange_u32(volatile __global u32* at, u32 a, u32 b) {
    return (u32)atomic_cmpxchg((__global u32*)at, (u32)a, (u32)b);
}

#define REPORT_FAULT if (fault && global_compareexchange_u32((volatile __global u32*)&report[0], 0u, fault) == 0u) { report[2] = tag; report[3] = fault0; report[4] = fault1; }

__kernel void saxpy_kernel(
    f32 a_0p,
    __global const u8* restrict x_1p_memory,
    u64 x_1p_offset,
    u64 x_1p_len0,
    __global u8* restrict y_2p_memory,
    u64 y_2p_offset,
    u64 y_2p_len0,
    u64 first_block_x,
    u64 first_block_y,
    u64 first_block_z,
    u64 threads_x,
    u64 threads_y,
    u64 threads_z,
    __global u64* report,
    u64 tag)
{
    __global const f32* x_1p = (__global const f32*)(x_1p_memory + x_1p_offset);
    __global f32* y_2p = (__global f32*)(y_2p_memory + y_2p_offset);
    const u64 global_id_x = (first_block_x + get_group_id(0)) * get_local_size(0) + get_local_id(0);
    const u64 global_id_y = (first_block_y + get_group_id(1)) * get_local_size(1) + get_local_id(1);
    const u64 global_id_z = (first_block_z + get_group_id(2)) * get_local_size(2) + get_local_id(2);
    const u64 global_size_x = threads_x;
    const u64 global_size_y = threads_y;
    const u64 global_size_z = threads_z;
    if (global_id_x >= global_size_x || global_id_y >= global_size_y || global_id_z >= global_size_z) return;
    u32 fault = 0;
    u64 fault0 = 0;
    u64 fault1 = 0;
    {
        if (!(global_id_x < x_1p_len0)) { fault = 1; fault0 = x_1p_len0; fault1 = global_id_x; goto end; } // line 4
        if (!(global_id_x < y_2p_len0)) { fault = 2; fault0 = y_2p_len0; fault1 = global_id_x; goto end; } // line 4
        y_2p[global_id_x] = (a_0p * x_1p[global_id_x]) + y_2p[global_id_x];
    } end:
    REPORT_FAULT
}

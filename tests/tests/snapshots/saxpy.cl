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

__kernel void saxpy_kernel(
    f32 a_0p,
    __global const u8* restrict x_1p_memory,
    u64 x_1p_offset,
    u64 x_1p_len0,
    __global u8* restrict y_2p_memory,
    u64 y_2p_offset,
    u64 y_2p_len0,
    u64 threads_x)
{
    __global const f32* x_1p = (__global const f32*)(x_1p_memory + x_1p_offset);
    __global f32* y_2p = (__global f32*)(y_2p_memory + y_2p_offset);
    const i32 global_id_x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    const i32 global_size_x = threads_x;
    if (global_id_x >= global_size_x) return;
    y_2p[global_id_x] = (a_0p * x_1p[global_id_x]) + y_2p[global_id_x];
}

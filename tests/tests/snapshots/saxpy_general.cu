typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;

static __device__ inline u32 global_compareexchange_u32(volatile u32* at, u32 a, u32 b) {
    return (u32)atomicCAS((u32*)at, (u32)a, (u32)b);
}

#define REPORT_FAULT if (fault && global_compareexchange_u32((volatile u32*)&report[0], 0u, fault) == 0u) { report[2] = tag; report[3] = fault0; report[4] = fault1; }

extern "C" __global__ void saxpy_kernel(
    f32 a_0p,
    const f32* __restrict__ x_1p,
    u64 x_1p_len0,
    f32* __restrict__ y_2p,
    u64 y_2p_len0,
    u64 first_block_x,
    u64 first_block_y,
    u64 first_block_z,
    u64 threads_x,
    u64 threads_y,
    u64 threads_z,
    u64* report,
    u64 tag)
{
    const u64 global_id_x = (first_block_x + blockIdx.x) * blockDim.x + threadIdx.x;
    const u64 global_id_y = (first_block_y + blockIdx.y) * blockDim.y + threadIdx.y;
    const u64 global_id_z = (first_block_z + blockIdx.z) * blockDim.z + threadIdx.z;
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

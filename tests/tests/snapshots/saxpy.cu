typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;

extern "C" __global__ void saxpy_kernel(
    f32 a_0p,
    const f32* __restrict__ x_1p,
    u64 x_1p_len0,
    f32* __restrict__ y_2p,
    u64 y_2p_len0,
    u64 threads_x)
{
    const i32 global_id_x = blockIdx.x * blockDim.x + threadIdx.x;
    const i32 global_size_x = threads_x;
    if (global_id_x >= global_size_x) return;
    y_2p[global_id_x] = (a_0p * x_1p[global_id_x]) + y_2p[global_id_x];
}

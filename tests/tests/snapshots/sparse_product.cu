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

extern "C" __global__ void sparse_product_kernel(
    const u32* __restrict__ starts_0p,
    u64 starts_0p_len0,
    const u32* __restrict__ columns_1p,
    u64 columns_1p_len0,
    const f32* __restrict__ values_2p,
    u64 values_2p_len0,
    const f32* __restrict__ x_3p,
    u64 x_3p_len0,
    f32* __restrict__ y_4p,
    u64 y_4p_len0,
    u64 threads_x,
    u64* report,
    u64 tag)
{
    const i32 global_id_x = blockIdx.x * blockDim.x + threadIdx.x;
    const i32 global_size_x = threads_x;
    if (global_id_x >= global_size_x) return;
    u32 fault = 0;
    u64 fault0 = 0;
    u64 fault1 = 0;
    {
        const u32 t1 = starts_0p[global_id_x + 1];
        f32 sum_ = 0.0f;
        u32 k_ = 0u;
        sum_ = 0.0f;
        k_ = starts_0p[global_id_x];
        bool in_range_ = false;
        in_range_ = true;
        if ((0 < (i32)x_3p_len0) & (t1 <= (u32)values_2p_len0)) {
            for (;;) {
                if (!(k_ < t1)) break;
                const u32 t2 = columns_1p[k_];
                const bool t3 = t2 < (u32)x_3p_len0;
                const f32 sum_4_ = sum_ + (values_2p[k_] * x_3p[t3 ? t2 : 0u]);
                sum_ = sum_4_;
                k_ = k_ + 1u;
                in_range_ = in_range_ & t3;
            }
            if (!in_range_) {
                sum_ = 0.0f;
                k_ = starts_0p[global_id_x];
            }
        }
        for (;;) {
            if (!(k_ < t1)) break;
            if (!(k_ < (u32)values_2p_len0)) { fault = 3; fault0 = values_2p_len0; fault1 = (u64)k_; goto end; } // line 6
            const u32 t5 = columns_1p[k_];
            if (!(t5 < (u32)x_3p_len0)) { fault = 5; fault0 = x_3p_len0; fault1 = (u64)t5; goto end; } // line 6
            const f32 sum_6_ = sum_ + (values_2p[k_] * x_3p[t5]);
            sum_ = sum_6_;
            k_ = k_ + 1u;
        }
        y_4p[global_id_x] = sum_;
    } end:
    REPORT_FAULT
}

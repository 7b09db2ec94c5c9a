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

__kernel void sparse_product_kernel(
    __global const u8* restrict starts_0p_memory,
    u64 starts_0p_offset,
    u64 starts_0p_len0,
    __global const u8* restrict columns_1p_memory,
    u64 columns_1p_offset,
    u64 columns_1p_len0,
    __global const u8* restrict values_2p_memory,
    u64 values_2p_offset,
    u64 values_2p_len0,
    __global const u8* restrict x_3p_memory,
    u64 x_3p_offset,
    u64 x_3p_len0,
    __global u8* restrict y_4p_memory,
    u64 y_4p_offset,
    u64 y_4p_len0,
    u64 threads_x,
    __global u64* report,
    u64 tag)
{
    __global const u32* starts_0p = (__global const u32*)(starts_0p_memory + starts_0p_offset);
    __global const u32* columns_1p = (__global const u32*)(columns_1p_memory + columns_1p_offset);
    __global const f32* values_2p = (__global const f32*)(values_2p_memory + values_2p_offset);
    __global const f32* x_3p = (__global const f32*)(x_3p_memory + x_3p_offset);
    __global f32* y_4p = (__global f32*)(y_4p_memory + y_4p_offset);
    const i32 global_id_x = get_group_id(0) * get_local_size(0) + get_local_id(0);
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

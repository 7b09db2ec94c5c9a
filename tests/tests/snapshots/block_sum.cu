typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;

static __device__ inline u32 thread_rank(void) {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

static __device__ inline u32 last_lane(void) {
    return 31u;
}

static __device__ inline u32 shuffle_down_u32(u32 value, u32 by) {
    #ifdef __CUDA_ARCH__
    asm volatile("shfl.sync.down.b32 %0, %0, %1, %2, -1;" : "+r"(value) : "r"(by), "r"(last_lane()));
    return value;
    #else
    const u32 lane = thread_rank() & 31u, wanted = lane + by;
    const u32 source = wanted <= last_lane() ? wanted : lane;
    return __shfl_sync(~0u, value, source);
    #endif
}

static __device__ inline u32 global_add_u32(volatile u32* at, u32 a) {
    return (u32)atomicAdd((u32*)at, (u32)a);
}

static __device__ inline u32 global_compareexchange_u32(volatile u32* at, u32 a, u32 b) {
    return (u32)atomicCAS((u32*)at, (u32)a, (u32)b);
}

#define REPORT_FAULT if (fault && global_compareexchange_u32((volatile u32*)&report[0], 0u, fault) == 0u) { report[2] = tag; report[3] = fault0; report[4] = fault1; }

extern "C" __global__ void block_sum_kernel(
    const u32* __restrict__ x_0p,
    u64 x_0p_len0,
    u32* total_1p,
    u64* report,
    u64 tag)
{
    __shared__ u32 sums_[4];
    union { u64 u64s[7]; } t1;
    const i32 thread_idx_x = threadIdx.x;
    const i32 thread_idx_y = threadIdx.y;
    const i32 thread_idx_z = threadIdx.z;
    const i32 block_dim_x = blockDim.x & ~31u;
    const i32 block_dim_y = blockDim.y;
    const i32 global_id_x = blockIdx.x * blockDim.x + threadIdx.x;
    u32 fault = 0;
    u64 fault0 = 0;
    u64 fault1 = 0;
    {
        if (!fault) {
            if (!(global_id_x < (i32)x_0p_len0)) { fault = 1; fault0 = x_0p_len0; fault1 = (u64)global_id_x; goto end; } // line 4
            t1.u64s[0] = 16ull;
            t1.u64s[1] = 8ull;
            t1.u64s[2] = 4ull;
            t1.u64s[3] = 2ull;
            t1.u64s[4] = 1ull;
            t1.u64s[5] = 0ull;
            t1.u64s[6] = 5ull;
        }
        u32 sum_ = 0u;
        if (!fault) {
            sum_ = x_0p[global_id_x];
            for (;;) {
                if (!(t1.u64s[5] < t1.u64s[6])) break;
                const u64 step_ = t1.u64s[t1.u64s[5]];
                t1.u64s[5] = t1.u64s[5] + 1ull;
                const u32 t2 = shuffle_down_u32(sum_, (step_ < 32ull) ? (u32)step_ : 0u);
                const bool t3 = __ballot_sync(~0u, 1) == ~0u >> (31 - last_lane());
                if (!t3) { fault = 5; goto end; } // line 6
                const u32 sum_4_ = sum_ + t2;
                sum_ = sum_4_;
            }
            if ((i32)((u32)((((thread_idx_z * block_dim_y) + thread_idx_y) * block_dim_x) + thread_idx_x) % 32u) == 0) {
                sums_[(i32)((u32)thread_idx_x / 32u)] = sum_;
            }
        }
        __syncthreads();
        if (!fault) {
            if (thread_idx_x == 0) {
                u32 t5 = 0u;
                i32 t6 = 0;
                t5 = 0u;
                t6 = 0;
                for (;;) {
                    if (!(t6 < 4)) break;
                    t5 = t5 + sums_[t6];
                    t6 = t6 + 1;
                }
                global_add_u32(&total_1p[0], t5);
            }
        }
    } end:
    REPORT_FAULT
}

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

static inline __attribute__((always_inline)) u32 thread_rank(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static inline __attribute__((always_inline)) u32 last_lane(void) {
    return 31u;
}

static inline __attribute__((always_inline)) u32 shuffle_down_u32(volatile __local u32* exchange, u32* turn, bool in_subgroups, u32 value, u32 by) {
    const u32 lane = thread_rank() & 31u, wanted = lane + by;
    const u32 source = wanted <= last_lane() ? wanted : lane;
    #ifdef SUBGROUP_WARPS
    if (in_subgroups) return intel_sub_group_shuffle(value, source);
    #endif
    exchange += *turn ^= 1024u; exchange[thread_rank()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return exchange[(thread_rank() & ~31u) + source];
}

static inline __attribute__((always_inline)) u32 global_add_u32(volatile __global u32* at, u32 a) {
    return (u32)atomic_add((__global u32*)at, (u32)a);
}

static inline __attribute__((always_inline)) bool any_in_block(volatile __local u32* exchange, u32* turn, bool in_subgroups, bool test) {
    exchange += *turn ^= 1024u;
    exchange[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (test) exchange[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    return exchange[0];
}

static inline __attribute__((always_inline)) u32 global_compareexchange_u32(volatile __global u32* at, u32 a, u32 b) {
    return (u32)atomic_cmpxchg((__global u32*)at, (u32)a, (u32)b);
}

#define REPORT_FAULT if (fault && global_compareexchange_u32((volatile __global u32*)&report[0], 0u, fault) == 0u) { report[2] = tag; report[3] = fault0; report[4] = fault1; }

#ifdef SUBGROUP_WARPS
__attribute__((intel_reqd_sub_group_size(32)))
#endif
__kernel void block_sum_kernel(
    __global const u8* restrict x_0p_memory,
    u64 x_0p_offset,
    u64 x_0p_len0,
    __global u8* total_1p_memory,
    u64 total_1p_offset,
    __global u64* report,
    u64 tag)
{
    __local u32 sums_[4];
    union { u64 u64s[7]; } t1;
    __global const u32* x_0p = (__global const u32*)(x_0p_memory + x_0p_offset);
    __global u32* total_1p = (__global u32*)(total_1p_memory + total_1p_offset);
    __local u32 exchange[2048]; u32 turn[1] = {0}; bool in_subgroups = false;
    #ifdef SUBGROUP_WARPS
    in_subgroups = !any_in_block(exchange, turn, in_subgroups, get_sub_group_id() != thread_rank() / 32u || get_sub_group_local_id() != thread_rank() % 32u);
    #endif
    const i32 thread_idx_x = get_local_id(0);
    const i32 thread_idx_y = get_local_id(1);
    const i32 thread_idx_z = get_local_id(2);
    const i32 block_dim_x = get_local_size(0) & ~31u;
    const i32 block_dim_y = get_local_size(1);
    const i32 global_id_x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    u32 fault = 0;
    u64 fault0 = 0;
    u64 fault1 = 0;
    volatile __local u32 any_fault; u32 stop; any_fault = 0; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    {
        if (!fault) {
            if (!(global_id_x < (i32)x_0p_len0)) { fault = 1; fault0 = x_0p_len0; fault1 = (u64)global_id_x; goto skip1; } // line 4
            t1.u64s[0] = 16ul;
            t1.u64s[1] = 8ul;
            t1.u64s[2] = 4ul;
            t1.u64s[3] = 2ul;
            t1.u64s[4] = 1ul;
            t1.u64s[5] = 0ul;
            t1.u64s[6] = 5ul;
        } skip1:;
        REPORT_FAULT
        u32 sum_ = 0u;
        if (!fault) {
            sum_ = x_0p[global_id_x];
        }
        for (;;) {
            u64 t2 = 0;
            u64 t3 = 0;
            if (!fault) {
                t2 = t1.u64s[5];
                t3 = t1.u64s[6];
            }
            if (fault) any_fault = 1; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); stop = any_fault; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (stop) goto end;
            if (!(t2 < t3)) break;
            u64 step_ = 0;
            if (!fault) {
                step_ = t1.u64s[t1.u64s[5]];
                t1.u64s[5] = t1.u64s[5] + 1ul;
            }
            u32 t4 = 0u;
            u32 t5 = 0u;
            if (!fault) {
                t5 = (step_ < 32ul) ? (u32)step_ : 0u;
            }
            t4 = shuffle_down_u32(exchange, turn, in_subgroups, sum_, t5);
            bool t6 = false;
            u32 sum_7_ = 0;
            if (!fault) {
                t6 = true;
                if (!t6) { fault = 5; goto skip6; } // line 6
                sum_7_ = sum_ + t4;
                sum_ = sum_7_;
            } skip6:;
            REPORT_FAULT
            #ifdef POCL_DEVICE_ADDRESS_BITS
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            #endif
        }
        if (!fault) {
            if ((i32)((u32)((((thread_idx_z * block_dim_y) + thread_idx_y) * block_dim_x) + thread_idx_x) % 32u) == 0) {
                sums_[(i32)((u32)thread_idx_x / 32u)] = sum_;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (!fault) {
            if (thread_idx_x == 0) {
                u32 t8 = 0u;
                i32 t9 = 0;
                t8 = 0u;
                t9 = 0;
                for (;;) {
                    if (!(t9 < 4)) break;
                    t8 = t8 + sums_[t9];
                    t9 = t9 + 1;
                }
                global_add_u32(&total_1p[0], t8);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } end:
    REPORT_FAULT
}

// What NVRTC predefines, for a host C++ compiler. It includes nothing, to keep compiling quick.
// `__CUDA_ARCH__` stays undefined, so source with inline PTX can offer a C form beside it.

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(x) ((x) ? (void)0 : __builtin_unreachable())

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
struct uint3 { unsigned x, y, z; };
typedef uint3 dim3;

#define __DOUBLE_VECTORS(name, T) \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__DOUBLE_VECTORS(uchar, unsigned char)
__DOUBLE_VECTORS(int, int)
__DOUBLE_VECTORS(uint, unsigned)
__DOUBLE_VECTORS(float, float)
__DOUBLE_VECTORS(double, double)

static uint3 threadIdx, blockIdx, blockDim, gridDim;
static const int warpSize = 32;

extern "C" {
alignas(1024) char __double_dynamic_shared[227 << 10];
void __asan_poison_memory_region(void*, size_t);
void __asan_unpoison_memory_region(void*, size_t);
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t);
void* memset(void*, int, size_t);
}

// ---- The boundary with the Rust side

namespace __double {
typedef unsigned long long u64;

enum Wait { Turn, Barrier, Warp, Trap };
struct Hooks {
    void (*wait)(Hooks*, Wait, unsigned mask, u64 value);
    u64 lanes[32];
    unsigned votes[2];
};
struct Shape { uint3 grid, block; unsigned dynamic_shared; };
struct Parameter { unsigned size; bool is_pointer; };
struct Kernel {
    const Parameter* parameters;
    size_t parameter_count;
    void (*begin)(const Shape*, Hooks*);
    void (*enter)(const uint3* block, const uint3* thread);
    void (*thread)(const char* const* arguments);
};

static Hooks* hooks;
static int budget;

inline void wait(Wait what, unsigned mask = 0, u64 value = 0) { hooks->wait(hooks, what, mask, value); }

// Ends a thread's turn now and then, so that one that spins lets the others run.
__attribute__((always_inline)) inline bool spend(int cost = 1) {
    if (__builtin_expect((budget -= cost) < 0, 0)) {
        budget = 1009;
        wait(Turn);
    }
    return false;
}

inline void begin(const Shape* shape, Hooks* given) {
    gridDim = shape->grid, blockDim = shape->block, hooks = given, budget = 1009;
#ifdef __SANITIZE_ADDRESS__
    __asan_poison_memory_region(__double_dynamic_shared, sizeof __double_dynamic_shared);
    __asan_unpoison_memory_region(__double_dynamic_shared, shape->dynamic_shared);
#endif
    memset(__double_dynamic_shared, 0xa5, shape->dynamic_shared);
}

inline void enter(const uint3* block, const uint3* thread) { blockIdx = *block, threadIdx = *thread; }

template <class T> T read(const void* bytes) {
    T value;
    __builtin_memcpy((void*)&value, bytes, sizeof value);
    return value;
}

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T*> = true;
template <size_t...> struct Indices {};

template <auto> struct Entry;
template <class... P, void (*function)(P...)> struct Entry<function> {
    template <size_t... I> static void call(const char* const* arguments, Indices<I...>) {
        function(read<P>(arguments[I])...);
    }
    static void thread(const char* const* arguments) { call(arguments, Indices<__integer_pack(sizeof...(P))...>()); }
    static constexpr Parameter parameters[] = {{sizeof(P), is_pointer<P>}..., {}};
    static constexpr Kernel kernel = {parameters, sizeof...(P), begin, enter, thread};
};
}  // namespace __double

#define __DOUBLE_EXPORT(name) \
    extern "C" __attribute__((visibility("default"))) const __double::Kernel __double_kernel = \
        __double::Entry<name>::kernel;

// ---- Barriers and warps

inline int __syncthreads_count(int vote) { return __double::wait(__double::Barrier, 0, vote), __double::hooks->votes[0]; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(vote), __double::hooks->votes[1] == 0; }
inline void __syncthreads() { __syncthreads_count(0); }
inline void __threadfence() { __double::spend(); }
inline void __threadfence_block() { __double::spend(); }
inline void __threadfence_system() { __double::spend(); }
inline void __nanosleep(unsigned) { __double::wait(__double::Turn); }
inline void __trap() { __double::wait(__double::Trap); }

namespace __double {
inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

// `source` counts from the start of the warp. One outside the caller's group of `width` means the caller.
template <class T> T shuffle(unsigned mask, T value, int source, bool in_group) {
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    wait(Warp, mask, bits);
    return in_group ? read<T>(&hooks->lanes[source]) : value;
}
}  // namespace __double

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return __double::shuffle(mask, value, (__double::lane() & -width) + (source & (width - 1)), true);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32) {
    return __double::shuffle(mask, value, __double::lane() - by % 32, __double::lane() % width >= by % 32);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32) {
    return __double::shuffle(mask, value, __double::lane() + by % 32, __double::lane() % width + by % 32 < width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    int source = __double::lane() ^ (bits & 31);
    return __double::shuffle(mask, value, source, source <= (__double::lane() | (width - 1)));
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    __double::wait(__double::Warp, mask, vote != 0);
    unsigned ballot = 0;
    for (int lane = 0; lane < 32; lane++) ballot |= unsigned(__double::hooks->lanes[lane] & 1) << lane;
    return ballot;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }
// CUDA promises no more convergence than this.
inline unsigned __activemask() { return 1u << __double::lane(); }

// ---- Atomics. Threads only switch in `spend`, which here comes often enough to make CAS loops retry.

#define __DOUBLE_ATOMIC(name, T, next) \
    inline T name(T* at, T value) { \
        __double::spend(); \
        T old = *at; \
        return *at = (next), old; \
    }
#define __DOUBLE_ORDER_ATOMICS(T) \
    __DOUBLE_ATOMIC(atomicMin, T, value < old ? value : old) \
    __DOUBLE_ATOMIC(atomicMax, T, value > old ? value : old) \
    __DOUBLE_ATOMIC(atomicAnd, T, old & value) \
    __DOUBLE_ATOMIC(atomicOr, T, old | value) \
    __DOUBLE_ATOMIC(atomicXor, T, old ^ value)
#define __DOUBLE_CAS(T) \
    inline T atomicCAS(T* at, T expected, T value) { \
        __double::spend(400); \
        T old = *at; \
        return *at = old == expected ? value : old, old; \
    }
#define __DOUBLE_INTEGER_ATOMICS(T) \
    __DOUBLE_ORDER_ATOMICS(T) \
    __DOUBLE_CAS(T) \
    __DOUBLE_ATOMIC(atomicExch, T, value) \
    __DOUBLE_ATOMIC(atomicAdd, T, (T)(__double::u64(old) + value))
__DOUBLE_INTEGER_ATOMICS(int)
__DOUBLE_INTEGER_ATOMICS(unsigned)
__DOUBLE_INTEGER_ATOMICS(unsigned long long)
__DOUBLE_ORDER_ATOMICS(long long)
__DOUBLE_CAS(unsigned short)
__DOUBLE_ATOMIC(atomicSub, int, int(unsigned(old) - value))
__DOUBLE_ATOMIC(atomicSub, unsigned, old - value)
__DOUBLE_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
__DOUBLE_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
__DOUBLE_ATOMIC(atomicExch, float, value)
// In global memory, this one flushes subnormal operands and results. Shared memory is the library's own zeroed data.
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];
namespace __double {
inline float flush(float* at, float x) {
    bool is_shared = (size_t)at >= (size_t)__bss_start && (size_t)at < (size_t)_end;
    return !is_shared && __builtin_fabsf(x) < __FLT_MIN__ ? __builtin_copysignf(0, x) : x;
}
}  // namespace __double
__DOUBLE_ATOMIC(atomicAdd, float, __double::flush(at, __double::flush(at, old) + __double::flush(at, value)))
__DOUBLE_ATOMIC(atomicAdd, double, old + value)

template <class T> T __ldg(const T* at) { return *at; }

// ---- Integers

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return __double::u64(a) * b >> 32; }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return (__double::u64(high) << 32 | low) << by % 32 >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return (__double::u64(high) << 32 | low) >> by % 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
    unsigned bytes = 0;
    for (int i = 0; i < 4; i++) bytes |= unsigned((__double::u64(high) << 32 | low) >> (choice >> 4 * i & 7) * 8 & 255) << 8 * i;
    return bytes;
}

#define __DOUBLE_ORDER(T) \
    inline T min(T a, T b) { return b < a ? b : a; } \
    inline T max(T a, T b) { return b > a ? b : a; }
__DOUBLE_ORDER(int)
__DOUBLE_ORDER(unsigned)
__DOUBLE_ORDER(long)
__DOUBLE_ORDER(unsigned long)
__DOUBLE_ORDER(long long)
__DOUBLE_ORDER(unsigned long long)
inline int abs(int x) { return x < 0 ? -x : x; }
inline long long llabs(long long x) { return x < 0 ? -x : x; }

// ---- Floats

#define __DOUBLE_BITS(name, To, From) inline To name(From x) { return __double::read<To>(&x); }
__DOUBLE_BITS(__float_as_int, int, float)
__DOUBLE_BITS(__float_as_uint, unsigned, float)
__DOUBLE_BITS(__int_as_float, float, int)
__DOUBLE_BITS(__uint_as_float, float, unsigned)
__DOUBLE_BITS(__double_as_longlong, long long, double)
__DOUBLE_BITS(__longlong_as_double, double, long long)

// These saturate. NaN gives the top bit alone, except from 32 bits to 32 bits, where it gives zero.
#define __DOUBLE_TRUNCATE(name, To, least, most) \
    inline To __double2##name##_rz(double x) { \
        return x != x ? (To)(1ull << (8 * sizeof(To) - 1)) : x <= least ? least : x >= most ? most : (To)x; \
    } \
    inline To __float2##name##_rz(float x) { return x != x && sizeof(To) == 4 ? 0 : __double2##name##_rz(x); } \
    inline float __##name##2float_rn(To x) { return x; } \
    inline double __##name##2double_rn(To x) { return x; }
__DOUBLE_TRUNCATE(int, int, -__INT_MAX__ - 1, __INT_MAX__)
__DOUBLE_TRUNCATE(uint, unsigned, 0u, ~0u)
__DOUBLE_TRUNCATE(ll, long long, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
__DOUBLE_TRUNCATE(ull, unsigned long long, 0ull, ~0ull)
inline float __double2float_rn(double x) { return x; }

#define __DOUBLE_UNARY(name) \
    extern "C" float name##f(float); \
    extern "C" double name(double); \
    inline float name(float x) { return name##f(x); }
#define __DOUBLE_BINARY(name) \
    extern "C" float name##f(float, float); \
    extern "C" double name(double, double); \
    inline float name(float x, float y) { return name##f(x, y); }
__DOUBLE_UNARY(fabs) __DOUBLE_UNARY(floor) __DOUBLE_UNARY(ceil) __DOUBLE_UNARY(trunc) __DOUBLE_UNARY(round)
__DOUBLE_UNARY(rint) __DOUBLE_UNARY(nearbyint) __DOUBLE_UNARY(sqrt) __DOUBLE_UNARY(cbrt)
__DOUBLE_UNARY(exp) __DOUBLE_UNARY(exp2) __DOUBLE_UNARY(exp10) __DOUBLE_UNARY(expm1)
__DOUBLE_UNARY(log) __DOUBLE_UNARY(log2) __DOUBLE_UNARY(log10) __DOUBLE_UNARY(log1p)
__DOUBLE_UNARY(sin) __DOUBLE_UNARY(cos) __DOUBLE_UNARY(tan)
__DOUBLE_UNARY(asin) __DOUBLE_UNARY(acos) __DOUBLE_UNARY(atan)
__DOUBLE_UNARY(sinh) __DOUBLE_UNARY(cosh) __DOUBLE_UNARY(tanh)
__DOUBLE_UNARY(asinh) __DOUBLE_UNARY(acosh) __DOUBLE_UNARY(atanh)
__DOUBLE_UNARY(erf) __DOUBLE_UNARY(erfc) __DOUBLE_UNARY(tgamma) __DOUBLE_UNARY(lgamma)
__DOUBLE_BINARY(fmin) __DOUBLE_BINARY(fmax) __DOUBLE_BINARY(fdim) __DOUBLE_BINARY(fmod) __DOUBLE_BINARY(remainder)
__DOUBLE_BINARY(pow) __DOUBLE_BINARY(atan2) __DOUBLE_BINARY(hypot) __DOUBLE_BINARY(copysign) __DOUBLE_BINARY(nextafter)

extern "C" {
float fmaf(float, float, float);
double fma(double, double, double);
float ldexpf(float, int);
double ldexp(double, int);
void sincosf(float, float*, float*);
void sincos(double, double*, double*);
}
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline float rsqrtf(float x) { return 1 / sqrt(double(x)); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

// The `_rn` operations are never fused.
#define __DOUBLE_FLOAT(T, letter) \
    inline T __##letter##add_rn(T a, T b) { volatile T sum = a + b; return sum; } \
    inline T __##letter##sub_rn(T a, T b) { volatile T difference = a - b; return difference; } \
    inline T __##letter##mul_rn(T a, T b) { volatile T product = a * b; return product; } \
    inline T __##letter##div_rn(T a, T b) { return a / b; } \
    inline T __##letter##rcp_rn(T x) { return 1 / x; } \
    inline T __##letter##sqrt_rn(T x) { return sqrt(x); } \
    inline T min(T a, T b) { return fmin(a, b); } \
    inline T max(T a, T b) { return fmax(a, b); } \
    inline T abs(T x) { return fabs(x); } \
    inline bool isnan(T x) { return x != x; } \
    inline bool isinf(T x) { return __builtin_isinf(x); } \
    inline bool isfinite(T x) { return __builtin_isfinite(x); } \
    inline bool signbit(T x) { return __builtin_signbit(x); }
__DOUBLE_FLOAT(float, f)
__DOUBLE_FLOAT(double, d)
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __fdividef __fdiv_rn
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __sinf sinf
#define __cosf cosf
#define __powf powf

// ---- Every way to loop spends from the thread's turn: a spin on a volatile load calls nothing else.

#define while(...) while (__double::spend(), (__VA_ARGS__))
#define for(...) for (__VA_ARGS__) if (__double::spend()) {} else
#define goto if (__double::spend()) {} else goto

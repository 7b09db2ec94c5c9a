// PTX's `wmma` instructions, for the `asm` statements that `compile.rs` turns into calls of `__double::wmma`.
//
// Each kind of fragment has a scrambled layout of its own, as PTX promises none. What PTX leaves undefined ends the process.

extern "C" {
char* strstr(const char*, const char*);
int dprintf(int, const char*, ...);
void abort();
}

// An address in the shared window has 32 bits. All shared memory is in the library's own zeroed data.
inline size_t __cvta_generic_to_shared(const void* at) { return (const char*)at - __bss_start; }
inline size_t __cvta_generic_to_global(const void* at) { return (size_t)at; }

namespace __double {
template <class T> struct List {
    T items[24];
    int len;
    template <class... Items> List(Items... given) : items{given...}, len(sizeof...(given)) {}
};

// The layout of a `tf32` is the hardware's own, so one that was not converted gives a wrong product.
inline unsigned to_tf32(unsigned bits) { return ~((bits << 1 > 0xff000000 ? 0x7fffffff : bits + 0x1000) & ~0x1fff); }

inline double from_f16(unsigned bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? __builtin_nan("") : __builtin_inf())
                                 : ldexp(double(exponent ? fraction + 1024 : 2 * fraction), exponent - 25);
    return bits >> 15 ? -size : size;
}

struct Instruction {
    const char* text;

    bool has(const char* part) const { return strstr(text, part); }
    void require(bool holds, const char* rule) const {
        if (!holds) dprintf(2, "cuda-double: %s, in `%s`\n", rule, text), abort();
    }
};

struct Fragment {
    char matrix;
    bool is_row_major, is_f16, is_bf16, is_tf32, is_integer;
    int rows, columns, bits, words;

    Fragment(Instruction instruction, char matrix, bool is_row_major) : matrix(matrix), is_row_major(is_row_major) {
        int depth = instruction.has(".m16n16k8.") ? 8 : 16;
        instruction.require(depth == 8 || instruction.has(".m16n16k16."), "there is no such shape");
        rows = matrix == 'b' ? depth : 16, columns = matrix == 'a' ? depth : 16;
        is_integer = instruction.has(".s8") || instruction.has(".s32"), is_tf32 = depth == 8;
        is_bf16 = matrix != 'c' && instruction.has(".bf16");
        bits = matrix == 'c' || is_tf32 ? 32 : is_integer ? 8 : 16;
        is_f16 = bits == 16 && !is_bf16;
        words = is_f16 ? 8 : rows * columns * bits / 1024;
    }

    int per_lane() const { return words * 32 / bits; }

    // Where a lane's element is in the tile, row by row. The warp has each `f16` twice.
    int position(int lane, int element) const {
        int kind = (matrix - 'a') * 16 + (matrix != 'c' && is_row_major) * 8 + is_integer * 4 + is_bf16 * 2 + is_tf32;
        return ((lane * per_lane() + element) * (37 + 2 * kind) + 11 * kind + 5) % (rows * columns);
    }

    double value(const u64* registers, int element) const {
        unsigned raw = unsigned(registers[element * bits / 32]) >> element * bits % 32 & ~0u >> (32 - bits);
        if (is_integer) return bits == 8 ? (signed char)raw : int(raw);
        return is_f16 ? from_f16(raw) : __uint_as_float(is_bf16 ? raw << 16 : matrix == 'c' ? raw : ~raw);
    }
};

inline void load(Instruction instruction, const List<unsigned*>& results, u64 address, u64 stride) {
    Fragment fragment(instruction, instruction.text[sizeof "wmma.load." - 1], instruction.has(".row."));
    bool is_shared = instruction.has(".shared."), is_in_bss = address - (u64)__bss_start < u64(_end - __bss_start);
    instruction.require(is_shared ? address < u64(_end - __bss_start) : !is_in_bss, "the address is in another space");
    const char* start = is_shared ? __bss_start + address : (const char*)address;
    instruction.require(results.len == fragment.words, "the fragment has another size");
    instruction.require(__shfl_sync(~0u, address, 0) == address, "the lanes have different addresses");
    instruction.require(__shfl_sync(~0u, stride, 0) == stride, "the lanes have different strides");
    instruction.require((u64)start % (4 * fragment.words) == 0 && (u64)start % 16 == 0, "the address is misaligned");
    instruction.require(stride * fragment.bits % 128 == 0, "the stride is misaligned");
    instruction.require(stride >= (fragment.is_row_major ? fragment.columns : fragment.rows), "the stride is too small");
    unsigned words[8] = {};
    for (int element = 0, size = fragment.bits / 8; element < fragment.per_lane(); element++) {
        int position = fragment.position(lane(), element), row = position / fragment.columns, column = position % fragment.columns;
        u64 index = fragment.is_row_major ? row * stride + column : column * stride + row;
        memcpy((char*)words + element * size, start + index * size, size);
    }
    for (int word = 0; word < results.len; word++) *results.items[word] = words[word];
}

inline void multiply(Instruction instruction, const List<unsigned*>& results, const List<u64>& operands) {
    bool a_is_row_major = instruction.has(".aligned.row."), b_is_row_major = instruction.has(".row.m16");
    Fragment fragments[] = {{instruction, 'a', a_is_row_major}, {instruction, 'b', b_is_row_major}, {instruction, 'c', true}};
    auto& [a, b, c] = fragments;
    instruction.require(results.len == 8 && operands.len == a.words + b.words + 8, "a fragment has another size");
    static double all[32][2][256];
    auto& factors = all[(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32];
    const u64* registers = operands.items;
    // Of two copies, that of the later lanes counts in `a`, and the other in `b`.
    for (int factor = 0; factor < 2; registers += fragments[factor++].words)
        for (int element = 0; element < a.per_lane() && (!a.is_f16 || lane() / 16 != factor); element++)
            factors[factor][fragments[factor].position(lane(), element)] = fragments[factor].value(registers, element);
    __syncwarp();
    for (int element = 0; element < 8; element++) {
        int position = c.position(lane(), element), row = position / 16, column = position % 16;
        double sum = c.value(registers, element);
        for (int k = 0; k < a.columns; k++) sum += factors[0][row * a.columns + k] * factors[1][k * 16 + column];
        *results.items[element] = c.is_integer ? unsigned((long long)sum) : __float_as_uint(sum);
    }
}

inline void wmma(const char* text, List<unsigned*> results, List<u64> operands) {
    Instruction instruction{text};
    instruction.require(__ballot_sync(~0u, 1) == ~0u, "a thread of the warp is missing");
    instruction.has("wmma.mma.") ? multiply(instruction, results, operands)
                                 : load(instruction, results, operands.items[0], operands.items[1]);
}
}  // namespace __double

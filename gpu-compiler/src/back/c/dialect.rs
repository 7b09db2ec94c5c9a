//! How each dialect spells what the printer needs. In a pattern, `{}` is the operand or the axis.

use super::Dialect;
use crate::{
    analysis::facts::Facts,
    scalar::{AtomicOp, Type},
    signature::FloatMode,
};

/// A kind of memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Shared,
    Global,
    Constant,
}

pub struct Spelling {
    /// What comes before everything else.
    pub pragmas: fn(FloatMode, &Facts) -> String,
    /// The types `u8` to `f64`.
    pub types: [&'static str; 10],
    /// The suffix of a 64-bit literal.
    pub long: &'static str,
    pub entry: &'static str,
    pub helper: &'static str,
    pub restrict: &'static str,
    /// What a pointer into each [`Space`] is qualified with.
    pub pointers: [&'static str; 4],
    pub shared_variable: &'static str,
    pub table: &'static str,
    pub axes: [&'static str; 3],
    pub thread: &'static str,
    pub block: &'static str,
    pub block_size: &'static str,
    /// The thread's position in a grid that is not split.
    pub global_id: &'static str,
    pub barrier: &'static str,
    /// The lines that order accesses for the whole device.
    pub fence: &'static [&'static str],
    /// What to write instead for a compiler that takes inline PTX, if that one lacks them.
    pub ptx_fence: Option<&'static str>,
    /// The suffix of a math function for `f32`.
    pub single: &'static str,
    /// These are for 32 and for 64 bits.
    pub to_bits: [&'static str; 2],
    pub from_bits: [&'static str; 2],
    pub count_ones: [&'static str; 2],
    pub leading_zeros: [&'static str; 2],
    /// Unsigned, then signed, for 64 bits.
    pub mul_high: [&'static str; 2],
    /// The built-in function for an atomic, if there is one. A compare-exchange of unsigned integers must be.
    pub atomic: fn(AtomicOp, Type) -> Option<String>,
    /// The preprocessor's test for that function, if only some devices have it.
    pub has_atomic: fn(AtomicOp, Type) -> Option<&'static str>,
}

impl Spelling {
    pub fn of(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Cuda => &CUDA,
            Dialect::OpenCl => &OPENCL,
        }
    }
}

static CUDA: Spelling = Spelling {
    pragmas: |_, _| String::new(),
    types: [
        "unsigned char",
        "signed char",
        "unsigned short",
        "short",
        "unsigned int",
        "int",
        "unsigned long long",
        "long long",
        "float",
        "double",
    ],
    long: "ll",
    entry: "extern \"C\" __global__",
    helper: "static __device__ inline",
    restrict: "__restrict__",
    pointers: [""; 4],
    shared_variable: "__shared__",
    table: "static __device__ const",
    axes: ["x", "y", "z"],
    thread: "threadIdx.{}",
    block: "blockIdx.{}",
    block_size: "blockDim.{}",
    global_id: "blockIdx.{} * blockDim.{} + threadIdx.{}",
    barrier: "__syncthreads();",
    fence: &["__threadfence();"],
    ptx_fence: None,
    single: "f",
    to_bits: ["__float_as_uint({})", "(u64)__double_as_longlong({})"],
    from_bits: ["__uint_as_float({})", "__longlong_as_double((i64)({}))"],
    count_ones: ["__popc({})", "__popcll({})"],
    leading_zeros: ["__clz((i32)({}))", "__clzll((i64)({}))"],
    mul_high: ["__umul64hi", "__mul64hi"],
    atomic: |op, ty| {
        let name = match (op, ty) {
            (AtomicOp::Add, Type::U32 | Type::U64 | Type::F32 | Type::F64) => "Add",
            (AtomicOp::Exchange, Type::U32 | Type::U64) => "Exch",
            (AtomicOp::CompareExchange, Type::U32 | Type::U64) => "CAS",
            (AtomicOp::Min | AtomicOp::Max, _) if ty.is_integer() => return Some(format!("atomic{op:?}")),
            (
                AtomicOp::And | AtomicOp::Or | AtomicOp::Xor | AtomicOp::Inc | AtomicOp::Dec,
                Type::U32 | Type::U64,
            ) => {
                return Some(format!("atomic{op:?}"));
            }
            _ => return None,
        };
        Some(format!("atomic{name}"))
    },
    has_atomic: |op, ty| ((op, ty) == (AtomicOp::Add, Type::F64)).then_some("__CUDA_ARCH__ >= 600"),
};

static OPENCL: Spelling = Spelling {
    pragmas: |floats, facts| {
        let contract = if floats == FloatMode::Exact { "OFF" } else { "ON" };
        let mut text = format!("#pragma OPENCL FP_CONTRACT {contract}\n");
        let (doubles, atomics) = (facts.uses_f64.is_some(), facts.uses_atomic64.is_some());
        for (needed, name) in
            [(doubles, "fp64"), (atomics, "int64_base_atomics"), (atomics, "int64_extended_atomics")]
        {
            text.extend(needed.then(|| format!("#pragma OPENCL EXTENSION cl_khr_{name} : enable\n")));
        }
        text
    },
    types: ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double"],
    long: "l",
    entry: "__kernel",
    // PoCL gives all blocks one copy of a `__local` variable if LLVM moves its address into a helper.
    helper: "static inline __attribute__((always_inline))",
    restrict: "restrict",
    pointers: ["", "__local ", "__global ", "__constant "],
    shared_variable: "__local",
    table: "__constant",
    axes: ["0", "1", "2"],
    thread: "get_local_id({})",
    block: "get_group_id({})",
    block_size: "get_local_size({})",
    // With `get_global_id` cut to 32 bits, Intel's CPU runtime 2026.2 can compute `(n - 1 - i) * 3` as if each of
    // its vectors of threads were the first.
    global_id: "get_group_id({}) * get_local_size({}) + get_local_id({})",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    // The older fence is for one work-group. That is enough only where all caches are coherent, as on a CPU.
    fence: &[
        "#if __OPENCL_C_VERSION__ >= 200",
        "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);",
        "#else",
        "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        "#endif",
    ],
    ptx_fence: Some(r#"asm volatile("membar.gl;" ::: "memory");"#),
    single: "",
    to_bits: ["as_uint({})", "as_ulong({})"],
    from_bits: ["as_float({})", "as_double({})"],
    count_ones: ["popcount({})"; 2],
    leading_zeros: ["clz({})"; 2],
    mul_high: ["mul_hi"; 2],
    atomic: |op, ty| {
        let name = match op {
            _ if ty.is_float() => return None,
            AtomicOp::Exchange => "xchg".to_string(),
            AtomicOp::CompareExchange => "cmpxchg".to_string(),
            AtomicOp::Add | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor | AtomicOp::Min | AtomicOp::Max => {
                format!("{op:?}").to_lowercase()
            }
            _ => return None,
        };
        Some(format!("{}_{name}", if ty.size() == 8 { "atom" } else { "atomic" }))
    },
    has_atomic: |_, _| None,
};

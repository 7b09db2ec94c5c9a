// CUB and cuBLAS behind one C function, which queues its work on the caller's stream.
// Their temporary storage is allocated once, outside the timings.

#include <cub/cub.cuh>
#include <cublas_v2.h>

enum Algorithm { SUM, SUM_TO_HOST, SCAN, SORT, MATMUL, HALF_MATMUL };

static const size_t STORAGE_BYTES = 64 << 20;

// Returns 0, or the library's error code.
extern "C" int peer(Algorithm algorithm, cudaStream_t stream, int n, void* a, void* b, void* c) {
    static void* storage;
    static cublasHandle_t blas;
    if (!storage && (cudaMalloc(&storage, STORAGE_BYTES) || cublasCreate(&blas))) return -1;
    size_t bytes = STORAGE_BYTES;
    switch (algorithm) {
    case SUM:
        return cub::DeviceReduce::Sum(storage, bytes, (const float*)a, (float*)c, n, stream);
    case SUM_TO_HOST: {
        float total;
        return peer(SUM, stream, n, a, b, c)
            || cudaMemcpyAsync(&total, c, sizeof total, cudaMemcpyDeviceToHost, stream)
            || cudaStreamSynchronize(stream);
    }
    case SCAN:
        return cub::DeviceScan::InclusiveSum(storage, bytes, (unsigned*)c, (unsigned*)c, n, stream);
    case SORT: {
        // An even number of passes leaves the keys where they were.
        cub::DoubleBuffer<unsigned> keys((unsigned*)c, (unsigned*)b);
        return cub::DeviceRadixSort::SortKeys(storage, bytes, keys, n, 0, 32, stream);
    }
    case MATMUL: {
        // cuBLAS goes by columns, so the factors swap. Its default math mode keeps to f32.
        const float one = 1, zero = 0;
        return cublasSetStream(blas, stream)
            || cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, (const float*)b, n, (const float*)a, n,
                           &zero, (float*)c, n);
    }
    case HALF_MATMUL: {
        // Tensor cores, with sums in f32.
        const float one = 1, zero = 0;
        return cublasSetStream(blas, stream)
            || cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, CUDA_R_16F, n, a, CUDA_R_16F, n, &zero,
                            c, CUDA_R_16F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    }
    }
    return -1;
}

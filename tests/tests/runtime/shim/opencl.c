// Stands before the OpenCL loader, and makes its driver behave as others do. Whatever is not defined here is found
// in the loader, which this library links to. The words in SHIM choose the behaviour:
//
//   modest    a GPU with no f64, no 64-bit atomics, blocks of 128 threads, 16 KiB of local memory, buffers of 16 MiB
//   wrapper   a GPU, listed after a twin with more memory on Microsoft's platform
//   taken     a GPU, listed after a twin with more memory whose context cannot be made
//   apple     Apple's names, and times in ticks of 24 MHz
//   upgraded  another version of the platform
//   lazy      room for one buffer of 1 MiB or more, whose lack shows only when a second is written

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void *handle;

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, out, size)
#define ANSWER_TEXT(text) answer(text, sizeof text, room, out, size)
// A twin's handles are the real ones with their lowest bit set.
#define IS_TWIN(object) ((uintptr_t)(object) & 1)
#define UNTWIN(object) ((handle)((uintptr_t)(object) & ~(uintptr_t)1))

static int is(const char *word) { return strstr(getenv("SHIM"), word) != 0; }

static int has_twin(void) { return is("wrapper") || is("taken"); }

static int answer(const void *value, size_t bytes, size_t room, void *out, size_t *size) {
    if (size) *size = bytes;
    if (out) memcpy(out, value, bytes < room ? bytes : room);
    return 0;
}

int clGetDeviceIDs(handle platform, uint64_t type, unsigned room, handle *out, unsigned *count) {
    if (!has_twin()) return REAL(clGetDeviceIDs)(platform, type, room, out, count);
    if (count) *count = 2;
    if (!out) return 0;
    int code = REAL(clGetDeviceIDs)(platform, type, 1, out + 1, 0);
    out[0] = (char *)out[1] + 1;
    return code;
}

int clGetPlatformInfo(handle platform, unsigned what, size_t room, void *out, size_t *size) {
    enum { VERSION = 0x901, NAME };
    if (what == NAME && is("wrapper") && IS_TWIN(platform)) return ANSWER_TEXT("OpenCLOn12");
    if (what == NAME && is("apple")) return ANSWER_TEXT("Apple");
    if (what == VERSION && is("upgraded")) return ANSWER_TEXT("OpenCL 3.0 with another LLVM");
    return REAL(clGetPlatformInfo)(UNTWIN(platform), what, room, out, size);
}

int clGetDeviceInfo(handle device, unsigned what, size_t room, void *out, size_t *size) {
    enum { TYPE = 0x1000, BLOCK = 0x1004, BUFFER = 0x1010, MEMORY = 0x101F, LOCAL = 0x1023, NAME = 0x102B };
    enum { EXTENSIONS = 0x1030, PLATFORM, GPU = 4 };
    if (what == TYPE && (is("modest") || has_twin())) return ANSWER(uint64_t, GPU);
    if (what == BLOCK && is("modest")) return ANSWER(size_t, 128);
    if (what == BUFFER && is("modest")) return ANSWER(uint64_t, 16 << 20);
    if (what == LOCAL && is("modest")) return ANSWER(uint64_t, 16 << 10);
    if (what == EXTENSIONS && is("modest")) return ANSWER_TEXT("cl_khr_byte_addressable_store");
    if (what == MEMORY && IS_TWIN(device)) return ANSWER(uint64_t, 1ull << 50);
    if (what == NAME && is("apple")) return ANSWER_TEXT("Apple M1");
    int code = REAL(clGetDeviceInfo)(UNTWIN(device), what, room, out, size);
    if (what == PLATFORM && out) *(uintptr_t *)out |= IS_TWIN(device);
    return code;
}

handle clCreateContext(void *properties, unsigned count, handle *devices, void *notify, void *data, int *code) {
    enum { DEVICE_NOT_AVAILABLE = -2 };
    if (IS_TWIN(*devices) && is("taken")) return *code = DEVICE_NOT_AVAILABLE, (handle)0;
    return REAL(clCreateContext)(properties, count, &(handle){UNTWIN(*devices)}, notify, data, code);
}

int clGetEventProfilingInfo(handle event, unsigned what, size_t room, uint64_t *out, size_t *size) {
    int code = REAL(clGetEventProfilingInfo)(event, what, room, out, size);
    if (out && is("apple")) *out = *out / 125 * 3;
    return code;
}

// The next call of this function fails with this code: at once, or else only in its event's status.
static const char *planted_in = "";
static int planted_code, is_planted_at_once, failed_status;
static handle failed_event;

void shim_fail(const char *function, int code, int at_once) {
    planted_in = function, planted_code = code, is_planted_at_once = at_once;
}

static int is_planted(const char *function) { return !strcmp(function, planted_in) && (planted_in = ""); }

int clEnqueueMarkerWithWaitList(handle queue, unsigned waits, handle *after, handle *event);
int clRetainEvent(handle event);

// Queues nothing in a command's place. The event is kept, so that no other gets its address.
static int fail(handle queue, handle *event, int code) {
    if (is_planted_at_once) return code;
    clEnqueueMarkerWithWaitList(queue, 0, 0, event);
    failed_event = *event, failed_status = code;
    return clRetainEvent(*event);
}

int clGetEventInfo(handle event, unsigned what, size_t room, void *out, size_t *size) {
    enum { STATUS = 0x11D3 };
    if (what == STATUS && event == failed_event) return ANSWER(int, failed_status);
    return REAL(clGetEventInfo)(event, what, room, out, size);
}

int clBuildProgram(handle program, unsigned count, handle *devices, char *options, void *notify, void *data) {
    if (is_planted(__func__)) return planted_code;
    return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

int clEnqueueNDRangeKernel(handle queue, handle kernel, unsigned axes, size_t *first, size_t *threads, size_t *block,
                           unsigned waits, handle *after, handle *event) {
    if (is_planted(__func__)) return fail(queue, event, planted_code);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, first, threads, block, waits, after, event);
}

int clEnqueueReadBuffer(handle queue, handle buffer, unsigned blocks, size_t offset, size_t bytes, void *to,
                        unsigned waits, handle *after, handle *event) {
    if (is_planted(__func__)) return fail(queue, event, planted_code);
    return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, to, waits, after, event);
}

static handle resident;

int clGetMemObjectInfo(handle buffer, unsigned what, size_t room, void *out, size_t *size);

int clEnqueueWriteBuffer(handle queue, handle buffer, unsigned blocks, size_t offset, size_t bytes, void *from,
                         unsigned waits, handle *after, handle *event) {
    enum { SIZE = 0x1102, ALLOCATION_FAILURE = -4 };
    size_t size;
    if (is_planted(__func__)) return fail(queue, event, planted_code);
    if (is("lazy") && !clGetMemObjectInfo(buffer, SIZE, sizeof size, &size, 0) && size >= 1 << 20) {
        if (resident && resident != buffer) return fail(queue, event, ALLOCATION_FAILURE);
        resident = buffer;
    }
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, bytes, from, waits, after, event);
}

int clReleaseMemObject(handle buffer) {
    if (buffer == resident) resident = 0;
    return REAL(clReleaseMemObject)(buffer);
}

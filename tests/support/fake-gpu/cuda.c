/* A stand-in for libcuda, for tests: kernels do nothing, and device memory is host memory.
 * It has the entry points that Cycles and OpenImageDenoise call. See README.md.
 *
 * A function declares its arguments only up to the last one that it reads, and CUDA's handles
 * and device addresses are plain pointers. Both rely on a 64-bit Linux calling convention. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, NO_MEMORY = 2, NO_DEVICE = 100, BAD_DEVICE = 101, UNSUPPORTED = 801 };
enum { MAX_DEVICES = 64, MAX_DEPTH = 64 };
#define MEMORY ((size_t)number("FAKE_GPU_MEMORY_GB", 24) << 30)
#define SOME_HANDLE ((void *)1)

#define SUCCEEDS(name) int name(void) { return OK; }
#define REFUSES(name) int name(void) { return UNSUPPORTED; }
#define MAKES_HANDLE(name) int name(void **made) { *made = SOME_HANDLE; return OK; }

/* Devices */

typedef struct { int card, slice; char name[32]; } Device;

static Device visible[MAX_DEVICES];
static int count, sm, slices, grey, wait_ms;

static int number(const char *variable, int otherwise) {
  const char *text = getenv(variable);
  return text && *text ? atoi(text) : otherwise;
}

/* A device's UUID is the first 16 bytes of its name. It is written GPU-8-4-4-4-12, or MIG-... */
static void write_uuid(const Device *device, char *text) {
  text += sprintf(text, "%.4s", device->name);
  for (int i = 0; i < 16; i++)
    text += sprintf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", device->name[i]);
}

/* The device that an entry of CUDA_VISIBLE_DEVICES stands for, or -1. */
static int find(const char *entry, const Device *all, int total) {
  for (int i = 0; i < total; i++) {
    char index[16], uuid[48];
    snprintf(index, sizeof index, "%d", all[i].card);
    write_uuid(&all[i], uuid);
    if (!strcmp(entry, index) || !strcmp(entry, all[i].name) || !strcmp(entry, uuid)) return i;
  }
  return -1;
}

static void read_switches(void) {
  Device all[MAX_DEVICES] = {0};
  int total = 0, cards = number("FAKE_GPU_COUNT", 1);
  sm = number("FAKE_GPU_SM", 86);
  slices = number("FAKE_GPU_MIG", 0);
  grey = number("FAKE_GPU_GREY", 0);
  wait_ms = number("FAKE_GPU_WAIT_MS", 0);
  for (int each = slices > 0 ? slices : 1; total < cards * each && total < MAX_DEVICES; total++) {
    Device *one = &all[total];
    one->card = total / each, one->slice = total % each;
    snprintf(one->name, sizeof one->name, slices ? "MIG-%d-%d" : "GPU-%d", one->card, one->slice);
  }
  const char *wanted = getenv("CUDA_VISIBLE_DEVICES");
  if (wanted) { /* As with a real driver, the list ends at its first unknown entry. */
    char *list = strdup(wanted), *rest = list, *entry;
    for (int i; count < total && (entry = strsep(&rest, ",")) && (i = find(entry, all, total)) >= 0;)
      visible[count++] = all[i];
    free(list);
  } else {
    memcpy(visible, all, (count = total) * sizeof *all);
  }
  if (slices && count && number("FAKE_GPU_MIG_FIRST_ONLY", 0)) count = 1;
}

static int exists(int device) { return device >= 0 && device < count; }

int cuInit(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_switches);
  return count ? OK : NO_DEVICE;
}

int cuDriverGetVersion(int *version) { *version = 12080; return OK; }
int cuGetErrorString(int code, const char **text) { *text = "fake driver error"; return OK; }
int cuDeviceGetCount(int *result) { *result = count; return OK; }
int cuDeviceGet(int *device, int index) { *device = index; return exists(index) ? OK : BAD_DEVICE; }
int cuDeviceTotalMem_v2(size_t *total) { *total = MEMORY; return OK; }
int cuDeviceCanAccessPeer(int *can) { *can = 0; return OK; }

int cuDeviceGetName(char *name, int room) {
  snprintf(name, room, "Fake GPU sm_%d%s", sm, slices ? " MIG 1g" : "");
  return OK;
}

int cuDeviceGetUuid_v2(char uuid[16], int device) {
  if (!exists(device)) return BAD_DEVICE;
  memcpy(uuid, visible[device].name, 16);
  return OK;
}

int cuDeviceGetUuid(char uuid[16], int device) { /* The older call names a slice's card. */
  if (!exists(device)) return BAD_DEVICE;
  snprintf(memset(uuid, 0, 16), 16, "GPU-%d", visible[device].card);
  return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  if (!exists(device)) return BAD_DEVICE;
  switch (attribute) {
    case 1: *value = 1024; break;                      /* threads in a block */
    case 10: case 51: *value = 32; break;              /* warp size, texture pitch alignment */
    case 16: *value = 64; break;                       /* multiprocessors */
    case 19: case 41: case 83: *value = 1; break;      /* mapped, unified and managed memory */
    case 20: *value = number("FAKE_GPU_MODE", 0); break; /* compute mode */
    case 33: *value = 1 + visible[device].card; break; /* PCI bus: a card's slices share it */
    case 39: *value = 1536; break;                     /* threads in a multiprocessor */
    case 75: *value = sm / 10; break;                  /* compute capability */
    case 76: *value = sm % 10; break;
    default: *value = 0;
  }
  return OK;
}

/* Contexts. Each has one line in the log, rewritten in place, since workers end by SIGKILL. */

typedef struct {
  const Device *device;
  const char *use, *code;
  _Atomic long launches, syncs;
  int log;
  off_t line;
} Context;

static __thread Context *stack[MAX_DEPTH]; /* stack[0] is "no context" */
static __thread int depth;

static int describe(const Context *context, char *line, size_t room) {
  const char *cache = getenv("CUDA_CACHE_PATH");
  return snprintf(line, room,
                  "pid=%d card=%s use=%-12s code=%-5s launches=%-9ld syncs=%-9ld cache=%.300s\n",
                  getpid(), context->device->name, context->use, context->code,
                  (long)context->launches, (long)context->syncs, cache ? cache : "-");
}

static void update_log(const Context *context) {
  char line[512];
  if (context->log < 0) return;
  if (pwrite(context->log, line, describe(context, line, sizeof line), context->line) < 0)
    perror("FAKE_GPU_LOG");
}

static void start_log(Context *context, const char *path) {
  char line[512];
  int length = describe(context, line, sizeof line);
  context->log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  if (context->log < 0 || write(context->log, line, length) != length) {
    perror("FAKE_GPU_LOG");
    abort(); /* A test must not read a missing line as "no context". */
  }
  context->line = lseek(context->log, 0, SEEK_CUR) - length;
  fcntl(context->log, F_SETFL, 0); /* O_APPEND would override pwrite's offset. */
}

/* A real driver shares one context among callers. Here each gets its own, for the log's sake. */
int cuDevicePrimaryCtxRetain(Context **made, int device) {
  if (!exists(device)) return BAD_DEVICE;
  if (!(*made = malloc(sizeof **made))) return NO_MEMORY;
  **made = (Context){.device = &visible[device], .use = "-", .code = "-", .log = -1};
  const char *path = getenv("FAKE_GPU_LOG");
  if (path && *path) start_log(*made, path);
  return OK;
}

/* Says in the log what the current context is for. optix.c calls it too. */
void fake_gpu_note_use(const char *use) {
  if (!depth) return;
  stack[depth]->use = use;
  update_log(stack[depth]);
}

int cuCtxPushCurrent_v2(Context *context) {
  if (!context || depth + 1 == MAX_DEPTH) return UNSUPPORTED;
  stack[++depth] = context;
  return OK;
}

int cuCtxPopCurrent_v2(Context **context) {
  if (context) *context = stack[depth];
  if (depth) depth--;
  return OK;
}

int cuCtxGetCurrent(Context **context) { *context = stack[depth]; return OK; }
int cuCtxGetId(Context *context, uint64_t *id) { *id = (uintptr_t)context; return OK; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *on) { *flags = *on = 0; return OK; }
SUCCEEDS(cuDevicePrimaryCtxSetFlags)
SUCCEEDS(cuDevicePrimaryCtxRelease)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)

/* Kernels and streams */

/* Cycles' kernels, which its OptiX backend loads too. A real driver has to compile PTX. */
int cuModuleLoadData(void **module, const char *image) {
  Context *context = stack[depth];
  if (!context) return UNSUPPORTED;
  context->code = memcmp(image, "\177ELF", 4) ? "ptx" : "cubin";
  fake_gpu_note_use(strcmp(context->use, "-") ? context->use : "cuda");
  *module = SOME_HANDLE;
  return OK;
}

int cuModuleLoadFatBinary(void **module) { /* OpenImageDenoise's kernels */
  fake_gpu_note_use("denoiser");
  *module = SOME_HANDLE;
  return OK;
}

int cuModuleGetGlobal_v2(void **address, size_t *size) {
  static char constants[1 << 16]; /* Only kernels would read them. */
  *address = constants, *size = sizeof constants;
  return OK;
}

int cuLaunchKernel(void) {
  if (depth && stack[depth]->device->card == number("FAKE_GPU_BROKEN", -1)) return NO_MEMORY;
  if (depth) stack[depth]->launches++;
  return OK;
}

int cuStreamSynchronize(void) {
  if (!depth) return OK;
  stack[depth]->syncs++;
  update_log(stack[depth]);
  if (wait_ms > 0) usleep(1000 * wait_ms);
  return OK;
}
int cuCtxSynchronize(void) { return cuStreamSynchronize(); }

int cuStreamAddCallback(void *stream, void (*callback)(void *, int, void *), void *data) {
  callback(stream, OK, data);
  return OK;
}

int cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads) {
  *blocks = 64, *threads = 256;
  return OK;
}

MAKES_HANDLE(cuModuleGetFunction)
MAKES_HANDLE(cuStreamCreate)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuFuncSetCacheConfig)

/* Memory */

static int allocate(void **made, size_t size) {
  return (*made = calloc(1, size ? size : 1)) ? OK : NO_MEMORY;
}
static int release(void *address) { free(address); return OK; }
static int fill(void *to, unsigned char byte, size_t size) { memset(to, byte, size); return OK; }
static int copy(void *to, const void *from, size_t size) { memmove(to, from, size); return OK; }

/* With FAKE_GPU_GREY, whatever is too large for a counter is taken for pixels. */
static int copy_out(void *to, const void *from, size_t size) {
  return grey && size >= 1024 ? fill(to, 0x3e, size) /* floats of 0.186 */ : copy(to, from, size);
}

#define SAME_AS(target, name) __typeof__(target) name __attribute__((alias(#target)));
SAME_AS(allocate, cuMemAlloc_v2)
SAME_AS(allocate, cuMemAllocHost_v2)
SAME_AS(allocate, cuMemAllocManaged)
SAME_AS(allocate, cuMemHostAlloc)
SAME_AS(release, cuMemFree_v2)
SAME_AS(release, cuMemFreeHost)
SAME_AS(fill, cuMemsetD8_v2)
SAME_AS(fill, cuMemsetD8Async)
SAME_AS(copy, cuMemcpyHtoD_v2)
SAME_AS(copy, cuMemcpyHtoDAsync_v2)
SAME_AS(copy, cuMemcpyDtoD_v2)
SAME_AS(copy, cuMemcpyDtoDAsync_v2)
SAME_AS(copy_out, cuMemcpyDtoH_v2)
SAME_AS(copy_out, cuMemcpyDtoHAsync_v2)
SAME_AS(copy_out, cuMemcpy)
SAME_AS(copy_out, cuMemcpyAsync)

int cuMemGetInfo_v2(size_t *unused, size_t *total) { *unused = *total = MEMORY; return OK; }
int cuMemHostGetDevicePointer_v2(void **mapped, void *host) { *mapped = host; return OK; }

int cuPointerGetAttributes(unsigned asked, const int *attributes, void **values) {
  for (unsigned i = 0; i < asked; i++) {
    if (attributes[i] == 2) *(int *)values[i] = 2; /* the kind of memory: a device's */
    if (attributes[i] == 8 || attributes[i] == 9) *(int *)values[i] = 0; /* managed, device index */
  }
  return OK;
}

/* Only kernels would read textures, so they are not stored. */
MAKES_HANDLE(cuArray3DCreate_v2)
MAKES_HANDLE(cuTexObjectCreate)
SUCCEEDS(cuMemcpy2DUnaligned_v2)
SUCCEEDS(cuMemcpy3D_v2)
SUCCEEDS(cuArrayDestroy)
SUCCEEDS(cuTexObjectDestroy)

/* For a window's use. OpenImageDenoise does not load without them. */
REFUSES(cuImportExternalMemory)
REFUSES(cuExternalMemoryGetMappedBuffer)
REFUSES(cuDestroyExternalMemory)
REFUSES(cuImportExternalSemaphore)
REFUSES(cuSignalExternalSemaphoresAsync)
REFUSES(cuWaitExternalSemaphoresAsync)
REFUSES(cuDestroyExternalSemaphore)

// A stand-in for libnvidia-ml.so.1. Every answer is read from the folder that
// the Go package fakegpu writes, so faults reach processes that are running.
// It is C because it is loaded into Go programs, which bear no second runtime.
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef enum {
  SUCCESS = 0,
  UNINITIALIZED = 1,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NO_PERMISSION = 4,
  NOT_FOUND = 6,
  INSUFFICIENT_SIZE = 7,
  DRIVER_NOT_LOADED = 9,
  TIMEOUT = 10,
  GPU_IS_LOST = 15,
  RESET_REQUIRED = 16,
  LIB_RM_VERSION_MISMATCH = 18,
  NO_MEMORY = 20,
  UNKNOWN = 999,
} result;

enum {
  MAX_DEVICES = 64,   // fakegpu.MaxCount
  PROCESS_SLOTS = 32, // fakegpu.processSlots
  EVENT_DOUBLE_BIT_ECC = 0x2,
  EVENT_XID = 0x8,
  EVENT_TYPES = 0x1 | EVENT_DOUBLE_BIT_ECC | EVENT_XID,
  FIELD_RECOVERY_ACTION = 230,
  VALUE_UNSIGNED_INT = 1,
  ECC_UNCORRECTED = 1,
  TOPOLOGY_SYSTEM = 50,
  ARCHITECTURE_AMPERE = 7,
  ARCHITECTURE_HOPPER = 9,
  BRAND_NVIDIA = 14,
  RECOVER_BY_RESET = 1,
  CLOCK_GRAPHICS = 0,
  CLOCK_SM = 1,
  REASON_HW_SLOWDOWN = 0x8,
  REASON_HW_THERMAL_SLOWDOWN = 0x40,
  POLL_MS = 100,
  FAILED_WAIT_MS = 1000,
};
static const unsigned NO_INSTANCE = 0xFFFFFFFF;

typedef struct { unsigned index; } *handle;
typedef struct { char legacy_bus_id[16]; unsigned domain, bus, device, device_id, subsystem_id; char bus_id[32]; } pci_info;
typedef struct { unsigned long long total, free, used; } memory_info;
typedef struct { unsigned pid; unsigned long long memory; unsigned gpu_instance, compute_instance; } process_info;
typedef struct { unsigned id, scope; long long timestamp, latency; unsigned type; result status; unsigned long long value; } field_value;
typedef struct { handle device; unsigned long long type, data; unsigned gpu_instance, compute_instance; } event_data;

// An event set keeps its own place in the log, so each waiter sees every
// event raised after it registered, and none from before.
typedef struct {
  long position;
  long registered_at[MAX_DEVICES];
  unsigned long long types[MAX_DEVICES];
} event_set;

// One line of the file "devices".
typedef struct {
  char uuid[96], name[96];
  unsigned long long memory_mib, ecc_errors;
  unsigned pci_id, major, minor, recovery;
  unsigned failure; // what every query answers, or 0
} device;

// The sum of the faults that are held at one moment, for the driver and for one device.
typedef struct {
  int hung, broken;
  result init_error, call_error;
  double speed;
} faults;

static __typeof__(*(handle)0) handles[MAX_DEVICES];
static int users;

static const char *state_path(char path[PATH_MAX], const char *name) {
  const char *dir = getenv("FAKEGPU_DIR");
  snprintf(path, PATH_MAX, "%s/%s", dir ? dir : "/var/lib/fakegpu", name);
  return path;
}

static FILE *open_state(const char *name) {
  char path[PATH_MAX];
  return fopen(state_path(path, name), "re");
}

// Returns how many devices there are, or -1 where no "driver" is installed.
static int read_devices(device all[MAX_DEVICES]) {
  FILE *file = open_state("devices");
  if (!file) return -1;
  int count = 0;
  for (device *d = all; count < MAX_DEVICES; d++, count++) {
    if (fscanf(file, "%95s %llu %u %u %u %u %u %llu %95[^\n]", d->uuid, &d->memory_mib, &d->pci_id, &d->major,
               &d->minor, &d->recovery, &d->failure, &d->ecc_errors, d->name) != 9) break;
  }
  fclose(file);
  return count;
}

// A file in the folder "held" counts for as long as the process that wrote it has it locked.
static faults held_faults(const char *uuid) {
  faults sum = {.speed = 1};
  char path[PATH_MAX];
  DIR *folder = opendir(state_path(path, "held"));
  if (!folder) return sum;
  for (struct dirent *entry; (entry = readdir(folder));) {
    char name[sizeof "held/" + NAME_MAX], kind[16], target[96];
    unsigned value;
    snprintf(name, sizeof name, "held/%s", entry->d_name);
    FILE *file = open_state(name);
    if (!file) continue;
    int held = flock(fileno(file), LOCK_SH | LOCK_NB) != 0 && fscanf(file, "%15s %u %95s", kind, &value, target) == 3;
    fclose(file);
    if (!held) continue;
    if (strcmp(kind, "hang") == 0) sum.hung = 1;
    if (strcmp(kind, "error") == 0) sum.init_error = value;
    // The other errors that can be held come from opening the driver, which only nvmlInit does.
    if (strcmp(kind, "error") == 0 && value == UNKNOWN) sum.call_error = value;
    if (strcmp(target, uuid) != 0) continue;
    if (strcmp(kind, "xid") == 0) sum.broken = 1;
    if (strcmp(kind, "slow") == 0) sum.speed *= value / 100.0;
  }
  closedir(folder);
  return sum;
}

static void nap(unsigned ms) {
  struct timespec left = {ms / 1000, ms % 1000 * 1000000L};
  while (nanosleep(&left, &left) != 0) continue;
}

// Returns once the driver does not hang.
static faults await_driver(void) {
  faults now;
  while ((now = held_faults("")).hung) nap(POLL_MS);
  return now;
}

static result ask_driver(void) { return users <= 0 ? UNINITIALIZED : await_driver().call_error; }

#define TRY(call) do { result r = call; if (r != SUCCESS) return r; } while (0)

// What the driver remembers of a device, even one that has left the bus.
static result identity(handle h, device *out) {
  TRY(ask_driver());
  device all[MAX_DEVICES];
  if (!h || (int)h->index >= read_devices(all)) return INVALID_ARGUMENT;
  *out = all[h->index];
  return SUCCESS;
}

// What needs an answer from the device itself.
static result query(handle h, device *out) {
  result r = identity(h, out);
  return r == SUCCESS ? (result)out->failure : r;
}

#define LOAD(how) device d; TRY(how(h, &d))

static result copy_string(char *to, unsigned size, const char *from) {
  if (strlen(from) >= size) return INSUFFICIENT_SIZE;
  strcpy(to, from);
  return SUCCESS;
}

result nvmlInit_v2(void) {
  TRY(await_driver().init_error);
  device all[MAX_DEVICES];
  if (read_devices(all) < 0) return DRIVER_NOT_LOADED;
  for (unsigned i = 0; i < MAX_DEVICES; i++) handles[i].index = i;
  __atomic_add_fetch(&users, 1, __ATOMIC_SEQ_CST);
  return SUCCESS;
}

result nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }

result nvmlShutdown(void) {
  if (users <= 0) return UNINITIALIZED;
  __atomic_sub_fetch(&users, 1, __ATOMIC_SEQ_CST);
  return SUCCESS;
}

const char *nvmlErrorString(result r) {
  switch (r) {
  case SUCCESS: return "Success";
  case UNINITIALIZED: return "Uninitialized";
  case INVALID_ARGUMENT: return "Invalid Argument";
  case NOT_SUPPORTED: return "Not Supported";
  case NO_PERMISSION: return "Insufficient Permissions";
  case NOT_FOUND: return "Not Found";
  case INSUFFICIENT_SIZE: return "Insufficient Size";
  case DRIVER_NOT_LOADED: return "Driver Not Loaded";
  case TIMEOUT: return "Timeout";
  case GPU_IS_LOST: return "GPU is lost";
  case RESET_REQUIRED: return "GPU requires reset";
  case LIB_RM_VERSION_MISMATCH: return "Driver/library version mismatch";
  case NO_MEMORY: return "Insufficient Memory";
  case UNKNOWN: break;
  }
  return "Unknown Error";
}

result nvmlSystemGetDriverVersion(char *version, unsigned size) { return copy_string(version, size, "570.172.08"); }
result nvmlSystemGetNVMLVersion(char *version, unsigned size) { return copy_string(version, size, "12.570.172.08"); }
result nvmlSystemGetCudaDriverVersion(int *version) { *version = 12080; return SUCCESS; }
result nvmlSystemGetCudaDriverVersion_v2(int *version) { return nvmlSystemGetCudaDriverVersion(version); }

result nvmlDeviceGetCount_v2(unsigned *count) {
  TRY(ask_driver());
  device all[MAX_DEVICES];
  int found = read_devices(all);
  if (found < 0) return DRIVER_NOT_LOADED;
  *count = found;
  return SUCCESS;
}

result nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *out) {
  handle h = index < MAX_DEVICES ? &handles[index] : NULL;
  LOAD(query);
  *out = h;
  return SUCCESS;
}

result nvmlDeviceGetHandleByUUID(const char *uuid, handle *out) {
  TRY(ask_driver());
  device all[MAX_DEVICES];
  for (int i = 0, count = read_devices(all); i < count; i++) {
    if (strcmp(all[i].uuid, uuid) == 0) return nvmlDeviceGetHandleByIndex_v2(i, out);
  }
  return NOT_FOUND;
}

result nvmlDeviceGetName(handle h, char *name, unsigned size) { LOAD(identity); return copy_string(name, size, d.name); }
result nvmlDeviceGetUUID(handle h, char *uuid, unsigned size) { LOAD(identity); return copy_string(uuid, size, d.uuid); }
result nvmlDeviceGetIndex(handle h, unsigned *index) { LOAD(identity); *index = h->index; return SUCCESS; }
result nvmlDeviceGetMinorNumber(handle h, unsigned *minor) { return nvmlDeviceGetIndex(h, minor); }
result nvmlDeviceIsMigDeviceHandle(handle h, unsigned *is_mig) { LOAD(identity); *is_mig = 0; return SUCCESS; }
result nvmlDeviceGetMigMode(handle h, unsigned *current, unsigned *pending) { LOAD(query); *current = *pending = 0; return SUCCESS; }
// A GPU has profiles only while MIG is on.
result nvmlDeviceGetGpuInstanceProfileInfo(handle h, unsigned profile, void *info) { LOAD(query); return NOT_SUPPORTED; }
result nvmlDeviceGetBrand(handle h, unsigned *brand) { LOAD(identity); *brand = BRAND_NVIDIA; return SUCCESS; }
result nvmlDeviceGetNvLinkState(handle h, unsigned link, unsigned *active) { return NOT_SUPPORTED; }
result nvmlDeviceGetTopologyCommonAncestor(handle h, handle other, unsigned *level) { LOAD(identity); *level = TOPOLOGY_SYSTEM; return SUCCESS; }

result nvmlDeviceGetArchitecture(handle h, unsigned *architecture) {
  LOAD(identity);
  *architecture = d.major >= 9 ? ARCHITECTURE_HOPPER : ARCHITECTURE_AMPERE;
  return SUCCESS;
}

result nvmlDeviceGetCudaComputeCapability(handle h, int *major, int *minor) {
  LOAD(identity);
  *major = d.major;
  *minor = d.minor;
  return SUCCESS;
}

result nvmlDeviceGetPciInfo_v3(handle h, pci_info *pci) {
  LOAD(identity);
  // A PCI domain that hosts do not have, or callers would read a real device's sysfs entry.
  *pci = (pci_info){.domain = 0xFA6E, .bus = (h->index + 1) & 0xFF, .device_id = d.pci_id << 16 | 0x10DE};
  snprintf(pci->legacy_bus_id, sizeof pci->legacy_bus_id, "%04X:%02X:00.0", pci->domain, pci->bus);
  snprintf(pci->bus_id, sizeof pci->bus_id, "%08X:%02X:00.0", pci->domain, pci->bus);
  return SUCCESS;
}

result nvmlDeviceGetMemoryInfo(handle h, memory_info *memory) {
  LOAD(query);
  *memory = (memory_info){.total = d.memory_mib << 20, .free = d.memory_mib << 20};
  return SUCCESS;
}

result nvmlDeviceGetTotalEccErrors(handle h, unsigned type, unsigned counter, unsigned long long *count) {
  LOAD(query);
  *count = type == ECC_UNCORRECTED ? d.ecc_errors : 0;
  return SUCCESS;
}

result nvmlDeviceGetFieldValues(handle h, int count, field_value *fields) {
  LOAD(query);
  if (!d.recovery && held_faults(d.uuid).broken) d.recovery = RECOVER_BY_RESET;
  for (field_value *f = fields; f < fields + count; f++) {
    f->status = f->id == FIELD_RECOVERY_ACTION ? SUCCESS : NOT_SUPPORTED;
    f->type = VALUE_UNSIGNED_INT;
    f->value = f->status == SUCCESS ? d.recovery : 0;
  }
  return SUCCESS;
}

static result clock_mhz(const device *d, unsigned type, double speed, unsigned *mhz) {
  if (type != CLOCK_GRAPHICS && type != CLOCK_SM) return NOT_SUPPORTED;
  unsigned fastest = d->major >= 9 ? 1980 : 1410; // Hopper, or else Ampere
  *mhz = fastest * speed + 0.5;
  return SUCCESS;
}

result nvmlDeviceGetMaxClockInfo(handle h, unsigned type, unsigned *mhz) { LOAD(query); return clock_mhz(&d, type, 1, mhz); }
result nvmlDeviceGetClockInfo(handle h, unsigned type, unsigned *mhz) { LOAD(query); return clock_mhz(&d, type, held_faults(d.uuid).speed, mhz); }

result nvmlDeviceGetCurrentClocksEventReasons(handle h, unsigned long long *reasons) {
  LOAD(query);
  *reasons = held_faults(d.uuid).speed < 1 ? REASON_HW_SLOWDOWN | REASON_HW_THERMAL_SLOWDOWN : 0;
  return SUCCESS;
}

// A process that uses a GPU locks one byte of the GPU's file. The kernel keeps
// the lock for just as long as the process lives, killable or not.
result nvmlDeviceGetComputeRunningProcesses_v3(handle h, unsigned *count, process_info *processes) {
  LOAD(query);
  char path[PATH_MAX];
  int fd = open(state_path(path, d.uuid), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return GPU_IS_LOST;
  unsigned found = 0, room = *count;
  for (int slot = 0; slot < PROCESS_SLOTS; slot++) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    // A pid of 0 is a process outside our PID namespace.
    if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_pid <= 0) continue;
    if (found < room) processes[found] = (process_info){lock.l_pid, 0, NO_INSTANCE, NO_INSTANCE};
    found++;
  }
  close(fd);
  *count = found;
  return found > room ? INSUFFICIENT_SIZE : SUCCESS;
}

static long events_end(void) {
  char path[PATH_MAX];
  struct stat info;
  return stat(state_path(path, "events"), &info) == 0 ? info.st_size : 0;
}

result nvmlEventSetCreate(event_set **set) {
  TRY(ask_driver());
  if (!(*set = calloc(1, sizeof **set))) return NO_MEMORY;
  (*set)->position = events_end();
  return SUCCESS;
}

result nvmlEventSetFree(event_set *set) { free(set); return SUCCESS; }
result nvmlDeviceGetSupportedEventTypes(handle h, unsigned long long *types) { LOAD(query); *types = EVENT_TYPES; return SUCCESS; }

result nvmlDeviceRegisterEvents(handle h, unsigned long long types, event_set *set) {
  LOAD(query);
  if (types & ~(unsigned long long)EVENT_TYPES) return NOT_SUPPORTED;
  if (!set->types[h->index]) set->registered_at[h->index] = events_end();
  set->types[h->index] |= types;
  return SUCCESS;
}

static int next_event(event_set *set, event_data *event) {
  FILE *log = open_state("events");
  if (!log) return 0;
  fseek(log, set->position, SEEK_SET);
  int found = 0;
  char line[64];
  while (!found && fgets(line, sizeof line, log) && strchr(line, '\n')) {
    long start = set->position;
    set->position = ftell(log);
    unsigned index;
    unsigned long long type, data;
    found = sscanf(line, "%u %llu %llu", &index, &type, &data) == 3 && index < MAX_DEVICES &&
            (set->types[index] & type) && start >= set->registered_at[index];
    if (found) *event = (event_data){&handles[index], type, data, NO_INSTANCE, NO_INSTANCE};
  }
  fclose(log);
  return found;
}

result nvmlEventSetWait_v2(event_set *set, event_data *event, unsigned timeout_ms) {
  for (;;) {
    result r = ask_driver();
    // NVIDIA's device plugin asks again at once after an error, and would keep a core busy.
    if (r == UNKNOWN) nap(timeout_ms < FAILED_WAIT_MS ? timeout_ms : FAILED_WAIT_MS);
    if (r != SUCCESS || next_event(set, event)) return r;
    if (timeout_ms == 0) return TIMEOUT;
    unsigned nap_ms = timeout_ms < POLL_MS ? timeout_ms : POLL_MS;
    nap(nap_ms);
    timeout_ms -= nap_ms;
  }
}

// The earlier names, which older callers look for.
result nvmlInit(void) __attribute__((alias("nvmlInit_v2")));
result nvmlDeviceGetCount(unsigned *) __attribute__((alias("nvmlDeviceGetCount_v2")));
result nvmlDeviceGetHandleByIndex(unsigned, handle *) __attribute__((alias("nvmlDeviceGetHandleByIndex_v2")));
result nvmlDeviceGetCurrentClocksThrottleReasons(handle, unsigned long long *) __attribute__((alias("nvmlDeviceGetCurrentClocksEventReasons")));

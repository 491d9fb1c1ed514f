/* Where HotSpot keeps what a walk needs. libjvm exports tables of its own structures for debuggers, so no header of a
 * JDK is needed, and one build serves every version. inprocess/tables.c fills this in. */
#pragma once

#include "runtimes/memory.h"

/* The columns are: the identifier, whether every version has it, and its names as "Type::field" in various versions. */
// clang-format off
#define JD_HOTSPOT_FIELDS(ROW)                                                                                     \
    ROW(THREAD_ANCHOR,       true,  "JavaThread::_anchor")                                                         \
    ROW(THREAD_STATE,        true,  "JavaThread::_thread_state")                                                   \
    ROW(THREAD_STACK_BASE,   true,  "JavaThread::_stack_base", "Thread::_stack_base")                              \
    ROW(THREAD_STACK_SIZE,   true,  "JavaThread::_stack_size", "Thread::_stack_size")                              \
    ROW(THREAD_OS_THREAD,    true,  "JavaThread::_osthread", "Thread::_osthread")                                  \
    ROW(OS_THREAD_ID,        true,  "OSThread::_thread_id")                                                        \
    ROW(ANCHOR_SP,           true,  "JavaFrameAnchor::_last_Java_sp")                                              \
    ROW(ANCHOR_FP,           true,  "JavaFrameAnchor::_last_Java_fp")                                              \
    ROW(ANCHOR_PC,           true,  "JavaFrameAnchor::_last_Java_pc")                                              \
    ROW(WRAPPER_ANCHOR,      true,  "JavaCallWrapper::_anchor")                                                    \
    ROW(HEAP_MEMORY,         true,  "CodeHeap::_memory")                                                           \
    ROW(HEAP_SEGMENT_MAP,    true,  "CodeHeap::_segmap")                                                           \
    ROW(HEAP_SEGMENT_SHIFT,  true,  "CodeHeap::_log2_segment_size")                                                \
    ROW(SPACE_LOW,           true,  "VirtualSpace::_low")                                                          \
    ROW(SPACE_HIGH,          true,  "VirtualSpace::_high")                                                         \
    ROW(BLOCK_IS_USED,       true,  "HeapBlock::Header::_used")                                                    \
    ROW(BLOB_NAME,           true,  "CodeBlob::_name")                                                             \
    ROW(BLOB_SIZE,           true,  "CodeBlob::_size")                                                             \
    ROW(BLOB_FRAME_WORDS,    true,  "CodeBlob::_frame_size")                                                       \
    ROW(BLOB_FRAME_COMPLETE, true,  "CodeBlob::_frame_complete_offset")                                            \
    ROW(BLOB_CODE,           true,  "CodeBlob::_code_begin", "CodeBlob::_code_offset")                             \
    ROW(BLOB_DATA,           false, "CodeBlob::_data_offset")                                                      \
    ROW(BLOB_MUTABLE_DATA,   false, "CodeBlob::_mutable_data")                                                     \
    ROW(BLOB_RELOCATIONS,    false, "CodeBlob::_relocation_size")                                                  \
    ROW(CODE_METHOD,         true,  "nmethod::_method", "CompiledMethod::_method")                                 \
    ROW(CODE_IMMUTABLE_DATA, false, "nmethod::_immutable_data")                                                    \
    ROW(CODE_METADATA,       false, "nmethod::_metadata_offset")                                                   \
    ROW(CODE_SCOPES,         true,  "nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin")          \
    ROW(CODE_PCS,            true,  "nmethod::_scopes_pcs_offset")                                                 \
    ROW(CODE_DEPENDENCIES,   false, "nmethod::_dependencies_offset")                                               \
    ROW(CODE_ORIGINAL_PC,    true,  "nmethod::_orig_pc_offset")                                                    \
    ROW(PC_OFFSET,           true,  "PcDesc::_pc_offset")                                                          \
    ROW(PC_SCOPE,            true,  "PcDesc::_scope_decode_offset")                                                \
    ROW(METHOD_BODY,         true,  "Method::_constMethod")                                                        \
    ROW(BODY_POOL,           true,  "ConstMethod::_constants")                                                     \
    ROW(BODY_FLAGS,          true,  "ConstMethod::_flags", "ConstMethod::_flags._flags")                           \
    ROW(BODY_CODE_SIZE,      true,  "ConstMethod::_code_size")                                                     \
    ROW(BODY_NAME,           true,  "ConstMethod::_name_index")                                                    \
    ROW(POOL_CLASS,          true,  "ConstantPool::_pool_holder")                                                  \
    ROW(POOL_FILE,           false, "ConstantPool::_source_file_name_index")                                       \
    ROW(CLASS_FILE,          false, "InstanceKlass::_source_file_name_index")                                      \
    ROW(CLASS_POOL,          true,  "InstanceKlass::_constants")                                                   \
    ROW(CLASS_NAME,          true,  "Klass::_name")                                                                \
    ROW(SYMBOL_LENGTH,       true,  "Symbol::_length")                                                             \
    ROW(SYMBOL_TEXT,         true,  "Symbol::_body", "Symbol::_body[0]")
// clang-format on

#define JD_HOTSPOT_IDENTIFIER(id, ...) id,
enum jd_hotspot_field { JD_HOTSPOT_FIELDS(JD_HOTSPOT_IDENTIFIER) JD_HOTSPOT_FIELD_COUNT };

enum { JD_HOTSPOT_MAX_HEAPS = 4 };

struct jd_hotspot_layout {
    uint64_t is_ready; /* stored last */
    uint16_t offsets[JD_HOTSPOT_FIELD_COUNT];
    uint8_t sizes[JD_HOTSPOT_FIELD_COUNT]; /* 0 for a field that this version lacks */
    uint32_t version;                      /* such as 8 or 21 */
    uint32_t block_bytes, body_bytes, pool_bytes, pc_bytes;
    int32_t wrapper_slot; /* of an entry frame, in words from its frame pointer */
    uint64_t heaps[JD_HOTSPOT_MAX_HEAPS];
    uint64_t interpreter_start, interpreter_end;
    uint64_t entry_return;  /* where a method that native code called returns to */
    uint64_t jni_functions; /* what a Java thread's JNIEnv holds, and no other thread has there */
    uint32_t jni_offset;    /* of the JNIEnv in a Java thread */
    uint32_t handle_offset; /* from a pthread_t to the pointer to its thread; 0 if not known */
};

/* The committed part of a heap of compiled code. It only grows. */
struct jd_hotspot_heap {
    uint64_t start, end;
    uint64_t map; /* a byte for each segment, which leads to the first segment of its block */
    uint32_t shift;
};

/* The state of one walk. */
struct jd_hotspot {
    const struct jd_hotspot_layout *layout;
    struct jd_memory memory;
    struct jd_hotspot_heap heaps[JD_HOTSPOT_MAX_HEAPS];
    uint64_t stack_start, stack_end;
};

static inline bool jd_hotspot_has(const struct jd_hotspot *vm, enum jd_hotspot_field field) {
    return vm->layout->sizes[field];
}

static inline uint64_t jd_hotspot_address(const struct jd_hotspot *vm, uint64_t object, enum jd_hotspot_field field) {
    return object + vm->layout->offsets[field];
}

static inline uint64_t jd_hotspot_get(struct jd_hotspot *vm, uint64_t object, enum jd_hotspot_field field) {
    return jd_memory_number(&vm->memory, jd_hotspot_address(vm, object, field), vm->layout->sizes[field]);
}

/* Reads a number in HotSpot's UNSIGNED5 form, and moves on. Each byte from 192 up is followed by another, which counts
 * 64 times as much. From version 20, no byte is 0. */
static inline uint32_t jd_hotspot_unpack(struct jd_hotspot *vm, uint64_t *address) {
    uint32_t least_byte = vm->layout->version >= 20;
    uint32_t number = 0;
    for (uint32_t index = 0, byte = UINT8_MAX; index < 5 && byte >= 192; index++) {
        byte = jd_memory_u8(&vm->memory, (*address)++);
        number += (byte - least_byte) << (6 * index);
    }
    return number;
}

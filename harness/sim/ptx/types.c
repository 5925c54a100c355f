#include "harness/sim/ptx/types.h"

static const Type TYPES[] = {
    {"b32", KIND_BITS, 32, FORMAT_NATIVE, false},       {"f32", KIND_FLOAT, 32, FORMAT_NATIVE, false},
    {"u32", KIND_UNSIGNED, 32, FORMAT_NATIVE, false},   {"s32", KIND_SIGNED, 32, FORMAT_NATIVE, false},
    {"b64", KIND_BITS, 64, FORMAT_NATIVE, false},       {"f64", KIND_FLOAT, 64, FORMAT_NATIVE, false},
    {"u64", KIND_UNSIGNED, 64, FORMAT_NATIVE, false},   {"s64", KIND_SIGNED, 64, FORMAT_NATIVE, false},
    {"b16", KIND_BITS, 16, FORMAT_NATIVE, false},       {"b8", KIND_BITS, 8, FORMAT_NATIVE, false},
    {"u16", KIND_UNSIGNED, 16, FORMAT_NATIVE, false},   {"s16", KIND_SIGNED, 16, FORMAT_NATIVE, false},
    {"u8", KIND_UNSIGNED, 8, FORMAT_NATIVE, false},     {"s8", KIND_SIGNED, 8, FORMAT_NATIVE, false},
    {"u16x2", KIND_UNSIGNED, 32, FORMAT_NATIVE, true},  {"s16x2", KIND_SIGNED, 32, FORMAT_NATIVE, true},
    {"f16", KIND_FLOAT, 16, FORMAT_F16, false},         {"f16x2", KIND_FLOAT, 32, FORMAT_F16, true},
    {"bf16", KIND_FLOAT, 16, FORMAT_BF16, false},       {"bf16x2", KIND_FLOAT, 32, FORMAT_BF16, true},
    {"e4m3x2", KIND_FLOAT, 16, FORMAT_E4M3, true},      {"e5m2x2", KIND_FLOAT, 16, FORMAT_E5M2, true},
    {"tf32", KIND_FLOAT, 32, FORMAT_TF32, false},       {"b128", KIND_BITS, 128, FORMAT_NATIVE, false},
    {"pred", KIND_PREDICATE, 32, FORMAT_NATIVE, false},
};

const Type *type_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (same_text(TYPES[i].name, name)) return &TYPES[i];
    return NULL;
}

u32 type_number(const Type *type) { return type - TYPES; }
const Type *type_numbered(u32 number) { return &TYPES[number]; }

u64 type_literal(const Type *type, Token literal) {
    if (type->kind == KIND_PREDICATE) return literal.bits != 0;
    if (literal.kind == TOKEN_F64 && type->bits == 32) return bits_of_f32((f32)f64_of_bits(literal.bits));
    if (literal.kind == TOKEN_F32 && type->bits == 64) return bits_of_f64(f32_of_bits(literal.bits));
    return literal.bits;
}

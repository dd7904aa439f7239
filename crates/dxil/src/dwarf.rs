//! The names that LLVM 3.7 has for DWARF's numbers.

/// A family's prefix, and its names in runs: the first number of a run, then the names that count up from it.
#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    prefix: &'static str,
    runs: &'static [(u64, &'static str)],
}

impl Family {
    fn entries(&self) -> impl Iterator<Item = (u64, &'static str)> {
        self.runs.iter().flat_map(|&(first, names)| (first..).zip(names.split(' ')))
    }

    /// Without the family's prefix.
    pub fn short_name(&self, number: u64) -> Option<&'static str> {
        self.entries().find(|entry| entry.0 == number).map(|entry| entry.1)
    }

    pub fn name(&self, number: u64) -> Option<String> {
        self.short_name(number).map(|name| [self.prefix, name].concat())
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        let name = name.strip_prefix(self.prefix)?;
        self.entries().find(|entry| entry.1 == name).map(|entry| entry.0)
    }
}

pub const TAGS: Family = Family {
    prefix: "DW_TAG_",
    runs: &[
        (0x01, "array_type class_type entry_point enumeration_type formal_parameter"),
        (0x08, "imported_declaration"),
        (0x0a, "label lexical_block"),
        (0x0d, "member"),
        (0x0f, "pointer_type reference_type compile_unit string_type structure_type"),
        (0x15, "subroutine_type typedef union_type unspecified_parameters variant common_block common_inclusion"),
        (0x1c, "inheritance inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt"),
        (0x23, "access_declaration base_type catch_block const_type constant enumerator file_type friend namelist"),
        (0x2c, "namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type"),
        (0x32, "try_block variant_part variable volatile_type dwarf_procedure restrict_type interface_type namespace"),
        (0x3a, "imported_module unspecified_type partial_unit imported_unit"),
        (0x3f, "condition shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange"),
        (0x46, "dynamic_type"),
        (0x100, "auto_variable arg_variable"),
        (0x4081, "MIPS_loop"),
        (0x4101, "format_label function_template class_template"),
        (0x4106, "GNU_template_template_param GNU_template_parameter_pack GNU_formal_parameter_pack"),
        (0x4200, "APPLE_property"),
    ],
};

pub const ENCODINGS: Family = Family {
    prefix: "DW_ATE_",
    runs: &[
        (0x01, "address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float"),
        (0x0a, "packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF"),
    ],
};

pub const LANGUAGES: Family = Family {
    prefix: "DW_LANG_",
    runs: &[
        (0x01, "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95"),
        (0x0f, "PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml"),
        (0x1c, "Rust C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08"),
        (0x8001, "Mips_Assembler"),
    ],
};

pub const VIRTUALITIES: Family = Family { prefix: "DW_VIRTUALITY_", runs: &[(0, "none virtual pure_virtual")] };

pub const DEREFERENCE: u64 = 0x06;
pub const PLUS: u64 = 0x22;
pub const BIT_PIECE: u64 = 0x9d;
pub const OPERATIONS: Family =
    Family { prefix: "DW_OP_", runs: &[(DEREFERENCE, "deref"), (PLUS, "plus"), (BIT_PIECE, "bit_piece")] };

/// The two lowest bits are one field, of access.
pub const ACCESS_MASK: u64 = 3;
#[rustfmt::skip]
pub const FLAGS: Family = Family {
    prefix: "DIFlag",
    runs: &[
        (1, "Private Protected Public FwdDecl"), (1 << 3, "AppleBlock"), (1 << 4, "BlockByrefStruct"), (1 << 5, "Virtual"),
        (1 << 6, "Artificial"), (1 << 7, "Explicit"), (1 << 8, "Prototyped"), (1 << 9, "ObjcClassComplete"),
        (1 << 10, "ObjectPointer"), (1 << 11, "Vector"), (1 << 12, "StaticMember"), (1 << 13, "LValueReference"),
        (1 << 14, "RValueReference"),
    ],
};

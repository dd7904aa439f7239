//! LLVM 3.7 bitcode, in and out.

mod read;
mod read_function;
mod read_metadata;
mod stream_reader;
mod stream_writer;
mod write;
mod write_function;

pub use read::read;
pub use write::write;

pub const MAGIC: &[u8] = b"BC\xc0\xde";

macro_rules! codes {
    ($($family:ident { $($name:ident = $code:literal),+ })+) => {$(
        mod $family {
            $(pub const $name: u32 = $code;)+
        }
    )+};
}

codes! {
    abbreviation { END_BLOCK = 0, ENTER_BLOCK = 1, DEFINE = 2, NONE = 3 }
    block {
        INFO = 0, MODULE = 8, ATTRIBUTES = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, SYMBOLS = 14,
        METADATA = 15, ATTACHMENTS = 16, TYPES = 17, USE_LISTS = 18
    }
    module_code { VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, VARIABLE = 7, FUNCTION = 8 }
    attribute_code { LIST = 2, GROUP = 3 }
    type_code {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, POINTER = 8, HALF = 10, ARRAY = 11,
        VECTOR = 12, METADATA = 16, STRUCT = 18, NAME = 19, IDENTIFIED = 20, FUNCTION = 21
    }
    constant_code {
        SET_TYPE = 1, NULL = 2, UNDEFINED = 3, INTEGER = 4, FLOAT = 6, AGGREGATE = 7, STRING = 8, TERMINATED_STRING = 9,
        BINARY = 10, CAST = 11, ELEMENT_POINTER = 12, SELECT = 13, COMPARE = 17, POINTER_IN_BOUNDS = 20, DATA = 22
    }
    symbol_code { VALUE = 1, BLOCK = 2 }
    use_list_code { BLOCK = 2 }
    metadata_code { TEXT = 1, VALUE = 2, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED = 10, ATTACHMENT = 11 }
    function_code {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RETURN = 10,
        BRANCH = 11, SWITCH = 12, UNREACHABLE = 15, PHI = 16, ALLOCATE = 19, LOAD = 20, EXTRACT_VALUE = 26,
        INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36,
        READ_MODIFY_WRITE = 38, ATOMIC_LOAD = 41, ELEMENT_POINTER = 43, STORE = 44, ATOMIC_STORE = 45,
        COMPARE_EXCHANGE = 46
    }
}

/// Says that a variable, an allocation or a call names its type itself rather than through a pointer.
const EXPLICIT_VARIABLE_TYPE: u64 = 1 << 1;
const EXPLICIT_ALLOCATED_TYPE: u64 = 1 << 6;
const EXPLICIT_CALL_TYPE: u64 = 1 << 15;

/// The kinds of attachment that every reader numbers first.
#[rustfmt::skip]
pub(crate) const FIXED_ATTACHMENTS: [&str; 14] = [
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias", "nontemporal",
    "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null",
];

/// Integers and a phi's operands have their magnitude above their sign.
fn fold_sign(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

fn unfold_sign(folded: u64) -> i64 {
    match folded {
        1 => i64::MIN,
        _ if folded & 1 == 0 => (folded >> 1) as i64,
        _ => -((folded >> 1) as i64),
    }
}

fn encode_alignment(bytes: u32) -> u64 {
    bytes.checked_ilog2().map_or(0, |power| u64::from(power) + 1)
}

//! Tables of a flatbuffer, read by the numbers of their fields. planus checks every offset and length as it is
//! followed.

use std::cell::Cell;

use planus::errors::ErrorKind;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorRead, table_reader};

use crate::base::error::{Error, Result, bail};
use crate::graph::check_node_count;

/// What each table costs from the memory budget, for the struct that it is read into.
const TABLE_BYTES: usize = 256;

/// How many more bytes may be allocated while reading a file. Any number of tables can share one list, and a sparse
/// tensor can have any size, so a small file could otherwise exhaust the memory.
pub(super) struct MemoryBudget(Cell<u64>);

impl MemoryBudget {
    const FILE_SIZE_FACTOR: u64 = 16;
    const MIN_MIB: u64 = 256;

    pub fn for_file(bytes: &[u8]) -> Self {
        Self(Cell::new((bytes.len() as u64 * Self::FILE_SIZE_FACTOR).max(Self::MIN_MIB << 20)))
    }

    pub fn charge(&self, bytes: u64) -> Result<()> {
        let Some(left) = self.0.get().checked_sub(bytes) else {
            let (times, least) = (Self::FILE_SIZE_FACTOR, Self::MIN_MIB);
            bail!(TooLarge, "its lists and weights unpack past the limit of {times} times the file, or {least} MiB");
        };
        self.0.set(left);
        Ok(())
    }
}

pub(super) fn damaged() -> Error {
    Error::InvalidModel("the TensorFlow Lite file is truncated or damaged".into())
}

/// An absent table reads as one whose fields are all absent.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    fields: Option<table_reader::Table<'a>>,
    budget: &'a MemoryBudget,
}

/// The position of an offset that points to a table or to a list of tables.
struct Link<'a>(SliceWithStartOffset<'a>, usize);

impl<'a> TableRead<'a> for Link<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        Ok(Self(buffer, offset))
    }
}

impl<'a> Table<'a> {
    pub fn root(buffer: &'a [u8], budget: &'a MemoryBudget) -> Result<Self> {
        Self::follow(Link(SliceWithStartOffset { buffer, offset_from_start: 0 }, 0), budget)
    }

    fn follow(Link(buffer, offset): Link<'a>, budget: &'a MemoryBudget) -> Result<Self> {
        budget.charge(TABLE_BYTES as u64)?;
        let fields = table_reader::Table::from_buffer(buffer, offset).map_err(|_| damaged())?;
        Ok(Self { fields: Some(fields), budget })
    }

    pub fn is_present(&self) -> bool {
        self.fields.is_some()
    }

    pub fn optional<T: TableRead<'a>>(&self, field: usize) -> Result<Option<T>> {
        self.fields.map_or(Ok(None), |fields| fields.access(field, "", "").map_err(|_| damaged()))
    }

    /// A number, a flag or some bytes, whose default is zero or empty.
    pub fn get<T: TableRead<'a> + Default>(&self, field: usize) -> Result<T> {
        Ok(self.optional(field)?.unwrap_or_default())
    }

    pub fn text(&self, field: usize) -> Result<String> {
        let bytes: &[u8] = self.get(field)?;
        self.budget.charge(bytes.len() as u64)?;
        Ok(String::from_utf8_lossy(bytes).into())
    }

    /// A list of numbers that the file holds as `T`.
    pub fn list<T: VectorRead<'a>, Wide: From<T>>(&self, field: usize) -> Result<Vec<Wide>> {
        let Some(list) = self.optional::<Vector<T>>(field)? else { return Ok(Vec::new()) };
        self.budget.charge(list.len() as u64 * size_of::<Wide>() as u64)?;
        Ok(list.iter().map(Wide::from).collect())
    }

    pub fn byte_list(&self, field: usize) -> Result<Vec<i64>> {
        let bytes: &[u8] = self.get(field)?;
        self.budget.charge(8 * bytes.len() as u64)?;
        Ok(bytes.iter().map(|&byte| byte.into()).collect())
    }

    pub fn ints(&self, field: usize) -> Result<Vec<i64>> {
        self.list::<i32, i64>(field)
    }

    pub fn table(&self, field: usize) -> Result<Self> {
        let absent = Self { fields: None, ..*self };
        self.optional(field)?.map_or(Ok(absent), |link| Self::follow(link, self.budget))
    }

    /// What `read` makes of each table in a list. `what` names them in the plural.
    pub fn tables<T>(&self, field: usize, what: &str, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        let (Some(Link(buffer, offset)), Some(list)) = (self.optional(field)?, self.optional::<Vector<u32>>(field)?)
        else {
            return Ok(Vec::new());
        };
        check_node_count(list.len(), what)?;
        // The list has been checked, and begins with its length.
        let first = offset + self.get::<u32>(field)? as usize + 4;
        (0..list.len()).map(|index| read(Self::follow(Link(buffer, first + 4 * index), self.budget)?)).collect()
    }
}

//! Where a launch's memory lies.

use lanesmith_diag::Diagnostic;

/// How far a kernel's pointers reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressWidth {
    Bits32,
    #[default]
    Bits64,
}

/// Global memory that the front end supplies: code, constants, arguments, variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// For messages, such as "the kernel's arguments".
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
    /// How many bytes of zero follow those, if it is writable. They cost nothing unless the kernel uses them.
    pub zeros: usize,
    /// Loads from a segment that is not writable are folded when their address is known.
    pub writable: bool,
}

impl Segment {
    pub fn new(name: impl Into<String>, address: u64, bytes: Vec<u8>, writable: bool) -> Self {
        Self { name: name.into(), address, bytes, zeros: 0, writable }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.bytes.len() + if self.writable { self.zeros } else { 0 }
    }
}

/// Where the caller's buffer for an argument lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferSlot {
    /// An index into [`Launch::args`](crate::Launch::args).
    pub argument: usize,
    pub address: u64,
}

/// All the memory of a launch. Shared and private memory are not cleared between work-groups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub buffers: Vec<BufferSlot>,
    pub segments: Vec<Segment>,
    /// The size of each work-group's shared memory.
    pub shared_bytes: u32,
    /// The size of each work-item's private memory. Only the part in use is allocated, so it may be generous.
    pub private_bytes: u32,
    /// The generic address of shared memory.
    pub shared_window: Option<u64>,
    /// The generic address of private memory.
    pub private_window: Option<u64>,
    /// The global address of the whole wave's private memory, interleaved: byte `b` of lane `l` lies at
    /// `(b / 4 * lanes + l) * 4 + b % 4`.
    pub scratch_window: Option<u64>,
    width: AddressWidth,
    end: u64,
}

impl Layout {
    pub fn new(width: AddressWidth) -> Self {
        Self { width, ..Self::default() }
    }

    /// Finds an address for `bytes` bytes, with unmapped space on both sides so that an overrun is caught.
    ///
    /// 64-bit addresses are multiples of 4 GiB, which keeps the high word of most address arithmetic constant.
    ///
    /// # Errors
    /// If the kernel's pointers do not reach that far.
    pub fn reserve(&mut self, bytes: u64) -> Result<u64, Diagnostic> {
        let (gap, bits) = match self.width {
            AddressWidth::Bits32 => (1 << 20, 32),
            AddressWidth::Bits64 => (1 << 32, 47),
        };
        let address = (self.end + gap).next_multiple_of(gap);
        self.end = address.checked_add(bytes).filter(|&end| end <= 1 << bits).ok_or_else(|| {
            Diagnostic::error(format!("the buffers do not fit in the kernel's {bits}-bit address space"))
        })?;
        Ok(address)
    }

    /// Places the buffer of an argument, and gives its address.
    ///
    /// # Errors
    /// As [`reserve`](Self::reserve).
    pub fn add_buffer(&mut self, argument: usize, bytes: u64) -> Result<u64, Diagnostic> {
        let address = self.reserve(bytes)?;
        self.buffers.push(BufferSlot { argument, address });
        Ok(address)
    }

    /// Places a segment, and gives its address. If the contents depend on the address, reserve first and push it.
    ///
    /// # Errors
    /// As [`reserve`](Self::reserve).
    pub fn add_segment(&mut self, name: impl Into<String>, bytes: Vec<u8>, writable: bool) -> Result<u64, Diagnostic> {
        let address = self.reserve(bytes.len() as u64)?;
        self.segments.push(Segment::new(name, address, bytes, writable));
        Ok(address)
    }
}

//! Validates a module, and finds what it will hold outside V8's heap.

use wasmparser::{
    ExternalKind, FuncValidatorAllocations, MemoryType, Parser, Payload, TableType, TypeRef, ValidPayload,
    Validator, WasmFeatures,
};

use super::Refusal;
use super::code::{self, Growth};
use crate::Budget;

/// Only those that are known to take memory in no other way than is counted here.
pub(super) const FEATURES: WasmFeatures = WasmFeatures::WASM3.union(WasmFeatures::LEGACY_EXCEPTIONS);

/// Each has mappings of its own, and a process may have only so many.
const MODULE_BYTES: u64 = 128 << 10;
const INSTANCE_BYTES: u64 = 4 << 10;

/// What one byte that declares a type, a function or the like grows to: once decoded, and in each instance.
const DECODED_GROWTH: u64 = 48;
const INSTANCE_GROWTH: u64 = 16;

/// A memory or a table. Its sizes are in pages or entries.
pub(super) struct Store {
    pub(super) is_table: bool,
    /// Whether its addresses have 64 bits.
    pub(super) is_wide: bool,
    pub(super) initial: u64,
    pub(super) maximum: Option<u64>,
    pub(super) import: Option<[String; 2]>,
    pub(super) export: Option<String>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) stores: Vec<Store>,
    /// The place in `stores` of each memory, and of each table.
    pub(super) memories: Vec<usize>,
    pub(super) tables: Vec<usize>,
    pub(super) type_count: u32,
    pub(super) start: Option<u32>,
    /// In the order of the code.
    pub(super) growths: Vec<Growth>,
    declaration_bytes: u64,
    kept_bytes: u64,
    /// For the function that takes most. V8 compiles each when it likes, on any thread.
    compiler_bytes: u64,
}

impl Survey {
    pub(super) fn of(bytes: &[u8], budget: &dyn Budget) -> Result<Self, Refusal> {
        let mut survey = Self { kept_bytes: bytes.len() as u64, ..Self::default() };
        let mut validator = Validator::new_with_features(FEATURES);
        let mut allocations = FuncValidatorAllocations::default();
        let mut allowance = Allowance { budget, reservations: Vec::new(), bytes: 0 };
        let mut parser = Parser::new(0);
        parser.set_features(FEATURES);
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            survey.declaration_bytes += declaration_bytes(&payload);
            allowance.cover(survey.module_bytes())?;
            match validator.payload(&payload)? {
                ValidPayload::Func(function, body) => {
                    let mut function = function.into_validator(allocations);
                    let before = survey.module_bytes() - survey.compiler_bytes;
                    let cost = code::survey(&mut function, &body, &mut survey.growths, |cost| {
                        allowance.cover(before + cost.code_bytes + cost.compiler_bytes)
                    })?;
                    survey.kept_bytes += cost.code_bytes;
                    survey.compiler_bytes = survey.compiler_bytes.max(cost.compiler_bytes);
                    allocations = function.into_allocations();
                }
                ValidPayload::End(types) => survey.type_count = types.as_ref().core_type_count_in_module(),
                ValidPayload::Ok | ValidPayload::Parser(_) => survey.note(payload)?,
            }
        }
        Ok(survey)
    }

    /// An estimate.
    pub(super) fn module_bytes(&self) -> u64 {
        MODULE_BYTES + self.declaration_bytes * DECODED_GROWTH + self.kept_bytes + self.compiler_bytes
    }

    /// An estimate, which leaves out its stores.
    pub(super) fn instance_bytes(&self) -> u64 {
        INSTANCE_BYTES + self.declaration_bytes * INSTANCE_GROWTH
    }

    /// For a section that is valid.
    fn note(&mut self, payload: Payload<'_>) -> Result<(), Refusal> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let names = || Some([import.module.into(), import.name.into()]);
                    match import.ty {
                        TypeRef::Memory(memory) => self.add_memory(memory, names()),
                        TypeRef::Table(table) => self.add_table(table, names()),
                        _ => {}
                    }
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.add_memory(memory?, None);
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.add_table(table?.ty, None);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    let places = match export.kind {
                        ExternalKind::Memory => &self.memories,
                        ExternalKind::Table => &self.tables,
                        _ => continue,
                    };
                    self.stores[places[export.index as usize]].export = Some(export.name.into());
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            _ => {}
        }
        Ok(())
    }

    fn add_memory(&mut self, memory: MemoryType, import: Option<[String; 2]>) {
        let MemoryType { memory64: is_wide, initial, maximum, .. } = memory;
        self.memories.push(self.stores.len());
        self.stores.push(Store { is_table: false, is_wide, initial, maximum, import, export: None });
    }

    fn add_table(&mut self, table: TableType, import: Option<[String; 2]>) {
        let TableType { table64: is_wide, initial, maximum, .. } = table;
        self.tables.push(self.stores.len());
        self.stores.push(Store { is_table: true, is_wide, initial, maximum, import, export: None });
    }
}

fn declaration_bytes(payload: &Payload<'_>) -> u64 {
    match payload {
        Payload::CodeSectionStart { count, .. } => (*count).into(),
        Payload::DataSection(segments) => segments.count().into(),
        Payload::CustomSection(_) => 1,
        _ => payload.as_section().map_or(0, |(_, range)| range.end - range.start),
    }
}

/// Holds as much memory as the estimate has come to, so that a module too large is refused as soon as that shows.
struct Allowance<'a> {
    budget: &'a dyn Budget,
    reservations: Vec<crate::Reservation>,
    bytes: u64,
}

impl Allowance<'_> {
    fn cover(&mut self, bytes: u64) -> Result<(), Refusal> {
        const STEP_BYTES: u64 = 64 << 10;
        self.budget.checkpoint()?;
        if bytes > self.bytes {
            let more = (bytes - self.bytes).max(STEP_BYTES);
            self.reservations.push(self.budget.reserve(usize::try_from(more).unwrap_or(usize::MAX))?);
            self.bytes += more;
        }
        Ok(())
    }
}

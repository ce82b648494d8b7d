//! Makes a module ask before it grows a memory or a table, which would otherwise run no code of ours.
//!
//! The amount first passes through a function that charges for it, or else turns it into one that must fail.
//! That function is in a table added after the module's own, so no index changes, and the module, having been
//! validated without the table, cannot name it. The start function is exported, to be called once it is filled.

use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, Encode, EntityType, ExportKind, ImportSection,
    InstructionSink, Module, RawSection, RefType, SectionId, TableType, TypeSection, ValType,
};
use wasmparser::{BinaryReader, CodeSectionReader, Parser, Payload};

use super::Refusal;
use super::survey::{FEATURES, Survey};

/// `web/webassembly/modules.ts` knows these names too.
const TABLE_EXPORT: &str = "\0table";
const START_EXPORT: &str = "\0start";

/// The table has a function for each, which takes the amount and the store's place, and gives an amount.
const AMOUNTS: [(&str, ValType); 2] = [("narrow", ValType::I32), ("wide", ValType::I64)];

const TABLE: TableType =
    TableType { element_type: RefType::FUNCREF, table64: false, minimum: 2, maximum: Some(2), shared: false };

const FUNCTION_TYPE: u8 = 0x60;

/// Those that must come after the tables, in their order.
const AFTER_TABLES: [SectionId; 8] = [
    SectionId::Memory,
    SectionId::Tag,
    SectionId::Global,
    SectionId::Export,
    SectionId::Start,
    SectionId::Element,
    SectionId::DataCount,
    SectionId::Code,
];

/// Entries for the end of a section, which the module may lack.
struct Addition {
    section: SectionId,
    goes_before: &'static [SectionId],
    count: u32,
    entries: Vec<u8>,
}

pub(super) fn asking_first(bytes: &[u8], survey: &Survey) -> Result<Vec<u8>, Refusal> {
    let mut additions = additions(survey).into_iter().peekable();
    let mut module = Module::new();
    let mut parser = Parser::new(0);
    parser.set_features(FEATURES);
    for payload in parser.parse_all(bytes) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let data = &bytes[place(range.start)..place(range.end)];
        while let Some(lacking) = additions.next_if(|next| next.goes_before.iter().any(|&it| it as u8 == id))
        {
            lacking.write(&[0], &mut module)?;
        }
        if let Some(addition) = additions.next_if(|next| next.section as u8 == id) {
            addition.write(data, &mut module)?;
        } else if matches!(payload, Payload::CodeSectionStart { .. }) {
            module.section(&code(
                bytes,
                CodeSectionReader::new(BinaryReader::new(data, range.start))?,
                survey,
            )?);
        } else if !matches!(payload, Payload::StartSection { .. }) {
            module.section(&RawSection { id, data });
        }
    }
    Ok(module.finish())
}

/// A table can hold only WebAssembly's own functions. This module fills one with the two that it imports.
pub(super) fn relay() -> Vec<u8> {
    let (mut types, mut imports, mut elements) =
        (TypeSection::new(), ImportSection::new(), ElementSection::new());
    for (name, amount) in AMOUNTS {
        imports.import("to", name, EntityType::Function(types.len()));
        types.ty().function([amount, ValType::I32], [amount]);
    }
    imports.import("to", "table", TABLE);
    elements.active(None, &ConstExpr::i32_const(0), Elements::Functions([0, 1].as_slice().into()));
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&elements);
    module.finish()
}

fn additions(survey: &Survey) -> [Addition; 3] {
    let (mut types, mut tables, mut exports) = (Vec::new(), Vec::new(), Vec::new());
    for (_, amount) in AMOUNTS {
        types.push(FUNCTION_TYPE);
        [amount, ValType::I32].encode(&mut types);
        [amount].encode(&mut types);
    }
    TABLE.encode(&mut tables);
    let start = survey.start.map(|index| (START_EXPORT, ExportKind::Func, index));
    for (name, kind, index) in
        [(TABLE_EXPORT, ExportKind::Table, table_index(survey))].into_iter().chain(start)
    {
        name.encode(&mut exports);
        kind.encode(&mut exports);
        index.encode(&mut exports);
    }
    let export_count = 1 + u32::from(start.is_some());
    [
        // A module with code has types.
        Addition { section: SectionId::Type, goes_before: &[], count: 2, entries: types },
        Addition { section: SectionId::Table, goes_before: &AFTER_TABLES, count: 1, entries: tables },
        Addition {
            section: SectionId::Export,
            goes_before: &AFTER_TABLES[4..],
            count: export_count,
            entries: exports,
        },
    ]
}

impl Addition {
    fn write(&self, section: &[u8], module: &mut Module) -> Result<(), Refusal> {
        let mut reader = BinaryReader::new(section, 0);
        let mut data = Vec::new();
        (reader.read_var_u32()? + self.count).encode(&mut data);
        data.extend(reader.read_bytes(reader.bytes_remaining())?);
        data.extend(&self.entries);
        module.section(&RawSection { id: self.section as u8, data: &data });
        Ok(())
    }
}

fn code(bytes: &[u8], bodies: CodeSectionReader<'_>, survey: &Survey) -> Result<CodeSection, Refusal> {
    let mut section = CodeSection::new();
    let mut growths = survey.growths.iter().peekable();
    for body in bodies {
        let mut rest = body?.range();
        let mut written = Vec::new();
        while let Some(growth) = growths.next_if(|growth| growth.offset < rest.end) {
            written.extend(&bytes[place(rest.start)..place(growth.offset)]);
            rest.start = growth.offset;
            let store =
                if growth.is_table { &survey.tables } else { &survey.memories }[growth.index as usize];
            let is_wide = survey.stores[store].is_wide;
            InstructionSink::new(&mut written)
                .i32_const(i32::try_from(store).unwrap_or(i32::MAX))
                .i32_const(is_wide.into())
                .call_indirect(table_index(survey), survey.type_count + u32::from(is_wide));
        }
        written.extend(&bytes[place(rest.start)..place(rest.end)]);
        section.raw(&written);
    }
    Ok(section)
}

fn table_index(survey: &Survey) -> u32 {
    u32::try_from(survey.tables.len()).unwrap_or(u32::MAX)
}

fn place(offset: u64) -> usize {
    usize::try_from(offset).unwrap_or(usize::MAX)
}

//! An object's functions as capstone reads them, which is independent of mcc's own idea of the instructions.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use capstone::Capstone;
use capstone::arch::{BuildsCapstone, arm64::ArchMode};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolKind};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// Lists every function, with offsets from its start and with its relocations as comments.
pub fn disassemble(object: &[u8]) -> Result<String> {
    let capstone = Capstone::new().arm64().mode(ArchMode::Arm).build()?;
    let file = Elf::parse(object)?;
    let mut functions: Vec<_> = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    functions.sort_by_key(|symbol| (symbol.section_index().map(|index| index.0), symbol.address()));
    let mut listing = String::new();
    for function in functions {
        let Some(index) = function.section_index() else { continue };
        let section = file.section_by_index(index)?;
        let relocations: BTreeMap<_, _> = section.relocations().collect();
        let code = &section.data()?[function.address() as usize..][..function.size() as usize];
        writeln!(listing, "{}:", function.name()?)?;
        for (offset, word) in (0..).step_by(4).zip(code.as_chunks::<4>().0) {
            let text = match capstone.disasm_all(word, offset)?.first() {
                Some(inst) => format!("{} {}", inst.mnemonic().unwrap_or(""), inst.op_str().unwrap_or("")),
                None => format!(".inst {:#010x}", u32::from_le_bytes(*word)),
            };
            write!(listing, "{offset:5x}: {}", text.trim_end())?;
            if let Some(relocation) = relocations.get(&(function.address() + offset)) {
                write!(listing, "  // {}", describe(&file, relocation)?)?;
            }
            listing.push('\n');
        }
    }
    Ok(listing)
}

fn describe(file: &Elf<'_>, relocation: &object::Relocation) -> Result<String> {
    let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) = (relocation.target(), relocation.flags())
    else {
        anyhow::bail!("a relocation has no symbol");
    };
    let symbol = file.symbol_by_index(index)?;
    let name = match (symbol.kind(), symbol.section_index()) {
        (SymbolKind::Section, Some(section)) => file.section_by_index(section)?.name()?,
        _ => symbol.name()?,
    };
    let kind = object::elf::machine_names(object::elf::EM_AARCH64).r.name(r_type).unwrap_or("?");
    let addend = if relocation.addend() == 0 { String::new() } else { format!("{:+}", relocation.addend()) };
    Ok(format!("{} {name}{addend}", kind.trim_start_matches("R_AARCH64_")))
}

//! The string of `target datalayout`.

use crate::{Align, DataLayout, PointerLayout, limits};

impl DataLayout {
    /// The layout that a string describes, if it is well formed.
    pub fn parse(text: &[u8]) -> Option<DataLayout> {
        if text.is_empty() {
            return Some(DataLayout::default());
        }
        // What the language assumes where the string is silent.
        let ints = [(8, 0), (16, 1), (32, 2), (64, 2)].map(|(bits, log2)| (bits, Align::from_log2(log2))).into();
        let mut layout = DataLayout { ints, native_ints: Vec::new(), ..DataLayout::default() };
        layout.pointers.truncate(1);
        str::from_utf8(text).ok()?.split('-').try_for_each(|specification| layout.apply(specification))?;
        Some(layout)
    }

    fn apply(&mut self, specification: &str) -> Option<()> {
        let (name, fields) = specification
            .split_at(specification.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(specification.len()));
        if name == "m" {
            return Some(());
        }
        let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse().ok() };
        let numbers: Vec<u32> = fields.split(':').map(number).collect::<Option<_>>()?;
        match (name, &numbers[..]) {
            ("e" | "E", _) => self.big_endian = name == "E",
            ("i", &[bits, align, ..]) => set(&mut self.ints, bits, alignment(align)?),
            ("f", &[bits, align, ..]) => set(&mut self.floats, bits, alignment(align)?),
            ("v", &[bits, align, ..]) => set(&mut self.vectors, bits, alignment(align)?),
            (
                "p" | "pu" | "pe" | "pue" | "peu",
                &[address_space, bits @ 1..=limits::INT_BITS, align, ref rest @ ..],
            ) => {
                let index_bits =
                    Some(rest.get(1).copied().unwrap_or(bits)).filter(|index| (1..=bits.min(64)).contains(index))?;
                self.pointers.retain(|pointer| pointer.address_space != address_space);
                self.pointers.push(PointerLayout { address_space, bits, index_bits, align: alignment(align)? });
                self.pointers.sort_by_key(|pointer| pointer.address_space);
            }
            ("n", _) => self.native_ints = numbers,
            ("ni", [_, spaces @ ..]) => self.non_integral = spaces.into(),
            ("P", &[space @ 0..=limits::ADDRESS_SPACE]) => self.program_address_space = space,
            ("a" | "s" | "S" | "A" | "G" | "Fi" | "Fn", _) => {}
            _ => return None,
        }
        Some(())
    }
}

fn alignment(bits: u32) -> Option<Align> {
    bits.is_multiple_of(8).then(|| Align::new((bits / 8).into()))?
}

fn set(table: &mut Vec<(u32, Align)>, bits: u32, align: Align) {
    match table.binary_search_by_key(&bits, |entry| entry.0) {
        Ok(index) => table[index].1 = align,
        Err(index) => table.insert(index, (bits, align)),
    }
}

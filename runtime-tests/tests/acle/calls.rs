//! A C function for each prototype, which calls it on what lies in memory.

use crate::headers::Prototype;

/// The bytes between two arguments in memory: four vectors of the greatest length.
const SLOT: usize = 1024;

/// The headers do not say which immediates a function takes. These are tried in turn until clang accepts one: a value
/// for the last immediate, and one for the others.
const IMMEDIATES: [(u32, u32); 5] = [(3, 1), (1, 1), (0, 0), (90, 1), (90, 0)];

/// The number of ways to write a call. The first has no immediates but those that it must have.
pub const VARIANTS: usize = 1 + IMMEDIATES.len();

impl Prototype {
    /// The body of a function of `in` and `out`, on one line.
    pub fn body(&self, variant: usize) -> String {
        let arguments: Vec<String> = (0..self.parameters.len()).map(|index| self.argument(index, variant)).collect();
        let store = if self.result == "void" { String::new() } else { format!("*({} *)out = ", self.result) };
        let prepare = if self.name.contains("ff") || self.name.contains("ldnf") { "svsetffr(); " } else { "" };
        let prepare = if self.name.starts_with("sv") { prepare } else { "" };
        let Prototype { name, .. } = self;
        format!("{{ {prepare}{store}{name}({}); }}\n", arguments.join(", "))
    }

    fn argument(&self, index: usize, variant: usize) -> String {
        let (name, ty) = (&self.name, self.parameters[index].as_str());
        let may_be_immediate = |ty: &String| {
            ty.is_empty() || name.starts_with("sv") && ty == "uint64_t" || name.starts_with("svextq") && ty == "int32_t"
        };
        let touches_memory = ["vld", "vst", "svld", "svst", "svprf"].iter().any(|start| name.starts_with(start));
        let from = |place: &str| format!("*({ty} *)(in + {place})");
        let width = if ty.contains("32") { 32 } else { 64 };
        match ty {
            _ if ty.contains('*') || index == 0 && ty.is_empty() && touches_memory => "(void *)(in + MIDDLE)".into(),
            // The inactive lanes of such a function are unspecified.
            "svbool_t" if name.ends_with("_x") => "svptrue_b8()".into(),
            "svbool_t" if name.starts_with("svwrffr") => "svptrue_pat_b8(SV_VL3)".into(),
            "enum svpattern" => "SV_MUL3".into(),
            "enum svprfop" => "SV_PSTL2STRM".into(),
            _ if touches_memory && index == 1 && name.contains("base") => from(&format!("BASES{width}")),
            _ if touches_memory
                && index == 2
                && (name.contains("offset") || name.contains("index"))
                && ty.starts_with("sv") =>
            {
                from(&format!("OFFSETS{width}"))
            }
            // Alternate between an offset that fits an immediate and one that is not known.
            "int64_t" if touches_memory => {
                if name.len() % 2 == 0 {
                    "2".into()
                } else {
                    from("OFFSETS64")
                }
            }
            "uint64_t" if name.starts_with("svset") => "1".into(),
            _ if ty.is_empty() || variant > 0 && self.parameters[index..].iter().all(may_be_immediate) => {
                let (last, other) = IMMEDIATES[variant.max(1) - 1];
                if index + 1 == self.parameters.len() { last } else { other }.to_string()
            }
            _ => from(&(index * SLOT).to_string()),
        }
    }
}

//! The names of the passes and of the pipelines.

use std::fmt;
use std::str::FromStr;

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident = $($name:literal)|+,)*) => {
        /// A transformation of one function.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Pass {
            $($(#[$doc])* $variant,)*
        }

        impl Pass {
            /// Every name, with its pass. The first name of a pass is its own; LLVM knows a like pass by the others.
            pub const NAMES: &[(&str, Pass)] = &[$($(($name, Pass::$variant),)+)*];
        }
    };
}

passes! {
    /// Turns allocas into values.
    Sroa = "sroa" | "mem2reg",
    /// Folds constants and applies algebraic identities.
    InstCombine = "instcombine",
    /// Folds branches, merges and removes blocks, and forms selects and switches.
    SimplifyCfg = "simplifycfg",
    /// The part of that which keeps each condition a branch of its own.
    EarlySimplifyCfg = "early-simplifycfg",
    /// Removes repeated computations and loads.
    Gvn = "gvn" | "early-cse",
    /// Uses the ranges of values to remove checks and to thread jumps.
    CorrelatedPropagation = "correlated-propagation" | "jump-threading",
    /// Removes stores that nothing reads.
    Dse = "dse",
    /// Removes copies through temporaries.
    MemcpyOpt = "memcpyopt",
    /// Marks tail calls, and turns tail recursion into loops.
    TailCallElim = "tailcallelim",
    /// Moves values to the paths that need them.
    Sink = "sink",
    /// Gives `llvm.is.constant` and `llvm.objectsize` their final answers.
    LowerConstantIntrinsics = "lower-constant-intrinsics",
    /// Replaces calls by their callees. It only has an effect within `default<...>`.
    Inline = "inline",
    /// Moves the test of a loop from its top to its bottom.
    LoopRotate = "loop-rotate",
    /// Moves work out of loops.
    Licm = "licm",
    /// Widens induction variables.
    IndVars = "indvars",
    /// Turns loops into `memset`, `memcpy` and `memmove`.
    LoopIdiom = "loop-idiom",
    /// Removes loops without effects.
    LoopDeletion = "loop-deletion",
    /// Unrolls loops with a small constant trip count completely.
    LoopUnroll = "loop-unroll-full",
    /// Moves invariant branches out of loops.
    LoopUnswitch = "loop-unswitch" | "simple-loop-unswitch",
    /// Runs several iterations of a loop at once.
    LoopVectorize = "loop-vectorize",
    /// Merges adjacent stores, and what they store, into vector code.
    SlpVectorizer = "slp-vectorizer",
    /// Simplifies shuffles and work on single lanes.
    VectorCombine = "vector-combine",
    /// Turns arithmetic on real and imaginary parts into complex instructions.
    ComplexDeinterleaving = "complex-deinterleaving",
    /// Chooses the induction variables of loops.
    LoopReduce = "loop-reduce",
    /// Changes nothing: for checking the input alone.
    Verify = "verify",
}

impl Pass {
    /// What `-passes` calls it.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|entry| entry.1 == self).expect("every pass has a name").0
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Pass, String> {
        Self::NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(|| {
            let names: Vec<&str> = Self::NAMES.iter().map(|entry| entry.0).collect();
            format!("unknown pass '{name}'; the passes are {}", names.join(", "))
        })
    }
}

/// The goal of a full pipeline, as clang's option of the same name states it.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Level {
    /// Fast code, without unrolling, unswitching or vectorization.
    O1,
    /// Fast code.
    #[default]
    O2,
    /// As `O2`, with more growth allowed.
    O3,
    /// Code that is both small and fast.
    Os,
    /// The smallest code.
    Oz,
}

/// Which passes run.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub enum Pipeline {
    /// Those of plain `-O2`, for input that has been optimized: promoting allocas, and what LLVM leaves to its back end.
    #[default]
    CodeGeneration,
    /// `default<...>`: the whole optimizer, over the whole module.
    Full(Level),
    /// Exactly these, in this order.
    Passes(Vec<Pass>),
}

impl FromStr for Pipeline {
    type Err = String;

    /// Parses the value of `-passes`.
    fn from_str(text: &str) -> Result<Pipeline, String> {
        let Some(level) = text.trim().strip_prefix("default<") else {
            let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
            return names.map(str::parse).collect::<Result<_, _>>().map(Pipeline::Passes);
        };
        Ok(Pipeline::Full(match level {
            "O1>" => Level::O1,
            "O2>" => Level::O2,
            "O3>" => Level::O3,
            "Os>" => Level::Os,
            "Oz>" => Level::Oz,
            _ => {
                return Err(format!(
                    "invalid pipeline '{text}'; `default<...>` takes O1, O2, O3, Os or Oz, and stands alone"
                ));
            }
        }))
    }
}

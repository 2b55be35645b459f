//! Immediates that choose among variants of an instruction.

/// Declares enums whose variants each have a spelling, for dumps and error messages.
macro_rules! spelled {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const fn spelling(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.spelling())
            }
        }

        impl crate::table::Immediate for $name {
            fn show(&self, _: &crate::Function) -> String {
                self.spelling().to_owned()
            }
        }
    )*};
}

spelled! {
    /// An operator that also has an assigning form. `-$x` is `$x * -1`, as in PHP.
    BinaryOp {
        Add = "+",
        Sub = "-",
        Mul = "*",
        Div = "/",
        Mod = "%",
        Pow = "**",
        Concat = ".",
        BitAnd = "&",
        BitOr = "|",
        BitXor = "^",
        Shl = "<<",
        Shr = ">>",
    }

    /// A comparison. `$a > $b` means `$b < $a`, but evaluates `$a` first.
    CompareOp {
        Equal = "==",
        NotEqual = "!=",
        Identical = "===",
        NotIdentical = "!==",
        Less = "<",
        LessOrEqual = "<=",
        Greater = ">",
        GreaterOrEqual = ">=",
        Spaceship = "<=>",
    }

    StepOp {
        PreInc = "++x",
        PreDec = "--x",
        PostInc = "x++",
        PostDec = "x--",
    }

    CastKind {
        Bool = "bool",
        Int = "int",
        Float = "float",
        Str = "string",
        Array = "array",
        Object = "object",
    }

    /// How the last step of a member chain reads.
    ReadMode {
        Read = "read",
        /// For `??`: what is missing is null, without a warning.
        Quiet = "quiet",
        /// For `list()`: a base that is neither an array nor an object gives null.
        List = "list",
    }

    /// What a member chain will do with the member that a `Dim` reaches.
    DimMode {
        Read = "read",
        /// For `isset`, `empty` and `??`.
        Quiet = "quiet",
        /// For `=` and references: makes what is missing.
        Write = "write",
        /// For `+=` and `++`: warns of what is missing, then makes it.
        Modify = "modify",
        /// For `unset`: makes nothing.
        Unset = "unset",
    }

    /// What the caller does with a call's result.
    CallResult {
        /// Pushes it as a value.
        Value = "value",
        /// Pushes the reference if the callee returns one, and the value otherwise.
        Ref = "ref",
        /// Pushes nothing.
        Unused = "unused",
        /// Pushes nothing. If the constructor throws, its object is never destructed.
        Constructed = "constructed",
    }

    IncludeKind {
        Include = "include",
        IncludeOnce = "include_once",
        Require = "require",
        RequireOnce = "require_once",
        Eval = "eval",
    }

    HookKind {
        Get = "get",
        Set = "set",
    }

    HandlerKind {
        /// Entered with the exception pushed.
        Catch = "catch",
        /// Likewise, but also entered, with null pushed, when a suspended generator is destroyed.
        Finally = "finally",
    }

    Visibility {
        Public = "public",
        Protected = "protected",
        Private = "private",
    }
}

impl StepOp {
    pub const fn is_increment(self) -> bool {
        matches!(self, Self::PreInc | Self::PostInc)
    }

    pub const fn is_postfix(self) -> bool {
        matches!(self, Self::PostInc | Self::PostDec)
    }
}

impl DimMode {
    pub const fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Quiet)
    }
}

impl CallResult {
    pub const fn is_pushed(self) -> bool {
        matches!(self, Self::Value | Self::Ref)
    }
}

impl IncludeKind {
    pub fn is_once(self) -> bool {
        matches!(self, Self::IncludeOnce | Self::RequireOnce)
    }
}

//! The built-in methods that have had a return type from the start. The types of the others are only tentative.

/// The start of a class's name, and its methods. No methods stand for all.
const DECLARED: [(&str, &str); 17] = [
    ("Throwable", ""),
    ("UnitEnum", ""),
    ("BackedEnum", ""),
    ("Random\\", ""),
    ("PhpToken", ""),
    (
        "Date",
        "__serialize __unserialize createFromInterface getMicrosecond setMicrosecond createFromISO8601String getIterator",
    ),
    ("SplFixedArray", "__serialize __unserialize getIterator jsonSerialize"),
    ("SplObjectStorage", "seek"),
    ("ReflectionAttribute", ""),
    ("ReflectionConstant", ""),
    ("ReflectionEnum", ""),
    ("Reflection", "getAttributes getTypes isPromoted isReadOnly isEnum isEnumCase createFromMethodName hasPrototype"),
    ("ReflectionFunction", "getClosureUsedVariables hasTentativeReturnType getTentativeReturnType"),
    ("ReflectionClassConstant", "isFinal isDeprecated hasType getType"),
    (
        "ReflectionClass",
        "newLazyGhost newLazyProxy resetAsLazyGhost resetAsLazyProxy initializeLazyObject isUninitializedLazyObject \
         markLazyObjectAsInitialized getLazyInitializer",
    ),
    (
        "ReflectionProperty",
        "getMangledName getRawValue setRawValue setRawValueWithoutLazyInitialization skipLazyInitialization isLazy \
         isPrivateSet isProtectedSet isDynamic isAbstract isVirtual getSettableType hasDefaultValue hasHooks getHooks \
         hasHook getHook isFinal",
    ),
    ("DOM", "append prepend before after replaceWith remove replaceChildren getIterator"),
];

pub(super) fn is_declared(class: &[u8], method: &[u8]) -> bool {
    let mut groups = DECLARED.iter().filter(|(start, _)| class.starts_with(start.as_bytes()));
    groups.any(|(_, methods)| methods.is_empty() || methods.split(' ').any(|name| name.as_bytes() == method))
}

//! Indexes the built-ins.

fn main() -> std::io::Result<()> {
    howdah_stdlib_index::run(|module| match module {
        "engine" => "Core",
        "reflection" => "Reflection",
        "spl" => "SPL",
        "ctype" | "date" | "filter" | "hash" | "json" | "mbstring" | "pcre" | "random" | "session" | "tokenizer" => {
            module
        }
        _ => "standard",
    })
}

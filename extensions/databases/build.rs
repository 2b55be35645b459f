//! Indexes the built-ins.

fn main() -> std::io::Result<()> {
    howdah_stdlib_index::run(|module| match module {
        "bridge" | "drivers" | "pdo" => "PDO",
        _ => module,
    })
}

//! Indexes the built-ins.

fn main() -> std::io::Result<()> {
    howdah_stdlib_index::run(|module| match module {
        "image" => "standard",
        // `intl` is loaded only once all of it works.
        "normalizer" => "standard",
        "phar" => "Phar",
        _ => module,
    })
}
